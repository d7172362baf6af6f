// Lanes, and the strips into which they are cut. One invocation works down one strip.
//
// A quad is four neighbouring pixels of a row and fills one texel. Positions and sizes are
// (quads, rows) from the lane's top left corner, unless they say otherwise.

struct Lane {
    // The lane's value is dot(colour − centre, to_lane), and colour = centre + Σ to_colour·value.
    centre: vec3f,
    alpha: f32,
    to_lane: vec3f,
    // Which draw of the probe is added to the data; 0 for none.
    probe_draw: u32,
    to_colour: vec3f,
    first_probe_quad: u32,
    // As `to_lane`, for the channel whose brightness sets the level of the noise.
    to_guide: vec3f,
    first_sample_word: u32,
    // The lane's place in the planes, in texels.
    origin: vec2i,
    size: vec2i,
    // The pixels that have samples. The rest of `size` is padding.
    frame: vec2u,
    // The lane's place in the image, in pixels.
    corner: vec2u,
    // Sums cover only the core.
    core_start: vec2i,
    core_end: vec2i,
    // Added to a position in the core, gives the texel of the partner's same pixels.
    partner_origin: vec2i,
    // The weights of ADMM's data split and of its other splits.
    data_weight: f32,
    prior_weight: f32,
    first_strip: u32,
    strip_rows: i32,
    // For the denoisers: the variances of bands, the threshold for a band of mean variance,
    // and the weights of the estimates.
    first_band_quad: u32,
    threshold: f32,
    weights: array<f32, 5>,
    // For the network: the number of the picture, and which of its channels the lane is.
    picture: u32,
    picture_channel: i32,
    // The share of the removed noise that goes back into the result.
    grain: f32,
    // 1 once `lane_stop` has found the lane solved. The kernels of an iteration then skip it.
    is_stopped: u32,
    // For deconvolving volumes: the value without light, the noise's variance there, and its rise with the light.
    floor: f32,
    dark_variance: f32,
    variance_slope: f32,
}
@group(0) @binding(0) var<storage, read> lanes: array<Lane>;

// Marks a pixel without data: transparent, not finite, or outside the lane.
const VOID = 0x1p100f;
// Data lie within ±MAX_VALUE, so that squares and steps cannot overflow.
const MAX_VALUE = 1e8f;

fn is_void(values: vec4f) -> vec4<bool> {
    return abs(values) > vec4(VOID / 2);
}

// Differences to a void pixel are zero, which makes every hole a border.
fn difference(next: vec4f, here: vec4f) -> vec4f {
    return select(next - here, vec4f(), is_void(next - here));
}

// A value for each edge from a quad to its neighbours.
struct Field {
    right: vec4f,
    down: vec4f,
}

struct Strip {
    lane: Lane,
    // The lane's place in the table.
    number: i32,
    first_quad: i32,
    top: i32,
    bottom: i32,
}

fn find_strip(index: u32) -> Strip {
    var first = 0u;
    var count = arrayLength(&lanes);
    while count > 1 {
        let half = count / 2;
        first += select(0, half, lanes[first + half].first_strip <= index);
        count -= half;
    }
    let lane = lanes[first];
    let across = u32(lane.size.x + STRIP_QUADS - 1) / STRIP_QUADS;
    let within = index - lane.first_strip;
    let top = i32(within / across) * lane.strip_rows;
    return Strip(lane, i32(first), i32(within % across) * STRIP_QUADS, top, min(top + lane.strip_rows, lane.size.y));
}

fn strip_start(strip: Strip) -> vec2i {
    return vec2(strip.first_quad, strip.top);
}

// The strip's next quad in reading order.
fn strip_next(strip: Strip, at: vec2i) -> vec2i {
    let row_is_done = at.x + 1 >= min(strip.first_quad + STRIP_QUADS, strip.lane.size.x);
    return select(vec2(at.x + 1, at.y), vec2(strip.first_quad, at.y + 1), row_is_done);
}

// `index` modulo `length`, never negative. Integer division is slow on every kind of device.
fn wrap(index: i32, length: i32) -> i32 {
    return index - length * i32(floor((f32(index) + 0.5) / f32(length)));
}

fn contains(start: vec2i, end: vec2i, at: vec2i) -> bool {
    return all((at >= start) & (at < end));
}

// Outside the lane this reads some texel of the lane, for the caller to discard.
fn load_words(plane: texture_2d<u32>, lane: Lane, at: vec2i) -> vec4u {
    return textureLoad(plane, lane.origin + clamp(at, vec2i(), lane.size - 1), 0);
}

fn load_values(plane: texture_2d<u32>, lane: Lane, at: vec2i) -> vec4f {
    return select(vec4(VOID), bitcast<vec4f>(load_words(plane, lane, at)), contains(vec2i(), lane.size, at));
}

// Eight equal pixels hold no noise: they are a frame, a drawing or a clipped plateau.
fn is_flat(y: vec4f, y_below: vec4f) -> bool {
    return all((y == y.xxxx) & (y_below == y));
}

fn load_partner(plane: texture_2d<u32>, lane: Lane, at: vec2i) -> vec4f {
    return bitcast<vec4f>(textureLoad(plane, lane.partner_origin + at, 0));
}

// The right-hand neighbour of each pixel of `quad`.
fn shift_left(quad: vec4f, next: vec4f) -> vec4f {
    return vec4(quad.yzw, next.x);
}

// The left-hand neighbour of each pixel of `quad`.
fn shift_right(previous: vec4f, quad: vec4f) -> vec4f {
    return vec4(previous.w, quad.xyz);
}

fn load_quad(plane: texture_2d<u32>, lane: Lane, at: vec2i) -> vec4f {
    return bitcast<vec4f>(load_words(plane, lane, at));
}

fn sum(values: vec4f) -> f32 {
    return (values.x + values.y) + (values.z + values.w);
}
