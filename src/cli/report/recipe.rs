//! The settings and the steps that a methods paragraph has to state.

use crate::cli::restore::Run;
use denoise_image::{Basis, Border, Noise, Objective, PlaneJob, StackPsf, Transfer};

/// What the options and the planes tell of a file, beyond what its record has.
pub struct Recipe {
    pub noise: Noise,
    pub factors: Option<[f64; 2]>,
    pub grain: f64,
    pub border: Border,
    pub is_nonnegative: bool,
    pub is_on_wavelets: bool,
    pub is_shared: bool,
    pub is_srgb: bool,
    pub has_mask: bool,
    /// The shape that `--psf` names, such as `gaussian:1.6`.
    pub shape: Option<String>,
    /// The microscope, without what differs between its channels.
    pub objective: Option<Objective>,
    /// Whether any plane had these.
    pub has_neighbours: bool,
    pub has_side_views: bool,
    pub has_volume: bool,
}

impl Recipe {
    pub fn new(run: &Run, job: &PlaneJob) -> Self {
        let args = run.args;
        let shape = args.blur.psf.as_ref().filter(|source| run.psf.is_some() && !source.exists());
        let objective = match run.stack_psf {
            Some(StackPsf::Objective(own)) => Some(own.or(job.metadata.objective(0))),
            _ => None,
        };
        Self {
            noise: args.noise(),
            factors: args.strength,
            grain: args.grain.unwrap_or(0.0),
            border: args.blur.border,
            is_nonnegative: args.nonnegative,
            is_on_wavelets: args.basis.unwrap_or_default() == Basis::Wavelet,
            is_shared: run.shared.is_some(),
            is_srgb: args.blur.transfer(job.metadata) == Transfer::Srgb,
            has_mask: job.mask.is_some(),
            shape: shape.map(|shape| shape.display().to_string()),
            objective,
            has_neighbours: false,
            has_side_views: false,
            has_volume: false,
        }
    }

    pub fn note(&mut self, job: &PlaneJob) {
        let [neighbours, side_views] = job.options.help_from_stack();
        self.has_neighbours |= neighbours;
        self.has_side_views |= side_views;
        self.has_volume |= job.is_joint() && !neighbours && !side_views;
    }
}
