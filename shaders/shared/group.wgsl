// Groups of similar patches. Each cell of 4×4 pixels, which is one strip, leads a group with the
// patch that starts there. The cell's four texels hold the members' places, best match first.

const MEMBERS = 16;
// Members start from this many pixels before the leader to one fewer after it, on each axis.
const SEARCH_REACH = 12;
// The low bits of a place count through that window.
const PLACE_BITS = 10u;
const_assert SEARCH_REACH <= 15 && SEARCH_REACH % 4 == 0;

fn leads_group(strip: Strip) -> bool {
    return all(strip_start(strip) + vec2(2, PATCH_SIDE) <= strip.lane.size);
}

fn place_of(offset: vec2i) -> u32 {
    return u32((offset.y + SEARCH_REACH) * 32 + offset.x + SEARCH_REACH);
}

fn offset_of(place: u32) -> vec2i {
    return vec2i(vec2(place, place >> 5) & vec2(31)) - SEARCH_REACH;
}
