//! Learned models in the main command.

use denoise_image::learn::{Method, Reconstruction};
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

impl ModelArgs {
    pub fn reconstruction(&self) -> Reconstruction {
        Reconstruction { method: self.method, pairs: self.pairs }
    }
}
