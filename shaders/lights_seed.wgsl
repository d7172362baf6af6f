// The first points. They can only be scaled later, so none arises where this leaves a zero.
// A star may be anywhere, but most of a lamp's light must be clipped.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var sigmas: texture_2d<u32>;
// The share of a point's light that falls on clipped pixels.
@group(0) @binding(3) var covers: texture_2d<u32>;
@group(0) @binding(4) var skies: texture_2d<u32>;
@group(0) @binding(5) var points_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(6) var covers_out: texture_storage_2d<rgba32uint, write>;

const LEAST_COVER = 0.5f;
// In σ.
const LEAST_SEED = 0.02f;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let sky = load_quad(skies, lane, at);
        let cover = load_quad(covers, lane, at);
        var points = max(unexplained(lane, load_quad(data, lane, at), sky), vec4f()) + LEAST_SEED * load_quad(sigmas, lane, at);
        if launch.are_stars == 0 {
            let headroom = max(in_lane(lane, vec3(launch.clipping)) - sky, vec4f());
            points = select(vec4f(), cover * headroom, cover > vec4(LEAST_COVER));
        }
        textureStore(points_out, lane.origin + at, bitcast<vec4u>(points));
        textureStore(covers_out, lane.origin + at, bitcast<vec4u>(cover));
    }
}
