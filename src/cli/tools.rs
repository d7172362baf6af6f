//! The small subcommands.

use super::args::{CompareArgs, DegradeArgs};
use super::outputs::Destination;
use super::{json, terminal};
use anyhow::{Context, Result};
use denoise_image::{AdapterInfo, Comparison, Image, add_blur, add_noise, io, sigma_for_bsnr};
use std::io::{Write, stdout};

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
    let destination = Destination::file(&args.output)?;
    destination.plan(std::slice::from_ref(&args.clean), &[&args.blur.psf])?;
    let (clean, metadata) = io::read(&args.clean)?;
    let psf = args.blur.load()?.map(|psf| psf.as_stored(metadata.orientation()));
    let blurred = psf.map(|psf| add_blur(&clean, &psf, args.blur.border));
    let blurred = blurred.as_ref().unwrap_or(&clean);
    let from_bsnr = || args.bsnr.map(|bsnr| sigma_for_bsnr(blurred, bsnr));
    let sigma = args.sigma.or_else(from_bsnr).unwrap_or_default();
    let noisy = add_noise(blurred, sigma, args.seed)?;
    let noisy = Image::from_values(clean.shape(), clean.sample_type(), noisy.values())?;
    destination.prepare(&args.output, args.force)?;
    io::write(&args.output, &noisy, &metadata)?;
    let (clean, output) = (args.clean.display(), args.output.display());
    terminal::say(format_args!("{clean} → {output} with σ {}", terminal::rounded(sigma)));
    Ok(())
}

pub fn compare(args: &CompareArgs) -> Result<()> {
    let ((a, _), (b, _)) = (io::read(&args.a)?, io::read(&args.b)?);
    let Comparison { psnr, ssim, .. } = denoise_image::compare(&a, &b).with_context(|| {
        format!("cannot compare {} with {}", args.a.display(), args.b.display())
    })?;
    if args.json {
        return json::print(&serde_json::json!({"psnr": psnr, "ssim": ssim}));
    }
    Ok(writeln!(stdout(), "PSNR {psnr:.3} dB  SSIM {ssim:.4}")?)
}
