//! The command line.

mod normal_form;

use super::UsageError;
use super::arrays::Arrays;
use super::batch::BatchArgs;
use super::files::FileArgs;
use super::learned::ModelArgs;
use super::tools::{CompareArgs, DegradeArgs};
use anyhow::{Context, bail};
use clap::{Parser, Subcommand};
use denoise_image::io::{Format, Metadata, Reading, Stack};
use denoise_image::{
    APriori, Basis, Border, Cfa, Channels, NoData, Noise, Options, Outliers, Planes, Prior, Psf,
    Rule, StackPsf, Strength, Transfer,
};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  denoise-image photo.png                 writes photo.denoised.png
  denoise-image photo.png --strength 0.8 --grain 0.2
  denoise-image scan.png --rule chi2 --sigma 12 -o out.png
  denoise-image shaken.png --psf kernel.png -o sharp.png
  denoise-image sky.fits --psf auto --save-psf psf.fits
  denoise-image cells.tif --psf widefield:1.4,520
  denoise-image stack.tif --depth f32 -o clean.tif --residual noise.tif
  denoise-image photo.png --report photo.html
  denoise-image raw/ -o clean/ --skip-existing --json > log.jsonl";

const HELP_TEMPLATE: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}";

/// Removes noise and blur from images on any GPU, and chooses the strength itself
#[derive(Parser)]
#[command(version, before_help = EXAMPLES, help_template = HELP_TEMPLATE, arg_required_else_help = true)]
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
    /// Add blur and noise to a clean image, to make test data
    Degrade(DegradeArgs),
    /// Print the PSNR and SSIM of two images
    Compare(CompareArgs),
    /// Measure the PSF from the stars, beads or edges in an image
    Psf(super::psf::PsfArgs),
    /// Solve for 1-D signals, or with any matrix
    Solve(Box<super::solve::Args>),
    /// Learn the strength or the operator from examples
    Learn(Box<super::learn::Args>),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// PNG, JPEG, TIFF, FITS, NPY, Zarr, MRC, NIfTI, WebP, BMP or OpenEXR files, or folders with such files
    #[arg(required_unless_present = "files_from", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// A file for one input, or a folder [default: NAME.denoised.EXT beside the input]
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
    /// Write a page that shows the result and why α was chosen; for a batch, an index of pages
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    pub batch: BatchArgs,

    #[command(flatten)]
    pub files: FileArgs,
    /// The outputs' format, where -o names no file [default: by the input's extension]
    #[arg(long, help_heading = "Files", value_name = "F", ignore_case = true)]
    pub format: Option<Format>,
    /// Also write what was removed, y − Ax, as floats in a TIFF, FITS or NPY file
    #[arg(long, help_heading = "Files", value_name = "FILE")]
    pub residual: Option<PathBuf>,

    #[command(flatten)]
    pub blur: BlurArgs,
    /// Also write the PSF that was used, as floats in a TIFF, FITS or NPY file
    #[arg(long, help_heading = "Blur and holes", value_name = "FILE", requires = "psf")]
    pub save_psf: Option<PathBuf>,
    /// How narrow stars and spots may become [default: 2, but 40 % to 70 % of their width]
    #[arg(long, help_heading = "Blur and holes", value_name = "PIXELS", requires = "psf")]
    #[arg(allow_negative_numbers = true)]
    pub fwhm: Option<f64>,
    /// Pixels that are 0 in FILE are missing, and get filled in
    #[arg(long, help_heading = "Blur and holes", value_name = "FILE")]
    pub mask: Option<PathBuf>,
    /// Pixels with this value are missing, and keep it; `none` takes every value for data
    /// [default: from the file, and flag values and padding that stand out]
    #[arg(long, help_heading = "Blur and holes", value_name = "VALUE", allow_hyphen_values = true)]
    no_data: Option<NoData>,

    /// What a clean image is taken to look like [default: auto, or tv with --alpha or --rule]
    #[arg(long, help_heading = "Method")]
    pub prior: Option<Prior>,
    /// How to choose the strength α [default: upre, or guarded-gcv with --psf]
    #[arg(long, help_heading = "Method")]
    pub rule: Option<Rule>,
    /// Use this strength, with no search. A,B,C gives one for each channel
    #[arg(long, help_heading = "Method", conflicts_with = "rule")]
    #[arg(value_name = "A", value_delimiter = ',', allow_negative_numbers = true)]
    pub alpha: Option<Vec<f64>>,
    /// Multiply the automatic strength by F, and that of chroma by G [default: 1, and G as F]
    #[arg(long, help_heading = "Method", conflicts_with = "alpha", value_name = "F[,G]")]
    #[arg(value_parser = parse_factors, allow_negative_numbers = true)]
    pub strength: Option<[f64; 2]>,
    /// Put this share, from 0 to 1, of the removed luma noise back
    #[arg(long, help_heading = "Method", value_name = "SHARE", allow_negative_numbers = true)]
    pub grain: Option<f64>,
    /// What becomes of hot, cold and impulse pixels
    #[arg(long, help_heading = "Method", value_name = "O", value_enum, default_value_t)]
    outliers: Outliers,
    /// The standard deviation of white noise, in sample units [default: estimated]
    #[arg(long, help_heading = "Method", value_name = "S", allow_negative_numbers = true)]
    pub sigma: Option<f64>,
    /// Sample units per photoelectron: the noise's variance is G × (sample − offset) + R²
    #[arg(long, help_heading = "Method", value_name = "G", allow_negative_numbers = true)]
    #[arg(conflicts_with = "sigma")]
    gain: Option<f64>,
    /// The noise's standard deviation in the dark, in sample units
    #[arg(long, help_heading = "Method", value_name = "R", allow_negative_numbers = true)]
    #[arg(requires = "gain", default_value_t = 0.0)]
    read_noise: f64,
    /// The camera's black level in sample units, for --gain or a 3-D PSF [default: estimated]
    #[arg(long, help_heading = "Method", value_name = "COUNTS", allow_negative_numbers = true)]
    offset: Option<f64>,
    /// The image is a colour mosaic such as RGGB, or `none` [default: from the file]
    #[arg(long, help_heading = "Method", value_name = "PATTERN")]
    cfa: Option<Cfa>,
    /// Whether neighbours in z or time help each other
    #[arg(long, help_heading = "Method", value_name = "P", value_enum, default_value_t)]
    pub planes: Planes,
    /// How to solve a colour image
    #[arg(long, help_heading = "Method", value_enum, default_value_t)]
    pub channels: Channels,

    #[command(flatten)]
    pub model: ModelArgs,

    /// An index or part of a name from `adapters`, or `all` for every GPU [default: the best GPU]
    #[arg(long, help_heading = "Device")]
    pub adapter: Option<String>,
    /// Fail instead of using a software driver
    #[arg(long, help_heading = "Device")]
    pub require_gpu: bool,
    /// A cap on device memory for each job, such as 256M or 2G [default: by the device's memory]
    #[arg(long, help_heading = "Device", value_name = "SIZE", value_parser = parse_bytes)]
    pub max_memory: Option<usize>,

    /// Keep every sample at or above zero
    #[arg(long, help_heading = "Expert")]
    pub nonnegative: bool,
    /// Where l1 and elastic-net expect few coefficients [default: wavelet]
    #[arg(long, help_heading = "Expert")]
    pub basis: Option<Basis>,
    /// The elastic net's ε, for samples divided by their median deviation [default: 0.001]
    #[arg(long, help_heading = "Expert", value_name = "E", allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// How often iterated-tikhonov is applied [default: 2]
    #[arg(long, help_heading = "Expert", value_name = "K")]
    repeats: Option<u32>,
    /// The constants of the a-priori rule α = C·σ^(2A/(A+B+1)) [default: 4,1,1]
    #[arg(long, help_heading = "Expert", value_name = "A,B,C", value_parser = parse_a_priori)]
    a_priori: Option<APriori>,
}

