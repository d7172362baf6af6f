// Convolves in the spectrum that `volume_fft_pass.wgsl` leaves. An invocation does one frequency and
// its opposite, which together give the transforms of the even rows and of the odd ones.
//
// launch.is_adjoint: 1 for Aᵀ, and 0 for A.

// The twiddle of each texel of a row, and then the delay by one pair of rows at each frequency.
@group(0) @binding(1) var<storage, read> roots: array<vec2f>;
@group(0) @binding(2) var spectrum_in: texture_2d<u32>;
// The PSF's, in the place of the first volume.
@group(0) @binding(3) var transfer: texture_2d<u32>;
@group(0) @binding(4) var spectrum_out: texture_storage_2d<rgba32uint, write>;

fn load_pair(plane: texture_2d<u32>, texel: vec2i) -> Complex {
    return Complex(load_texel(plane, texel), load_texel(plane, texel + vec2(0, 1)));
}

fn store_pair(texel: vec2i, value: Complex) {
    textureStore(spectrum_out, texel, bitcast<vec4u>(value.re));
    textureStore(spectrum_out, texel + vec2(0, 1), bitcast<vec4u>(value.im));
}

// Twice the transforms of the even rows and of the odd ones.
fn parted(plane: texture_2d<u32>, texel: vec2i, opposite: vec2i, powers: Complex) -> array<Complex, 2> {
    let here = load_pair(plane, texel);
    let mirrored = conjugate(load_pair(plane, opposite));
    return array(join_pixels(add(here, mirrored), powers), join_pixels(times_minus_i(subtract(here, mirrored)), powers));
}

fn run(invocation: u32) {
    let size = lanes[0].size;
    let lengths = vec3(size.x, size.y / 2, i32(launch.slices.x));
    let row = i32(invocation) / lengths.x;
    let number = row / (lengths.y / 2 + 1);
    let at = vec3(i32(invocation) - row * lengths.x, row - number * (lengths.y / 2 + 1), wrap(number, lengths.z));
    let opposite = select(lengths - at, vec3i(), at == vec3i());
    let within = array(at.xy * vec2(1, 2), opposite.xy * vec2(1, 2));
    let texels = array(slice_origin(number, size) + within[0], slice_origin(number - at.z + opposite.z, size) + within[1]);

    let powers = twiddle_powers(roots[at.x]);
    let delay = roots[lengths.x + at.y];
    let x = parted(spectrum_in, texels[0], texels[1], powers);
    var h = parted(transfer, slice_origin(at.z, size) + within[0], slice_origin(opposite.z, size) + within[1], powers);
    if launch.is_adjoint == 1 {
        h = array(conjugate(h[0]), conjugate(rotate(h[1], delay)));
    }
    let normalise = vec4(1 / (16 * f32(lengths.x) * f32(lengths.y) * f32(lengths.z)));
    let even = scale(part_pixels(add(multiply(h[0], x[0]), rotate(multiply(h[1], x[1]), delay)), powers), normalise);
    let odd = scale(part_pixels(add(multiply(h[1], x[0]), multiply(h[0], x[1])), powers), normalise);
    store_pair(texels[0], subtract(even, times_minus_i(odd)));
    // In a row that is its own opposite, each frequency has an invocation.
    if opposite.y != at.y {
        store_pair(texels[1], conjugate(add(even, times_minus_i(odd))));
    }
}
