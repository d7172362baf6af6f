// Lays out the sky and its noise from their grid, and marks the clipped pixels.
//
// launch.cells: across and down.
// launch.cell_side: in pixels.

// For each cell: the sky's colour, and its σ.
@group(0) @binding(1) var<storage, read> nodes: array<mat2x4f>;
@group(0) @binding(2) var data: texture_2d<u32>;
@group(0) @binding(3) var clipped_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(4) var sky_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(5) var sigma_out: texture_storage_2d<rgba32uint, write>;

// The far half of the padding lies before the frame.
fn unwrapped(lane: Lane, pixel: vec2i) -> vec2i {
    let size = lane.size * vec2(4, 1);
    return select(pixel, pixel - size, 2 * pixel >= vec2i(lane.frame) + size);
}

fn between_nodes(lane: Lane, within: vec2i) -> mat2x4f {
    let last = vec2i(launch.cells) - 1;
    let place = clamp((vec2f(vec2i(lane.corner) + within) + 0.5) / launch.cell_side - 0.5, vec2f(), vec2f(last));
    var total = mat2x4f();
    for (var corner = 0; corner < 4; corner++) {
        let step = vec2(corner & 1, corner >> 1);
        let node = min(vec2i(place) + step, last);
        let shares = select(1 - fract(place), fract(place), step == vec2(1));
        total += nodes[node.y * (last.x + 1) + node.x] * (shares.x * shares.y);
    }
    return total;
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        var sky = vec4f();
        var sigma = vec4f();
        var nearest = vec4f();
        for (var pixel = 0; pixel < 4; pixel++) { // unrolled
            let within = unwrapped(lane, vec2(4 * at.x + pixel, at.y));
            // A clipped area goes on beyond the frame.
            let seen = clamp(within, vec2i(), vec2i(lane.frame) - 1);
            nearest[pixel] = load_quad(data, lane, vec2(seen.x / 4, seen.y))[seen.x % 4];
            let node = between_nodes(lane, within);
            sky[pixel] = in_lane(lane, node[0].xyz);
            sigma[pixel] = dot(node[1].xyz, lane.to_lane);
        }
        let clipped = vec4f(is_clipped(lane, nearest));
        textureStore(clipped_out, lane.origin + at, bitcast<vec4u>(clipped));
        textureStore(sky_out, lane.origin + at, bitcast<vec4u>(sky));
        textureStore(sigma_out, lane.origin + at, bitcast<vec4u>(sigma));
    }
}
