// Sixteen output features of a convolution. The lanes are the pictures, a strip is STRIP_QUADS pixels
// of one row, and beyond a picture's edge all features are zero.
//
// WIDTH is 3 for a window of 3×3. It is 1 for a single pixel or, with a stride of 2, for 2×2.
//
// launch.from_sheets, launch.to_sheets: see `shared/features.wgsl`.
// launch.steps: the input's quads of features, times the rows or pixels of the window.
// launch.stride
// launch.group: which sixteen.
// launch.first_tuning: the block's place among a picture's tuning.
// launch.ending: what becomes of the sums.

// The sums are the result.
const PLAIN = 0u;
// They are added to `skipped`.
const ADDED = 1u;
// They get a gain and a bias, and then the last eight gate the first eight.
const GATED = 2u;
// They are four features of 2×2 pixels at twice the size, and are added to `skipped`.
const ENLARGED = 3u;

// Four outputs to an element. By step, quad of outputs, column of the window, and input. All
// invocations read the same elements, which is fast only in a uniform buffer.
@group(0) @binding(1) var<uniform> weights: array<vec4f, WEIGHT_QUADS>;
// For each picture, and each quad of gated outputs: the gains, and then the biases.
@group(0) @binding(2) var<storage, read> tuning: array<vec4f>;
@group(0) @binding(3) var source: texture_2d<u32>;
@group(0) @binding(4) var skipped: texture_2d<u32>;
@group(0) @binding(5) var result: texture_storage_2d<rgba32uint, write>;

fn load_features(lane: Lane, at: vec2i, quad: i32) -> vec4f {
    let stride = i32(launch.stride);
    let last = stride * lane.size - 1;
    let texel = feature_texel(launch.from_sheets, stride * lane.origin + clamp(at, vec2i(), last), quad);
    return select(vec4f(), bitcast<vec4f>(textureLoad(source, texel, 0)), contains(vec2i(), last + 1, at));
}

fn store_features(pixel: vec2i, quad: i32, sums: vec4f) {
    let group = i32(launch.group);
    var texel = feature_texel(launch.to_sheets, pixel, select(4, 2, launch.ending == GATED) * group + quad);
    if launch.ending == ENLARGED {
        texel = feature_texel(launch.to_sheets, 2 * pixel + vec2(quad & 1, quad >> 1), group);
    }
    var values = sums;
    if launch.ending == ADDED || launch.ending == ENLARGED {
        values += bitcast<vec4f>(textureLoad(skipped, texel, 0));
    }
    textureStore(result, texel, bitcast<vec4u>(values));
}

fn run(index: u32) {
    let strip = find_strip(index);
    let lane = strip.lane;
    let start = strip_start(strip);
    let stride = i32(launch.stride);
    var sums: array<mat4x4f, STRIP_QUADS>;
    for (var step = 0; step < i32(launch.steps); step++) {
        // The quad of features, and the first pixel that the strip takes from them.
        let quad = select(step >> (2 * launch.stride - 2), step / 3, WIDTH == 3);
        let first = select(stride * start + (vec2(step, step >> 1) & vec2(stride - 1)), start + vec2(-1, step % 3 - 1), WIDTH == 3);
        var inputs: array<vec4f, LOADS>;
        for (var pixel = 0; pixel < LOADS; pixel++) { // unrolled
            inputs[pixel] = load_features(lane, first + vec2(stride * pixel, 0), quad);
        }
        for (var output = 0; output < 4; output++) { // unrolled
            for (var column = 0; column < WIDTH; column++) { // unrolled
                for (var input = 0; input < 4; input++) { // unrolled
                    let weight = weights[step * 16 * WIDTH + (output * WIDTH + column) * 4 + input];
                    for (var pixel = 0; pixel < STRIP_QUADS; pixel++) { // unrolled
                        sums[pixel][output] += weight * inputs[pixel + column][input];
                    }
                }
            }
        }
    }

    let is_gated = WIDTH == 3 && launch.ending == GATED;
    if is_gated {
        let first = lane.picture * TUNING_QUADS + launch.first_tuning + 8 * launch.group;
        for (var output = 0u; output < 2; output++) { // unrolled
            let of_values = mat2x4(tuning[first + 2 * output], tuning[first + 2 * output + 1]);
            let of_gates = mat2x4(tuning[first + 2 * output + 4], tuning[first + 2 * output + 5]);
            for (var pixel = 0; pixel < STRIP_QUADS; pixel++) { // unrolled
                let gates = clamp(sums[pixel][output + 2] * of_gates[0] + of_gates[1], vec4(-1f), vec4(1f));
                sums[pixel][output] = (sums[pixel][output] * of_values[0] + of_values[1]) * gates;
            }
        }
    }
    // Each turn stores one quad of every pixel, and moves the others up.
    for (var quad = 0; quad < select(4, 2, is_gated); quad++) {
        for (var pixel = 0; pixel < STRIP_QUADS; pixel++) { // unrolled
            if start.x + pixel < lane.size.x {
                store_features(lane.origin + start + vec2(pixel, 0), quad, sums[pixel][0]);
            }
            sums[pixel] = mat4x4(sums[pixel][1], sums[pixel][2], sums[pixel][3], vec4f());
        }
    }
}
