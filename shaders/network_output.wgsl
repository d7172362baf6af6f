// Takes the noise that the network has found off the data. The lanes are as in `network_input`. Two
// of their pixels make a quad, so strips have an even width.
//
// launch.sheets: see `shared/features.wgsl`.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var pyramid: texture_2d<u32>;
@group(0) @binding(3) var features: texture_2d<u32>;
@group(0) @binding(4) var result: texture_storage_2d<rgba32uint, write>;

fn noise_at(lane: Lane, at: vec2i) -> vec4f {
    let texel = feature_texel(launch.sheets, lane.partner_origin + at, lane.picture_channel);
    return load_quad(pyramid, lane, at).y * bitcast<vec4f>(textureLoad(features, texel, 0));
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at + vec2(1, 0))) {
        let left = noise_at(lane, at);
        let right = noise_at(lane, at + vec2(1, 0));
        let rows = array(vec4(left.xy, right.xy), vec4(left.zw, right.zw));
        for (var row = 0; row < 2; row++) { // unrolled
            let texel = vec2((lane.origin.x + at.x) / 2, 2 * (lane.origin.y + at.y) + row);
            textureStore(result, texel, bitcast<vec4u>(bitcast<vec4f>(textureLoad(data, texel, 0)) - rows[row]));
        }
    }
}
