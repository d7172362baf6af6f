//! What a caller is told, during a job and after it.

use super::Missing;
use crate::select::Weights;
use crate::{CurvePoint, Image, NoiseReport, Prior, Psf, Rule};
use std::fmt;

/// A restored image, and how it came about.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Restored {
    /// Has the input's shape, and its sample type unless another was asked for or allowed.
    pub image: Image,
    /// What was removed, y − Ax, as floats, if it was asked for. It has the input's alpha.
    pub residual: Option<Image>,
    /// The prior that was used.
    pub prior: Prior,
    /// The rule that chose α, unless it was fixed.
    pub rule: Option<Rule>,
    /// One entry for each solved channel.
    pub channels: Vec<ChannelReport>,
    /// The PSF that was undone, as displayed.
    pub psf: Option<Psf>,
    /// If stars were sharpened: their full width at half their height in pixels, before and after.
    pub star_widths: Option<[f64; 2]>,
    /// The pixels that were taken as missing.
    pub missing: Missing,
    /// Reasons to doubt the result, and what was done unasked.
    pub warnings: Vec<Warning>,
}

/// The noise and the strength of one solved channel, in sample units.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ChannelReport {
    /// Such as `grey`, `luma` or `red-blue`.
    #[serde(deserialize_with = "crate::imaging::Channel::known_name")]
    pub name: crate::imaging::ChannelName,
    /// The root of the noise's mean variance, as given or estimated.
    pub sigma: f64,
    /// How the noise differs from even, white noise.
    pub noise: NoiseReport,
    /// The strength. Unless there is a mix, passing these as
    /// [`Strength::Fixed`](crate::Strength::Fixed) gives the same image again.
    pub alpha: f64,
    /// The weights that the risk estimate gave, if it did.
    pub mix: Option<Mix>,
    /// What the search measured, by rising α. Empty if there was no search.
    pub curve: Vec<CurvePoint>,
}

/// The share of each estimate in the result of [`Prior::Auto`]. They sum to about 1, and a
/// negative one moves the result away from that estimate's errors.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Mix {
    /// The thresholded sliding DCT.
    pub dct: f64,
    /// Ridge regression over groups of similar patches.
    pub groups: f64,
    /// The same, with the low frequencies of the DCT's coarser scales.
    pub smoothed_groups: f64,
    /// Total variation.
    pub tv: f64,
    /// The trained network.
    pub network: f64,
}

impl From<Weights> for Mix {
    fn from([dct, groups, smoothed_groups, tv, network]: Weights) -> Self {
        Self { dct, groups, smoothed_groups, tv, network }
    }
}

impl From<Mix> for Weights {
    fn from(mix: Mix) -> Self {
        [mix.dct, mix.groups, mix.smoothed_groups, mix.tv, mix.network]
    }
}

/// A reason to doubt a result. `Display` gives a message for users.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// There was no noise to remove.
    NoNoise,
    /// The rule's equation has no solution in this channel.
    NoRoot(&'static str),
    /// The rule's optimum for this channel lies past the limits of the search.
    OptimumAtLimit(&'static str),
    /// The rule found no corner or dip along the path of this channel.
    NoCorner(&'static str),
    /// This many pixels were too sharp to have been blurred, and were filled in as missing.
    Spikes(usize),
    /// This many samples were hot, cold or hit by an impulse, and took their neighbours' value.
    Outliers(usize),
    /// The PSF does not explain the image.
    PsfMismatch,
    /// The PSF was to be found, but the image is sharp, and was only denoised.
    NoBlur,
    /// The PSF could not be found, and the image was only denoised.
    UnknownBlur,
    /// The final solve ran into its limit on iterations.
    NotConverged,
    /// The input's integers could not hold the result's flux, so it has floats.
    Floats,
    /// Plain rounding would have changed the flux, so each sample's remainder went to the next.
    Dithered,
    /// This many samples were too bright for the depth that was asked for.
    Clipped(usize),
    /// An 8-bit picture was scaled to the range of 16 bits.
    Stretched,
    /// There was no shared noise model and strength for this kind of image.
    NotShared,
}

impl Warning {
    /// A stable name for programs.
    pub fn code(self) -> &'static str {
        match self {
            Self::NoNoise => "no-noise",
            Self::NoRoot(_) => "no-root",
            Self::OptimumAtLimit(_) => "optimum-at-limit",
            Self::NoCorner(_) => "no-corner",
            Self::Spikes(_) => "spikes",
            Self::Outliers(_) => "outliers",
            Self::PsfMismatch => "psf-mismatch",
            Self::NoBlur => "no-blur",
            Self::UnknownBlur => "unknown-blur",
            Self::NotConverged => "not-converged",
            Self::Floats => "floats",
            Self::Dithered => "dithered",
            Self::Clipped(_) => "clipped",
            Self::Stretched => "stretched",
            Self::NotShared => "not-shared",
        }
    }

    /// Adds it to a list that has each warning once, and adds up what is counted.
    pub(super) fn join(self, list: &mut Vec<Self>) {
        for known in list.iter_mut() {
            match (known, self) {
                (Self::Spikes(count), Self::Spikes(more))
                | (Self::Outliers(count), Self::Outliers(more))
                | (Self::Clipped(count), Self::Clipped(more)) => return *count += more,
                (known, _) if *known == self => return,
                _ => {}
            }
        }
        list.push(self);
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoNoise => write!(f, "a plane shows no noise, and is unchanged"),
            Self::NoRoot(channel) => write!(
                f,
                "no α meets the rule in the {channel} channel, so the nearest was used; \
                 σ may be wrong"
            ),
            Self::OptimumAtLimit(channel) => write!(
                f,
                "the best α for the {channel} channel lies past the end of the search, so that \
                 end was used; σ may be wrong"
            ),
            Self::NoCorner(channel) => write!(
                f,
                "the rule's curve has no corner in the {channel} channel, so the nearest thing to \
                 one was used"
            ),
            Self::Spikes(count) => {
                write!(f, "{count} pixel(s) were sharper than the PSF allows, and were filled in")
            }
            Self::Outliers(count) => {
                write!(
                    f,
                    "{count} hot, cold or impulse sample(s) were taken as outliers, and replaced"
                )
            }
            Self::PsfMismatch => write!(
                f,
                "the residual stays far above the noise, so the PSF may be wrong or too wide; \
                 it may also be sampled finer than the image"
            ),
            Self::NoBlur => write!(f, "no blur was found in a plane, so none is undone"),
            Self::UnknownBlur => {
                write!(f, "no blur that was tried explains a plane, so none is undone")
            }
            Self::Floats => write!(f, "integers cannot hold the result's flux, so it has floats"),
            Self::Dithered => write!(
                f,
                "the result is dithered, since plain rounding would change its flux; floats keep it smooth"
            ),
            Self::Clipped(count) => {
                write!(f, "{count} sample(s) are too bright for this depth, and are clipped")
            }
            Self::Stretched => {
                write!(f, "the samples are multiplied by 257, so that white stays white")
            }
            Self::NotShared => write!(
                f,
                "its channels or sample type differ from those of the sampled files, so it has its own α"
            ),
            Self::NotConverged => {
                write!(f, "the solver stopped at its limit on iterations; α may be extreme")
            }
        }
    }
}

/// The parts of a job, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Trying strengths.
    Search,
    /// Solving the whole image.
    Solve,
}

/// How far a job has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing.
    pub stage: Stage,
    /// An estimate of the whole job's share that is done. It rises from 0 to 1.
    pub fraction: f64,
}
