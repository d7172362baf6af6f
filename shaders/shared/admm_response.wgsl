// ADMM's x-step: (μAᵀA + ρ(DᵀD or not + IDENTITY_SPLITS))x = μAᵀa + ρb.

// The gains on Aᵀa and on b.
fn response(lane: Lane, power: vec4f, roughness: vec4f) -> array<vec4f, 2> {
    let prior = select(vec4f(), roughness, HAS_GRADIENT_SPLIT) + IDENTITY_SPLITS;
    let inverse = 1 / (lane.data_weight * power + lane.prior_weight * prior);
    return array(lane.data_weight * inverse, lane.prior_weight * inverse);
}
