// The data, and the estimates that are mixed.

@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var first: texture_2d<u32>;
@group(0) @binding(3) var second: texture_2d<u32>;
@group(0) @binding(4) var third: texture_2d<u32>;
@group(0) @binding(5) var fourth: texture_2d<u32>;
@group(0) @binding(6) var fifth: texture_2d<u32>;

fn change(estimate: texture_2d<u32>, texel: vec2i, y: vec4f, counts: vec4<bool>) -> vec4f {
    return select(vec4f(), difference(bitcast<vec4f>(textureLoad(estimate, texel, 0)), y), counts);
}

fn changes(texel: vec2i, y: vec4f, counts: vec4<bool>) -> array<vec4f, ESTIMATES> {
    return array(
        change(first, texel, y, counts),
        change(second, texel, y, counts),
        change(third, texel, y, counts),
        change(fourth, texel, y, counts),
        change(fifth, texel, y, counts),
    );
}
