// Transforms the columns of `spectrum`, solves at each frequency (`shared/solve.wgsl`) and
// transforms them back, all in place (see `shared/fft_line.wgsl`).
//
// Parting a from b takes the value at the opposite frequency. So a line is a pair: column k, and
// the conjugate of column −k, whose transform is the conjugate at the opposite frequency.
//
// launch.is_psf: 1 if `spectrum` holds the PSF. Its transform is then stored, and nothing is solved.

// The PSF's transform, column by column, up to the middle one. All lanes share it unless
// `launch.own_psfs` is 1.
@group(0) @binding(4) var<storage, read_write> transfer: array<vec2f>;
// Each invocation's share of the trace of the map from a to Ax.
@group(0) @binding(5) var<storage, read_write> traces: array<f32>;

fn first_transfer(lane: Lane, column: Line) -> i32 {
    return (i32(launch.own_psfs) * column.lane * (2 * lane.size.x + 1) + column.number) * LENGTH;
}

fn run(group: i32, member: i32) {
    let lane = lanes[group / GROUPS];
    if lane.is_stopped == 1 {
        return;
    }
    let width = 4 * lane.size.x;
    let column = find_line(group, member, width / 2 + 1);
    let opposite = select(width - column.number, 0, column.number == 0);
    for (var point = 0; point < POINTS; point++) { // unrolled
        let row = column.first + point * SHARES[0];
        let here = spectrum[spectrum_index(column.lane, lane.size, column.number, row)];
        let there = spectrum[spectrum_index(column.lane, lane.size, opposite, row)];
        points[point] = Complex(vec2(here.x, there.x), vec2(here.y, -there.y));
    }

    // A loop, so that the transform is compiled once.
    for (var direction = 0u; direction < 2 - launch.is_psf; direction++) {
        if direction == 1 {
            let trace = solve_points(lane, column) * select(2f, 1f, opposite == column.number);
            traces[group * GROUP_SIZE + member] = select(0, trace, column.has_part);
        }
        transform(member);
    }

    if column.has_part {
        for (var point = 0; point < POINTS; point++) { // unrolled
            let row = column.first + point * SHARES[0];
            if launch.is_psf == 1 {
                transfer[first_transfer(lane, column) + row] = vec2(points[point].re.x, points[point].im.x);
            } else {
                let pair = swap_parts(points[point]);
                spectrum[spectrum_index(column.lane, lane.size, opposite, row)] = vec2(pair.re.y, -pair.im.y);
                spectrum[spectrum_index(column.lane, lane.size, column.number, row)] = vec2(pair.re.x, pair.im.x);
            }
        }
    }
}

// Leaves the points ready for the inverse transform, and returns their trace.
fn solve_points(lane: Lane, column: Line) -> f32 {
    let across = frequencies[2 * (column.number % lane.size.x)][column.number / lane.size.x];
    var trace = 0f;
    for (var point = 0; point < POINTS; point++) { // unrolled
        let row = column.first + point * SHARES[0];
        let here = Complex(points[point].re.xx, points[point].im.xx);
        let mirrored = Complex(points[point].re.yy, points[point].im.yy);
        let h = transfer[first_transfer(lane, column) + row];
        let roughness = Reals(across + frequencies[2 * lane.size.x + row].x);
        let solved = solve(lane, add(here, mirrored), times_minus_i(subtract(here, mirrored)), Complex(h.xx, h.yy), roughness);
        trace += solved.trace.x;
        // x + iAx for column k, and x − iAx for the conjugate of column −k.
        points[point] = swap_parts(add(solved.x, scale(times_minus_i(solved.ax), vec2(-1, 1))));
    }
    return trace;
}
