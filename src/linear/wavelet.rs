//! The orthonormal Daubechies transform with eight taps, on the host, for a signal or one plane of
//! a picture. Sizes are rows and columns, and a signal has one row.

use rayon::prelude::*;

const LEVELS: usize = 4;
const LOW: [f64; 8] = [
    0.230_377_813_308_896_4,
    0.714_846_570_552_915_4,
    0.630_880_767_929_858_7,
    -0.027_983_769_416_859_9,
    -0.187_034_811_719_093_1,
    0.030_841_381_835_560_7,
    0.032_883_011_666_885_2,
    -0.010_597_401_785_069,
];
const HIGH: [f64; 8] = [LOW[7], -LOW[6], LOW[5], -LOW[4], LOW[3], -LOW[2], LOW[1], -LOW[0]];
/// The median of |z| for a standard normal z.
const NORMAL_MEDIAN: f64 = 0.6745;
/// The proxy keeps the details above this many σ.
const THRESHOLD: f64 = 2.5;

/// From the median of the finest details, which are diagonal ones in a picture.
pub(crate) fn estimate_sigma(values: &[f64], [rows, columns]: [usize; 2]) -> f64 {
    let taps = |length: usize| match length {
        1 => vec![1.0],
        2..32 => vec![0.5_f64.sqrt(), -0.5_f64.sqrt()],
        _ => HIGH.to_vec(),
    };
    if values.len() < 2 {
        return 0.0;
    }
    let (down, across) = (taps(rows), taps(columns));
    let detail = |start: usize| {
        let along = |row: usize| dot(&across, &values[start + row * columns..]);
        down.iter().enumerate().map(|(row, tap)| tap * along(row)).sum::<f64>().abs()
    };
    let mut details: Vec<f64> = (0..=rows - down.len())
        .step_by(2)
        .flat_map(|row| (0..=columns - across.len()).step_by(2).map(move |at| row * columns + at))
        .map(detail)
        .collect();
    let middle = details.len() / 2;
    *details.select_nth_unstable_by(middle, f64::total_cmp).1 / NORMAL_MEDIAN
}

fn dot(taps: &[f64], values: &[f64]) -> f64 {
    taps.iter().zip(values).map(|(tap, value)| tap * value).sum()
}

/// Keeps the coarse band, and the details that stand clear of the noise. The transform is
/// periodic, after mirroring each side out to a multiple of 16.
pub(crate) fn proxy(values: &[f64], size: [usize; 2], sigma: f64) -> Vec<f64> {
    let padded = size.map(|side| if side == 1 { 1 } else { side.next_multiple_of(1 << LEVELS) });
    let mirrored = |index: usize, side: usize| {
        let folded = index % (2 * side);
        folded.min(2 * side - 1 - folded)
    };
    let source =
        |at: usize| mirrored(at / padded[1], size[0]) * size[1] + mirrored(at % padded[1], size[1]);
    let mut plane: Vec<f64> = (0..padded[0] * padded[1]).map(|at| values[source(at)]).collect();

    let band = |level: usize| padded.map(|side| (side >> level).max(1));
    for level in 0..LEVELS {
        transform(&mut plane, padded[1], band(level), analyse);
    }
    let coarse = band(LEVELS);
    for (at, value) in plane.iter_mut().enumerate() {
        let is_detail = at / padded[1] >= coarse[0] || at % padded[1] >= coarse[1];
        if is_detail && value.abs() <= THRESHOLD * sigma {
            *value = 0.0;
        }
    }
    for level in (0..LEVELS).rev() {
        transform(&mut plane, padded[1], band(level), synthesise);
    }
    plane.chunks(padded[1]).take(size[0]).flat_map(|row| &row[..size[1]]).copied().collect()
}

/// Applies `step` along both axes of the top left `band` of a plane.
fn transform(plane: &mut [f64], stride: usize, band: [usize; 2], step: fn(&[f64]) -> Vec<f64>) {
    for (count, length, [apart, along]) in
        [(band[0], band[1], [stride, 1]), (band[1], band[0], [1, stride])]
    {
        if length == 1 {
            continue;
        }
        let places = |line: usize| (0..length).map(move |at| line * apart + at * along);
        let stepped = |line| step(&places(line).map(|at| plane[at]).collect::<Vec<_>>());
        let lines: Vec<_> = (0..count).into_par_iter().map(stepped).collect();
        for (line, values) in lines.into_iter().enumerate() {
            places(line).zip(values).for_each(|(at, value)| plane[at] = value);
        }
    }
}

/// The coarse half, and then the details.
fn analyse(line: &[f64]) -> Vec<f64> {
    let wrapped: Vec<f64> = line.iter().cycle().take(line.len() + 6).copied().collect();
    let half = |taps: [f64; 8]| wrapped.windows(8).step_by(2).map(move |window| dot(&taps, window));
    half(LOW).chain(half(HIGH)).collect()
}

fn synthesise(halves: &[f64]) -> Vec<f64> {
    let (coarse, details) = halves.split_at(halves.len() / 2);
    let mut line = vec![0.0; halves.len() + 6];
    for (place, (coarse, detail)) in coarse.iter().zip(details).enumerate() {
        for (tap, value) in line[2 * place..][..8].iter_mut().enumerate() {
            *value += LOW[tap] * coarse + HIGH[tap] * detail;
        }
    }
    for (at, overhang) in line.split_off(halves.len()).into_iter().enumerate() {
        line[at % halves.len()] += overhang;
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn without_noise_the_proxy_is_the_data() {
        for size in [[1, 1], [1, 5], [1, 100], [37, 1], [3, 40], [32, 48]] {
            let values: Vec<_> =
                (0..size[0] * size[1]).map(|i| ((i * i % 17) as f64).sin()).collect();
            let proxy = super::proxy(&values, size, 0.0);
            assert_eq!(proxy.len(), values.len());
            assert!(values.iter().zip(proxy).all(|(a, b)| (a - b).abs() < 1e-10), "{size:?}");
        }
    }
}
