// Lays the PSF out on the first volume's periodic domain, with its centre at the first voxel.
//
// launch.size: the columns, rows and slices of `taps`, which are no more than the domain's.
// launch.centre: the place of the PSF's centre.

@group(0) @binding(1) var<storage, read> taps: array<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let lengths = vec3(vec2u(lane.size) * vec2(4, 1), launch.slices.x);
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        var values = vec4f();
        for (var pixel = 0; pixel < 4; pixel++) { // unrolled
            let tap = (vec3u(vec3(4 * at.x + pixel, at.y, strip.number)) + launch.centre) % lengths;
            if all(tap < launch.size) {
                values[pixel] = taps[(tap.z * launch.size.y + tap.y) * launch.size.x + tap.x];
            }
        }
        textureStore(result, lane.origin + at, bitcast<vec4u>(values));
    }
}
