// The picture without its lights. Under a bright one, where the misfit is the PSF's, it has the sky.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var sigmas: texture_2d<u32>;
@group(0) @binding(3) var lights: texture_2d<u32>;
@group(0) @binding(4) var skies: texture_2d<u32>;
@group(0) @binding(5) var covers: texture_2d<u32>;
@group(0) @binding(6) var rest_out: texture_storage_2d<rgba32uint, write>;
// Above zero where a lamp hides the scene.
@group(0) @binding(7) var hidden_out: texture_storage_2d<rgba32uint, write>;

// A lamp's scene is no smooth sky. A pixel is taken whole, or below this trust not at all.
const LEAST_TRUST = 0.3f;
// Deep in a clipped area there is nothing to recover, and the sky will do.
const DEEP_COVER = 0.98f;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let y = load_quad(data, lane, at);
        let light = max(load_quad(lights, lane, at), vec4f());
        let sky = load_quad(skies, lane, at);
        var share = trust(lane, y, light, load_quad(sigmas, lane, at));
        var is_hidden = vec4<bool>();
        if launch.are_stars == 0 {
            let is_trusted = share > vec4(LEAST_TRUST);
            is_hidden = !is_trusted & (load_quad(covers, lane, at) < vec4(DEEP_COVER));
            share = vec4f(is_trusted);
        }
        let rest = select(sky + share * unexplained(lane, y, sky + light), y, is_void(y));
        textureStore(rest_out, lane.origin + at, bitcast<vec4u>(rest));
        textureStore(hidden_out, lane.origin + at, bitcast<vec4u>(vec4f(is_hidden)));
    }
}
