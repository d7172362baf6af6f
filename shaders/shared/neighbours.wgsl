// The planes before and after each lane's own, in pairs at equal distances. Each pair has two sources.
//
// launch.pairs: for each lane.
// launch.sheet: the texels across and the rows of cells down that hold all lanes.

struct Source {
    // Its place in the plane of neighbours, in texels.
    origin: vec2i,
    size: vec2i,
    // Its place in its image, and how far its scene has moved as a whole, in pixels.
    corner: vec2i,
    drift: vec2i,
}

const BLOCK_CELLS = 4;

// The four pixels of a source that lie `motion` pixels from a quad of the lane.
fn load_moved(plane: texture_2d<u32>, lane: Lane, source: Source, at: vec2i, motion: vec2i) -> vec4f {
    let pixel = vec2i(lane.corner) - source.corner + at * vec2(4, 1) + motion;
    var quads: array<vec4f, 2>;
    for (var part = 0; part < 2; part++) { // unrolled
        let quad = vec2((pixel.x >> 2) + part, pixel.y);
        let words = textureLoad(plane, source.origin + clamp(quad, vec2i(), source.size - 1), 0);
        quads[part] = select(vec4(VOID), bitcast<vec4f>(words), contains(vec2i(), source.size, quad));
    }
    return slide(quads[0], quads[1], pixel.x & 3);
}

fn first_source(strip: Strip, pair: i32) -> i32 {
    return 2 * (strip.number * i32(launch.pairs) + pair);
}

// The texel that holds the motion of the block around a quad, towards both sources of a pair.
fn motion_texel(lane: Lane, at: vec2i, pair: i32) -> vec2i {
    return (lane.origin + at) / (BLOCK_CELLS * vec2(1, 4)) + vec2(pair * i32(launch.sheet.x) / BLOCK_CELLS, 0);
}

// The texel of a cell, whose place counts in cells. Beyond the lane it is the nearest.
fn cell_texel(lane: Lane, cell: vec2i) -> vec2i {
    return lane.origin / vec2(1, 4) + clamp(cell, vec2i(), lane.size / vec2(1, 4) - 1);
}

fn misfit_texel(lane: Lane, cell: vec2i, pair: i32) -> vec2i {
    return cell_texel(lane, cell) + vec2(pair >> 2, pair & 3) * vec2i(launch.sheet);
}
