//! Learned models in the main command.

use super::args::RestoreArgs;
use denoise_image::Psf;
use denoise_image::learn::{Method, Reconstruction, Usage};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ModelArgs {
    /// A model from `learn`
    #[arg(long, help_heading = "Learned models", value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// How to use a learned operator [default: variational, or least-squares with --pairs]
    #[arg(long, help_heading = "Learned models", requires = "model")]
    method: Option<Method>,
    /// How many of its pairs a projection uses [default: by discrepancy with --sigma, or else all]
    #[arg(long, help_heading = "Learned models", value_name = "N", requires = "model")]
    pairs: Option<usize>,
}

pub fn usage<'a>(args: &RestoreArgs, psf: Option<&'a Psf>) -> Usage<'a> {
    Usage {
        prior: args.prior.unwrap_or_default(),
        strength: args.strength(),
        sigma: args.sigma,
        psf,
        reference: None,
        depth: args.files.depth,
        reconstruction: Reconstruction { method: args.model.method, pairs: args.model.pairs },
    }
}
