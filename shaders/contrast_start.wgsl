// The first level of the pyramid in `shared/contrast.wgsl`, which has half the data's size.
//
// launch.sigma_per_threshold

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var levels: texture_2d<u32>;
@group(0) @binding(3) var result: texture_storage_2d<rgba32uint, write>;

// The noise's standard deviation as a share of its mean, between the cells of `patch_noise`.
fn spread_at(lane: Lane, at: vec2i) -> f32 {
    let place = (vec2f(at) - 1.5) / 2;
    var spread = 0f;
    for (var corner = 0; corner < 4; corner++) {
        let cell = floor(place) + vec2f(vec2(corner & 1, corner >> 1));
        let shares = 1 - abs(place - cell);
        let texel = lane.origin / 2 + clamp(vec2i(cell), vec2i(), lane.size / 2 - 1);
        spread += shares.x * shares.y * sqrt(bitcast<f32>(textureLoad(levels, texel, 0).x));
    }
    return spread;
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let sigma = launch.sigma_per_threshold * lane.threshold * spread_at(lane, at);
        textureStore(result, lane.origin + at, bitcast<vec4u>(vec4(sum(load_square(data, lane, at)) / 4, sigma, 0, 0)));
    }
}
