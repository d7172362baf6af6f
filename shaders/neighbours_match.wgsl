// Follows each block of 16×16 pixels through the neighbours. A strip is one block. The search halves
// its steps (Koga and others, 1981), from where the motion so far would lead.
//
// launch.chain: so many pairs in a row lie along one axis, by rising distance.

@group(0) @binding(1) var<storage, read> noise_tables: array<vec4f>;
@group(0) @binding(2) var<storage, read> sources: array<Source>;
@group(0) @binding(3) var data: texture_2d<u32>;
@group(0) @binding(4) var neighbours: texture_2d<u32>;
@group(0) @binding(5) var levels: texture_2d<u32>;
@group(0) @binding(6) var motions_out: texture_storage_2d<rgba32uint, write>;

// Costs are 1 for noise alone. The best of many draws of it is lower by up to this much, so a block
// leaves the drift only for a greater gain.
const CHANCE = 0.22f;
// Beyond this cost the block has no match, and is not searched for any further.
const LOST = 3f;
const NO_MATCH = 1e30f;

fn cost(strip: Strip, source: Source, motion: vec2i, variance: f32) -> f32 {
    var squares = vec4f();
    var counts = vec4f();
    for (var row = strip.top; row < strip.bottom; row++) {
        for (var quad = 0; quad < 4; quad++) { // unrolled
            let at = vec2(strip.first_quad + quad, row);
            let own = load_quad(data, strip.lane, at);
            let other = load_moved(neighbours, strip.lane, source, at, motion);
            squares += difference(other, own) * difference(other, own);
            counts += vec4f(!is_void(own) & !is_void(other));
        }
    }
    return select(NO_MATCH, sum(squares) / (2 * variance * sum(counts)), sum(counts) >= 96);
}

// The motion, and its cost.
fn follow(strip: Strip, source: Source, expected: vec2i, variance: f32, is_lost: bool) -> vec3f {
    var best = vec3(vec2f(source.drift), NO_MATCH);
    var of_drift = NO_MATCH;
    var centre = source.drift;
    // The drift, no motion and the expected one, and then three rounds of eight.
    for (var trial = 0; trial < select(27, 0, is_lost); trial++) {
        let step = max(trial - 3, 0);
        centre = select(centre, vec2i(best.xy), (step & 7) == 0);
        let place = (step & 7) + i32((step & 7) > 3);
        let around = centre + (vec2(place % 3, place / 3) - 1) * (4 >> u32(step >> 3));
        let motion = select(around, select(source.drift * i32(trial == 0), expected, trial == 2), trial < 3);
        let found = cost(strip, source, motion, variance);
        best = select(best, vec3(vec2f(motion), found), found < best.z);
        of_drift = select(of_drift, found, trial == 0);
        if of_drift < 1 + CHANCE || of_drift == NO_MATCH {
            break;
        }
    }
    return select(vec3(vec2f(source.drift), of_drift), best, of_drift - best.z > CHANCE * max(best.z, 1));
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    var level = 0f;
    for (var part = 0; part < 4; part++) {
        level += cell_level(levels, lane, strip_start(strip) + vec2(part & 1, part >> 1) * vec2(2, 8)) / 4;
    }
    let variance = max(noise_of(lane).variance * level, 1e-20);
    // Towards both sides.
    var motions = vec4i();
    var costs = vec2f();
    for (var pair = 0; pair < i32(launch.pairs); pair++) {
        let distance = pair % i32(launch.chain);
        let expected = vec4i(round(vec4f(motions) * select(0, 1 + 1 / f32(max(distance, 1)), distance > 0)));
        for (var side = 0; side < 2; side++) {
            let is_lost = distance > 0 && select(costs.x, costs.y, side == 1) > LOST;
            let source = sources[first_source(strip, pair) + side];
            let found = follow(strip, source, select(expected.xy, expected.zw, side == 1), variance, is_lost);
            motions = select(motions, vec4i(found.xyxy), vec4(0, 0, 1, 1) == vec4(side));
            costs = select(costs, found.zz, vec2(0, 1) == vec2(side));
        }
        textureStore(motions_out, motion_texel(lane, strip_start(strip), pair), bitcast<vec4u>(motions));
    }
}
