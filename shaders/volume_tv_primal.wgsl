// The second half of an iteration of TV denoising in three dimensions: x ← x + θ·(y + α·div p − x).
//
// launch.steps: the weights of the differences along x, y and z.
// launch.size: θ.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var x_in: texture_2d<u32>;
@group(0) @binding(3) var across: texture_2d<u32>;
@group(0) @binding(4) var down: texture_2d<u32>;
@group(0) @binding(5) var deep: texture_2d<u32>;
@group(0) @binding(6) var x_out: texture_storage_2d<rgba32uint, write>;
// The duality gap, and Σ|α·div p|, which tends to Σ|x − y|.
@group(0) @binding(7) var<storage, read_write> strip_sums: array<vec4f>;

const ROUNDING = 1e-6f;

fn load_dual(plane: texture_2d<u32>, lane: Lane, at: vec2i) -> vec4f {
    return select(vec4f(), load_quad(plane, lane, at), all(at >= vec2i()));
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    // For the first slice this is the last one, whose dual along z stays zero.
    let origin_before = origin_beside(strip, -1);
    var totals = vec2f();
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let own = load_quad(across, lane, at);
        let changes = Triple(
            own - shift_right(load_dual(across, lane, at - vec2(1, 0)), own),
            load_quad(down, lane, at) - load_dual(down, lane, at - vec2(0, 1)),
            load_quad(deep, lane, at) - load_texel(deep, origin_before + at),
        );
        let pull = lane.alpha * (changes * launch.steps);
        let x = load_quad(x_in, lane, at);
        let misfit = load_quad(data, lane, at) - x + pull;
        let resolved = max(abs(misfit) - ROUNDING * abs(x), vec4f());
        totals += vec2(dot(resolved, resolved) / 2, sum(abs(pull)));
        textureStore(x_out, lane.origin + at, bitcast<vec4u>(x + launch.size * misfit));
    }
    strip_sums[index] += vec4(totals, 0, 0);
}
