//! What a known PSF tells about the noise. The estimator does not see the PSF, and so may take a
//! blurred texture for noise, which deblurring would then erase.

use super::NoiseModel;
use super::curve::mean;
use super::periodogram::{Periodogram, mean_at, sum};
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
/// The weakest band may exceed the power in the PSF's gaps by this factor: for white noise, and for
/// correlated noise, which falls within a band.
const MOST_EXCESS: [f64; 2] = [1.2, 4.0];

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
    let in_gaps = |ring: &Vec<usize>| {
        let mut places = ring.clone();
        places.sort_by(|&a, &b| passed[a].total_cmp(&passed[b]));
        mean_at(&power, &places[..places.len() / 4])
    };
    let floor = periodogram.rings[1..].iter().map(in_gaps).fold(f64::MAX, f64::min);

    let variance = model.sigma.powi(2);
    let weakest = variance * model.spectrum.into_iter().fold(f64::MAX, f64::min);
    let is_misled = (is_texture && !model.is_white())
        || weakest > MOST_EXCESS[usize::from(!model.is_white())] * floor;
    match is_misled {
        true => NoiseModel::white(floor.min(variance).sqrt()),
        false => model,
    }
}
