// Fills each lane's data from the samples: one channel of the colour basis, normalised, plus
// the probe.

@group(0) @binding(2) var data: texture_storage_2d<rgba32uint, write>;

fn lane_data(lane: Lane, at: vec2i) -> vec4f {
    let quad = read_samples(lane, select(vec2i(), at, has_samples(lane, at)));
    let columns = u32(at.x) * 4 + vec4(0u, 1u, 2u, 3u);
    var valid = (columns < vec4(lane.frame.x)) & vec4(has_samples(lane, at));
    if HAS_ALPHA {
        valid &= decode(quad[CHANNELS - 1]) > vec4f();
    }
    var values = vec4f();
    var guide = vec4f();
    for (var colour = 0; colour < COLOURS; colour++) {
        valid &= is_finite(quad[colour]);
        let centred = decode(quad[colour]) - lane.centre[colour];
        values += centred * lane.to_lane[colour];
        guide += centred * lane.to_guide[colour];
    }
    valid &= abs(values) < vec4(MAX_VALUE);
    if lane.probe_draw > 0 {
        let brightness = sum(select(vec4f(), guide, valid)) / max(sum(vec4f(valid)), 1);
        values += probe(lane, at, brightness);
    }
    return select(vec4(VOID), values, valid);
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        textureStore(data, lane.origin + at, bitcast<vec4u>(lane_data(lane, at)));
    }
}
