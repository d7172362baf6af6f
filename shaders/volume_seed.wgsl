// The root of the first guess: a weighted mean of the data that each voxel reaches.

@group(0) @binding(1) var curvatures: texture_2d<u32>;
@group(0) @binding(2) var weighted: texture_2d<u32>;
@group(0) @binding(3) var roots_out: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let least = 0.05 * least_curvature(lane);
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let total = max(load_quad(weighted, lane, at), vec4f()) + least * least_light(lane);
        let guess = total / (max(load_quad(curvatures, lane, at), vec4f()) + least);
        textureStore(roots_out, lane.origin + at, bitcast<vec4u>(sqrt(guess)));
    }
}
