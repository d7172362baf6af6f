//! Which options are refused: alone, with each other, or with an image.

use super::options::MIN_MAX_MEMORY;
use crate::error::check_not_negative;
use crate::{
    APriori, Basis, Error, Image, Layout, Noise, Options, Prior, Result, Rule, Shape, Strength,
    View,
};

impl Options<'_> {
    /// Checks the options against each other, which needs no image and no engine. Restoring does this too.
    ///
    /// # Errors
    /// [`Error::InvalidOption`], naming the first fault.
    pub fn check(&self) -> Result<()> {
        let alphas = if let Strength::Fixed(alphas) = &self.strength { &alphas[..] } else { &[] };
        let alphas = alphas.iter().map(|&alpha| ("alpha", alpha));
        let noise = match self.noise {
            Noise::Estimated => vec![],
            Noise::White { sigma } => vec![("sigma", sigma)],
            Noise::Camera { gain, read_noise } => vec![("gain", gain), ("read noise", read_noise)],
        };
        let APriori { decay, smoothness, constant } = self.a_priori;
        let a_priori = [decay, smoothness, constant].map(|value| ("each a-priori constant", value));
        let target = match self.strength {
            Strength::Residual(target) | Strength::Penalty(target) => Some(("the target", target)),
            _ => None,
        };
        let epsilon = self.epsilon.map(|epsilon| ("epsilon", epsilon));
        let factors = self.strength_factors.into_iter().flatten().map(|f| ("the strength", f));
        for (name, value) in
            alphas.chain(factors).chain(noise).chain(a_priori).chain(epsilon).chain(target)
        {
            check_not_negative(name, value)?;
        }
        if self.max_memory.is_some_and(|cap| cap < MIN_MAX_MEMORY) {
            let cause = format!("the memory cap must be at least {}M", MIN_MAX_MEMORY >> 20);
            return Err(Error::InvalidOption(cause));
        }
        self.objection().map_or(Ok(()), |cause| Err(Error::InvalidOption(cause.into())))
    }

    fn objection(&self) -> Option<&'static str> {
        let prior = self.wanted_prior();
        let lacks_penalty = matches!(prior, Prior::Dct | Prior::Network) && self.is_denoising();
        let faults = [
            (
                self.epsilon.is_some() && prior != Prior::ElasticNet,
                "epsilon belongs to the elastic-net prior",
            ),
            (self.epsilon.is_some_and(|epsilon| epsilon > 1e6), "epsilon must be at most 1e6"),
            (
                self.basis != Basis::default() && !prior.is_sparse(),
                "only l1 and elastic-net have a basis",
            ),
            (
                self.repeats.is_some() && prior != Prior::IteratedTikhonov,
                "repeats belong to iterated-tikhonov",
            ),
            (self.is_nonnegative && lacks_penalty, "dct and network cannot be kept nonnegative"),
            (
                lacks_penalty && matches!(self.strength, Strength::Rule(Rule::Chi2 | Rule::Ngcv)),
                "chi2 and ngcv need a penalty, and dct and network have none",
            ),
            (
                self.offset.is_some() && !matches!(self.noise, Noise::Camera { .. }),
                "an offset needs a gain",
            ),
            (self.offset.is_some_and(|offset| !offset.is_finite()), "the offset must be finite"),
            (!(0.0..=1.0).contains(&self.grain), "the grain must be from 0 to 1"),
            (self.psf.is_some() && self.finds_psf, "a PSF cannot be both given and found"),
            (
                self.fwhm.is_some()
                    && !((self.psf.is_some() || self.finds_psf)
                        && matches!(prior, Prior::Auto | Prior::Network)),
                "a width for stars needs a PSF, and the prior auto or network",
            ),
            (
                self.fwhm.is_some_and(|fwhm| !(0.0..=32.0).contains(&fwhm)),
                "the width for stars must be from 0 to 32 pixels",
            ),
            (self.repeats == Some(0), "repeats must be 1 or more"),
            (
                self.is_nonnegative && prior.is_filter(),
                "a filter is linear, and cannot be kept nonnegative",
            ),
        ];
        let of_rule = || match self.strength {
            Strength::Rule(rule) => rule.objection(prior, self.is_denoising()),
            _ => None,
        };
        faults.into_iter().find(|fault| fault.0).map(|fault| fault.1).or_else(of_rule)
    }

    pub(super) fn check_with(&self, image: &View) -> Result<()> {
        self.check()?;
        if let Strength::Residual(_) | Strength::Penalty(_) = self.strength {
            return Err(Error::InvalidOption(
                "a target is for signals and matrices, not images".into(),
            ));
        }
        if self.reference.is_none() && self.strength == Strength::Rule(Rule::Oracle) {
            return Err(Error::InvalidOption("the oracle needs a reference image".into()));
        }
        if self.calibration.is_some_and(|calibration| !calibration.suits(image)) {
            let cause = "its channels or sample type differ from those of the series";
            return Err(Error::InvalidImage(cause.into()));
        }
        let grey = Shape { layout: Layout::Grey, ..image.shape() };
        if let Some(shape) = self.validity.map(Image::shape).filter(|&shape| shape != grey) {
            let cause = format!("the map of valid pixels is {shape}, and needs to be {grey}");
            return Err(Error::InvalidImage(cause));
        }
        for other in self.reference.iter().chain(&self.proxy) {
            if other.shape() != image.shape()
                || !(other.sample_type().is_float() || image.sample_type().is_float())
            {
                image.check_comparable(other)?;
            }
        }
        self.depth.map_or(Ok(()), |depth| image.check_fits(depth))
    }
}
