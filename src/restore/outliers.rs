//! Hot, cold and impulse pixels.
//!
//! Light comes through optics, so a real peak spills into its neighbours, and a faulty pixel does not.
//! Even undersampled stars show that, since most of them lie between pixels. So a census of the high
//! peaks tells whether the lone ones are a kind of their own, and how sharp real things get.

mod peak;

use super::Options;
use crate::raster::{Cell, Rect, Survey, median};
use crate::{Image, Prior, Strength, View};
use peak::{Finder, Peak, Side};
use rayon::prelude::*;

/// The census covers about this many pixels, in rows at even steps.
const CENSUS_PIXELS: usize = 1 << 20;
/// Enough to tell a typical step between neighbours, and whether there is a scene.
const SURVEYED_PIXELS: usize = 64 << 10;

/// In σ: the peaks that the census counts, and the lowest that are replaced.
const COUNTED_HEIGHT: f64 = 9.0;
const LEAST_HEIGHT: f64 = 5.5;
/// A neighbour, or a spill, of less than this share of a peak's height is as good as none.
const LONE_SPILL: f64 = 0.05;
/// The spill of a Gaussian star with a σ of one pixel. Peaks with less are sharp.
const SOFT_SPILL: f64 = 0.38;
/// Lone peaks are faults if they outnumber the sharp ones by this factor.
const LEAST_MAJORITY: usize = 3;
/// A fault on top of a star has its spill. No more than one in so many is taken to lie there.
const FAULTS_PER_STAR: usize = 30;
/// A real peak's spill has to be this many σ for its absence to show.
const VISIBLE_SPILL: f64 = 2.8;
/// Noise alone seldom gives a spill of more than this many σ.
const CHANCE_SPILL: f64 = 1.5;
/// Bright peaks in more than this share of the samples, with few dark ones, are single photons.
const MOST_HOT: f64 = 0.005;
/// Impulses are in at least this share of the samples at each of the image's extremes.
const LEAST_IMPULSES: f64 = 0.0005;

/// Noise is never skewed towards the dark. So if lone dark peaks over `LEAST_HEIGHT` are in this share
/// of the samples, and ten times as many as bright ones, cold pixels reach down into the noise.
const LEAST_PEPPER: f64 = 0.001;
/// In σ. Dark peaks from this depth on are then replaced.
const PEPPER_DEPTH: f64 = 3.5;

/// What becomes of hot, cold and impulse pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Outliers {
    /// With `auto` and `network`, or a PSF, they go if nothing real is that sharp
    #[default]
    Auto,
    /// They stay
    Keep,
    /// They go, with any prior, even if real things are as sharp
    Remove,
}

/// Samples by their index in the image, in rising order, and the values that they get.
#[derive(Default)]
pub(super) struct Replacements(Vec<(usize, f64)>);

/// What the census has found.
struct Verdict {
    /// For dark and for bright peaks: the typical spill of real ones over their height, if there are faults.
    real_spills: [Option<f64>; 2],
    /// Whether samples are knocked to the image's lowest and highest value.
    has_impulses: bool,
    has_pepper: bool,
}

