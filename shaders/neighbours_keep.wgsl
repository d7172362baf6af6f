// Goes back to the plane's own data around each alarm, and lowers the levels of the noise to what
// is left of it. A strip is one cell.
//
// launch.fixed_share: of the noise's variance, the share that neighbours have in common.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var merged: texture_2d<u32>;
@group(0) @binding(3) var alarms: texture_2d<u32>;
@group(0) @binding(4) var shares: texture_2d<u32>;
@group(0) @binding(5) var levels: texture_2d<u32>;
@group(0) @binding(6) var data_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(7) var levels_out: texture_storage_2d<rgba32uint, write>;

fn load_cell(plane: texture_2d<u32>, lane: Lane, cell: vec2i) -> f32 {
    return bitcast<f32>(textureLoad(plane, cell_texel(lane, cell), 0).x);
}

fn kept(lane: Lane, cell: vec2i) -> f32 {
    var most = 0f;
    for (var step = 0; step < 9; step++) {
        most = max(most, load_cell(alarms, lane, cell + vec2(step % 3, step / 3) - 1));
    }
    return most;
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let cell = strip_start(strip) / vec2(1, 4);
    let own = kept(lane, cell);
    for (var at = strip_start(strip); at.y < strip.bottom; at.y++) {
        let mean = load_quad(merged, lane, at);
        textureStore(data_out, lane.origin + at, bitcast<vec4u>(mean + own * (load_quad(data, lane, at) - mean)));
    }
    // A level is that of the patch of 2×2 cells that starts here.
    var share = 0f;
    for (var part = 0; part < 4; part++) {
        let other = cell + vec2(part & 1, part >> 1);
        let back = kept(lane, other);
        share += mix(load_cell(shares, lane, other), 1, back * back) / 4;
    }
    let level = load_cell(levels, lane, cell) * mix(share, 1, launch.fixed_share);
    textureStore(levels_out, cell_texel(lane, cell), vec4(bitcast<u32>(level)));
}
