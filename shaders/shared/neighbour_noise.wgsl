// The noise against which a lane is compared with its neighbours.

struct Noise {
    variance: f32,
    // The share by which that may be too low.
    doubt: f32,
    // The variances of sums over 4×4 and 8×8 pixels, as multiples of white noise's.
    coarse: vec2f,
}

fn noise_of(lane: Lane) -> Noise {
    let own = noise_tables[lane.first_band_quad + DOUBT_QUAD];
    let haar = lane.first_band_quad + HAAR_QUAD;
    return Noise(own.y, own.x, vec2(noise_tables[haar + 1].w, noise_tables[haar + 2].w));
}
