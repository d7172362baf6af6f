// The next level of the pyramid in `shared/contrast.wgsl`. The lanes are the halved ones.

@group(0) @binding(1) var fine: texture_2d<u32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let texels = load_finer(fine, lane, at);
        textureStore(result, lane.origin + at, bitcast<vec4u>(vec4(sum(texels[0]), sum(texels[1]), 0, 0) / 4));
    }
}
