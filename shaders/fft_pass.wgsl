// One Stockham pass of radix RADIX = FIRST × SECOND over every lane, along texels or along rows.
// The four pixels of a texel are transformed apart; `shared/spectrum.wgsl` joins them.
// Binding the imaginary planes as the real ones, and the reverse, gives the inverse.
//
// arguments: 0 along texels or 1 along rows; the product of the radices before; the first twiddle.

@group(0) @binding(1) var<storage, read> twiddles: array<vec2f>;
@group(0) @binding(2) var re_in: texture_2d<u32>;
@group(0) @binding(3) var im_in: texture_2d<u32>;
@group(0) @binding(4) var re_out: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(5) var im_out: texture_storage_2d<rgba32uint, write>;

// Only the first `length` entries count.
alias Small = array<Complex, 5>;

fn small_dft(length: i32, v: Small) -> Small {
    var out = v;
    if length == 2 {
        out[0] = add(v[0], v[1]);
        out[1] = subtract(v[0], v[1]);
    } else if length == 3 {
        let ends = add(v[1], v[2]);
        let even = subtract(v[0], scale(ends, vec4(0.5)));
        let odd = times_minus_i(scale(subtract(v[1], v[2]), vec4(0.8660254038)));
        out = Small(add(v[0], ends), add(even, odd), subtract(even, odd), v[3], v[4]);
    } else if length == 4 {
        let evens = array(add(v[0], v[2]), subtract(v[0], v[2]));
        let odds = array(add(v[1], v[3]), times_minus_i(subtract(v[1], v[3])));
        out = Small(add(evens[0], odds[0]), add(evens[1], odds[1]), subtract(evens[0], odds[0]), subtract(evens[1], odds[1]), v[4]);
    } else if length == 5 {
        // Cosines and sines of 72° and 144°.
        const C = array(vec4f(0.3090169944), vec4f(-0.8090169944));
        const S = array(vec4f(0.9510565163), vec4f(0.5877852523));
        let sums = array(add(v[1], v[4]), add(v[2], v[3]));
        let gaps = array(subtract(v[1], v[4]), subtract(v[2], v[3]));
        let even_1 = add(v[0], add(scale(sums[0], C[0]), scale(sums[1], C[1])));
        let even_2 = add(v[0], add(scale(sums[0], C[1]), scale(sums[1], C[0])));
        let odd_1 = times_minus_i(add(scale(gaps[0], S[0]), scale(gaps[1], S[1])));
        let odd_2 = times_minus_i(subtract(scale(gaps[0], S[1]), scale(gaps[1], S[0])));
        out = Small(add(v[0], add(sums[0], sums[1])), add(even_1, odd_1), add(even_2, odd_2), subtract(even_2, odd_2), subtract(even_1, odd_1));
    }
    return out;
}

fn run(invocation: u32) {
    let index = i32(invocation);
    let along = select(vec2(1, 0), vec2(0, 1), launch.arguments[0] == 1);
    let span = i32(launch.arguments[1]);
    // Every lane has the same size. Each point of this grid is one butterfly.
    let grid = lanes[0].size / (1 + along * (RADIX - 1));
    let origin = lanes[index / (grid.x * grid.y)].origin;
    let at = vec2(index % grid.x, index / grid.x % grid.y);
    let phase = dot(at, along) % span;

    // Powers by halves, so that rounding errors pile up only four deep.
    var powers: array<vec2f, RADIX>;
    let twiddle = twiddles[launch.arguments[2] + u32(phase)];
    for (var r = 0; r < RADIX; r++) { // unrolled
        powers[r] = select(twiddle_product(powers[r / 2], powers[r - r / 2]), select(vec2(1f, 0f), twiddle, r == 1), r < 2);
    }

    var partial: array<Small, SECOND>;
    for (var b = 0; b < SECOND; b++) { // unrolled
        var inputs: Small;
        for (var a = 0; a < FIRST; a++) { // unrolled
            let texel = origin + at + along * grid * (a * SECOND + b);
            let value = Complex(bitcast<vec4f>(textureLoad(re_in, texel, 0)), bitcast<vec4f>(textureLoad(im_in, texel, 0)));
            inputs[a] = rotate(value, powers[a * SECOND + b]);
        }
        partial[b] = small_dft(FIRST, inputs);
    }

    let first_out = origin + at + along * (dot(at, along) - phase) * (RADIX - 1);
    for (var a = 0; a < FIRST; a++) { // unrolled
        var inputs: Small;
        for (var b = 0; b < SECOND; b++) { // unrolled
            inputs[b] = rotate(partial[b][a], ROOTS[a * b]);
        }
        let outputs = small_dft(SECOND, inputs);
        for (var b = 0; b < SECOND; b++) { // unrolled
            let texel = first_out + along * span * (b * FIRST + a);
            textureStore(re_out, texel, bitcast<vec4u>(outputs[b].re));
            textureStore(im_out, texel, bitcast<vec4u>(outputs[b].im));
        }
    }
}
