// Noise for probes. It depends on the pixel's place in the image, not on the lane that holds it.

// Each multiplication carries low bits up and each shift brings high bits down.
fn scramble(words: vec4u) -> vec4u {
    var mixed = (words ^ (words >> vec4(16))) * 0x9e3779b1u;
    mixed = (mixed ^ (mixed >> vec4(15))) * 0x85ebca77u;
    return mixed ^ (mixed >> vec4(13));
}

// Independent draws of ±1.
fn white_probe(columns: vec4u, row: u32, seed: u32) -> vec4f {
    let bits = scramble(scramble(scramble(vec4(row + (seed << 24))) + columns));
    return select(vec4(-1f), vec4(1f), bits >= vec4(0x80000000u));
}
