//! The command line.

use clap::{Parser, Subcommand};
use denoise_image::{Channels, Noise, Options, Prior, Rule, Strength};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  denoise-image photo.png                 writes photo.denoised.png
  denoise-image scan.png --rule chi2 --sigma 12 -o out.png
  denoise-image *.png -o clean/ --skip-existing --json > log.jsonl";

/// Removes noise from images on any GPU, and chooses the strength itself
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub restore: RestoreArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the devices, and mark the default
    Adapters,
    /// Add noise to a clean image, to make test data
    Degrade(DegradeArgs),
    /// Print the PSNR and SSIM of two images
    Compare(CompareArgs),
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// PNG files
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// A file for one input, or a folder [default: NAME.denoised.png beside the input]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Replace an output that exists
    #[arg(long)]
    pub force: bool,
    /// Pass over an input whose output exists
    #[arg(long, conflicts_with = "force")]
    pub skip_existing: bool,
    /// The clean image: adds PSNR, SSIM and ISNR, and enables `--rule oracle`
    #[arg(long, value_name = "FILE", required_if_eq("rule", "oracle"))]
    pub reference: Option<PathBuf>,
    /// Print one line of JSON for each input on stdout
    #[arg(long)]
    pub json: bool,
    /// Print only warnings and errors on stderr
    #[arg(short, long)]
    pub quiet: bool,

    /// What a clean image is taken to look like
    #[arg(long, help_heading = "Method", value_enum, default_value_t)]
    prior: Prior,
    /// How to choose the strength α [default: upre]
    #[arg(long, help_heading = "Method")]
    rule: Option<Rule>,
    /// Use this strength, in sample units, with no search. A,B,C gives one for each channel
    #[arg(long, help_heading = "Method", conflicts_with = "rule")]
    #[arg(value_name = "A", value_delimiter = ',', allow_negative_numbers = true)]
    alpha: Option<Vec<f64>>,
    /// The standard deviation of white noise, in sample units [default: estimated]
    #[arg(long, help_heading = "Method", value_name = "S", allow_negative_numbers = true)]
    sigma: Option<f64>,
    /// Sample units per photoelectron: the noise's variance is G × sample + R²
    #[arg(long, help_heading = "Method", value_name = "G", allow_negative_numbers = true)]
    #[arg(conflicts_with = "sigma")]
    gain: Option<f64>,
    /// The noise's standard deviation in the dark, in sample units
    #[arg(long, help_heading = "Method", value_name = "R", allow_negative_numbers = true)]
    #[arg(requires = "gain", default_value_t = 0.0)]
    read_noise: f64,
    /// How to solve a colour image
    #[arg(long, help_heading = "Method", value_enum, default_value_t)]
    channels: Channels,

    /// An index or part of a name from `adapters` [default: the best GPU]
    #[arg(long, help_heading = "Device")]
    pub adapter: Option<String>,
    /// A cap on device memory, such as 256M or 2G [default: 512M]
    #[arg(long, help_heading = "Device", value_name = "SIZE", value_parser = parse_bytes)]
    max_memory: Option<usize>,
}

impl RestoreArgs {
    pub fn noise(&self) -> Noise {
        let camera = self.gain.map(|gain| Noise::Camera { gain, read_noise: self.read_noise });
        self.sigma.map(|sigma| Noise::White { sigma }).or(camera).unwrap_or_default()
    }

    /// Everything but the reference image.
    pub fn options<'a>(&self) -> Options<'a> {
        let strength = self.alpha.clone().map(Strength::Fixed).or(self.rule.map(Strength::Rule));
        Options::default()
            .prior(self.prior)
            .strength(strength.unwrap_or_default())
            .noise(self.noise())
            .channels(self.channels)
            .max_memory(self.max_memory)
    }
}

fn parse_bytes(text: &str) -> Result<usize, parse_size::Error> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text)?;
    Ok(bytes.try_into().unwrap_or(usize::MAX))
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("level").required(true))]
pub struct DegradeArgs {
    /// The clean image
    pub clean: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The noise's standard deviation, in sample units
    #[arg(long, group = "level", value_name = "S", allow_negative_numbers = true)]
    pub sigma: Option<f64>,
    /// The noise's level, in decibels below the image's standard deviation
    #[arg(long, group = "level", value_name = "DB", allow_negative_numbers = true)]
    pub bsnr: Option<f64>,
    /// The same seed gives the same noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Replace an output that exists
    #[arg(long)]
    pub force: bool,
}

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The reference image
    pub a: PathBuf,
    /// The image to judge
    pub b: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
