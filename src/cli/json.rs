//! Results for programs, on stdout.

use super::restore::Record;
use anyhow::{Context, Result};
use denoise_image::{ChannelReport, Warning, flux};
use serde_json::{Value, json};
use std::io::Write;

pub fn print(value: &Value) -> Result<()> {
    writeln!(std::io::stdout(), "{value}").context("cannot write to stdout")
}

/// Every line has the same keys. Those that do not apply, and infinite numbers, are null.
pub fn describe(record: &Record) -> Value {
    let (status, done) = match &record.result {
        Ok(Some(done)) => ("ok", Some(done)),
        Ok(None) => ("skipped", None),
        Err(_) => ("failed", None),
    };
    let restored = done.map(|done| &done.restored);
    let quality = done.and_then(|done| done.quality.as_ref());
    let per_channel = |field: fn(&ChannelReport) -> Value| {
        restored.map(|restored| restored.channels.iter().map(field).collect::<Value>())
    };
    let warnings = restored.iter().flat_map(|restored| &restored.warnings);
    let warning =
        |warning: &Warning| json!({"code": warning.code(), "message": warning.to_string()});
    json!({
        "input": record.input.to_string_lossy(),
        "output": record.output.to_string_lossy(),
        "status": status,
        "error": record.result.as_ref().err().map(|error| format!("{error:#}")),
        "adapter": record.adapter,
        "prior": restored.map(|restored| restored.prior),
        "rule": restored.and_then(|restored| restored.rule),
        "channels": per_channel(|channel| json!(channel.name)),
        "alpha": per_channel(|channel| json!(channel.alpha)),
        "sigma": per_channel(|channel| json!(channel.sigma)),
        "noise": per_channel(|channel| json!(channel.noise)),
        "psnr": quality.map(|quality| quality.comparison.psnr),
        "ssim": quality.map(|quality| quality.comparison.ssim),
        "isnr": quality.map(|quality| quality.isnr),
        "flux_ratio": done.map(|done| flux(&done.restored.image) / flux(&done.noisy)),
        "seconds": record.seconds,
        "warnings": warnings.map(warning).collect::<Value>(),
        "curve": per_channel(|channel| json!(channel.curve)),
    })
}
