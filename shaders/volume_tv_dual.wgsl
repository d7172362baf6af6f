// The first half of an iteration of TV denoising in three dimensions: p ← project(p + s·∇x/α).
//
// launch.steps: the weights of the differences along x, y and z.
// launch.size: s.

@group(0) @binding(1) var x_in: texture_2d<u32>;
@group(0) @binding(2) var across_in: texture_2d<u32>;
@group(0) @binding(3) var down_in: texture_2d<u32>;
@group(0) @binding(4) var deep_in: texture_2d<u32>;
@group(0) @binding(5) var across_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(6) var down_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(7) var deep_out: texture_storage_2d<rgba32uint, write>;
// The penalty's part of the duality gap. `volume_tv_primal.wgsl` adds the rest.
@group(0) @binding(8) var<storage, read_write> strip_sums: array<vec4f>;

// The share of a value that f32 cannot resolve, and that the gap forgives.
const ROUNDING = 1e-6f;

fn lengths(v: Triple) -> Triple {
    let length = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    if ISOTROPIC {
        return Triple(length, length, length);
    }
    return Triple(abs(v[0]), abs(v[1]), abs(v[2]));
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let next_origin = origin_beside(strip, 1);
    let is_last = slice_of(strip) + 1 == i32(launch.slices.x);
    let step = select(0, launch.size / lane.alpha, lane.alpha > 0);
    var gap = vec4f();
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let x = load_quad(x_in, lane, at);
        let slopes = Triple(
            launch.steps.x * difference(shift_left(x, load_values(x_in, lane, at + vec2(1, 0))), x),
            launch.steps.y * difference(load_values(x_in, lane, at + vec2(0, 1)), x),
            launch.steps.z * difference(select(load_texel(x_in, next_origin + at), x, is_last), x),
        );
        var p = Triple(load_quad(across_in, lane, at), load_quad(down_in, lane, at), load_quad(deep_in, lane, at)) + step * slopes;
        let sizes = lengths(p);
        var slack = lengths(slopes) * select(vec3(1f), vec3(1f, 0, 0), ISOTROPIC);
        for (var axis = 0; axis < 3; axis++) { // unrolled
            p[axis] /= max(sizes[axis], vec4(1f));
            slack -= p[axis] * slopes[axis];
        }
        gap += max(slack - ROUNDING * abs(x), vec4f());
        textureStore(across_out, lane.origin + at, bitcast<vec4u>(p[0]));
        textureStore(down_out, lane.origin + at, bitcast<vec4u>(p[1]));
        textureStore(deep_out, lane.origin + at, bitcast<vec4u>(p[2]));
    }
    strip_sums[index] = vec4(lane.alpha * sum(gap), 0, 0, 0);
}
