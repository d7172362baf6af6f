// The network's input: the data's Laplacian pyramid in units of the local σ, limited, and added up
// without its top. It is the same for any scale and offset of the data, and bounded beside any star.
//
// A texel of the pyramid is one pixel: (mean, σ, contrast, 0). The lanes' sizes count such pixels.

// In σ.
const MOST_CONTRAST = 24f;

// The contrast of the 2×2 `values` under a pixel of the coarser level, in reading order.
fn finer_contrast(coarse: texture_2d<u32>, lane: Lane, at: vec2i, values: vec4f, sigmas: vec4f) -> vec4f {
    // Differences from the middle keep their precision under a large offset.
    let middle = load_quad(coarse, lane, at).x;
    var means = vec4f();
    var contrasts = vec4f();
    for (var step = 0; step < 9; step++) {
        let offset = vec2(step % 3, step / 3) - 1;
        let texel = load_quad(coarse, lane, at + offset);
        let across = max(1 - abs(f32(offset.x) - vec2(-0.25, 0.25)), vec2f());
        let down = max(1 - abs(f32(offset.y) - vec2(-0.25, 0.25)), vec2f());
        means += across.xyxy * down.xxyy * (texel.x - middle);
        contrasts += across.xyxy * down.xxyy * texel.z;
    }
    let details = select(vec4f(), (values - middle - means) / sigmas, sigmas > vec4f());
    return contrasts + clamp(details, vec4(-MOST_CONTRAST), vec4(MOST_CONTRAST));
}

// The 2×2 pixels of the data under a pixel of the pyramid's first level, in reading order.
fn load_square(data: texture_2d<u32>, lane: Lane, at: vec2i) -> vec4f {
    let pixel = lane.origin + at;
    let texel = vec2(pixel.x >> 1, 2 * pixel.y);
    let top = bitcast<vec4f>(textureLoad(data, texel, 0));
    let bottom = bitcast<vec4f>(textureLoad(data, texel + vec2(0, 1), 0));
    return select(vec4(top.xy, bottom.xy), vec4(top.zw, bottom.zw), (pixel.x & 1) == 1);
}

// The 2×2 texels of the finer level under a pixel, by component.
fn load_finer(fine: texture_2d<u32>, lane: Lane, at: vec2i) -> mat4x4f {
    var texels: mat4x4f;
    for (var part = 0; part < 4; part++) { // unrolled
        texels[part] = bitcast<vec4f>(textureLoad(fine, 2 * (lane.origin + at) + vec2(part % 2, part / 2), 0));
    }
    return transpose(texels);
}
