// For each cell of 4×4 pixels, with d the way from the mix x to the untrained estimate: ⟨d, y − x⟩ and
// ⟨d, d⟩ in units of the noise's variance there. A strip is one cell.
//
// launch.sigma_per_threshold

@group(0) @binding(1) var levels: texture_2d<u32>;
@group(0) @binding(2) var data: texture_2d<u32>;
@group(0) @binding(3) var mixed: texture_2d<u32>;
@group(0) @binding(4) var untrained: texture_2d<u32>;
// One texel to a cell.
@group(0) @binding(5) var evidence: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let start = strip_start(strip);
    let per_sigma = per_threshold(lane) / (launch.sigma_per_threshold * sqrt(cell_level(levels, lane, start)));
    var sums = vec2f();
    for (var at = start; at.y < strip.bottom; at.y++) {
        let x = load_quad(mixed, lane, at);
        let way = (load_quad(untrained, lane, at) - x) * per_sigma;
        sums += vec2(dot(way, (load_quad(data, lane, at) - x) * per_sigma), dot(way, way));
    }
    textureStore(evidence, (lane.origin + start) / vec2(1, 4), bitcast<vec4u>(sums.xyxy));
}
