// The network's planes. A texel holds four features of one pixel. The lanes' pictures lie in a sheet,
// and a plane has one sheet for every four features, in rows of 1 << `shift`.

// `sheets` has the width and the height of a sheet, and `shift`.
fn feature_texel(sheets: vec3u, pixel: vec2i, quad: i32) -> vec2i {
    return pixel + vec2(quad & ((1 << sheets.z) - 1), quad >> sheets.z) * vec2i(sheets.xy);
}
