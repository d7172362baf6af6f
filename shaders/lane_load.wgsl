// Fills each lane's data from the samples: one channel of the colour basis, normalised, plus
// the probe.

@group(0) @binding(2) var data: texture_storage_2d<rgba32uint, write>;

fn lane_data(lane: Lane, at: vec2i) -> vec4f {
    let pixels = read_pixels(lane, at);
    var values = pixels.values;
    if lane.probe_draw > 0 {
        let brightness = sum(select(vec4f(), pixels.guide, pixels.is_valid)) / max(sum(vec4f(pixels.is_valid)), 1);
        values += probe(lane, at, brightness);
    }
    return select(vec4(VOID), values, pixels.is_valid);
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        textureStore(data, lane.origin + at, bitcast<vec4u>(lane_data(lane, at)));
    }
}
