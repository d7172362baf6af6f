//! Fitting a star with an elliptical profile. See Moffat, "A theoretical investigation of focal
//! stellar images in the photographic emulsion" (1969).

use super::Field;
use super::scene::levels;
use crate::imaging::moffat_profile;
use crate::raster::median;
use nalgebra::{SMatrix, SVector};

const ITERATIONS: usize = 16;
/// The share of a star's light by which the profile may miss it: at the start, and in the end.
const SHAPE_ERRORS: [f64; 2] = [0.4, 0.03];
/// In standard deviations. A pixel that is off by more, as on a neighbour, counts less and less.
const OUTLIER: f64 = 3.0;
/// The limits of 1/β: from a Gaussian to the widest wings of finite flux that optics give.
const WINGS: [f64; 2] = [0.02, 0.65];
/// The RMS misfit of a star's core, as a share of its height, beyond what noise explains.
const MOST_MISFIT: f64 = 0.07;
/// The longest that a star is, as a multiple of its width.
const MOST_ELONGATION: f64 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Profile {
    /// a, b and c, with which (ax + by)² + (cy)² is 1 at half the height.
    pub shape: [f64; 3],
    /// 1/β
    pub wings: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Star {
    pub ground: f64,
    pub height: f64,
    /// In the field that it was fitted to.
    pub centre: [f64; 2],
    pub profile: Profile,
}

impl Profile {
    /// The geometric mean of both axes.
    pub fn fwhm(self) -> f64 {
        2.0 / (self.shape[0] * self.shape[2]).abs().sqrt()
    }

    /// The squared distance from the centre, in half widths.
    fn squared_radius(self, [x, y]: [f64; 2]) -> f64 {
        let [a, b, c] = self.shape;
        (a * x + b * y).powi(2) + (c * y).powi(2)
    }

    /// 1 at the centre.
    pub fn at(self, offset: [f64; 2]) -> f64 {
        moffat_profile(self.squared_radius(offset), self.wings.recip())
    }

    fn is_compact(self) -> bool {
        let [a, b, c] = self.shape;
        (a * a + b * b + c * c) / (a * c).abs() < MOST_ELONGATION + MOST_ELONGATION.recip()
    }
}

impl Star {
    /// The star that peaks at this pixel, if the profile explains it. `sigma` is the noise.
    pub fn fit(field: &Field, [x, y]: [usize; 2], fwhm: f64, sigma: f64) -> Option<Self> {
        let [ground] = levels(field, [0.3])?;
        let profile = Profile { shape: [2.0 / fwhm, 0.0, 2.0 / fwhm], wings: 0.3 };
        let start = [x as f64, y as f64];
        let mut star = Self { ground, height: field[(x, y)] - ground, centre: start, profile };
        for iteration in 0..ITERATIONS {
            let error = (SHAPE_ERRORS[0] * 0.7_f64.powi(iteration as i32)).max(SHAPE_ERRORS[1]);
            star = star.improved(field, sigma, error)?;
        }
        let misfits = |is_core: bool| {
            let chosen = known(field).filter(move |&(at, _)| {
                (star.profile.squared_radius(star.offset(at)) < 4.0) == is_core
            });
            chosen.map(move |(at, value)| (value - star.at(at)).abs())
        };
        let core =
            misfits(true).map(|misfit| misfit * misfit).sum::<f64>() / misfits(true).count() as f64;
        let is_explained = core < (MOST_MISFIT * star.height).powi(2) + 4.0 * sigma * sigma
            && median(misfits(false))? < 2.0 * sigma + 0.01 * star.height;
        let is_there = star.offset(start).iter().all(|offset| offset.abs() < fwhm);
        (is_explained && is_there && star.height > 0.0 && star.profile.is_compact()).then_some(star)
    }

    fn offset(&self, at: [f64; 2]) -> [f64; 2] {
        [at[0] - self.centre[0], at[1] - self.centre[1]]
    }

    pub fn at(&self, at: [f64; 2]) -> f64 {
        self.ground + self.height * self.profile.at(self.offset(at))
    }

    /// One damped Gauss-Newton step.
    fn improved(self, field: &Field, sigma: f64, shape_error: f64) -> Option<Self> {
        const WING_STEP: f64 = 1e-3;
        const DAMPING: f64 = 1e-4;
        let Self { height, profile: Profile { shape: [a, b, c], wings }, .. } = self;
        let steepness = wings.exp2() - 1.0;
        let (mut normal, mut gradient) = (SMatrix::<f64, 8, 8>::zeros(), SVector::zeros());
        for (at, value) in known(field) {
            let [x, y] = self.offset(at);
            let squared = self.profile.squared_radius([x, y]);
            let share = self.profile.at([x, y]);
            let by_radius = -2.0 * share * steepness / (wings * (1.0 + steepness * squared));
            let by_wings =
                (moffat_profile(squared, (wings + WING_STEP).recip()) - share) / WING_STEP;
            let (u, v) = (by_radius * (a * x + b * y), by_radius * c * y);
            // All in units of the height.
            let slopes =
                SVector::from([1.0, share, -a * u, -b * u - c * v, x * u, y * u, y * v, by_wings]);
            let misfit = (value - self.ground) / height - share;
            let variance = (sigma / height).powi(2) + (shape_error * share).powi(2);
            let weight = (variance + (misfit / OUTLIER).powi(2)).recip();
            normal += weight * slopes * slopes.transpose();
            gradient += weight * misfit * slopes;
        }
        normal.set_diagonal(&(normal.diagonal() * (1.0 + DAMPING)));
        let step = normal.cholesky()?.solve(&gradient);
        // No step may change the height or a width by more than half.
        let size = [step[1], step[4] / a, step[6] / c].into_iter().fold(0.5, |m, s| s.abs().max(m));
        let step = step * 0.5 / size;
        Some(Self {
            ground: self.ground + height * step[0],
            height: height * (1.0 + step[1]),
            centre: [self.centre[0] + step[2], self.centre[1] + step[3]],
            profile: Profile {
                shape: [a + step[4], b + step[5], c + step[6]],
                wings: (wings + step[7]).clamp(WINGS[0], WINGS[1]),
            },
        })
    }
}

fn known(field: &Field) -> impl Iterator<Item = ([f64; 2], f64)> {
    let place = |index: usize| [index % field.nrows(), index / field.nrows()].map(|i| i as f64);
    let values = field.as_slice().iter().enumerate().filter(|pair| pair.1.is_finite());
    values.map(move |(index, &value)| (place(index), value))
}
