// Probes. Each is a square pattern of noise in reading order, then the table of its variance.

@group(0) @binding(3) var<storage, read> noise_tables: array<vec4f>;

const PROBE_QUADS = u32(PROBE_SIDE) / 4;

fn probe(lane: Lane, at: vec2i, brightness: f32) -> vec4f {
    // Each draw shifts the pattern far further than noise is correlated.
    var place = lane.corner / vec2(4, 1) + vec2u(at) + lane.probe_draw * vec2(22u, 56u);
    // So does each repeat, or a thin image would see only a few rows or columns of it.
    place += (place / vec2(PROBE_QUADS, PROBE_SIDE)).yx * vec2(7u, 19u);
    let pattern = noise_tables[lane.first_probe_quad + place.y % PROBE_SIDE * PROBE_QUADS + place.x % PROBE_QUADS];
    return pattern * sqrt(variance_at(lane.first_probe_quad + PROBE_SIDE * PROBE_QUADS, lane, at * vec2(4, 1), brightness));
}
