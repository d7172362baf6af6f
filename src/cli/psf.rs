//! The `psf` subcommand, and storing a PSF.

use super::UsageError;
use super::args::TransferChoice;
use super::arrays::Arrays;
use super::batch::Signals;
use super::outputs::{Destination, Guard};
use super::record::Done;
use super::terminal::say;
use anyhow::{Context, Result, anyhow, ensure};
use denoise_image::io::{AxisKind, AxisOrder, Format, Metadata, Reading, Saving, Stack};
use denoise_image::{Engine, FoundPsf, Options, Psf, SampleType, VolumePsf};
use std::borrow::BorrowMut;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct PsfArgs {
    /// An image of stars or beads, a z-stack of beads, or a blurred picture
    image: PathBuf,
    /// The file to write: TIFF, FITS or NPY
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Take this page or plane of a stack, counted from 0
    #[arg(long, value_name = "N")]
    plane: Option<usize>,
    /// What each axis is, outermost first, such as ZYX [default: from the file]
    #[arg(long, value_name = "LETTERS")]
    axes: Option<AxisOrder>,
    /// The spacing of the samples in µm [default: from the file]
    #[arg(long, value_name = "Z,Y,X", value_parser = super::args::numbers::<3>)]
    voxel: Option<[f64; 3]>,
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
    let fault =
        "a PSF holds floats, so its name must end in .tif, .fits, .npy, .zarr, .mrc or .nii";
    ensure!(holds_floats, UsageError(fault.into()));
    let (destination, guard) = (Destination::File(output), Guard::new(args.force, false, [image]));
    destination.plan(std::slice::from_ref(image), &[], None)?;
    destination.prepare(output, &guard)?;

    let open = || args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter);
    let (psf, description) = measure(args, &Arrays::default(), open)?;
    guard.write(output, |safe| psf.write(output, &Saving::default().safeguards(safe.clone())))?;
    say(format_args!("{} → {}: {description}", image.display(), output.display()));
    Ok(())
}

/// The PSF, and its description. `open` is called only if a device is needed.
pub fn measure<E: BorrowMut<Engine>>(
    args: &PsfArgs,
    arrays: &Arrays,
    open: impl FnOnce() -> denoise_image::Result<E>,
) -> Result<(Stack, String)> {
    let reading = Reading::default().axes(args.axes.clone()).voxel(args.voxel);
    let stack = arrays.stack(&args.image, &reading)?.loaded()?;
    match stack.series().concat().len() {
        planes if planes == 1 || args.plane.is_some() => {
            of_plane(stack, args, open()?.borrow_mut())
        }
        _ => of_beads(&stack).with_context(|| format!("cannot use {}", args.image.display())),
    }
}

/// One PSF for each channel, from its first z-stack.
fn of_beads(stack: &Stack) -> Result<(Stack, String)> {
    let (mut psfs, mut descriptions) = (Vec::new(), Vec::new());
    for series in stack.series().iter().filter(|series| stack.place_of(series[0], AxisKind::Q) == 0)
    {
        let runs = stack.runs(series, AxisKind::Z);
        let run =
            runs.first().context("it has several planes, but is no z-stack; pick one plane")?;
        let planes: Vec<_> = run.iter().map(|&plane| &stack.planes[plane].image).collect();
        let (psf, beads) = VolumePsf::from_beads(&planes, stack.voxel())?;
        descriptions.push(format!("{}, measured on {beads} bead(s)", describe_volume(&psf)));
        psfs.push(psf);
    }
    Ok((Stack::of_psfs(&psfs)?, descriptions.join("; ")))
}

fn of_plane(stack: Stack, args: &PsfArgs, engine: &mut Engine) -> Result<(Stack, String)> {
    let name = args.image.display();
    let stack =
        stack.into_plane(args.plane.unwrap_or(0)).with_context(|| format!("cannot use {name}"))?;
    let options = Options::default().transfer(args.transfer.stated()).or_from_plane(&stack, 0)?;
    ensure!(!options.is_mosaic(), "{name} is a colour mosaic; demosaic it first");
    let psf = match engine.find_psf(&stack.planes[0].image, &options)? {
        FoundPsf::Psf(psf) => Ok(psf),
        FoundPsf::Sharp => {
            Err(anyhow!("{name} has no stars or beads, and no blur was found in it"))
        }
        FoundPsf::Unknown => {
            Err(anyhow!("{name} has no stars or beads, and no blur that was tried explains it"))
        }
    }?;
    Ok((as_stack(&psf), describe(&psf)))
}

pub fn describe(psf: &Psf) -> String {
    let [width, height] = psf.size();
    format!("PSF of {width}×{height} pixels, {}", psf.origin())
}

pub fn describe_volume(psf: &VolumePsf) -> String {
    let ([depth, height, width], [z, _, x]) = (psf.size(), psf.widths());
    let spot = match psf.voxel() {
        Some([step, _, pixel]) => format!("{:.2} µm wide and {:.2} µm long", x * pixel, z * step),
        None => format!("{x:.1} voxels wide and {z:.1} long"),
    };
    format!("PSF of {width}×{height}×{depth} voxels, whose spot is {spot}")
}

/// The PSF with which a file was restored. If it was only denoised, that has one pixel.
pub fn used(done: &Done) -> Result<Stack> {
    Ok(match &done.volume_psfs[..] {
        [] => as_stack(&done.psf.clone().map_or_else(|| Psf::square(1), Ok)?),
        psfs => Stack::of_psfs(psfs)?,
    })
}

fn as_stack(psf: &Psf) -> Stack {
    Stack::new([(psf.to_image(), ())], Metadata::default())
}
