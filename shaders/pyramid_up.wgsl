// Takes the low frequencies of `excess`, which has half the size, off `fine`. The upper ones of a
// coarse scale are left out, because they ring. The lanes are the halved ones.

@group(0) @binding(1) var fine: texture_2d<u32>;
@group(0) @binding(2) var excess: texture_2d<u32>;
@group(0) @binding(3) var result: texture_storage_2d<rgba32uint, write>;

// A Gaussian of one coarse pixel, at the first of the two fine pixels in the middle one.
const TAPS = array(0.0868f, 0.3029f, 0.3889f, 0.1837f, 0.0377f);

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        // By fine row, and then by fine quad.
        var smoothed: array<mat2x4f, 2>;
        for (var row = 0; row < 5; row++) {
            let before = load_mirrored(excess, lane, at + vec2(-1, row - 2));
            let here = load_mirrored(excess, lane, at + vec2(0, row - 2));
            let after = load_mirrored(excess, lane, at + vec2(1, row - 2));
            let shifted = array(slide(before, here, 2), slide(before, here, 3), here, slide(here, after, 1), slide(here, after, 2));
            var first = vec4f();
            var second = vec4f();
            var taps = vec2f();
            for (var tap = 0; tap < 5; tap++) { // unrolled
                first += TAPS[tap] * shifted[tap];
                second += TAPS[4 - tap] * shifted[tap];
                taps = select(taps, vec2(TAPS[tap], TAPS[4 - tap]), tap == row);
            }
            let wide = mat2x4(vec4(first.x, second.x, first.y, second.y), vec4(first.z, second.z, first.w, second.w));
            smoothed[0] += wide * taps.x;
            smoothed[1] += wide * taps.y;
        }
        for (var part = 0; part < 4; part++) { // unrolled
            let texel = 2 * (lane.origin + at) + vec2(part % 2, part / 2);
            let values = bitcast<vec4f>(textureLoad(fine, texel, 0)) - smoothed[part / 2][part % 2];
            textureStore(result, texel, bitcast<vec4u>(values));
        }
    }
}
