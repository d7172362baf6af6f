// Puts each lane's contrast into its picture: 2×2 pixels make four features. The lanes have half the
// data's size, and their partners are the pictures.
//
// launch.sheets: see `shared/features.wgsl`.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var pyramid: texture_2d<u32>;
@group(0) @binding(3) var features: texture_storage_2d<rgba32uint, write>;

const INPUT_SCALE = 0.5f;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let contrast = finer_contrast(pyramid, lane, at, load_square(data, lane, at), load_quad(pyramid, lane, at).yyyy);
        let texel = feature_texel(launch.sheets, lane.partner_origin + at, lane.picture_channel);
        textureStore(features, texel, bitcast<vec4u>(INPUT_SCALE * contrast));
    }
}