impl RestoreArgs {
    pub fn noise(&self) -> Noise {
        let camera = self.gain.map(|gain| Noise::Camera { gain, read_noise: self.read_noise });
        self.sigma.map(|sigma| Noise::White { sigma }).or(camera).unwrap_or_default()
    }

    pub fn strength(&self) -> Strength {
        self.alpha
            .clone()
            .map(Strength::Fixed)
            .or(self.rule.map(Strength::Rule))
            .unwrap_or_default()
    }

    /// The pattern of a file's colour mosaic, if it is taken for one.
    pub fn cfa_of(&self, metadata: &Metadata) -> Option<String> {
        let cfa = self.cfa.as_ref().map(ToString::to_string).or_else(|| metadata.cfa(0));
        cfa.filter(|cfa| cfa != "none")
    }

    /// Refuses the options that the library would pass over.
    pub fn check(&self) -> Result<(), UsageError> {
        let has_basis =
            matches!(self.prior, Some(Prior::L1 | Prior::ElasticNet)) || self.model.model.is_some();
        let fault = match self {
            Self { basis: Some(_), .. } if !has_basis => "only l1 and elastic-net have a basis",
            Self { a_priori: Some(_), rule, .. } if *rule != Some(Rule::APriori) => {
                "--a-priori belongs to the a-priori rule"
            }
            _ if self.blur.is_auto() && self.model.model.is_some() => {
                "a model cannot go with --psf auto"
            }
            _ if self.blur.is_auto() && self.batch.share_alpha => {
                "with --psf auto each image has its own α, so --share-alpha cannot apply"
            }
            _ => return Ok(()),
        };
        Err(UsageError(fault.into()))
    }

