// Lays the PSF out on one lane's periodic domain, with its centre at the first pixel.
//
// launch.size: the columns and rows of `taps`, which are no more than the domain's.
// launch.centre: the column and row of the PSF's centre.
// launch.lane

@group(0) @binding(1) var<storage, read> taps: array<f32>;
@group(0) @binding(2) var re_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(3) var im_out: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let origin = vec2u(lanes[launch.lane].origin);
    let size = vec2u(lanes[0].size);
    let at = vec2(index % size.x, index / size.x);
    var values = vec4f();
    for (var pixel = 0u; pixel < 4; pixel++) { // unrolled
        let tap = (vec2(4 * at.x + pixel, at.y) + launch.centre) % (size * vec2(4, 1));
        if all(tap < launch.size) {
            values[pixel] = taps[tap.y * launch.size.x + tap.x];
        }
    }
    textureStore(re_out, origin + at, bitcast<vec4u>(values));
    textureStore(im_out, origin + at, vec4u());
}
