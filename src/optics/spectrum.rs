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
/// The same for the softness of noise that is known to be white.
const WHITE_PENALTY: f64 = 100.0;
/// The shares of the scene's power that a PSF's errors may let through. Any has to lower the misfit
/// by this factor.
const LEAKS: [f64; 9] = [0.0, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3, 1.6e-2];
const LEAK_HANDICAP: f64 = 1.1;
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
        let corners: Vec<_> = Rect::of_size(right, bottom).pieces(STEP, STEP).collect();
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
        self.fit(&self.periodogram.of_blur(psf), SOFTNESS_PENALTY).0
    }

    /// The power that errors in the PSF let through, as a multiple of white noise's, at 1 radian a
    /// pixel. Errors that scatter over its taps fill all of its troughs to one level.
    pub fn error_of(&self, psf: &Psf) -> f64 {
        let passed = self.periodogram.of_blur(psf);
        let fit = |&leak: &f64| {
            let (misfit, terms) =
                self.fit(&Vec::from_iter(passed.iter().map(|share| share + leak)), WHITE_PENALTY);
            let clarity = (terms[0] - terms[2] - terms[NOISE] + terms[NOISE + 1]).exp();
            (if leak > 0.0 { LEAK_HANDICAP * misfit } else { misfit }, leak * clarity)
        };
        let fits: Vec<_> = LEAKS.par_iter().map(fit).collect();
        fits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |best| best.1)
    }

    /// The misfit and the terms, if these shares of the scene's power pass.
    fn fit(&self, passed: &[f64], noise_penalty: f64) -> (f64, Terms) {
        let mut powers: Vec<_> = self.samples.iter().map(|sample| sample.log_power).collect();
        let mut usual = Terms::zeros();
        let lowest = &self.samples[0];
        usual[0] = lowest.log_power - passed[lowest.place].ln() - USUAL_SLOPE * lowest.terms[1];
        (usual[1], usual[2]) = (USUAL_SLOPE, USUAL_SOFTNESS);
        usual[NOISE] = quantile(&mut powers, 0.1).unwrap_or(0.0);
        let penalties = Terms::from_fn(|term, _| match term {
            0 | NOISE => 0.0,
            1 => SLOPE_PENALTY,
            2 => SOFTNESS_PENALTY,
            _ if term > NOISE => noise_penalty,
            _ => HARMONIC_PENALTY,
        });

        let (mut terms, mut best) = (usual, (f64::MAX, usual));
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
            if misfit < best.0 {
                best = (misfit, terms);
            }
            let Some(step) = normal.cholesky().map(|normal| normal.solve(&gradient)) else { break };
            terms += step / step.amax().max(1.0);
        }
        best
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
