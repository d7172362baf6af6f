// Lays the PSF out on one lane's periodic domain, with its centre at the first pixel.
// arguments: how far the PSF reaches from its centre, across and down.

@group(0) @binding(1) var<storage, read> taps: array<f32>;
@group(0) @binding(2) var re_out: texture_storage_2d<rgba32uint, write>;

fn run(invocation: u32) {
    let index = i32(invocation);
    let size = lanes[0].size;
    let reach = vec2i(launch.arguments.xy);
    let at = vec2(index % size.x, index / size.x);
    var values = vec4f();
    // A PSF that is larger than the domain wraps around it.
    for (var row = (at.y + reach.y) % size.y; row <= 2 * reach.y; row += size.y) {
        for (var pixel = 0; pixel < 4; pixel++) { // unrolled
            for (var column = (4 * at.x + pixel + reach.x) % (4 * size.x); column <= 2 * reach.x; column += 4 * size.x) {
                values[pixel] += taps[row * (2 * reach.x + 1) + column];
            }
        }
    }
    textureStore(re_out, at, bitcast<vec4u>(values));
}
