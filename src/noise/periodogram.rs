//! Power spectra of tapered squares, averaged in rings of frequency.

use super::power::{frequencies, squared_transform, waves};
use crate::Psf;
use nalgebra::DMatrix;
use rayon::prelude::*;
use std::f64::consts::PI;

/// A ring is a tenth of the way to the highest frequency of an axis. The last has the corners.
const RINGS: usize = 12;

/// Of a frequency in radians per pixel.
fn ring(across: f64, down: f64) -> usize {
    ((across.hypot(down) / PI * 10.0) as usize).min(RINGS - 1)
}

/// The frequencies across and down of each place in the spectrum of a square with this side.
fn places(side: usize) -> impl Iterator<Item = [f64; 2]> {
    let quadrant = move |sign: f64| {
        frequencies(side / 2)
            .flat_map(move |down| frequencies(side / 2).map(move |across| [across, sign * down]))
    };
    [1.0, -1.0].into_iter().flat_map(quadrant)
}

/// For squares of one size, whose first index runs across.
pub(crate) struct Periodogram {
    /// Hann's, with a norm of 1.
    taper: DMatrix<f64>,
    waves: [DMatrix<f64>; 2],
    /// The places in a spectrum that each ring holds.
    pub(super) rings: [Vec<usize>; RINGS],
}

impl Periodogram {
    pub fn new(side: usize) -> Self {
        let hann = |x: usize| (PI * (x as f64 + 0.5) / side as f64).sin().powi(2);
        let mut rings: [Vec<usize>; RINGS] = Default::default();
        for (place, [across, down]) in places(side).enumerate() {
            rings[ring(across, down)].push(place);
        }
        Self {
            taper: DMatrix::from_fn(side, side, |x, y| hann(x) * hann(y)).normalize(),
            waves: waves(side / 2, side),
            rings,
        }
    }

    /// Across and down in radians per pixel, for each place in a spectrum.
    pub fn frequencies(&self) -> impl Iterator<Item = [f64; 2]> {
        places(self.taper.nrows())
    }

    fn of_tapered(&self, square: &DMatrix<f64>) -> Vec<f64> {
        let diagonals = squared_transform(&square.component_mul(&self.taper), [&self.waves; 2]);
        diagonals.iter().flatten().copied().collect()
    }

    /// Without its mean. White noise gives its variance at every frequency.
    pub fn of(&self, square: &DMatrix<f64>) -> Vec<f64> {
        self.of_tapered(&square.add_scalar(-square.dot(&self.taper) / self.taper.sum()))
    }

    /// What white noise of variance 1 gives once it is blurred: the taper fills narrow gaps.
    pub fn of_blur(&self, psf: &Psf) -> Vec<f64> {
        let (side, [width, height]) = (self.taper.nrows(), psf.size());
        // At this step the squared tapers add up to a constant.
        let step = side / 4;
        let at = |[left, top]: [usize; 2]| {
            self.of_tapered(&DMatrix::from_fn(side, side, |x, y| {
                let [x, y] = [left + x, top + y].map(|place| place.wrapping_sub(side));
                if x < width && y < height { psf.taps()[y * width + x] * step as f64 } else { 0.0 }
            }))
        };
        let corners = |length: usize| (step..length + side).step_by(step);
        let row = |top| sum(corners(width).map(|left| at([left, top])));
        let tops: Vec<_> = corners(height).collect();
        sum(tops.into_par_iter().map(row).collect::<Vec<_>>())
    }
}

pub(super) fn mean_at(spectrum: &[f64], places: &[usize]) -> f64 {
    super::curve::mean(places.iter().map(|&place| spectrum[place]))
}

pub(super) fn sum(spectra: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    let add = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    spectra.into_iter().reduce(add).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blur_gives_the_square_of_its_transform() {
        let periodogram = Periodogram::new(64);
        assert!(periodogram.of_blur(&Psf::identity()).iter().all(|p| (p - 1.0).abs() < 1e-9));
        let spectrum = periodogram.of_blur(&Psf::gaussian(1.0).unwrap());
        for (power, frequency) in spectrum.iter().zip(frequencies(32)).take(20) {
            assert!((power / (-frequency * frequency).exp() - 1.0).abs() < 0.05);
        }
    }
}
