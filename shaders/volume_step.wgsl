// One step of the deconvolution, on the root of the light x. Each voxel's step is its gradient over a
// bound on its curvature, as in Richardson-Lucy. It then looks ahead along its change.
//
// The penalty is Good's roughness ½‖∇√x‖² if IS_ROUGHNESS, or else TV with its corner rounded off.
//
// launch.steps: the weights of the differences along x, y and z.
// launch.momentum: how far to look ahead.

@group(0) @binding(1) var roots_in: texture_2d<u32>;
@group(0) @binding(2) var ahead_in: texture_2d<u32>;
// Of the data term, at `ahead_in`.
@group(0) @binding(3) var gradients: texture_2d<u32>;
@group(0) @binding(4) var curvatures: texture_2d<u32>;
@group(0) @binding(5) var roots_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(6) var ahead_out: texture_storage_2d<rgba32uint, write>;
// Over the voxels in the frame: the squared change of x, x², x and 1.
@group(0) @binding(7) var<storage, read_write> strip_sums: array<vec4f>;

// Steps with momentum are stable up to 4/3 of the bound.
const OVERSTEP = 1.3f;
// The limits of a step's factor, and the lowest factor of looking ahead.
const FACTORS = vec2(0.2f, 5f);
const LEAST_AHEAD = 0.5f;
// In σ of the dark: where TV is rounded off, and the least root² that is kept.
const ROUNDING = 0.15f;
const LEAST_LIGHT = 1e-6f;

// The edges from a quad to its next neighbours.
struct Edges {
    pull: Triple,
    stiffness: Triple,
}

fn load_penalised(lane: Lane, origin: vec2i, at: vec2i) -> vec4f {
    let inside = at + select(vec2i(), lane.size, at < vec2i()) - select(vec2i(), lane.size, at >= lane.size);
    let root = load_texel(ahead_in, origin + inside);
    return select(root * root, root, IS_ROUGHNESS);
}

fn edges(lane: Lane, origin: vec2i, next_origin: vec2i, at: vec2i) -> Edges {
    let here = load_penalised(lane, origin, at);
    let nexts = Triple(
        shift_left(here, load_penalised(lane, origin, at + vec2(1, 0))),
        load_penalised(lane, origin, at + vec2(0, 1)),
        load_penalised(lane, next_origin, at),
    );
    var slopes: Triple;
    var squares = vec4f();
    for (var axis = 0; axis < 3; axis++) { // unrolled
        slopes[axis] = launch.steps[axis] * (nexts[axis] - here);
        squares += slopes[axis] * slopes[axis];
    }
    var result: Edges;
    for (var axis = 0; axis < 3; axis++) { // unrolled
        var softness = vec4(1f);
        if !IS_ROUGHNESS {
            let size = select(slopes[axis] * slopes[axis], squares, ISOTROPIC);
            softness = inverseSqrt(size + ROUNDING * ROUNDING * lane.dark_variance);
        }
        result.pull[axis] = launch.steps[axis] * softness * slopes[axis];
        result.stiffness[axis] = launch.steps[axis] * launch.steps[axis] * softness;
    }
    return result;
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let origins = array(origin_beside(strip, -1), origin_beside(strip, 1));
    var totals = vec4f();
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let own = edges(lane, lane.origin, origins[1], at);
        let left = edges(lane, lane.origin, origins[1], at - vec2(1, 0));
        let above = edges(lane, lane.origin, origins[1], at - vec2(0, 1));
        let before = edges(lane, origins[0], lane.origin, at);
        let pull = shift_right(left.pull[0], own.pull[0]) + above.pull[1] + before.pull[2] - own.pull * vec3(1f);
        let stiffness = shift_right(left.stiffness[0], own.stiffness[0]) + above.stiffness[1] + before.stiffness[2] + own.stiffness * vec3(1f);

        let ahead = load_quad(ahead_in, lane, at);
        let gradient = load_quad(gradients, lane, at) + lane.alpha * select(pull, pull / (2 * ahead), IS_ROUGHNESS);
        let of_data = (max(load_quad(curvatures, lane, at), vec4f()) + least_curvature(lane)) / OVERSTEP;
        let curvature = of_data + lane.alpha * stiffness * select(2 * ahead * ahead, vec4(0.5), IS_ROUGHNESS);
        let factor = clamp(1 - gradient / (2 * curvature), FACTORS.xxxx, FACTORS.yyyy);
        let root = max(ahead * factor, vec4(sqrt(LEAST_LIGHT * least_light(lane))));
        let last = load_quad(roots_in, lane, at);
        textureStore(roots_out, lane.origin + at, bitcast<vec4u>(root));
        textureStore(ahead_out, lane.origin + at, bitcast<vec4u>(max(root + launch.momentum * (root - last), LEAST_AHEAD * root)));

        let x = root * root;
        let change = x - last * last;
        let is_seen = all(vec2u(at) * vec2(4, 1) < lane.frame);
        totals += select(vec4f(), vec4(dot(change, change), dot(x, x), sum(x), 4), is_seen);
    }
    strip_sums[index] = totals;
}
