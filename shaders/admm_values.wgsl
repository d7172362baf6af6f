// A split z = x on pixels, or z = Wx on coefficients of LEVELS wavelet levels. Its prox is that
// of the elastic net if SHRINKS, and also keeps samples at or above zero if BOUNDS.
// arguments[1]: the bits of the elastic net's ε.

@group(0) @binding(1) var<storage, read_write> strip_sums: array<StripSums>;
@group(0) @binding(2) var values: texture_2d<u32>;
@group(0) @binding(3) var t_in: texture_2d<u32>;
// What another split hands to the x-step. It counts only if ADDS.
@group(0) @binding(4) var b_in: texture_2d<u32>;
@group(0) @binding(5) var t_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(6) var b_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(7) var z_out: texture_storage_2d<rgba32uint, write>;

struct Place {
    is_detail: bool,
    in_core: vec4<bool>,
}

// Where a quad of coefficients acts on the image (see `wavelet_pass.wgsl` for their layout).
fn place(lane: Lane, at: vec2i) -> Place {
    var level = 0u;
    var within = at;
    var is_detail = LEVELS == 0;
    while level < LEVELS && !is_detail {
        level++;
        let band = lane.size >> vec2(level);
        is_detail = any(at >= band);
        within = at - band * vec2i(at >= band);
    }
    // A wavelet's middle lies this far past its first pixel.
    let lag = ((1 << level) - 1) * 7 / 2;
    let unwrapped = ((4 * within.x + vec4(0, 1, 2, 3)) << vec4(level)) + lag;
    let columns = unwrapped - 4 * lane.size.x * vec4i(unwrapped >= vec4(4 * lane.size.x));
    let row = wrap((within.y << level) + lag, lane.size.y);
    let in_columns = (columns >= vec4(4 * lane.core_start.x)) & (columns < vec4(min(4 * lane.core_end.x, i32(lane.frame.x))));
    return Place(is_detail, in_columns & vec4(row >= lane.core_start.y && row < lane.core_end.y));
}

fn prox(lane: Lane, t: vec4f, strength: f32, epsilon: f32) -> vec4f {
    let z = (t - clamp(t, vec4(-strength), vec4(strength))) / (1 + 2 * strength * epsilon);
    return select(z, max(z, vec4(-dot(lane.centre, lane.to_lane))), BOUNDS);
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let epsilon = bitcast<f32>(launch.arguments[1]);
    var sums = strip_sums[index];
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let place = place(lane, at);
        let alpha = select(0, lane.alpha, SHRINKS && place.is_detail);
        var t = load_wrapped(t_in, lane, at);
        let step = load_wrapped(values, lane, at) - prox(lane, t, alpha / lane.prior_weight, epsilon);
        t += RELAXATION * step;
        let z = prox(lane, t, alpha / lane.prior_weight, epsilon);
        let b = 2 * z - t + select(vec4f(), load_wrapped(b_in, lane, at), ADDS);
        textureStore(t_out, lane.origin + at, bitcast<vec4u>(t));
        textureStore(b_out, lane.origin + at, bitcast<vec4u>(b));
        textureStore(z_out, lane.origin + at, bitcast<vec4u>(z));

        let penalties = select(vec4f(), abs(z) + epsilon * z * z, SHRINKS && place.is_detail);
        sums.residual += lane.prior_weight * dot(step, step);
        sums.objective += alpha * sum(penalties);
        sums.penalty += sum(select(vec4f(), penalties, place.in_core));
        sums.support += sum(vec4f(place.in_core & (z != vec4f()) & vec4(SHRINKS))) / (1 + 2 * alpha * epsilon);
    }
    strip_sums[index] = sums;
}
