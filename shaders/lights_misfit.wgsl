// Compares the model with the data: what each pixel asks of the points, and the sky's next value.
//
// launch.penalty: in σ, what a faint point has to gain in every pixel to hold its own.
// launch.sky_step: the share of its misfit that the sky takes up.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var sigmas: texture_2d<u32>;
// The points through the PSF.
@group(0) @binding(3) var lights: texture_2d<u32>;
@group(0) @binding(4) var skies: texture_2d<u32>;
@group(0) @binding(5) var shares_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(6) var skies_out: texture_storage_2d<rgba32uint, write>;

// In σ. It stands in for the sky's photons, so that faint points change as fast as bright ones.
const FLOOR = 2f;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let y = load_quad(data, lane, at);
        let sigma = load_quad(sigmas, lane, at);
        let light = max(load_quad(lights, lane, at), vec4f());
        let sky = load_quad(skies, lane, at);
        let rest = unexplained(lane, y, sky + light);
        let scale = 1 / (light + FLOOR * sigma);
        // The penalty fades on bright points, which so keep their flux.
        let share = scale * (rest - launch.penalty * sigma * FLOOR * sigma * scale);
        let next_sky = sky + launch.sky_step * trust(lane, y, light, sigma) * rest;
        textureStore(shares_out, lane.origin + at, bitcast<vec4u>(share));
        textureStore(skies_out, lane.origin + at, bitcast<vec4u>(next_sky));
    }
}
