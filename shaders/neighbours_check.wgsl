// Looks for what merging has taken from the plane itself, such as a faint flash. That shows more
// clearly against the mean than against any one neighbour. A strip is one cell.

@group(0) @binding(1) var<storage, read> noise_tables: array<vec4f>;
@group(0) @binding(2) var data: texture_2d<u32>;
@group(0) @binding(3) var merged: texture_2d<u32>;
@group(0) @binding(4) var levels: texture_2d<u32>;
@group(0) @binding(5) var shares: texture_2d<u32>;
// For each cell, the share of the way back to the plane's own data.
@group(0) @binding(6) var alarms_out: texture_storage_2d<rgba32uint, write>;

// In σ after a matched filter: where the way back starts, and where it is complete.
const HEIGHTS = vec2(3.6f, 4.4f);
// A Gaussian with a σ of 1.2 pixels, from its middle out, and one of 2.5 pixels over three quads.
// The squares of each sum to 1.
const NARROW = vec3(0.6868f, 0.4853f, 0.1713f);
const WIDE = array(0.0423f, 0.094f, 0.1784f, 0.2883f, 0.397f, 0.4658f, 0.4658f, 0.397f, 0.2883f, 0.1784f, 0.094f, 0.0423f);

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let start = strip_start(strip);
    var narrow: array<vec4f, 12>;
    var wide = 0f;
    for (var row = 0; row < 12; row++) { // unrolled
        var lost: array<vec4f, 3>;
        for (var quad = 0; quad < 3; quad++) { // unrolled
            let at = start + vec2(quad - 1, row - 4);
            lost[quad] = difference(load_values(data, lane, at), load_quad(merged, lane, at));
            wide += WIDE[row] * dot(lost[quad], vec4(WIDE[4 * quad], WIDE[4 * quad + 1], WIDE[4 * quad + 2], WIDE[4 * quad + 3]));
        }
        let near = shift_right(lost[0], lost[1]) + shift_left(lost[1], lost[2]);
        narrow[row] = NARROW.x * lost[1] + NARROW.y * near + NARROW.z * (vec4(lost[0].zw, lost[1].xy) + vec4(lost[1].zw, lost[2].xy));
    }
    var peaks = vec4f();
    for (var row = 0; row < 4; row++) { // unrolled
        let filtered = NARROW.x * narrow[row + 4] + NARROW.y * (narrow[row + 3] + narrow[row + 5]) + NARROW.z * (narrow[row + 2] + narrow[row + 6]);
        peaks = max(peaks, abs(filtered));
    }
    let noise = noise_of(lane);
    // The more the mean consists of the plane itself, the less noise lies between them.
    let own_part = min(cell_level(shares, lane, start), 0.8);
    let sigmas = sqrt(max(noise.variance * cell_level(levels, lane, start), 1e-20) * (1 - own_part) * (1 + noise.doubt) * noise.coarse);
    let heights = vec2(max(max(peaks.x, peaks.y), max(peaks.z, peaks.w)), abs(wide)) / sigmas;
    let alarm = smoothstep(HEIGHTS.x, HEIGHTS.y, max(heights.x, heights.y));
    textureStore(alarms_out, cell_texel(lane, start / vec2(1, 4)), vec4(bitcast<u32>(alarm)));
}
