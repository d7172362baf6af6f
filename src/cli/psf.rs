//! The `psf` subcommand, and storing a PSF.

use super::UsageError;
use super::args::TransferChoice;
use super::batch::Signals;
use super::outputs::{Destination, Guard};
use super::terminal::say;
use anyhow::{Context, Result, anyhow, ensure};
use denoise_image::io::{Format, Metadata, Saving, Stack};
use denoise_image::{Engine, FoundPsf, Options, Psf, SampleType};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct PsfArgs {
    /// An image of stars or beads, or a blurred picture
    image: PathBuf,
    /// The file to write: TIFF, FITS or NPY
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Take this page or plane of a stack, counted from 0
    #[arg(long, value_name = "N")]
    plane: Option<usize>,
    /// How the stored values relate to light
    #[arg(long, value_name = "T", value_enum, default_value_t)]
    transfer: TransferChoice,
    /// An index or part of a name from `adapters` [default: the best GPU]
    #[arg(long)]
    adapter: Option<String>,
    /// Replace an output that exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: &PsfArgs) -> Result<()> {
    Signals::catch()?;
    let PsfArgs { image, output, .. } = args;
    let holds_floats =
        Format::from_path(output).is_some_and(|format| format.holds(SampleType::F32));
    let fault = "a PSF holds floats, so its name must end in .tif, .fits or .npy";
    ensure!(holds_floats, UsageError(fault.into()));
    let (destination, guard) = (Destination::File(output), Guard::new(args.force, false, [image]));
    destination.plan(std::slice::from_ref(image), &[], None)?;
    destination.prepare(output, &guard)?;

    let (stack, name) = (Stack::read(image)?, image.display());
    let planes = stack.series().concat().len();
    ensure!(planes == 1 || args.plane.is_some(), "{name} has {planes} planes; pick one plane");
    let stack =
        stack.into_plane(args.plane.unwrap_or(0)).with_context(|| format!("cannot use {name}"))?;
    let options = Options::default().transfer(args.transfer.stated()).or_from_plane(&stack, 0)?;
    ensure!(!options.is_mosaic(), "{name} is a colour mosaic; demosaic it first");
    let mut engine = args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?;
    let psf = match engine.find_psf(&stack.planes[0].image, &options)? {
        FoundPsf::Psf(psf) => Ok(psf),
        FoundPsf::Sharp => {
            Err(anyhow!("{name} has no stars or beads, and no blur was found in it"))
        }
        FoundPsf::Unknown => {
            Err(anyhow!("{name} has no stars or beads, and no blur that was tried explains it"))
        }
    }?;
    write(&psf, output, &guard)?;
    say(format_args!("{name} → {}: {}", output.display(), describe(&psf)));
    Ok(())
}

pub fn describe(psf: &Psf) -> String {
    let [width, height] = psf.size();
    format!("PSF of {width}×{height} pixels, {}", psf.origin())
}

/// Returns false if another run has written it meanwhile.
pub fn write(psf: &Psf, path: &Path, guard: &Guard) -> Result<bool> {
    let stack = Stack::new([(psf.to_image(), ())], Metadata::default());
    guard.write(path, |safe| stack.write(path, &Saving::default().safeguards(safe.clone())))
}
