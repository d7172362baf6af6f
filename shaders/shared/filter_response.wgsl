// The spectral filters: x = q(AᵀA)Aᵀa, where s(λ) = λq(λ) is the share of the data that is fitted.
// arguments: the filter, numbered as below; the repeats of iterated Tikhonov.

// WGSL has neither expm1 nor log1p, and λ is often far below the precision of 1 + λ.
fn one_minus_exp(z: vec4f) -> vec4f {
    return select(1 - exp(-min(z, vec4(80f))), z * (1 - z / 2 * (1 - z / 3)), z < vec4(0.02));
}

fn log_one_plus(z: vec4f) -> vec4f {
    return select(log(max(1 + z, vec4(1e-30))), z * (1 - z * (0.5 - z / 3)), abs(z) < vec4(0.02));
}

// The gains on Aᵀa and on b.
fn response(lane: Lane, power: vec4f, roughness: vec4f) -> array<vec4f, 2> {
    let lambda = max(power, vec4(1e-20));
    let alpha = lane.alpha;
    var s: vec4f;
    switch launch.arguments[0] {
        // Tikhonov
        case 0u: { s = lambda / (lambda + alpha); }
        // Smooth
        case 1u: { s = lambda / (lambda + alpha * roughness); }
        // Cut-off
        case 2u: { s = vec4f(lambda >= vec4(alpha)); }
        // Iterated Tikhonov
        case 3u: { s = one_minus_exp(f32(launch.arguments[1]) * log_one_plus(lambda / alpha)); }
        // Landweber. The nudge keeps α = 1/K from rounding down to K − 1 steps.
        case 4u: { s = one_minus_exp(-floor(1.000001 / alpha) * log_one_plus(-lambda)); }
        // Showalter
        default: { s = one_minus_exp(lambda / alpha); }
    }
    return array(s / lambda, vec4f());
}
