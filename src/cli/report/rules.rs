//! The curve of the rule that chose α, and what other rules would choose on a crop.

use super::plot;
use super::subject::{Crop, Subject, applicable};
use crate::cli::terminal::words::to_digits;
use anyhow::Result;
use clap::ValueEnum;
use denoise_image::{ChannelReport, Channels, Engine, Prior, Restored, Rule, name_of};
use serde::Serialize;

#[derive(Serialize)]
pub struct Curve {
    name: String,
    meaning: String,
    alpha: String,
    plot: String,
    is_used: bool,
}

impl Curve {
    /// The one that was used comes first.
    pub fn all(engine: &mut Engine, subject: &Subject, crop: Option<&Crop>) -> Result<Vec<Self>> {
        let restored = subject.restored;
        let own = restored.rule.map(|rule| Self::new(rule, &restored.channels, restored));
        let mut curves = Vec::from_iter(own.transpose()?.flatten());
        // Each rule would have to solve a mosaic whole.
        let Some(crop) = crop.filter(|_| !subject.job.options.is_mosaic()) else {
            return Ok(curves);
        };
        // A crop by itself might pass for grey, or have an unused channel.
        let channels = match &restored.channels[..] {
            [first, _, _] if first.name == "luma" => Channels::Rgb,
            [_, _, _] => Channels::Independent,
            _ => Channels::Auto,
        };
        let options = crop.options(subject).calibration(None).strength_factors(None);
        let options = options.prior(restored.prior).channels(channels).keeps_residual(false);
        for &rule in Rule::value_variants().iter().filter(|&&rule| is_useful(subject, rule)) {
            if let Some(chosen) =
                applicable(engine.choose(&crop.noisy, &options.clone().rule(rule)))?
            {
                curves.extend(Self::new(rule, &chosen, restored)?);
            }
        }
        Ok(curves)
    }

    /// `None` if the rule made no search.
    fn new(rule: Rule, chosen: &[ChannelReport], used: &Restored) -> Result<Option<Self>> {
        let help = rule.to_possible_value().and_then(|value| value.get_help().cloned());
        let alphas: Vec<_> = chosen.iter().map(|channel| to_digits(channel.alpha, 4)).collect();
        Ok(plot::rule(rule, chosen, &used.channels)?.map(|plot| Self {
            name: name_of(rule),
            meaning: help.unwrap_or_default().to_string(),
            alpha: alphas.join(", "),
            plot,
            is_used: used.rule == Some(rule),
        }))
    }
}

fn is_useful(subject: &Subject, rule: Rule) -> bool {
    let restored = subject.restored;
    match rule {
        _ if restored.rule == Some(rule) => false,
        Rule::APriori => false,
        Rule::GuardedGcv => restored.psf.is_some(),
        Rule::Chi2 | Rule::Ngcv => !subject.is_threshold(),
        // It would turn `auto` into TV, whose α means something else.
        Rule::Discrepancy => !(subject.is_threshold() && restored.prior == Prior::Auto),
        // The last four solve a long path, which would take many times as long as a deblurred image.
        Rule::Subspace
        | Rule::LCurve
        | Rule::QuasiOptimality
        | Rule::Balancing
        | Rule::QuasiBalancing => subject.is_denoising() && !subject.is_threshold(),
        _ => true,
    }
}
