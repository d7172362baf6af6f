// Puts each lane's share of what was removed, y − Ax, back into x.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var solution: texture_2d<u32>;
// Ax
@group(0) @binding(3) var fit: texture_2d<u32>;
@group(0) @binding(4) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let removed = difference(load_quad(data, lane, at), load_quad(fit, lane, at));
        textureStore(result, lane.origin + at, bitcast<vec4u>(load_quad(solution, lane, at) + lane.grain * removed));
    }
}
