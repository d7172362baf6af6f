// The noise's variance in the 8×8 patch that starts at each cell of 4×4 pixels, as a share of
// its mean. A strip is one cell.

@group(0) @binding(2) var<storage, read> noise_tables: array<vec4f>;
// One texel to a cell.
@group(0) @binding(3) var levels: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let last = vec2i((lane.frame - 1) / vec2(4, 1));
    var total = 0f;
    var count = 0f;
    for (var step = 0; step < 16; step++) {
        let pixels = read_pixels(lane, min(strip_start(strip) + vec2(step & 1, step >> 1), last));
        total += sum(select(vec4f(), pixels.guide, pixels.is_valid));
        count += sum(vec4f(pixels.is_valid));
    }
    let level = variance_at(lane.first_band_quad + VARIANCE_QUAD, lane, strip_start(strip) * vec2(4, 1) + 4, total / max(count, 1));
    let cell = lane.origin + strip_start(strip);
    textureStore(levels, vec2(cell.x, cell.y / 4), vec4(bitcast<u32>(clamp(level, 1e-6, 1e4))));
}
