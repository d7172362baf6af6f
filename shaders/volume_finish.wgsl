// From the root of the light to the lane's values.

@group(0) @binding(1) var roots: texture_2d<u32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let root = load_quad(roots, lane, at);
        textureStore(result, lane.origin + at, bitcast<vec4u>(root * root + lane.floor));
    }
}
