// The noise of a volume that is deconvolved. Light counts from the lane's floor.

fn variance_of(lane: Lane, light: vec4f) -> vec4f {
    return lane.dark_variance + lane.variance_slope * light;
}

// A voxel that seems darker is taken to have this much light when the steps are sized.
fn least_light(lane: Lane) -> f32 {
    return 0.7 * sqrt(lane.dark_variance);
}

// Added to the curvature, so that the steps are short for the unseen voxels that hardly touch the data.
fn least_curvature(lane: Lane) -> f32 {
    return 0.05 * least_light(lane) / variance_of(lane, vec4(least_light(lane))).x;
}
