// Copies the data, with the frame reflected into the padding, and each void pixel taken from the
// nearest valid ones within a patch's reach.
// arguments[0]: 1 if the lane wraps around, so that the far half of the padding precedes the frame.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var filled: texture_storage_2d<rgba32uint, write>;

// `at` is a pixel.
fn value_near(lane: Lane, at: vec2i) -> f32 {
    var total = 0f;
    var weights = 1e-20f;
    // Mostly the first ring is enough.
    for (var reach = 0; reach <= PATCH_SIDE && weights < 1e-19; reach = max(1, 8 * reach)) {
        for (var y = at.y - reach; y <= at.y + reach; y++) {
            for (var quad = (at.x - reach) >> 2; quad <= (at.x + reach) >> 2; quad++) {
                let values = load_values(data, lane, vec2(quad, y));
                let across = vec4f(4 * quad + vec4(0, 1, 2, 3) - at.x);
                let squared = across * across + f32((y - at.y) * (y - at.y)) + 0.01;
                let is_used = !is_void(values) & (abs(across) <= vec4(f32(reach)));
                let weight = select(vec4f(), 1 / (squared * squared), is_used);
                total += dot(weight, select(vec4f(), values, is_used));
                weights += sum(weight);
            }
        }
    }
    return total / weights;
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let frame = vec2i(lane.frame);
    let period = lane.size * vec2(4, 1);
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        var values = load_values(data, lane, at);
        let pixels = select(0, 4, any(is_void(values)));
        for (var pixel = 0; pixel < pixels; pixel++) {
            var place = vec2(4 * at.x + pixel, at.y);
            place -= period * vec2i(2 * place >= frame + period) * i32(launch.arguments[0]);
            let folded = vec2(wrap(place.x, 2 * frame.x), wrap(place.y, 2 * frame.y));
            values = vec4(values.yzw, value_near(lane, min(folded, 2 * frame - 1 - folded)));
        }
        textureStore(filled, lane.origin + at, bitcast<vec4u>(values));
    }
}
