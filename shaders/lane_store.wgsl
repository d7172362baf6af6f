// Overwrites one region's samples with its solution. The lanes are the region's channels, each
// with all its slices, and only the first channel's strips are dispatched.
// Alpha and void pixels stay as they are.
//
// launch.bounds: the lowest and the highest colour.
// launch.slices: 1, unless the region is a volume.

@group(0) @binding(2) var solution: texture_2d<u32>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let bounds = launch.bounds;
    var channels: array<Lane, LANES>;
    for (var channel = 0; channel < LANES; channel++) {
        channels[channel] = lanes[strip.number + channel * i32(launch.slices)];
    }
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        if !has_samples(lane, at) {
            continue;
        }
        var offsets: array<vec4f, COLOURS>;
        var keep = vec4<bool>();
        for (var channel = 0; channel < LANES; channel++) {
            let values = load_values(solution, channels[channel], at);
            keep |= is_void(values);
            for (var colour = 0; colour < COLOURS; colour++) {
                offsets[colour] += values * channels[channel].to_colour[colour];
            }
        }
        var quad = read_samples(lane, at);
        for (var colour = 0; colour < COLOURS; colour++) {
            let light = clamp(offsets[colour] + lane.centre[colour], bounds.xxxx, bounds.yyyy);
            quad[colour] = select(encode(from_light(light)), quad[colour], keep);
        }
        write_samples(lane, at, quad);
    }
}
