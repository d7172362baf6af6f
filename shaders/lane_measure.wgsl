// Each strip's share of the sums over a lane's core (see `Sums` on the host).

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var solution: texture_2d<u32>;
@group(0) @binding(3) var<storage, read_write> strip_sums: array<array<f32, 5>>;

// Eight equal pixels hold no noise: they are a frame, a drawing or a clipped plateau.
fn is_flat(y: vec4f, y_below: vec4f) -> bool {
    return all((y == y.xxxx) & (y_below == y));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    let index = invocation_index(invocation);
    if index >= launch.invocations {
        return;
    }
    let strip = find_strip(index);
    let lane = strip.lane;
    var residual = vec4f();
    var penalties = vec4f();
    var noisy_pixels = vec4f();
    var covariance = vec4f();
    var distance = vec4f();
    let bottom = min(strip.bottom, lane.core_end.y);
    let start = vec2(strip.first_quad, max(strip.top, lane.core_start.y));
    for (var at = start; at.y < bottom; at = strip_next(strip, at)) {
        if !contains(lane.core_start, lane.core_end, at) {
            continue;
        }
        let y = load_values(data, lane, at);
        let x = load_values(solution, lane, at);
        let right = shift_left(x, load_values(solution, lane, at + vec2(1, 0)));
        let below = load_values(solution, lane, at + vec2(0, 1));
        let y_change = difference(y, bitcast<vec4f>(textureLoad(data, lane.partner_origin + at, 0)));
        let x_change = difference(x, bitcast<vec4f>(textureLoad(solution, lane.partner_origin + at, 0)));
        let flat = is_flat(y, load_values(data, lane, at + vec2(0, 1)));

        let valid = !is_void(y);
        residual += select(vec4f(), (x - y) * (x - y), valid);
        penalties += select(vec4f(), penalty(Field(difference(right, x), difference(below, x))), valid);
        noisy_pixels += vec4f(valid & vec4(!flat));
        covariance += select(vec4f(), y_change * x_change, valid);
        distance += select(vec4f(), x_change * x_change, valid);
    }
    strip_sums[index] = array(sum(residual), sum(penalties), sum(noisy_pixels), sum(covariance), sum(distance));
}
