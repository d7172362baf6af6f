// What Aᵀ turns into the data term's curvature, and into the first guess times that curvature.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var weights_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(3) var weighted_out: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let y = load_quad(data, lane, at);
        let light = select(max(y - lane.floor, vec4(least_light(lane))), vec4f(), is_void(y));
        let weight = light / variance_of(lane, light);
        textureStore(weights_out, lane.origin + at, bitcast<vec4u>(weight));
        textureStore(weighted_out, lane.origin + at, bitcast<vec4u>(weight * light));
    }
}
