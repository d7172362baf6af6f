// The dual half of the step in `shared/matrix_picture.wgsl`. TV is isotropic if ISOTROPIC.

fn run(index: u32) {
    let sample = find_sample(index);
    let at = sample.state;
    let strength = strengths[sample.lane];
    let across = select(0, COLOURS, sample.place % ROW + COLOURS < ROW);
    let down = select(0, ROW, sample.place + ROW < LENGTH);
    let neighbours = vec2(states[at + EXTRAPOLATED + across], states[at + EXTRAPOLATED + down]);

    var dual = vec2(states[at + DUAL_ACROSS], states[at + DUAL_DOWN]);
    dual += strength.y * (neighbours - states[at + EXTRAPOLATED]);
    let size = select(abs(dual), vec2(length(dual)), ISOTROPIC);
    dual *= min(vec2(1f), strength.x / max(size, vec2(1e-30)));
    states[at + DUAL_ACROSS] = dual.x;
    states[at + DUAL_DOWN] = dual.y;
    middles[sample.middle] = mix(states[at + MEAN], states[at + ITERATE], recency());
}
