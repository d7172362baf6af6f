//! The bands of frequency in which noise is described. `training/bands.py` has the same ones.
//!
//! They group the DCT of 16×16 pixels: the lowest frequencies; four rings, each cut into a half that
//! varies across and one that varies down; the corner; and the stripes of rows and of columns.

use std::sync::LazyLock;

pub(super) const SIDE: usize = 16;
pub(crate) const BANDS: usize = 12;
pub(super) const LOWEST: usize = 0;
const CORNER: usize = 9;
pub(super) const ROWS: usize = 10;
const COLUMNS: usize = 11;
const RING_STARTS: [f64; 5] = [2.9, 5.0, 8.0, 12.0, 16.0];

/// A value for each band.
pub(crate) type Bands = [f64; BANDS];

/// The band of a coefficient, if stripes had none of their own.
pub(super) fn ring_band(across: usize, down: usize) -> usize {
    match RING_STARTS.partition_point(|&start| start <= (across as f64).hypot(down as f64)) {
        0 => LOWEST,
        ring if ring == RING_STARTS.len() => CORNER,
        ring => 2 * ring - usize::from(across >= down),
    }
}

pub(super) fn band(across: usize, down: usize) -> usize {
    match ring_band(across, down) {
        LOWEST => LOWEST,
        _ if across == 0 => ROWS,
        _ if down == 0 => COLUMNS,
        band => band,
    }
}

/// Of each coefficient after the mean, in reading order.
static MEMBERSHIPS: LazyLock<Vec<usize>> =
    LazyLock::new(|| (1..SIDE * SIDE).map(|index| band(index % SIDE, index / SIDE)).collect());

/// The number of coefficients in each band.
pub(super) static COUNTS: LazyLock<Bands> = LazyLock::new(|| sums(std::iter::repeat(1.0)));

fn sums(values: impl Iterator<Item = f64>) -> Bands {
    let mut sums = [0.0; BANDS];
    MEMBERSHIPS.iter().zip(values.skip(1)).for_each(|(&band, value)| sums[band] += value);
    sums
}

/// Each band's mean of a value for every coefficient in reading order.
pub(super) fn by_band(values: impl Iterator<Item = f64>) -> Bands {
    let sums = sums(values);
    std::array::from_fn(|band| sums[band] / COUNTS[band])
}

/// The variance of noise that has these variances in the bands.
pub(super) fn total(variances: &Bands) -> f64 {
    let sum: f64 = variances.iter().zip(&*COUNTS).map(|(variance, count)| variance * count).sum();
    sum / MEMBERSHIPS.len() as f64
}
