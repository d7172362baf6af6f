//! What other strengths and other rules would do, tried on a crop.

use super::exhibit::Subject;
use super::picture::{Range, Window};
use super::plot;
use crate::cli::restore::Run;
use crate::cli::terminal::rounded;
use anyhow::Result;
use clap::ValueEnum;
use denoise_image::{
    Border, ChannelReport, Channels, Engine, Error, Image, Options, Prior, Psf, Restored, Rule,
    Strength, name_of,
};
use serde::Serialize;

/// Of the crop's middle, which the strip shows.
const SHOWN_SIDE: usize = 176;
const MOST_SIDE: usize = 256;

/// Of the crop that is solved. Deblurring costs more for each pixel, but needs room for its PSF.
pub fn side(psf: Option<&Psf>) -> usize {
    psf.map_or(MOST_SIDE, |psf| (6 * psf.size()[0].max(psf.size()[1])).clamp(SHOWN_SIDE, MOST_SIDE))
}

/// One picture of the strip.
#[derive(Serialize)]
pub struct Step {
    label: String,
    picture: String,
    is_chosen: bool,
}

#[derive(Serialize)]
pub struct Curve {
    name: String,
    meaning: String,
    alpha: String,
    plot: String,
    is_used: bool,
}

impl Curve {
    /// `None` if the rule made no search.
    pub fn new(rule: Rule, chosen: &[ChannelReport], used: &Restored) -> Result<Option<Self>> {
        let help = rule.to_possible_value().and_then(|value| value.get_help().cloned());
        let (name, meaning) = (name_of(rule), help.unwrap_or_default().to_string());
        let alpha =
            chosen.iter().map(|channel| rounded(channel.alpha)).collect::<Vec<_>>().join(", ");
        let is_used = used.rule == Some(rule);
        Ok(plot::rule(rule, chosen, &used.channels)?.map(|plot| Self {
            name,
            meaning,
            alpha,
            plot,
            is_used,
        }))
    }
}

/// `crop` is a part of the upright picture.
pub struct Trials<'a> {
    pub crop: &'a Subject<'a>,
    pub is_whole: bool,
}

impl Trials<'_> {
    fn options<'a>(&'a self, run: &'a Run) -> Options<'a> {
        let Subject { restored, reference, mask, metadata, .. } = *self.crop;
        // A crop by itself might pass for grey, or have an unused channel.
        let channels = match &restored.channels[..] {
            [first, _, _] if first.name == "luma" => Channels::Rgb,
            [_, _, _] => Channels::Independent,
            _ => Channels::Auto,
        };
        let border = if self.is_whole { run.args.blur.border } else { Border::Unknown };
        let options = run.options().or_from(metadata).orientation(None).keeps_residual(false);
        options
            .prior(restored.prior)
            .finds_psf(false)
            .psf(&restored.psf)
            .fwhm(run.args.fwhm.filter(|_| restored.star_widths.is_some()))
            .strength_factors(None)
            .channels(channels)
            .border(border)
            .reference(reference)
            .mask(mask)
    }

    /// From the input to too much smoothing, with the real `result` in the middle.
    pub fn strip(
        &self,
        engine: &mut Engine,
        run: &Run,
        result: &Image,
        range: Range,
    ) -> Result<Vec<Step>> {
        let Subject { noisy, restored, .. } = *self.crop;
        if restored.channels.iter().all(|channel| channel.alpha == 0.0) {
            return Ok(Vec::new());
        }
        let step = |label, image: &Image, is_chosen| -> Result<Step> {
            let picture = range.show(&Window::middle(image, [SHOWN_SIDE; 2]).cut(image)?)?;
            Ok(Step { label, picture, is_chosen })
        };
        // A threshold on patches acts over a narrower range than a penalty's weight.
        let factors = if self.is_threshold() {
            [0.5, 0.7, 1.0, 1.4, 2.0]
        } else {
            [0.25, 0.5, 1.0, 2.0, 4.0]
        };
        let mut steps = vec![step("input".into(), noisy, false)?];
        for factor in factors {
            let alphas: Vec<_> = restored.channels.iter().map(|c| factor * c.alpha).collect();
            let label = format!("α {} (× {factor})", rounded(alphas[0]));
            let options = self.options(run).strength(Strength::Fixed(alphas));
            if factor == 1.0 {
                steps.push(step(label, result, true)?);
            } else if let Some(tried) = applicable(engine.restore(noisy, &options))? {
                steps.push(step(label, &tried.image, false)?);
            }
        }
        Ok(steps)
    }

    /// Of the rules other than the one that was used.
    pub fn curves(&self, engine: &mut Engine, run: &Run) -> Result<Vec<Curve>> {
        let Subject { noisy, restored, .. } = *self.crop;
        let is_useful = |rule: &&Rule| match rule {
            _ if restored.rule == Some(**rule) => false,
            Rule::APriori => false,
            Rule::GuardedGcv => restored.psf.is_some(),
            Rule::Chi2 | Rule::Ngcv => !self.is_threshold(),
            Rule::Subspace => self.is_denoising() && !self.is_threshold(),
            // These solve a long path, which would take many times as long as a deblurred image.
            Rule::LCurve | Rule::QuasiOptimality | Rule::Balancing | Rule::QuasiBalancing => {
                self.is_denoising() && !self.is_threshold()
            }
            _ => true,
        };
        let mut curves = Vec::new();
        for &rule in Rule::value_variants().iter().filter(is_useful) {
            if let Some(chosen) = applicable(engine.choose(noisy, &self.options(run).rule(rule)))? {
                curves.extend(Curve::new(rule, &chosen, restored)?);
            }
        }
        Ok(curves)
    }

    fn is_denoising(&self) -> bool {
        self.crop.restored.psf.is_none() && self.crop.mask.is_none()
    }

    /// Whether α is a threshold on patches, and not the weight of a penalty.
    fn is_threshold(&self) -> bool {
        self.is_denoising()
            && matches!(self.crop.restored.prior, Prior::Auto | Prior::Dct | Prior::Network)
    }
}

/// `None` if the options do not apply to this problem or this crop.
fn applicable<T>(result: denoise_image::Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::InvalidOption(_) | Error::InvalidImage(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}
