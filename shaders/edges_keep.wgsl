// Dᵀz, where z is the gradient of x wherever that is strong, and else zero.
//
// launch.least_energy: the squared length from which a gradient is kept.

@group(0) @binding(1) var solution: texture_2d<u32>;
@group(0) @binding(2) var b_out: texture_storage_2d<rgba32uint, write>;

fn kept(x: vec4f, next: vec4f, below: vec4f) -> Field {
    let gradient = Field(shift_left(x, next) - x, below - x);
    let is_kept = gradient.right * gradient.right + gradient.down * gradient.down > vec4(launch.least_energy);
    return Field(select(vec4f(), gradient.right, is_kept), select(vec4f(), gradient.down, is_kept));
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let x = load_wrapped(solution, lane, at);
        let here = kept(x, load_wrapped(solution, lane, at + vec2(1, 0)), load_wrapped(solution, lane, at + vec2(0, 1)));
        let left = kept(load_wrapped(solution, lane, at - vec2(1, 0)), x, load_wrapped(solution, lane, at + vec2(-1, 1)));
        let above = kept(load_wrapped(solution, lane, at - vec2(0, 1)), load_wrapped(solution, lane, at + vec2(1, -1)), x);
        let b = shift_right(left.right, here.right) - here.right + above.down - here.down;
        textureStore(b_out, lane.origin + at, bitcast<vec4u>(b));
    }
}
