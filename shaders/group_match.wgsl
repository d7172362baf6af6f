// Finds the patches of `guide` that are nearest to each leader, by squared distance.
//
// Four columns of candidates go by at a time. Each row that is loaded belongs to eight
// candidates of a column, and completes the oldest.

@group(0) @binding(1) var guide: texture_2d<u32>;
@group(0) @binding(2) var members: texture_storage_2d<rgba32uint, write>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    if !leads_group(strip) {
        return;
    }
    let start = strip_start(strip);
    var leader: array<mat2x4f, PATCH_SIDE>;
    for (var row = 0; row < 8; row++) { // unrolled
        leader[row] = mat2x4(load_quad(guide, lane, start + vec2(0, row)), load_quad(guide, lane, start + vec2(1, row)));
    }
    // Distance above place, in rising order. The leader's own distance counts as the least.
    var best: array<u32, MEMBERS>;
    for (var member = 0; member < 16; member++) { // unrolled
        best[member] = 0xffffffff;
    }
    best[0] = place_of(vec2i());

    let last = lane.size * vec2(4, 1) - PATCH_SIDE - start * vec2(4, 1);
    let rows = vec2(max(-SEARCH_REACH, -start.y), min(SEARCH_REACH - 1, last.y));
    for (var left = -SEARCH_REACH; left < SEARCH_REACH; left += 4) {
        // By the rows that each candidate has had.
        var distances: array<vec4f, PATCH_SIDE>;
        for (var top = rows.x - (PATCH_SIDE - 1); top <= rows.y; top++) {
            var quads: array<vec4f, 3>;
            for (var quad = 0; quad < 3; quad++) { // unrolled
                quads[quad] = load_quad(guide, lane, start + vec2(left / 4 + quad, top + PATCH_SIDE - 1));
            }
            var shifted: array<vec4f, PATCH_SIDE>;
            for (var x = 0; x < 8; x++) { // unrolled
                shifted[x] = slide(quads[x / 4], quads[x / 4 + 1], x % 4);
            }
            var distance = vec4f();
            for (var row = 0; row < 8; row++) { // unrolled
                for (var x = 0; x < 8; x++) { // unrolled
                    let change = shifted[x] - leader[row][x / 4][x % 4];
                    distance = fma(change, change, distance);
                }
                let older = distances[row];
                distances[row] = distance;
                distance = older;
            }
            for (var column = 0; column < 4; column++) { // unrolled
                let offset = vec2(left + column, top);
                let is_candidate = top >= rows.x && left >= -4 * start.x && offset.x <= last.x && any(offset != vec2i());
                let rank = bitcast<u32>(distances[PATCH_SIDE - 1][column]) >> PLACE_BITS << PLACE_BITS;
                var key = select(0xffffffff, rank | place_of(offset), is_candidate);
                for (var member = 0; member < 15; member++) { // unrolled
                    let worse = max(key, best[member + 1]);
                    best[member + 1] = min(key, best[member + 1]);
                    key = worse;
                }
            }
        }
    }
    for (var row = 0; row < 4; row++) { // unrolled
        let places = vec4(best[4 * row], best[4 * row + 1], best[4 * row + 2], best[4 * row + 3]);
        textureStore(members, lane.origin + start + vec2(0, row), places);
    }
}
