// The primal half of the step in `shared/matrix_picture.wgsl`.

// The middle points, less the data term's gradient there.
@group(0) @binding(3) var<storage> descended: array<f32>;

fn run(index: u32) {
    let sample = find_sample(index);
    let at = sample.state;
    let left = select(0, states[at + DUAL_ACROSS - COLOURS], sample.place % ROW >= COLOURS);
    let above = select(0, states[at + DUAL_DOWN - ROW], sample.place >= ROW);
    let divergence = states[at + DUAL_ACROSS] - left + states[at + DUAL_DOWN] - above;
    let gradient = middles[sample.middle] - descended[sample.middle] - divergence;

    // 8 bounds the squared norm of the differences.
    let step = -gradient / (recency() + 8 * strengths[sample.lane].y);
    let x = states[at + ITERATE] + step;
    states[at + ITERATE] = x;
    states[at + EXTRAPOLATED] = x + (1 - recency()) * step;
    states[at + MEAN] = mix(states[at + MEAN], x, recency());
}
