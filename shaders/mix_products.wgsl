// Each strip's share of the sums from which the estimates' weights follow (see `MixSums` on the
// host). With u the change that an estimate makes to the data y, and a prime for the partner:
// the products ⟨uᵢ, uⱼ⟩, and then ⟨y − y′, uᵢ − u′ᵢ⟩.

@group(0) @binding(7) var<storage, read_write> strip_sums: array<array<array<f32, ESTIMATES>, ESTIMATES + 1>>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    var sums: array<array<f32, ESTIMATES>, ESTIMATES + 1>;
    let bottom = min(strip.bottom, lane.core_end.y);
    for (var at = vec2(strip.first_quad, max(strip.top, lane.core_start.y)); at.y < bottom; at = strip_next(strip, at)) {
        let y = load_values(data, lane, at);
        let y_partner = load_partner(data, lane, at);
        // The row after the last is another lane's, or left over from earlier work.
        let is_noisy = at.y + 1 == lane.size.y || !is_flat(y_partner, load_partner(data, lane, at + vec2(0, 1)));
        let counts = !is_void(y) & vec4(is_noisy && contains(lane.core_start, lane.core_end, at));
        let here = changes(lane.origin + at, y, counts);
        let there = changes(lane.partner_origin + at, y_partner, counts);
        for (var i = 0; i < ESTIMATES; i++) { // unrolled
            for (var j = 0; j < ESTIMATES; j++) { // unrolled
                sums[i][j] += dot(here[i], here[j]);
            }
            sums[ESTIMATES][i] += dot(here[i] - there[i], difference(y, y_partner));
        }
    }
    strip_sums[index] = sums;
}
