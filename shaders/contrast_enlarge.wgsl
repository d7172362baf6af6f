// A level of the pyramid in `shared/contrast.wgsl` with its contrast, from the coarser level's. The
// lanes are the coarser ones.

@group(0) @binding(1) var fine: texture_2d<u32>;
@group(0) @binding(2) var coarse: texture_2d<u32>;
@group(0) @binding(3) var result: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let texels = load_finer(fine, lane, at);
        let contrasts = finer_contrast(coarse, lane, at, texels[0], texels[1]);
        for (var part = 0; part < 4; part++) { // unrolled
            let texel = vec4(texels[0][part], texels[1][part], contrasts[part], 0);
            textureStore(result, 2 * (lane.origin + at) + vec2(part % 2, part / 2), bitcast<vec4u>(texel));
        }
    }
}
