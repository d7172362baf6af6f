// The elastic net on pixels, or on the coefficients of LEVELS wavelet levels.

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

// It also keeps samples at or above zero if BOUNDS.
fn prox(lane: Lane, t: vec4f, strength: f32, epsilon: f32) -> vec4f {
    let z = (t - clamp(t, vec4(-strength), vec4(strength))) / (1 + 2 * strength * epsilon);
    return select(z, max(z, vec4(-dot(lane.centre, lane.to_lane))), BOUNDS);
}

fn elastic_net(z: vec4f, epsilon: f32, place: Place) -> vec4f {
    return select(vec4f(), abs(z) + epsilon * z * z, place.is_detail);
}

// J and the number of free coefficients, as far as they lie in the core.
fn tally(z: vec4f, alpha: f32, epsilon: f32, place: Place) -> vec2f {
    let penalty = sum(select(vec4f(), elastic_net(z, epsilon, place), place.in_core));
    return vec2(penalty, sum(vec4f(place.in_core & (z != vec4f()))) / (1 + 2 * alpha * epsilon));
}
