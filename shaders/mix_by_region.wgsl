// Moves the mix towards the untrained estimate wherever that surely lowers the risk. A strip is one
// cell.
//
// With d the way there and n the noise, the error is least at a share of ⟨d, y − x − n⟩ / ⟨d, d⟩. Only
// ⟨d, n⟩ is unknown, and it is at most ‖d‖‖n‖.

@group(0) @binding(1) var<storage, read> noise_tables: array<vec4f>;
@group(0) @binding(2) var evidence: texture_2d<u32>;
@group(0) @binding(3) var mixed: texture_2d<u32>;
@group(0) @binding(4) var untrained: texture_2d<u32>;
@group(0) @binding(5) var result: texture_storage_2d<rgba32uint, write>;

// A region is a tent over 5×5 cells, whose weights add up to this many pixels.
const REGION_PIXELS = 144f;
// Two estimates differ by a small part of the noise, so ⟨d, n⟩ is taken as this share of its bound.
const LIKELY_SHARE = 0.5f;
// The share grows by this multiple of the doubt about the noise.
const SHARE_PER_DOUBT = 1.5f;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let start = strip_start(strip);
    var sums = vec2f();
    for (var step = 0; step < 25; step++) {
        let offset = vec2(step % 5, step / 5) - 2;
        let at = clamp(start + offset * vec2(1, 4), vec2i(), lane.size - 1);
        let tent = 1 - vec2f(abs(offset)) / 3;
        sums += tent.x * tent.y * bitcast<vec2f>(textureLoad(evidence, (lane.origin + at) / vec2(1, 4), 0).xy);
    }
    let likely = LIKELY_SHARE + SHARE_PER_DOUBT * noise_tables[lane.first_band_quad + DOUBT_QUAD].x;
    let share = saturate((sums.x - likely * sqrt(REGION_PIXELS * sums.y)) / max(sums.y, 1e-6));
    for (var at = start; at.y < strip.bottom; at.y++) {
        let x = load_quad(mixed, lane, at);
        textureStore(result, lane.origin + at, bitcast<vec4u>(x + share * (load_quad(untrained, lane, at) - x)));
    }
}
