//! How far the scene has moved as a whole from one plane to another.

use super::fourier::{Fourier, Grid};
use crate::raster::Rect;
use crate::{Shape, View};
use rustfft::num_complex::Complex32;
use std::f32::consts::{PI, TAU};

/// Planes are binned until no side is longer.
const MOST_SIDE: usize = 256;
/// In radians per binned pixel: the band in which planes are compared. Lower frequencies are mostly
/// lighting, and higher ones mostly noise.
const BAND: [f32; 2] = [0.15, 1.2];
/// The share of each side over which a plane fades out.
const FADE: f32 = 0.12;
/// In standard deviations: by how much a shift has to beat no shift.
const LEAST_GAIN: f64 = 3.5;
/// Planes with clear structure are unrelated if they have less than this share of it in common.
const LEAST_LIKENESS: f64 = 0.25;

/// Compares planes of one shape.
pub(crate) struct Tracker {
    fourier: Fourier,
    bin: usize,
    /// After binning.
    size: [usize; 2],
}

/// What a [`Tracker`] needs of one plane.
pub(crate) struct Signature {
    /// Within the band.
    spectrum: Grid,
    /// What noise and what the scene add to the plane's correlation with itself.
    noise: f64,
    structure: f64,
}

impl Tracker {
    pub fn new(Shape { width, height, .. }: Shape) -> Self {
        let bin = width.max(height).div_ceil(MOST_SIDE).min(width.min(height));
        let size = [width / bin, height / bin].map(|side| side.min(2 * MOST_SIDE));
        Self { fourier: Fourier::new(size), bin, size }
    }

    pub fn signature(&self, image: &View) -> Signature {
        let (bin, [width, height]) = (self.bin, self.size);
        let mean_of = |(x, y): (usize, usize)| {
            let area =
                Rect { left: x * bin, top: y * bin, right: (x + 1) * bin, bottom: (y + 1) * bin };
            let colours = area.positions().filter_map(|(x, y)| image.colour(x, y));
            mean(colours.map(|[red, green, blue]| red + green + blue))
        };
        let binned: Vec<_> = Rect::of_size(width, height).positions().map(mean_of).collect();
        let level = mean(binned.iter().flatten().copied()).unwrap_or(0.0);
        let spread = mean(binned.iter().flatten().map(|value| (value - level).abs()));
        let scale = spread.unwrap_or(1.0).max(f32::MIN_POSITIVE).recip();
        let fade = |index: usize, length: usize| {
            let inside = (index.min(length - 1 - index) as f32 + 0.5) / (FADE * length as f32);
            (inside.min(1.0) * PI / 2.0).sin().powi(2)
        };
        let mut spectrum = self.fourier.spectrum((width, height), |x, y| {
            let value = binned[y * width + x].map_or(0.0, |value| (value - level) * scale);
            (value.clamp(-1e6, 1e6) * fade(x, width) * fade(y, height)).into()
        });
        let lengths = spectrum.shape();
        let (mut high, mut gains) = (Vec::new(), 0.0);
        for (index, value) in spectrum.iter_mut().enumerate() {
            let turn = |k: usize, n: usize| TAU * k.min(n - k) as f32 / n as f32;
            let squared = turn(index % lengths.0, lengths.0).powi(2)
                + turn(index / lengths.0, lengths.1).powi(2);
            if squared > PI * PI {
                high.push(value.norm_sqr());
            }
            let gain =
                squared / (squared + BAND[0].powi(2)) / (1.0 + squared / BAND[1].powi(2)).powi(2);
            *value *= gain;
            gains += f64::from(gain * gain);
        }
        let count = spectrum.len() as f64;
        let noise = f64::from(mean(high.into_iter()).unwrap_or(0.0)) * gains / count;
        let energy = spectrum.iter().map(|value| f64::from(value.norm_sqr())).sum::<f64>() / count;
        Signature { spectrum, noise, structure: (energy - noise).max(0.0) }
    }

    /// In pixels across and down. `None` if the planes have nothing to do with each other.
    pub fn drift(&self, from: &Signature, to: &Signature) -> Option<[isize; 2]> {
        const BAND_SHARE: f64 = 0.1;
        let reach = self.size[0].min(self.size[1]) / 3;
        let product = to.spectrum.zip_map(&from.spectrum, |a: Complex32, b| a * b.conj());
        let correlation = self.fourier.around_origin(product, reach);
        let (x, y) = correlation
            .iter()
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(b.1))
            .map(|(i, _)| (i % correlation.nrows(), i / correlation.nrows()))?;
        let peak = correlation[(x, y)];
        let is_clear = |plane: &Signature| plane.structure > plane.noise;
        if is_clear(from)
            && is_clear(to)
            && peak < LEAST_LIKENESS * (from.structure * to.structure).sqrt()
        {
            return None;
        }
        let noise = from.noise * (to.structure + to.noise) + to.noise * from.structure;
        let chance = (2.0 * noise / (BAND_SHARE * from.spectrum.len() as f64)).sqrt();
        if peak - correlation[(reach, reach)] <= LEAST_GAIN * chance {
            return Some([0; 2]);
        }
        let offset = |index: usize, [dx, dy]: [usize; 2]| {
            let at = |place: (usize, usize)| correlation.get(place).copied().unwrap_or(peak);
            let (before, after) =
                (at((x.wrapping_sub(dx), y.wrapping_sub(dy))), at((x + dx, y + dy)));
            let between =
                (after - before) / (2.0 * (2.0 * peak - before - after)).max(f64::MIN_POSITIVE);
            ((index as f64 - reach as f64 + between.clamp(-0.49, 0.49)) * self.bin as f64).round()
                as isize
        };
        Some([offset(x, [1, 0]), offset(y, [0, 1])])
    }
}

fn mean(values: impl Iterator<Item = f32>) -> Option<f32> {
    let (sum, count) =
        values.fold((0.0, 0), |(sum, count), value| (sum + f64::from(value), count + 1));
    (count > 0).then(|| (sum / f64::from(count)) as f32)
}
