// The step from b towards the data, (AᵀA + ρ)x = Aᵀa + ρb, with ADMM's ρ.
// arguments[0]: 1 to leave b as it is, and only blur it.

// The gains on Aᵀa and on b.
fn response(lane: Lane, power: vec4f, roughness: vec4f) -> array<vec4f, 2> {
    let inverse = select(1 / (power + lane.prior_weight), vec4f(), launch.arguments[0] == 1);
    return array(inverse, 1 - power * inverse);
}
