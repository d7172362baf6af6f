// The weighted mean of each cell and its neighbours. A strip is one cell. What the differences around
// it have beyond noise estimates the square of the bias that a neighbour would bring, and its weight
// falls with that.

@group(0) @binding(1) var<storage, read> noise_tables: array<vec4f>;
@group(0) @binding(2) var<storage, read> sources: array<Source>;
@group(0) @binding(3) var data: texture_2d<u32>;
@group(0) @binding(4) var neighbours: texture_2d<u32>;
@group(0) @binding(5) var motions: texture_2d<u32>;
@group(0) @binding(6) var misfits: texture_2d<u32>;
@group(0) @binding(7) var merged_out: texture_storage_2d<rgba32uint, write>;
// For each cell, the share of the noise's variance that is left.
@group(0) @binding(8) var shares_out: texture_storage_2d<rgba32uint, write>;

// In σ²: about the error of a denoised plane. A bias of that size cuts a weight to 1/e. This and the
// next were tuned on simulated volumes and movies.
const BEARABLE_BIAS = 0.05f;
// What fine detail counts, since the denoiser loses a part of it anyway.
const FINE_WEIGHT = 0.5f;
// For the cells' means and for their pixels: the width of the window in cells, and the mean plus about
// one standard deviation of what noise gives in it.
const WIDTHS = vec2(0.8f, 1.2f);
const CHANCE = vec2(1.4f, 1.1f);

// For the first source and for the second.
fn weights_of(lane: Lane, noise: Noise, cell: vec2i, pair: i32) -> vec2f {
    var coarse = vec3f();
    var fine = vec3f();
    var totals = vec2f();
    for (var step = 0; step < 25; step++) { // unrolled
        const OFFSET = vec2(step % 5, step / 5) - 2;
        const WINDOW = exp(-0.5 * f32(dot(OFFSET, OFFSET)) / (WIDTHS * WIDTHS));
        let words = textureLoad(misfits, misfit_texel(lane, cell + OFFSET, pair), 0).xyz;
        coarse += WINDOW.x * bitcast<vec3f>(words << vec3(16));
        fine += WINDOW.y * bitcast<vec3f>(words & vec3(0xffff0000));
        totals += WINDOW;
    }
    let chance = CHANCE * (1 + noise.doubt);
    let excess = max(coarse / totals.x - chance.x, vec3f()) * noise.coarse.x / 16 + FINE_WEIGHT * max(fine / totals.y - chance.y, vec3f());
    let weights = exp(-vec3(2, 2, 1.5) * excess / BEARABLE_BIAS);
    return max(weights.xy, weights.zz);
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let start = strip_start(strip);
    let noise = noise_of(lane);
    var own: array<vec4f, 4>;
    var changes: array<vec4f, 4>;
    var totals: array<vec4f, 4>;
    var squares: array<vec4f, 4>;
    for (var row = 0; row < 4; row++) { // unrolled
        own[row] = load_quad(data, lane, start + vec2(0, row));
    }
    for (var pair = 0; pair < i32(launch.pairs); pair++) {
        let motion = bitcast<vec4i>(textureLoad(motions, motion_texel(lane, start, pair), 0));
        let weights = weights_of(lane, noise, start / vec2(1, 4), pair);
        for (var side = 0; side < 2; side++) { // unrolled
            let source = sources[first_source(strip, pair) + side];
            for (var row = 0; row < 4; row++) { // unrolled
                let other = load_moved(neighbours, lane, source, start + vec2(0, row), vec2(motion[2 * side], motion[2 * side + 1]));
                let weight = select(vec4(weights[side]), vec4f(), is_void(other) | is_void(own[row]));
                changes[row] += weight * difference(other, own[row]);
                totals[row] += weight;
                squares[row] += weight * weight;
            }
        }
    }
    var share = 0f;
    for (var row = 0; row < 4; row++) { // unrolled
        let total = 1 + totals[row];
        textureStore(merged_out, lane.origin + start + vec2(0, row), bitcast<vec4u>(own[row] + changes[row] / total));
        share += sum((1 + squares[row]) / (total * total)) / 16;
    }
    textureStore(shares_out, cell_texel(lane, start / vec2(1, 4)), vec4(bitcast<u32>(share)));
}
