// (AᵀA + βDᵀD)x = Aᵀa + βb
//
// launch.stiffness: β

fn response(lane: Lane, power: Reals, roughness: Reals) -> Gains {
    let inverse = 1 / (power + launch.stiffness * roughness);
    return Gains(inverse, launch.stiffness * inverse);
}
