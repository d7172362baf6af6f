// Blurs with a tent. Reflection at the edges keeps the sum.

@group(0) @binding(1) var source: texture_2d<u32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba32uint, write>;

// The tent falls to zero this many pixels from its peak.
const RADIUS = 5;

fn tent(offsets: vec4i) -> vec4f {
    return vec4f(max(RADIUS - abs(offsets), vec4i())) / (RADIUS * RADIUS);
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        var total = vec4f();
        for (var row = 1 - RADIUS; row < RADIUS; row++) {
            for (var quad = -1; quad <= 1; quad++) {
                let values = load_mirrored(source, lane, at + vec2(quad, row)) * tent(vec4(row));
                let offsets = 4 * quad + vec4(0, 1, 2, 3);
                total += values * mat4x4(tent(offsets), tent(offsets - 1), tent(offsets - 2), tent(offsets - 3));
            }
        }
        textureStore(result, lane.origin + at, bitcast<vec4u>(total));
    }
}
