//! What a known PSF tells about the noise. The estimator does not see the PSF, and so may take a
//! blurred texture for noise, which deblurring would then erase.

use super::curve::mean;
use super::periodogram::{Periodogram, mean_at, sum};
use super::{NoiseModel, Power};
use crate::Psf;
use crate::imaging::Channel;
use crate::raster::{Cell, Survey};
use nalgebra::DMatrix;
use rayon::prelude::*;

const SIDE: usize = 32;
const LEAST_SQUARES: usize = 4;
/// The rings of frequency in which any scene shows.
const SCENE_RINGS: [usize; 2] = [1, 2];
/// If the quiet squares keep this share of their mean power, the scene is one even texture. No part of
/// it then shows the noise alone.
const LEAST_EVENNESS: f64 = 0.4;
/// White noise may exceed the power in the PSF's gaps by this factor.
const MOST_WHITE_EXCESS: f64 = 1.2;
/// Correlated noise falls within a band, and may by this factor in each ring. At most the second share
/// of its variance may lie beyond that.
const MOST_EXCESS: f64 = 1.5;
const MOST_UNSEEN: f64 = 0.25;

/// `model`, or white noise if it holds more than the frequencies that the PSF removes leave room for.
pub(super) fn checked(
    model: NoiseModel,
    survey: &Survey,
    channel: &Channel,
    psf: &Psf,
) -> NoiseModel {
    let periodogram = Periodogram::new(SIDE);
    let spectrum = |cell: &Cell| {
        let values: Vec<_> = cell.colours().map(|colour| channel.value(colour)).collect();
        (values.len() == SIDE * SIDE)
            .then(|| periodogram.of(&DMatrix::from_vec(SIDE, SIDE, values)))
    };
    let spectra: Vec<_> = survey.cells.par_iter().filter_map(spectrum).collect();
    let count = spectra.len();
    if count < LEAST_SQUARES {
        return model;
    }
    let coarse =
        |power: &Vec<f64>| mean(SCENE_RINGS.map(|ring| mean_at(power, &periodogram.rings[ring])));
    let mut coarse: Vec<_> = spectra.iter().map(coarse).collect();
    coarse.sort_by(f64::total_cmp);
    let is_texture = coarse[count / 10] > LEAST_EVENNESS * mean(coarse.iter().copied());
    let power: Vec<_> = sum(spectra).iter().map(|power| power / count as f64).collect();
    let passed = periodogram.of_blur(psf);
    let gaps = |ring: &Vec<usize>| {
        let mut places = ring.clone();
        places.sort_by(|&a, &b| passed[a].total_cmp(&passed[b]));
        places.truncate(ring.len() / 4);
        places
    };
    let gaps: Vec<_> = periodogram.rings[1..].iter().map(gaps).collect();
    let floor = gaps.iter().map(|gaps| mean_at(&power, gaps)).fold(f64::MAX, f64::min);

    let variance = model.sigma.powi(2);
    let has_room = || {
        let spectrum = Power::of_bands(&model.spectrum);
        let claimed: Vec<_> =
            periodogram.frequencies().map(|f| variance * spectrum.at(f)).collect();
        let unseen = |gaps: &Vec<usize>| {
            let excess = mean_at(&claimed, gaps) - MOST_EXCESS * mean_at(&power, gaps);
            excess.max(0.0) * (4 * gaps.len()) as f64 / power.len() as f64
        };
        gaps.iter().map(unseen).sum::<f64>() <= MOST_UNSEEN * variance
    };
    let is_right = match model.is_white() {
        true => variance <= MOST_WHITE_EXCESS * floor,
        false => !is_texture && has_room(),
    };
    if is_right { model } else { NoiseModel::white(floor.min(variance).sqrt()) }
}