    /// The options that were given although a learned operator has no use for them.
    pub fn unused_by_operator(&self) -> Vec<&'static str> {
        let options = [
            ("--mask", self.mask.is_some()),
            ("--residual", self.residual.is_some()),
            ("--strength", self.strength.is_some()),
            ("--grain", self.grain.is_some()),
            ("--outliers", self.outliers != Outliers::default()),
            ("--gain", self.gain.is_some()),
            ("--cfa", self.cfa.is_some()),
            ("--no-data", self.no_data.is_some()),
            ("--nonnegative", self.nonnegative),
            ("--border", self.blur.border != Border::default()),
            ("--max-memory", self.max_memory.is_some()),
        ];
        options.into_iter().filter(|option| option.1).map(|option| option.0).collect()
    }

    /// Everything that needs no file.
    pub fn options<'a>(&self) -> Options<'a> {
        Options::default()
            .prior(self.prior)
            .strength(self.strength())
            .strength_factors(self.strength)
            .grain(self.grain.unwrap_or(0.0))
            .outliers(self.outliers)
            .noise(self.noise())
            .channels(self.channels)
            .finds_psf(self.blur.is_auto())
            .fwhm(self.fwhm)
            .border(self.blur.border)
            .nonnegative(self.nonnegative)
            .basis(self.basis.unwrap_or_default())
            .offset(self.offset)
            .cfa(self.cfa.clone())
            .no_data(self.no_data.unwrap_or_default())
            .transfer(self.blur.transfer.stated())
            .epsilon(self.epsilon)
            .repeats(self.repeats)
            .a_priori(self.a_priori.unwrap_or_default())
            .depth(self.files.depth)
            .keeps_residual(self.residual.is_some())
            .max_memory(self.max_memory)
    }
}

