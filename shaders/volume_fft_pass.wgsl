// One stage of the 3-D FFT of real volumes. Each even row is the real part, and the row below it the
// imaginary part. An invocation does one butterfly of POINTS points, for each pixel of a texel.
// `volume_multiply.wgsl` joins the pixels and the two rows.
//
// launch.along: 1 for the axis of this stage, and 0 for the others.
// launch.depth: the slices of each volume to work on.
// launch.known: the slices that hold values. The others count as zeros.
// launch.is_root: 1 if the values are to be squared first.
// launch.is_inverse
// launch.span, launch.first_twiddle: see `butterflies`.

@group(0) @binding(2) var values_in: texture_2d<u32>;
@group(0) @binding(3) var values_out: texture_storage_2d<rgba32uint, write>;

fn run(invocation: u32) {
    let size = lanes[0].size;
    let along = vec3i(launch.along);
    // Each point of this grid is one butterfly.
    let grid = vec3(size.x, size.y / 2, i32(launch.depth)) / (1 + along * (POINTS - 1));
    let row = i32(invocation) / grid.x;
    let slice = row / grid.y;
    let volume = slice / grid.z;
    let at = vec3(i32(invocation) - row * grid.x, row - slice * grid.y, slice - volume * grid.z);
    let first = volume * i32(launch.slices.x);
    // Swapping the parts gives the inverse.
    let re = vec2(0, i32(launch.is_inverse));
    let im = vec2(0, 1) - re;
    for (var point = 0; point < POINTS; point++) { // unrolled
        let place = at + along * grid * point;
        let texel = slice_origin(first + place.z, size) + place.xy * vec2(1, 2);
        var parts = Complex(load_texel(values_in, texel + re), load_texel(values_in, texel + im));
        if launch.is_root == 1 {
            parts = Complex(parts.re * parts.re, parts.im * parts.im);
        }
        let is_known = place.z < i32(launch.known);
        points[point] = Complex(select(vec4f(), parts.re, is_known), select(vec4f(), parts.im, is_known));
    }
    butterflies(0, dot(at, along), 0, i32(launch.span), i32(launch.first_twiddle));
    for (var point = 0; point < POINTS; point++) { // unrolled
        let place = at * (1 - along) + along * destinations[point];
        let texel = slice_origin(first + place.z, size) + place.xy * vec2(1, 2);
        textureStore(values_out, texel + re, bitcast<vec4u>(points[point].re));
        textureStore(values_out, texel + im, bitcast<vec4u>(points[point].im));
    }
}
