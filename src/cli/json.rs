//! Results for programs, on stdout.

use super::record::Record;
use anyhow::{Context, Result};
use denoise_image::ChannelReport;
use serde_json::{Value, json};
use std::io::Write;

pub fn print(value: &Value) -> Result<()> {
    writeln!(std::io::stdout(), "{value}").context("cannot write to stdout")
}

/// Every line has the same keys. Those that do not apply, and infinite numbers, are null.
pub fn describe(record: &Record) -> Value {
    let done = record.done();
    let quality = done.and_then(|done| done.quality.as_ref());
    let axes = done.and_then(|done| done.axes.as_ref());
    let per_channel = |field: fn(&ChannelReport) -> Value| {
        done.map(|done| done.channels.iter().map(|(_, channel)| field(channel)).collect::<Value>())
    };
    json!({
        "input": record.input.to_string_lossy(),
        "output": record.output.to_string_lossy(),
        "status": record.status(),
        "error": record.error(),
        "version": env!("CARGO_PKG_VERSION"),
        "options": record.options,
        "adapter": record.adapter,
        "prior": done.filter(|done| done.has_prior()).map(|done| done.prior),
        "model": done.and_then(|done| done.model),
        "method": done.and_then(|done| done.method),
        "pairs": done.and_then(|done| done.pairs),
        "rule": done.and_then(|done| done.rule),
        "planes": done.map(|done| done.planes),
        "planes_together": done.map(|done| done.planes_together),
        "axes": axes.map(ToString::to_string),
        "voxel": axes.map(|axes| axes.voxel()),
        "cfa": done.and_then(|done| done.cfa.as_ref()),
        "missing": done.map(|done| &done.missing),
        "psf": done.and_then(|done| done.psf.as_ref()).map(|psf| json!({"size": psf.size(), "origin": psf.origin()})),
        "volume_psfs": done.map(|done| done.volume_psfs.iter().map(|psf| json!({"size": psf.size(), "widths": psf.widths()})).collect::<Value>()),
        "star_widths": done.and_then(|done| done.star_widths),
        "groups": done.map(|done| &done.groups),
        "series": done.map(|done| done.channels.iter().map(|pair| pair.0).collect::<Value>()),
        "channels": per_channel(|channel| json!(channel.name)),
        "alpha": per_channel(|channel| json!(channel.alpha)),
        "mix": per_channel(|channel| json!(channel.mix)),
        "sigma": per_channel(|channel| json!(channel.sigma)),
        "noise": per_channel(|channel| json!(channel.noise)),
        "psnr": quality.map(|quality| quality.psnr),
        "ssim": quality.map(|quality| quality.ssim),
        "isnr": quality.map(|quality| quality.isnr),
        "flux_ratio": done.map(|done| done.flux_ratio),
        "seconds": record.seconds,
        "warnings": record.warnings(),
        "curve": per_channel(|channel| json!(channel.curve)),
    })
}
