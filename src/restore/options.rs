//! What a caller can ask for, and the defaults.

use super::calibration::Findings;
use super::neighbours::Neighbourhood;
use super::sides::SideEstimate;
use super::{Cfa, NoData, Outliers};
use crate::io::{Levels, Metadata, Stack, Stored};
use crate::solver::{Denoiser, Penalty};
use crate::{
    APriori, Basis, Border, Calibration, Channels, Image, Noise, Orientation, Prior, Psf, Result,
    Rule, SampleType, Strength, Transfer,
};

pub(crate) const DEFAULT_EPSILON: f64 = 1e-3;
pub(crate) const DEFAULT_REPEATS: u32 = 2;
/// Enough for the largest window of the search with its twins.
pub(super) const MIN_MAX_MEMORY: usize = 8 << 20;

/// How to restore an image. The default estimates the noise and chooses the strength.
///
/// ```
/// use denoise_image::{Options, Prior, Rule};
///
/// let options = Options::default().prior(Prior::TvAniso).rule(Rule::Chi2).sigma(12.0);
/// assert!(options.check().is_ok());
/// assert!(options.sigma(-1.0).check().is_err());
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options<'a> {
    pub(crate) prior: Option<Prior>,
    pub(crate) strength: Strength,
    /// For luma and for chroma.
    pub(super) strength_factors: Option<[f64; 2]>,
    pub(super) grain: f64,
    pub(super) outliers: Outliers,
    pub(super) noise: Noise,
    pub(super) offset: Option<f64>,
    pub(super) channels: Channels,
    pub(super) cfa: Option<Cfa>,
    pub(super) no_data: NoData,
    pub(super) validity: Option<&'a Image>,
    pub(crate) reference: Option<&'a Image>,
    pub(super) mask: Option<&'a Image>,
    pub(super) border: Border,
    pub(super) orientation: Option<Orientation>,
    pub(super) a_priori: APriori,
    pub(super) transfer: Option<Transfer>,
    pub(crate) depth: Option<SampleType>,
    pub(super) may_widen: bool,
    /// The integers in which a file stores what are floats in memory.
    pub(super) stored_levels: Option<Levels>,
    pub(super) keeps_residual: bool,
    pub(super) calibration: Option<&'a Calibration>,
    pub(super) proxy: Option<&'a Image>,
    pub(crate) psf: Option<&'a Psf>,
    pub(crate) finds_psf: bool,
    pub(super) fwhm: Option<f64>,
    pub(super) basis: Basis,
    pub(super) epsilon: Option<f64>,
    pub(super) repeats: Option<u32>,
    pub(super) is_nonnegative: bool,
    pub(super) max_memory: Option<usize>,
    pub(super) neighbours: Option<&'a Neighbourhood>,
    pub(super) side_estimate: Option<&'a SideEstimate>,
    /// The plane is only prepared, and is then solved with others.
    pub(super) is_in_volume: bool,
}

impl<'a> Options<'a> {
    /// Sets the penalty. The default is [`Prior::Auto`], or [`Prior::Tv`] if α or a rule is given.
    pub fn prior(self, prior: impl Into<Option<Prior>>) -> Self {
        Self { prior: prior.into(), ..self }
    }

