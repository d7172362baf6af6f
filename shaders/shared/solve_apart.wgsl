// In place of `shared/solve.wgsl`: x is a through the PSF, and `ax` is b through a Gaussian.
//
// launch.is_adjoint: 1 for Aᵀ, and 0 for A.
// launch.variance: the Gaussian's, in pixels².

fn solve(lane: Lane, a: Complex, b: Complex, h: Complex, roughness: Reals) -> Solved {
    let normalise = Reals(0.5 / f32(4 * lane.size.x * lane.size.y));
    let turned = Complex(h.re, select(h.im, -h.im, launch.is_adjoint == 1));
    let smoothing = exp(-0.5 * launch.variance * roughness);
    return Solved(scale(multiply(turned, a), normalise), scale(b, smoothing * normalise), Reals());
}