impl Replacements {
    pub fn find(image: &View, options: &Options) -> Self {
        let is_forced = options.outliers == Outliers::Remove;
        let is_idle = matches!(&options.strength, Strength::Fixed(alphas) if alphas.iter().all(|&a| a == 0.0))
            || options.strength_factors == Some([0.0; 2]);
        let is_default = !is_idle && matches!(options.wanted_prior(), Prior::Auto | Prior::Network);
        if !is_forced
            && (options.outliers == Outliers::Keep || !is_default || options.psf.is_some())
        {
            return Self::default();
        }
        let (shape, survey) = (image.shape(), Survey::of_pixels(image, SURVEYED_PIXELS));
        let finder = Finder::new(image, survey.roughness());
        let step = shape.pixels().div_ceil(CENSUS_PIXELS).max(1);
        let peaks = |step: usize| -> Vec<Peak> {
            let rows = (0..shape.height).into_par_iter().step_by(step);
            rows.flat_map_iter(|y| finder.peaks(y)).collect()
        };
        let counted = peaks(step);
        let samples = shape.pixels() * shape.layout.colours() / step;
        let verdict = Verdict::new(&counted, samples, shows_scene(&survey), is_forced);
        if verdict.real_spills == [None; 2] && !verdict.has_impulses && !verdict.has_pepper {
            return Self::default();
        }
        let all = if step == 1 { counted } else { peaks(1) };
        let faults = all.iter().filter(|peak| verdict.is_fault(peak, is_forced));
        let mut replacements: Vec<_> = faults.map(|peak| (peak.sample, peak.ground)).collect();
        if verdict.has_impulses {
            let rows = (0..shape.height).into_par_iter();
            replacements
                .splice(..0, rows.flat_map_iter(|y| finder.impulses(y)).collect::<Vec<_>>());
            replacements.sort_by_key(|pair| pair.0);
            replacements.dedup_by_key(|pair| pair.0);
        }
        Self(replacements)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// `image` in floats with the new values, if there are any.
    pub fn applied(&self, image: &View) -> Option<Image> {
        let row = |y| self.in_row(image, y);
        (self.len() > 0)
            .then(|| Image::from_rows(image.shape(), image.sample_type().as_float(), row))
    }

    /// A row of `image` with the new values.
    pub fn in_row(&self, image: &View, y: usize) -> Vec<f64> {
        let mut row = image.row(y);
        let (start, end) = (y * row.len(), (y + 1) * row.len());
        let later = &self.0[self.0.partition_point(|pair| pair.0 < start)..];
        later
            .iter()
            .take_while(|pair| pair.0 < end)
            .for_each(|&(at, value)| row[at - start] = value);
        row
    }
}

impl Verdict {
    fn new(peaks: &[Peak], samples: usize, shows_scene: bool, is_forced: bool) -> Self {
        let high = |side: Side| {
            peaks.iter().filter(move |peak| peak.side == side && peak.is_over(COUNTED_HEIGHT))
        };
        let [dark, bright] = Side::BOTH
            .map(|side| high(side).filter(|peak| peak.neighbour_share() < LONE_SPILL).count());
        let could_be_real = |side| {
            let are_photons = bright as f64 > MOST_HOT * samples as f64 && bright > 10 * dark;
            side == Side::Bright && (are_photons || (dark == 0 && !shows_scene))
        };
        let real_spill = |side: Side| {
            let lone = [dark, bright][side as usize];
            let is_sharp =
                |peak: &&Peak| (LONE_SPILL..SOFT_SPILL).contains(&peak.neighbour_share());
            let has_faults =
                lone > LEAST_MAJORITY * high(side).filter(is_sharp).count() && !could_be_real(side);
            let real = high(side).filter(|peak| {
                peak.spill > (LONE_SPILL * peak.height).max(2.0 * CHANCE_SPILL * peak.sigma)
            });
            let spills: Vec<_> = real.map(|peak| peak.spill / peak.height).collect();
            let is_common = FAULTS_PER_STAR * spills.len() > lone;
            let typical = median(spills).filter(|_| is_common);
            let spill = typical.map_or(SOFT_SPILL, |spill| spill.min(SOFT_SPILL));
            (has_faults || is_forced).then_some(spill)
        };
        let has_impulses = Side::BOTH.into_iter().all(|side| {
            let impulses = high(side).filter(|peak| peak.is_extreme).count();
            impulses as f64 > (LEAST_IMPULSES * samples as f64).max(2.0)
                && 2 * impulses > high(side).count()
        });
        let [cold, hot] = Side::BOTH.map(|side| {
            let is_lone =
                |peak: &&Peak| peak.is_over(LEAST_HEIGHT) && peak.neighbour_share() < LONE_SPILL;
            peaks.iter().filter(|peak| peak.side == side).filter(is_lone).count()
        });
        let has_pepper = cold as f64 > (LEAST_PEPPER * samples as f64).max(5.0) && cold > 10 * hot;
        Self { real_spills: Side::BOTH.map(real_spill), has_impulses, has_pepper }
    }

    fn is_fault(&self, peak: &Peak, is_forced: bool) -> bool {
        let is_pepper = self.has_pepper && peak.side == Side::Dark && peak.is_over(PEPPER_DEPTH);
        is_pepper
            || self.real_spills[peak.side as usize].is_some_and(|real| {
                (peak.sigma > 0.0 || is_forced)
                    && peak.height > LEAST_HEIGHT.max(VISIBLE_SPILL / real) * peak.sigma
                    && peak.spill < (LONE_SPILL * peak.height).max(CHANCE_SPILL * peak.sigma)
            })
    }
}

/// Whether anything wider than a pixel stands out from the noise. If not, lone peaks may be all there
/// is to see.
fn shows_scene(survey: &Survey) -> bool {
    const STEPS_FROM_MEDIAN: f32 = 3.0;
    let (medians, least) = (survey.medians(), STEPS_FROM_MEDIAN * survey.roughness() as f32);
    let stands_out = |cell: &Cell, square: Rect| {
        let offsets = square.positions().filter_map(|(x, y)| cell.colour(x, y));
        let is_far = |colour: [f32; 3]| (0..3).any(|c| (colour[c] - medians[c]).abs() > least);
        offsets.filter(|&colour| is_far(colour)).count() == 4
    };
    survey.cells.iter().any(|cell| cell.rect.pieces(2, 2).any(|square| stands_out(cell, square)))
}
