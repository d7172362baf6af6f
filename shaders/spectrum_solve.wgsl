// Solves frequency by frequency (`shared/solve.wgsl`), between the passes of `fft_pass.wgsl`.

// For each texel of a row: the eigenvalues of DᵀD, and then the twiddle. Then those of each row.
@group(0) @binding(1) var<storage, read> frequencies: array<vec4f>;
@group(0) @binding(2) var re_in: texture_2d<u32>;
@group(0) @binding(3) var im_in: texture_2d<u32>;
@group(0) @binding(4) var re_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(5) var im_out: texture_storage_2d<rgba32uint, write>;
// The PSF's transform, shared by all lanes unless `launch.own_psfs` is 1.
@group(0) @binding(6) var psf_re: texture_2d<u32>;
@group(0) @binding(7) var psf_im: texture_2d<u32>;
// The trace of the map from a to Ax.
@group(0) @binding(8) var<storage, read_write> strip_sums: array<f32>;

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    if lane.is_stopped == 1 {
        return;
    }
    var trace = vec4f();
    for (var at = strip_start(strip); at.y < strip.bottom; at = strip_next(strip, at)) {
        let roughness = frequencies[2 * at.x] + frequencies[2 * lane.size.x + at.y].x;
        let powers = twiddle_powers(frequencies[2 * at.x + 1].xy);
        let here = load_complex(re_in, im_in, lane.origin + at);
        let opposite = select(lane.size - at, vec2i(), at == vec2i());
        let mirrored = conjugate(load_complex(re_in, im_in, lane.origin + opposite));
        let a = join_pixels(add(here, mirrored), powers);
        let b = join_pixels(times_minus_i(subtract(here, mirrored)), powers);
        let h = join_pixels(load_complex(psf_re, psf_im, i32(launch.own_psfs) * lane.origin + at), powers);

        let solved = solve(lane, a, b, h, roughness);
        trace += solved.trace;
        let both = part_pixels(subtract(solved.x, times_minus_i(solved.ax)), powers);
        textureStore(re_out, lane.origin + at, bitcast<vec4u>(both.re));
        textureStore(im_out, lane.origin + at, bitcast<vec4u>(both.im));
    }
    strip_sums[index] = sum(trace);
}
