// The noise's variance by place and brightness. Its table in `noise_tables` holds:
// - the nodes of a grid across and down, and the nodes to a pixel across and down;
// - for each node in reading order, the factor there, to its right, below it, and both;
// - a curve over brightness, as straight segments: (start, value there, slope, end). The last one's
//   end is the largest f32.

const LAST_END = 3e38f;

fn curve_at(first_segment: u32, brightness: f32) -> f32 {
    var index = first_segment;
    var segment = noise_tables[index];
    // A hidden pixel may be infinitely bright, and then must still stop at the last segment.
    while brightness > segment.w && segment.w < LAST_END {
        index++;
        segment = noise_tables[index];
    }
    return max(segment.y + segment.z * max(brightness - segment.x, 0), 0);
}

// `pixel` counts from the lane's corner.
fn variance_at(table: u32, lane: Lane, pixel: vec2i, brightness: f32) -> f32 {
    let grid = noise_tables[table];
    let place = min(vec2f(vec2i(lane.corner) + pixel) * grid.zw, grid.xy - 1);
    let corners = noise_tables[table + 1 + u32(floor(place.y) * grid.x + floor(place.x))];
    let rows = mix(corners.xz, corners.yw, fract(place.x));
    return mix(rows.x, rows.y, fract(place.y)) * curve_at(table + 1 + u32(grid.x * grid.y), brightness);
}
