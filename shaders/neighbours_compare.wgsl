// How each cell of 4×4 pixels differs from the first source of a pair, from the second, and from their
// mean, in which a steady change cancels. A strip is one cell.
//
// A word holds the upper halves of two floats: the squared mean of the differences, and their mean
// square. For noise alone both are 1 on average.

@group(0) @binding(1) var<storage, read> noise_tables: array<vec4f>;
@group(0) @binding(2) var<storage, read> sources: array<Source>;
@group(0) @binding(3) var data: texture_2d<u32>;
@group(0) @binding(4) var neighbours: texture_2d<u32>;
@group(0) @binding(5) var levels: texture_2d<u32>;
@group(0) @binding(6) var motions: texture_2d<u32>;
@group(0) @binding(7) var misfits_out: texture_storage_2d<rgba32uint, write>;

// Without both sources, their mean does not count.
const ONE_SIDED = 1e4f;

fn upper_halves(values: vec3f) -> vec3u {
    return (bitcast<vec3u>(min(values, vec3(1e6))) + 0x8000) >> vec3(16);
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let start = strip_start(strip);
    let noise = noise_of(lane);
    let variances = max(noise.variance * cell_level(levels, lane, start), 1e-20) * vec3(2, 2, 1.5);
    var own: array<vec4f, 4>;
    for (var row = 0; row < 4; row++) { // unrolled
        own[row] = load_quad(data, lane, start + vec2(0, row));
    }
    for (var pair = 0; pair < i32(launch.pairs); pair++) {
        let motion = bitcast<vec4i>(textureLoad(motions, motion_texel(lane, start, pair), 0));
        let both = array(sources[first_source(strip, pair)], sources[first_source(strip, pair) + 1]);
        var sums = vec3f();
        var squares = vec3f();
        var is_one_sided = false;
        for (var row = 0; row < 4; row++) { // unrolled
            let first = load_moved(neighbours, lane, both[0], start + vec2(0, row), motion.xy);
            let second = load_moved(neighbours, lane, both[1], start + vec2(0, row), motion.zw);
            let a = difference(first, own[row]);
            let b = difference(second, own[row]);
            sums += vec3(sum(a), sum(b), sum(a + b) / 2);
            squares += vec3(dot(a, a), dot(b, b), dot(a + b, a + b) / 4);
            is_one_sided |= any(is_void(first - second) & !is_void(own[row]));
        }
        squares.z += select(0, ONE_SIDED * variances.z, is_one_sided);
        let words = upper_halves(sums * sums / (16 * noise.coarse.x * variances)) | (upper_halves(squares / (16 * variances)) << vec3(16));
        textureStore(misfits_out, misfit_texel(lane, start / vec2(1, 4), pair), vec4(words, 0));
    }
}
