// What the `solve` that is linked in returns for one frequency.
struct Solved {
    x: Complex,
    ax: Complex,
    // The eigenvalue of the map from a to Ax.
    trace: Reals,
}
