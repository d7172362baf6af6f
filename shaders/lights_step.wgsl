// Scales each point by what its pixels ask, and looks ahead along the change in its logarithm.
//
// launch.momentum: how far.
// launch.step: 1, or 0 to hand the points over as they are.

@group(0) @binding(1) var points_in: texture_2d<u32>;
@group(0) @binding(2) var ahead_in: texture_2d<u32>;
@group(0) @binding(3) var shares: texture_2d<u32>;
@group(0) @binding(4) var skies: texture_2d<u32>;
@group(0) @binding(5) var points_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(6) var ahead_out: texture_storage_2d<rgba32uint, write>;
// The blur's two inputs.
@group(0) @binding(7) var a_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(8) var b_out: texture_storage_2d<rgba32uint, write>;

// The limits of one step's factor, and of the one that it looks ahead by.
const FACTORS = vec2(0.01f, 100f);
const MOST_AHEAD = 3f;
const TINY = 1e-9f;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let factor = clamp(1 + launch.step * load_quad(shares, lane, at), FACTORS.xxxx, FACTORS.yyyy);
        let points = load_quad(ahead_in, lane, at) * factor;
        let change = clamp((points + TINY) / (load_quad(points_in, lane, at) + TINY), vec4(1 / MOST_AHEAD), vec4(MOST_AHEAD));
        let ahead = bitcast<vec4u>(points * pow(change, vec4(launch.momentum)));
        textureStore(points_out, lane.origin + at, bitcast<vec4u>(points));
        textureStore(ahead_out, lane.origin + at, ahead);
        textureStore(a_out, lane.origin + at, ahead);
        textureStore(b_out, lane.origin + at, load_words(skies, lane, at));
    }
}
