// The data term's gradient by the model Ax. With a variance that is a straight line over the light,
// it is that of Poisson's likelihood, shifted for the read noise.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var model: texture_2d<u32>;
@group(0) @binding(3) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    if is_padding(strip) {
        return;
    }
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let light = max(load_quad(model, lane, at), vec4f());
        let misfit = difference(light + lane.floor, load_quad(data, lane, at)) / variance_of(lane, light);
        textureStore(result, lane.origin + at, bitcast<vec4u>(misfit));
    }
}
