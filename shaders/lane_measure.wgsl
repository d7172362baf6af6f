// Each strip's share of the sums over a lane's core (see `Sums` on the host). The penalty is that
// of the gradient, or of the values themselves if PENALISES_VALUES.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var solution: texture_2d<u32>;
// Ax
@group(0) @binding(3) var fit: texture_2d<u32>;
@group(0) @binding(4) var<storage, read_write> strip_sums: array<array<f32, SUMS>>;

fn terms(lane: Lane, at: vec2i) -> array<vec4f, SUMS> {
    let y = load_values(data, lane, at);
    let x = load_values(solution, lane, at);
    let ax = load_values(fit, lane, at);
    // The padding is no part of the picture.
    let has_right = 4 * u32(at.x) + vec4(1u, 2u, 3u, 4u) < vec4(lane.frame.x);
    let right = select(x, shift_left(x, load_values(solution, lane, at + vec2(1, 0))), has_right);
    let below = select(x, load_values(solution, lane, at + vec2(0, 1)), u32(at.y) + 1 < lane.frame.y);
    let penalised = Field(select(difference(right, x), x, PENALISES_VALUES), select(difference(below, x), vec4f(), PENALISES_VALUES));
    let x_partner = load_partner(solution, lane, at);
    let x_change = difference(x, x_partner);
    let fit_partner = load_partner(fit, lane, at);
    let fit_change = difference(ax, fit_partner);
    let fit_error = difference(fit_partner, y);
    let error = difference(x_partner, y);
    return array(
        (ax - y) * (ax - y),
        penalty(penalised),
        vec4(f32(!is_flat(y, load_values(data, lane, at + vec2(0, 1))))),
        difference(y, load_partner(data, lane, at)) * fit_change,
        x_change * x_change,
        fit_change * fit_change,
        error * error,
        fit_error * fit_error,
    );
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    var totals: array<vec4f, SUMS>;
    let bottom = min(strip.bottom, lane.core_end.y);
    let start = vec2(strip.first_quad, max(strip.top, lane.core_start.y));
    for (var at = start; at.y < bottom; at = strip_next(strip, at)) {
        if contains(lane.core_start, lane.core_end, at) {
            let is_missing = is_void(load_values(data, lane, at));
            let terms = terms(lane, at);
            for (var term = 0; term < SUMS; term++) { // unrolled
                totals[term] += select(terms[term], vec4f(), is_missing);
            }
        }
    }
    for (var term = 0; term < SUMS; term++) { // unrolled
        strip_sums[index][term] = sum(totals[term]);
    }
}
