//! The small subcommands.

use super::args::{Args, BlurArgs};
use super::arrays::Arrays;
use super::batch::Signals;
use super::files::{FileArgs, read_like};
use super::outputs::{Destination, Guard, check_quality};
use super::quality::{Quality, Scores, check_same_count};
use super::{UsageError, json, terminal};
use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use denoise_image::io::Stack;
use denoise_image::{AdapterInfo, Image, Psf, SampleType, add_blur, add_noise, sigma_for_bsnr};
use std::io::{Write, stdout};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("level"))]
#[command(mut_arg("border", |border| border.requires("psf")))]
pub struct DegradeArgs {
    /// The clean image
    pub clean: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub blur: BlurArgs,
    /// The noise's standard deviation, in sample units
    #[arg(long, required_unless_present_any = ["bsnr", "psf"])]
    #[arg(group = "level", value_name = "S", allow_negative_numbers = true)]
    pub sigma: Option<f64>,
    /// The noise's level, in decibels below the blurred image's standard deviation
    #[arg(long, group = "level", value_name = "DB", allow_negative_numbers = true)]
    pub bsnr: Option<f64>,
    /// The same seed gives the same noise
    #[arg(long, value_name = "N", default_value_t = 0, requires = "level")]
    pub seed: u64,
    /// Replace an output that exists
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub files: FileArgs,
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

/// Loads the PSF, and says what was done to it.
pub fn load_psf(blur: &BlurArgs, arrays: &Arrays) -> Result<Option<Psf>> {
    ensure!(!blur.is_auto(), UsageError("--psf auto is only for restoring images".into()));
    let (psf, of_stack) = blur.load(arrays)?;
    ensure!(of_stack.is_none(), UsageError("a 3-D PSF is only for restoring stacks".into()));
    for note in psf.iter().flat_map(Psf::notes) {
        terminal::say(format_args!("warning: {note}"));
    }
    Ok(psf)
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics if its output is closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), env!("CARGO_PKG_NAME"), &mut script);
    Ok(stdout().write_all(&script)?)
}

pub fn man() -> Result<()> {
    // The generator prints only the text that follows the help.
    let command = Args::command();
    let examples = command.get_before_help().cloned().unwrap_or_default();
    Ok(clap_mangen::Man::new(command.after_help(examples)).render(&mut stdout())?)
}

pub fn adapters() -> Result<()> {
    for (index, adapter) in denoise_image::adapters()?.iter().enumerate() {
        let AdapterInfo { name, kind, backend, driver, pci_bus_id, .. } = adapter;
        let kind = kind.to_string();
        let details = [&kind, *backend, driver, pci_bus_id].into_iter().filter(|d| !d.is_empty());
        let mark = if index == 0 { " (default)" } else { "" };
        writeln!(stdout(), "{index}: {name} [{}]{mark}", details.collect::<Vec<_>>().join(", "))?;
    }
    Ok(())
}

pub fn degrade(args: &DegradeArgs) -> Result<()> {
    Signals::catch()?;
    let destination = Destination::file(&args.output)?;
    destination.plan(std::slice::from_ref(&args.clean), &[&args.blur.psf], None)?;
    check_quality(&args.files.saving(), std::slice::from_ref(&args.output))?;
    let guard = Guard::new(args.force, false, args.blur.psf.iter().chain([&args.clean]));
    let mut stack = args.files.read_input(&args.clean, &args.output)?.loaded()?;
    let saving = args.files.saving().history("degraded for testing");
    stack.check_writable(&args.output, &saving)?;
    destination.prepare(&args.output, &guard)?;
    let psf = load_psf(&args.blur, &Arrays::default())?
        .map(|psf| psf.as_stored(stack.metadata.orientation()));
    let transfer = args.blur.transfer(&stack.metadata);

    let mut types = Vec::new();
    // Mask pages come last, and stay as they are.
    let pictures = stack.series().concat().len();
    for plane in &mut stack.planes[..pictures] {
        let (clean, stored) = (&plane.image, plane.image.sample_type());
        // Refuses a type that is too narrow for the clean samples. Only the noise may saturate.
        args.files.depth.map(|depth| clean.converted(depth)).transpose()?;
        types.push(args.files.depth.unwrap_or(stored));
        if let Some(psf) = &psf {
            let light = add_blur(&transfer.decode(clean), psf, args.blur.border);
            plane.image = transfer.encode(&light, stored);
        }
    }
    let from_bsnr = |bsnr| {
        let variances =
            stack.planes[..pictures].iter().map(|plane| sigma_for_bsnr(&plane.image, bsnr).powi(2));
        (variances.sum::<f64>() / pictures as f64).sqrt()
    };
    let sigma = args.sigma.or_else(|| args.bsnr.map(from_bsnr)).unwrap_or_default();
    for (index, (plane, sample_type)) in (0_u64..).zip(stack.planes.iter_mut().zip(types)) {
        let exact = plane.image.converted(SampleType::F64)?;
        let noisy = add_noise(&exact, sigma, args.seed ^ (index << 32))?;
        plane.image = Image::from_values(noisy.shape(), sample_type, noisy.values())?;
    }
    guard
        .write(&args.output, |safe| stack.write(&args.output, &saving.safeguards(safe.clone())))?;
    let (clean, output) = (args.clean.display(), args.output.display());
    terminal::say(format_args!("{clean} → {output} with σ {}", terminal::rounded(sigma)));
    Ok(())
}

pub fn compare(args: &CompareArgs) -> Result<()> {
    Signals::catch()?;
    let (a, b) = (Stack::read(&args.a)?, Stack::read(&args.b)?.planes);
    let (b, a) = (read_like(&Arrays::default(), &args.b, &b, &a).unwrap_or(b), a.planes);
    let judge = || {
        check_same_count(&a, &b)?;
        let mut scores = Scores::default();
        a.iter().zip(&b).try_for_each(|(a, b)| scores.add(&a.image, &b.image, &b.image))?;
        scores.quality().context("there are no planes")
    };
    let Quality { psnr, ssim, .. } = judge().with_context(|| {
        format!("cannot compare {} with {}", args.a.display(), args.b.display())
    })?;
    if args.json {
        return json::print(&serde_json::json!({"psnr": psnr, "ssim": ssim}));
    }
    Ok(writeln!(stdout(), "PSNR {psnr:.3} dB  SSIM {ssim:.4}")?)
}
