// Solving for x at one frequency, with the `response` that is linked in.
//
// Two real signals travel in each complex transform: a + ib comes in, and x + iAx goes out.

// What `response` returns: x = on_data·Aᵀa + on_b·b.
struct Gains {
    on_data: Reals,
    on_b: Reals,
}

// `a` and `b` are twice their spectra, `h` is the PSF's, and `roughness` is the eigenvalue of DᵀD.
// The result is scaled for the inverse transform.
fn solve(lane: Lane, a: Complex, b: Complex, h: Complex, roughness: Reals) -> Solved {
    let normalise = 0.5 / f32(4 * lane.size.x * lane.size.y);
    let power = h.re * h.re + h.im * h.im;
    let gains = response(lane, power, roughness);
    let x = add(scale(multiply(conjugate(h), a), gains.on_data * normalise), scale(b, gains.on_b * normalise));
    return Solved(x, multiply(h, x), gains.on_data * power);
}
