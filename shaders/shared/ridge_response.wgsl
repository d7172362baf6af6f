// The step from b towards the data, (AᵀA + ρ)x = Aᵀa + ρb, with a share of ADMM's ρ.
//
// launch.ridge_share
// launch.only_blurs: 1 to leave b as it is, and only blur it.

fn response(lane: Lane, power: Reals, roughness: Reals) -> Gains {
    let inverse = select(1 / (power + launch.ridge_share * lane.prior_weight), Reals(), launch.only_blurs == 1);
    return Gains(inverse, 1 - power * inverse);
}
