//! How well a PSF explains a picture's power spectrum.
//!
//! The power of a sharp scene falls with about the square of the frequency, and changes smoothly with
//! the direction (Field, 1987). A blur leaves troughs in it, and noise a floor.

use super::{Field, USUAL_SOFTNESS};
use crate::noise::Periodogram;
use crate::raster::{Rect, quantile};
use crate::{Psf, Result};
use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;

const SIDE: usize = 64;
/// Between the corners of the squares.
const STEP: usize = SIDE / 3;
/// In radians a pixel. The taper blurs lower frequencies too much.
const LEAST_FREQUENCY: f64 = 0.25;
/// The exponent of the frequency in a typical photograph.
const USUAL_SLOPE: f64 = -2.3;
/// The harmonics of the direction that a scene may have.
const HARMONICS: usize = 4;
/// The logarithm of the scene's power is a sum of terms: its level, its slope, the softness of any
/// lens and sensor, and those harmonics. That of the noise has the last two: its level and softness.
const TERMS: usize = 5 + 2 * HARMONICS;
const NOISE: usize = TERMS - 2;
/// What a departure of 1 in the slope, a softness or a harmonic adds to the misfit.
const SLOPE_PENALTY: f64 = 0.05;
const SOFTNESS_PENALTY: f64 = 0.15;
const HARMONIC_PENALTY: f64 = 0.01;
const ITERATIONS: usize = 8;

type Terms = SVector<f64, TERMS>;

struct Sample {
    place: usize,
    log_power: f64,
    /// The same for every ring of frequencies. They sum to 1.
    weight: f64,
    terms: Terms,
}

pub(crate) struct Spectrum {
    periodogram: Periodogram,
    samples: Vec<Sample>,
}

impl Spectrum {
    /// `None` if the picture has no whole square, or is blank.
    pub fn of(picture: &Field) -> Option<Self> {
        let periodogram = Periodogram::new(SIDE);
        let [right, bottom] =
            [picture.nrows(), picture.ncols()].map(|n| (n + 1).saturating_sub(SIDE));
        let corners: Vec<_> = Rect { left: 0, top: 0, right, bottom }.pieces(STEP, STEP).collect();
        let of_square = |corner: &Rect| {
            let square = picture.view((corner.left, corner.top), (SIDE, SIDE)).into_owned();
            Some(periodogram.of(&square)).filter(|power| power[0].is_finite())
        };
        let powers: Vec<_> = corners.par_iter().filter_map(of_square).collect();
        let sample = |(place, [across, down]): (usize, [f64; 2])| {
            let (frequency, angle) = (across.hypot(down), down.atan2(across));
            let terms = Terms::from_fn(|term, _| match term {
                0 | NOISE => 1.0,
                1 => frequency.ln(),
                _ if term == 2 || term > NOISE => -frequency * frequency,
                _ if term % 2 == 0 => ((term - 2) as f64 * angle).cos(),
                _ => ((term - 1) as f64 * angle).sin(),
            });
            let log_power = powers.iter().map(|power| power[place]).sum::<f64>().ln();
            (frequency > LEAST_FREQUENCY).then_some(Sample {
                place,
                log_power,
                weight: 1.0 / frequency,
                terms,
            })
        };
        let mut samples: Vec<_> =
            periodogram.frequencies().enumerate().filter_map(sample).collect();
        let total: f64 = samples.iter().map(|sample| sample.weight).sum();
        samples.iter_mut().for_each(|sample| sample.weight /= total);
        samples.iter().all(|s| s.log_power.is_finite()).then_some(Self { periodogram, samples })
    }

    /// The mean squared error in the logarithm, for the best scene and noise, with their penalties.
    pub fn misfit(&self, psf: &Psf) -> f64 {
        let passed = self.periodogram.of_blur(psf);
        let mut powers: Vec<_> = self.samples.iter().map(|sample| sample.log_power).collect();
        let mut usual = Terms::zeros();
        let lowest = &self.samples[0];
        usual[0] = lowest.log_power - passed[lowest.place].ln() - USUAL_SLOPE * lowest.terms[1];
        (usual[1], usual[2]) = (USUAL_SLOPE, USUAL_SOFTNESS);
        usual[NOISE] = quantile(&mut powers, 0.1).unwrap_or(0.0);
        let penalties = Terms::from_fn(|term, _| match term {
            0 | NOISE => 0.0,
            1 => SLOPE_PENALTY,
            _ if term == 2 || term > NOISE => SOFTNESS_PENALTY,
            _ => HARMONIC_PENALTY,
        });

        let (mut terms, mut least) = (usual, f64::MAX);
        for _ in 0..ITERATIONS {
            let departure = terms - usual;
            let mut misfit = penalties.dot(&departure.component_mul(&departure));
            let mut normal = SMatrix::from_diagonal(&penalties.add_scalar(1e-4));
            let mut gradient = -penalties.component_mul(&departure);
            for sample in &self.samples {
                let products = sample.terms.component_mul(&terms);
                let (of_scene, of_noise) = products.as_slice().split_at(NOISE);
                let scene = passed[sample.place] * of_scene.iter().sum::<f64>().exp();
                let noise = of_noise.iter().sum::<f64>().exp();
                let error = sample.log_power - (scene + noise).ln();
                let share = |term| if term < NOISE { scene } else { noise } / (scene + noise);
                let slopes = Terms::from_fn(|term, _| share(term) * sample.terms[term]);
                misfit += sample.weight * error * error;
                gradient += slopes * (sample.weight * error);
                normal.syger(sample.weight, &slopes, &slopes, 1.0);
            }
            least = least.min(misfit);
            let Some(step) = normal.cholesky().map(|normal| normal.solve(&gradient)) else { break };
            terms += step / step.amax().max(1.0);
        }
        least
    }

    /// The best PSF of a family, whose size is tried from `least` to `most` in steps of `ratio`.
    pub fn best(
        &self,
        family: fn(f64) -> Result<Psf>,
        [least, most]: [f64; 2],
        ratio: f64,
    ) -> Result<(f64, Psf)> {
        let best_of = |sizes: Vec<f64>| {
            let scored = sizes.into_par_iter().map(|size| Ok((self.misfit(&family(size)?), size)));
            let scored = scored.collect::<Result<Vec<_>>>()?.into_iter();
            Result::Ok(scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(least, |best| best.1))
        };
        let steps = std::iter::successors(Some(least), |size| Some(size * ratio));
        let rough = best_of(steps.take_while(|&size| size <= most).collect())?;
        let size =
            best_of((-3..=3).map(|step| rough * ratio.powf(f64::from(step) / 5.0)).collect())?;
        Ok((size, family(size)?))
    }
}
