// A curve over brightness, stored in `noise_tables` as straight segments:
// (start, value there, slope, end). The last one's end is the largest f32.

fn curve_at(first_segment: u32, brightness: f32) -> f32 {
    var index = first_segment;
    var segment = noise_tables[index];
    while brightness > segment.w {
        index++;
        segment = noise_tables[index];
    }
    return max(segment.y + segment.z * max(brightness - segment.x, 0), 0);
}
