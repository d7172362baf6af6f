// What the kernels of `solver/lights.rs` share.
//
// launch.clipping: the colour from which a sample says only "at least this much".
// launch.are_stars: 1 for stars, and 0 for lamps.

// The share of its light by which the PSF may miss a lamp, and the wings of a star.
const PSF_ERRORS = vec2(0.1f, 0.4f);

fn in_lane(lane: Lane, colour: vec3f) -> f32 {
    return dot(colour - lane.centre, lane.to_lane);
}

fn is_clipped(lane: Lane, y: vec4f) -> vec4<bool> {
    return (y >= vec4(in_lane(lane, vec3(launch.clipping)))) & !is_void(y);
}

// What `model` leaves of the data.
fn unexplained(lane: Lane, y: vec4f, model: vec4f) -> vec4f {
    let rest = select(y - model, vec4f(), is_void(y));
    return select(rest, max(rest, vec4f()), is_clipped(lane, y));
}

// From 1 to 0: how much a pixel tells about what lies under its light.
fn trust(lane: Lane, y: vec4f, light: vec4f, sigma: vec4f) -> vec4f {
    let error = select(PSF_ERRORS.x, PSF_ERRORS.y, launch.are_stars == 1) * light / sigma;
    return select(1 / (1 + error * error), vec4f(), is_clipped(lane, y));
}