    /// Sets where α comes from.
    pub fn strength(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    /// Short for [`Strength::Rule`].
    pub fn rule(self, rule: Rule) -> Self {
        self.strength(Strength::Rule(rule))
    }

    /// Short for [`Strength::Fixed`] with one α.
    pub fn alpha(self, alpha: f64) -> Self {
        self.strength(Strength::Fixed(vec![alpha]))
    }

    /// Multiplies α by the first factor, and chroma's α by the second.
    pub fn strength_factors(self, factors: impl Into<Option<[f64; 2]>>) -> Self {
        Self { strength_factors: factors.into().filter(|&both| both != [1.0; 2]), ..self }
    }

    /// Puts this share, from 0 to 1, of the removed noise back. Chroma stays clean.
    pub fn grain(self, grain: f64) -> Self {
        Self { grain, ..self }
    }

    /// Sets what becomes of hot, cold and impulse pixels.
    pub fn outliers(self, outliers: Outliers) -> Self {
        Self { outliers, ..self }
    }

    /// States what is known about the noise.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    /// Short for [`Noise::White`], or for [`Noise::Estimated`] if given `None`.
    pub fn sigma(self, sigma: impl Into<Option<f64>>) -> Self {
        self.noise(sigma.into().map_or(Noise::Estimated, |sigma| Noise::White { sigma }))
    }

    /// States the black level for [`Noise::Camera`], in sample units. By default it is estimated.
    pub fn offset(self, offset: impl Into<Option<f64>>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// States that a grey image is a colour mosaic. The result is one too.
    pub fn cfa(self, cfa: impl Into<Option<Cfa>>) -> Self {
        Self { cfa: cfa.into(), ..self }
    }

    /// Sets which values mark a pixel as missing.
    pub fn no_data(self, no_data: NoData) -> Self {
        Self { no_data, ..self }
    }

    /// Marks the pixels that are 0 in this grey image as missing. Unlike those of a
    /// [mask](Options::mask), they keep their values, and are given as stored.
    pub fn validity(self, validity: impl Into<Option<&'a Image>>) -> Self {
        Self { validity: validity.into(), ..self }
    }

    /// Takes what has not been stated from a file: its orientation, tone curve, no-data value, and
    /// whether its channels are colours.
    pub fn or_from(mut self, metadata: &Metadata) -> Self {
        self.orientation = self.orientation.or(metadata.orientation());
        self.transfer = self.transfer.or(Some(metadata.transfer()));
        if self.channels == Channels::Auto {
            self.channels = metadata.channels();
        }
        if self.no_data == NoData::Auto {
            self.no_data = metadata.no_data().map_or(NoData::Auto, NoData::Value);
        }
        self
    }

    /// Sets how colour is solved.
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Gives the clean image, for [`Rule::Oracle`]. It needs the input's shape and sample type.
    pub fn reference(self, reference: impl Into<Option<&'a Image>>) -> Self {
        Self { reference: reference.into(), ..self }
    }

    /// Gives an estimate of the image without its noise, which the subspace rule aims Ax at. It
    /// needs the input's shape.
    pub fn proxy(self, proxy: impl Into<Option<&'a Image>>) -> Self {
        Self { proxy: proxy.into(), ..self }
    }

    /// Takes the noise and the strength from a series, with no search.
    pub fn calibration(self, calibration: impl Into<Option<&'a Calibration>>) -> Self {
        Self { calibration: calibration.into(), ..self }
    }

    /// Sets the result's sample type. The numbers keep their scale.
    pub fn depth(self, depth: impl Into<Option<SampleType>>) -> Self {
        Self { depth: depth.into(), ..self }
    }

    /// Lets the result be floats if the input's integers cannot hold its flux. Otherwise faint
    /// counts are dithered, and stars that outgrow the type are an [error](crate::Error::Overflow).
    pub fn may_widen(self, may_widen: bool) -> Self {
        Self { may_widen, ..self }
    }

    /// Asks for [`Restored::residual`](crate::Restored::residual).
    pub fn keeps_residual(self, keeps_residual: bool) -> Self {
        Self { keeps_residual, ..self }
    }

    /// States the tone curve, which is undone for deblurring.
    pub fn transfer(self, transfer: impl Into<Option<Transfer>>) -> Self {
        Self { transfer: transfer.into(), ..self }
    }

    /// Undoes the blur of this PSF.
    pub fn psf(self, psf: impl Into<Option<&'a Psf>>) -> Self {
        Self { psf: psf.into(), ..self }
    }

    /// Undoes the blur that [`Engine::find_psf`](crate::Engine::find_psf) finds in each image. If it finds
    /// none, the image is only denoised, with a warning.
    pub fn finds_psf(self, finds_psf: bool) -> Self {
        Self { finds_psf, ..self }
    }

    /// Sets how narrow deblurred stars and spots may become, as a full width at half their height in
    /// pixels. The default is 2, but from 40 % to 70 % of their width.
    pub fn fwhm(self, fwhm: impl Into<Option<f64>>) -> Self {
        Self { fwhm: fwhm.into(), ..self }
    }

    /// Sets what lies beyond the image's edges.
    pub fn border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// Fills in the pixels that are 0 in `mask`.
    pub fn mask(self, mask: impl Into<Option<&'a Image>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// States how the image is turned for display. The PSF and the mask apply as displayed.
    pub fn orientation(self, orientation: impl Into<Option<Orientation>>) -> Self {
        Self { orientation: orientation.into(), ..self }
    }

    /// Keeps every sample at or above zero. Colours are then solved apart. Not for the filters.
    pub fn nonnegative(self, is_nonnegative: bool) -> Self {
        Self { is_nonnegative, ..self }
    }

    /// Sets the basis of [`Prior::L1`] and [`Prior::ElasticNet`].
    pub fn basis(self, basis: Basis) -> Self {
        Self { basis, ..self }
    }

    /// Sets the elastic net's ε, 0.001 by default. It applies to samples divided by their median
    /// deviation.
    pub fn epsilon(self, epsilon: impl Into<Option<f64>>) -> Self {
        Self { epsilon: epsilon.into(), ..self }
    }

    /// Sets how often [`Prior::IteratedTikhonov`] is applied, twice by default.
    pub fn repeats(self, repeats: impl Into<Option<u32>>) -> Self {
        Self { repeats: repeats.into(), ..self }
    }

    /// Sets the constants of [`Rule::APriori`].
    pub fn a_priori(self, a_priori: APriori) -> Self {
        Self { a_priori, ..self }
    }

    /// Caps the device memory in bytes, at 8 MiB or more. The default is the engine's
    /// [budget](crate::Engine::memory_budget). An image that needs more is solved in overlapping tiles.
    pub fn max_memory(self, bytes: impl Into<Option<usize>>) -> Self {
        Self { max_memory: bytes.into(), ..self }
    }

    /// As [`Options::or_from`], and with the plane's own colour mosaic and map of valid pixels.
    ///
    /// # Errors
    /// [`Error::InvalidOption`](crate::Error::InvalidOption) if its mosaic is of an unknown kind.
    pub fn or_from_plane(self, stack: &'a Stack<impl Stored>, plane: usize) -> Result<Self> {
        let mut options = self.or_from(&stack.metadata);
        if options.cfa.is_none() {
            options.cfa = stack.metadata.cfa(plane).map(|cfa| cfa.parse()).transpose()?;
        }
        Ok(Self { validity: options.validity.or(stack.validity(plane)), ..options })
    }

    /// With a PSF in the place of one for volumes, for which an offset needs no gain.
    pub(super) fn or_psf(self, psf: Option<&'a Psf>) -> Self {
        let has_use = psf.is_none() || matches!(self.noise, Noise::Camera { .. });
        Self { psf: self.psf.or(psf), offset: self.offset.filter(|_| has_use), ..self }
    }

    pub(super) fn wanted_prior(&self) -> Prior {
        match (self.prior, &self.strength) {
            (None, Strength::Auto) => Prior::Auto,
            (None, _) => Prior::Tv,
            // The other rules need a penalty or a long path, and a mix has neither.
            (Some(Prior::Auto), Strength::Rule(rule)) if !rule.needs_df() && !rule.has_target() => {
                Prior::Tv
            }
            (Some(prior), _) => prior,
        }
    }

    pub(crate) fn white_sigma(&self) -> Option<f64> {
        if let Noise::White { sigma } = self.noise { Some(sigma) } else { None }
    }

    pub(super) fn findings(&self) -> Option<&'a Findings> {
        self.calibration?.0.first()
    }

    /// Whether they take the image for a colour mosaic.
    pub fn is_mosaic(&self) -> bool {
        self.mosaic().is_some()
    }

    /// For the report: whether a stack has added neighbouring planes, and whether side views.
    #[doc(hidden)]
    pub fn help_from_stack(&self) -> [bool; 2] {
        [self.neighbours.is_some(), self.side_estimate.is_some()]
    }

    pub(super) fn mosaic(&self) -> Option<&Cfa> {
        self.cfa.as_ref().filter(|cfa| cfa.is_mosaic())
    }

    pub(super) fn is_denoising(&self) -> bool {
        self.psf.is_none() && !self.finds_psf && self.mask.is_none()
    }

    /// Whether it only denoises, with nothing that keeps a plane from being joined with others.
    pub(super) fn is_plain_denoising(&self) -> bool {
        self.is_denoising()
            && !(self.is_mosaic() || self.is_nonnegative || self.border == Border::Periodic)
    }

    /// The image with which the rule compares.
    pub(super) fn target(&self) -> Option<&'a Image> {
        if self.strength == Strength::Rule(Rule::Oracle) { self.reference } else { self.proxy }
    }

    /// The PSF as it acts on the stored samples.
    pub(super) fn stored_psf(&self) -> Option<Psf> {
        self.psf.map(|psf| psf.as_stored(self.orientation))
    }

    /// The penalty as asked for, before the image has been looked at.
    pub(crate) fn penalty(&self) -> Penalty {
        let prior = self.wanted_prior();
        let epsilon = self.epsilon.unwrap_or(DEFAULT_EPSILON);
        Penalty {
            prior: prior.resolved(),
            denoiser: Denoiser::ALL.into_iter().find(|kind| kind.prior() == prior),
            basis: self.basis,
            epsilon: if prior == Prior::ElasticNet { epsilon } else { 0.0 },
            repeats: self.repeats.unwrap_or(DEFAULT_REPEATS),
            is_nonnegative: self.is_nonnegative,
        }
    }
}
