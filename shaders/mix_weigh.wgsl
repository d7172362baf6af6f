// The data, plus the weighted changes that the estimates make to them. Void pixels stay void.
//
// launch.first_weight: if it is not 0, it serves in place of each lane's own weights.

@group(0) @binding(7) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let y = load_quad(data, lane, at);
        let changes = changes(lane.origin + at, y, !is_void(y));
        var change = vec4f();
        for (var estimate = 0; estimate < ESTIMATES; estimate++) { // unrolled
            change += lane.weights[estimate] * changes[estimate];
        }
        change = select(launch.first_weight * changes[0], change, launch.first_weight == 0);
        textureStore(result, lane.origin + at, bitcast<vec4u>(y + change));
    }
}
