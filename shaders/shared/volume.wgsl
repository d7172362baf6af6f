// Volumes. Each is a run of lanes of one size, one for each slice. Slices of padding come last.
//
// launch.slices: the slices of a volume, those of them that have samples, and the lanes in a column
// of the planes.

// A voxel's values along x, y and z.
alias Triple = mat3x4f;

fn slice_origin(number: i32, size: vec2i) -> vec2i {
    let column = i32((f32(number) + 0.5) / f32(launch.slices.z));
    return vec2(column, number - column * i32(launch.slices.z)) * size;
}

fn slice_of(strip: Strip) -> i32 {
    return wrap(strip.number, i32(launch.slices.x));
}

fn is_padding(strip: Strip) -> bool {
    return slice_of(strip) >= i32(launch.slices.y);
}

// The origin of the slice so many further on. The volume repeats.
fn origin_beside(strip: Strip, step: i32) -> vec2i {
    let slice = slice_of(strip);
    return slice_origin(strip.number - slice + wrap(slice + step, i32(launch.slices.x)), strip.lane.size);
}

fn load_texel(plane: texture_2d<u32>, texel: vec2i) -> vec4f {
    return bitcast<vec4f>(textureLoad(plane, texel, 0));
}