#[derive(clap::Args)]
pub struct BlurArgs {
    /// The blur: auto, an image file, gaussian:SIGMA, moffat:FWHM[,BETA], box:SIDE, disk:RADIUS or
    /// motion:LENGTH,DEGREES. For a z-stack also a stack, widefield:NA,NM[,INDEX] or
    /// confocal:NA,NM[,INDEX], whose numbers an OME file may supply
    #[arg(long, help_heading = "Blur and holes", value_name = "K")]
    pub psf: Option<PathBuf>,
    /// The PSF file is sampled N times finer than the image
    #[arg(long, help_heading = "Blur and holes", value_name = "N", requires = "psf")]
    psf_oversample: Option<usize>,
    /// What lies beyond the image's edges
    #[arg(long, help_heading = "Blur and holes", value_enum, default_value_t)]
    pub border: Border,
    /// How the stored values relate to light, on which the blur acts
    #[arg(long, help_heading = "Blur and holes", value_name = "T", value_enum, default_value_t)]
    #[arg(requires = "psf")]
    transfer: TransferChoice,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum TransferChoice {
    /// As `srgb` if the file declares a tone curve, or else as `linear`
    #[default]
    Auto,
    /// They are proportional to it
    Linear,
    /// They follow the sRGB curve
    Srgb,
}

impl TransferChoice {
    pub fn stated(self) -> Option<Transfer> {
        match self {
            Self::Auto => None,
            Self::Linear => Some(Transfer::Linear),
            Self::Srgb => Some(Transfer::Srgb),
        }
    }
}

impl BlurArgs {
    pub fn transfer(&self, metadata: &Metadata) -> Transfer {
        self.transfer.stated().unwrap_or_else(|| metadata.transfer())
    }

    /// A file of that name needs a folder in its path, as in `./auto`.
    pub fn is_auto(&self) -> bool {
        self.psf.as_ref().is_some_and(|source| source.as_os_str() == "auto")
    }

    /// Either kind of PSF. There is none if it is to be found.
    pub fn load(&self, arrays: &Arrays) -> anyhow::Result<(Option<Psf>, Option<StackPsf>)> {
        let Some(source) = &self.psf else { return Ok((None, None)) };
        let text = source.to_string_lossy();
        let is_objective = matches!(text.split(':').next(), Some("widefield" | "confocal"));
        let is_file = !self.is_auto() && (source.exists() || !(text.contains(':') || is_objective));
        let stack = is_file
            .then(|| {
                arrays
                    .stack(source, &Reading::default())
                    .and_then(Stack::loaded)
                    .context("cannot load the PSF")
            })
            .transpose()?;
        let unusable = || format!("cannot use {text}");
        match stack {
            Some(Stack { mut planes, metadata }) if planes.len() == 1 => {
                let image = metadata.upright(planes.remove(0).image);
                let psf = Psf::from_image(&image, self.psf_oversample.unwrap_or(1));
                Ok((Some(psf.with_context(unusable)?), None))
            }
            _ if self.psf_oversample.is_some() => {
                bail!(UsageError("--psf-oversample needs a PSF file with one plane".into()))
            }
            Some(stack) => {
                Ok((None, Some(StackPsf::Measured(stack.psfs().with_context(unusable)?))))
            }
            None if is_objective => Ok((None, Some(StackPsf::Objective(text.parse()?)))),
            None => Ok(((!self.is_auto()).then(|| text.parse()).transpose()?, None)),
        }
    }
}

pub fn numbers<const N: usize>(text: &str) -> anyhow::Result<[f64; N]> {
    let numbers: Vec<f64> = text.split(',').map(str::parse).collect::<Result<_, _>>()?;
    let Ok(numbers) = numbers.try_into() else { bail!("{N} numbers are needed") };
    Ok(numbers)
}

pub fn parse_a_priori(text: &str) -> anyhow::Result<APriori> {
    let [decay, smoothness, constant] = numbers(text)?;
    Ok(APriori { decay, smoothness, constant })
}

fn parse_factors(text: &str) -> anyhow::Result<[f64; 2]> {
    if text.contains(',') { numbers(text) } else { Ok([text.parse()?; 2]) }
}

fn parse_bytes(text: &str) -> Result<usize, parse_size::Error> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text)?;
    Ok(bytes.try_into().unwrap_or(usize::MAX))
}
