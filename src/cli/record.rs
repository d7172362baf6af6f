//! What became of an input.

use super::quality::Quality;
use super::terminal::with_options;
use denoise_image::io::Axes;
use denoise_image::learn::Method;
use denoise_image::{ChannelReport, Missing, Prior, Psf, Rule, SampleType, VolumePsf};
use std::path::Path;

pub struct Record<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub adapter: String,
    /// In their normal form.
    pub options: String,
    /// About the output that was there, if the input was skipped.
    pub doubt: Option<Doubt>,
    /// Of work, without the waits between the stages.
    pub seconds: f64,
    /// `None` if the input was skipped.
    pub result: anyhow::Result<Option<Done>>,
}

/// How a file was restored.
#[derive(Default)]
pub struct Done {
    pub planes: usize,
    /// How many of them were solved in a volume, or had the help of their neighbours.
    pub planes_together: usize,
    pub axes: Option<Axes>,
    /// The pattern of a colour mosaic.
    pub cfa: Option<String>,
    pub missing: Missing,
    /// The sample type to store, if it is not the input's.
    pub depth: Option<SampleType>,
    pub prior: Prior,
    pub rule: Option<Rule>,
    /// The kind of the learned model.
    pub model: Option<&'static str>,
    /// For a learned operator, as is `pairs`.
    pub method: Option<Method>,
    pub pairs: Option<usize>,
    /// The solved channels of each group's first plane, with the number of its series.
    pub channels: Vec<(usize, ChannelReport)>,
    /// For each of those, the planes of its group.
    pub groups: Vec<Vec<usize>>,
    /// Of the first plane that has one, as is `star_widths`.
    pub psf: Option<Psf>,
    pub star_widths: Option<[f64; 2]>,
    /// For each series that was deconvolved.
    pub volume_psfs: Vec<VolumePsf>,
    pub warnings: Vec<Doubt>,
    pub flux_ratio: f64,
    pub quality: Option<Quality>,
}

/// A warning from any source.
#[derive(Clone, PartialEq, serde::Serialize)]
pub struct Doubt {
    pub code: &'static str,
    pub message: String,
}

impl Record<'_> {
    pub fn status(&self) -> &'static str {
        match self.result {
            Ok(Some(_)) => "ok",
            Ok(None) => "skipped",
            Err(_) => "failed",
        }
    }

    pub fn done(&self) -> Option<&Done> {
        self.result.as_ref().ok()?.as_ref()
    }

    pub fn error(&self) -> Option<String> {
        self.result.as_ref().err().map(|error| with_options(format!("{error:#}")))
    }

    pub fn warnings(&self) -> &[Doubt] {
        self.done().map_or(self.doubt.as_slice(), |done| &done.warnings)
    }
}

impl Done {
    /// The projections of a learned operator have none.
    pub fn has_prior(&self) -> bool {
        matches!(self.method, None | Some(Method::Variational))
    }

    /// Says each thing once.
    pub fn warn(&mut self, code: &'static str, message: impl ToString) {
        let doubt = Doubt { code, message: with_options(message) };
        if !self.warnings.contains(&doubt) {
            self.warnings.push(doubt);
        }
    }
}
