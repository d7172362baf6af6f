//! The command line of `learn`.

use crate::cli::UsageError;
use crate::cli::args::BlurArgs;
use denoise_image::{Basis, Border, Channels, Prior};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Samples are folders of images, paired by their names, or .npy files with one sample to a row.

Examples:
  denoise-image learn subspace frames/ -o scene.model
  denoise-image learn alpha --clean clean/ --observed noisy/ -o camera.model
  denoise-image learn operator --clean u.npy --observed y.npy -o scanner.model";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    pub kind: Kind,
}

impl Args {
    pub fn common(&self) -> &Common {
        match &self.kind {
            Kind::Subspace(SubspaceArgs { common, .. })
            | Kind::Alpha(AlphaArgs { common, .. })
            | Kind::Operator(OperatorArgs { common, .. }) => common,
        }
    }
}

#[derive(clap::Subcommand)]
pub enum Kind {
    /// From noisy samples alone. Use it with `--model MODEL --rule subspace`
    Subspace(SubspaceArgs),
    /// From pairs. `--model MODEL` then predicts α with no search
    Alpha(AlphaArgs),
    /// From pairs, with A unknown. Use it with `--model MODEL --method M`
    Operator(OperatorArgs),
}

#[derive(clap::Args)]
pub struct Common {
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
    /// Replace a model that exists
    #[arg(long)]
    pub force: bool,
    /// Print one line of JSON on stdout
    #[arg(long)]
    pub json: bool,
    /// Print only warnings and errors on stderr
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(clap::Args)]
pub struct Pairs {
    /// The clean samples
    #[arg(long, value_name = "C")]
    pub clean: PathBuf,
    /// What was observed of each
    #[arg(long, value_name = "Y")]
    pub observed: PathBuf,
}

#[derive(clap::Args)]
pub struct SubspaceArgs {
    /// Images, folders of images, or .npy files with one sample to a row
    #[arg(required = true, value_name = "NOISY")]
    pub inputs: Vec<PathBuf>,
    /// The number of directions [default: as many as stand out from the noise]
    #[arg(long, value_name = "H")]
    pub rank: Option<usize>,
    /// Take the directions from the samples' mean
    #[arg(long, alias = "center")]
    pub centre: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(clap::Args)]
pub struct AlphaArgs {
    #[command(flatten)]
    pub pairs: Pairs,
    #[command(flatten)]
    pub common: Common,
    /// For signals: the operator, with a row for each observed value
    #[arg(long, value_name = "A", conflicts_with = "psf")]
    pub matrix: Option<PathBuf>,
    /// An index or part of a name from `adapters` [default: the best GPU]
    #[arg(long)]
    pub adapter: Option<String>,
    #[command(flatten)]
    pub blur: BlurArgs,
    /// The prior for which α is learned. auto stands for tv
    #[arg(long, help_heading = "Method", value_enum, default_value_t)]
    pub prior: Prior,
    /// The elastic net's ε [default: 0.001]
    #[arg(long, help_heading = "Method", value_name = "E", allow_negative_numbers = true)]
    pub epsilon: Option<f64>,
    /// How often iterated-tikhonov is applied [default: 2]
    #[arg(long, help_heading = "Method", value_name = "K")]
    pub repeats: Option<u32>,
    /// For images: where l1 and elastic-net expect few coefficients
    #[arg(long, help_heading = "Method", value_enum, default_value_t)]
    pub basis: Basis,
    /// How to solve colour images. auto stands for rgb
    #[arg(long, help_heading = "Method", value_enum, default_value_t)]
    pub channels: Channels,
}

impl AlphaArgs {
    /// Refuses the options that belong to the other kind of sample.
    pub fn check(&self, are_signals: bool) -> Result<(), UsageError> {
        let for_images = [
            (self.blur.psf.is_some(), "--psf"),
            (self.blur.border != Border::default(), "--border"),
            (self.basis != Basis::default(), "--basis"),
            (self.channels != Channels::default(), "--channels"),
        ];
        let fault = match for_images.into_iter().find(|&(is_given, _)| is_given) {
            Some((_, option)) if are_signals => format!("{option} is for images, not for signals"),
            _ if self.matrix.is_some() && !are_signals => {
                "--matrix is for tables of signals".into()
            }
            _ => return Ok(()),
        };
        Err(UsageError(fault))
    }
}

#[derive(clap::Args)]
pub struct OperatorArgs {
    #[command(flatten)]
    pub pairs: Pairs,
    /// Aᵀ of each observed sample, which `--method dual` needs
    #[arg(long, value_name = "V")]
    pub adjoint: Option<PathBuf>,
    /// Start from this model, and add the pairs to it
    #[arg(long, value_name = "MODEL")]
    pub add_to: Option<PathBuf>,
    /// Each clean row is a picture of this size, so that TV acts down and across
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    pub shape: Option<[usize; 2]>,
    #[command(flatten)]
    pub common: Common,
}

/// Returns rows and columns.
fn parse_size(text: &str) -> anyhow::Result<[usize; 2]> {
    let (width, height) =
        text.split_once(['x', '×']).ok_or_else(|| anyhow::anyhow!("it must look like 32x24"))?;
    Ok([height.parse()?, width.parse()?])
}
