//! Messages and progress for people, on stderr.

mod summary;
pub mod words;

pub use summary::{Series, summarise};

use super::record::Done;
use denoise_image::{Stage, name_of};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Arguments;
use std::io::Write;
use std::path::Path;

/// Writes a line. Control characters, which a file name may hold, are shown and not obeyed.
pub fn say(line: Arguments) {
    // A closed stderr is no reason to stop the work.
    let _ = writeln!(std::io::stderr(), "{}", printable(&line.to_string()));
}

/// The library names a way out in words. This adds the option for it.
pub fn with_options(message: impl ToString) -> String {
    const WAYS: [(&str, &str); 9] = [
        ("needs a gain", "--gain"),
        ("state the voxel", "--voxel"),
        ("state the axes", "--axes"),
        ("taken as outliers", "--outliers"),
        ("another depth", "--depth"),
        ("state the depth", "--depth"),
        ("pick one plane", "--plane"),
        ("sampled finer than the image", "--psf-oversample"),
        ("memory cap", "--max-memory"),
    ];
    let add =
        |text: String, (way, option): (&str, &str)| text.replace(way, &format!("{way} ({option})"));
    WAYS.into_iter().fold(message.to_string(), add)
}

fn printable(text: &str) -> String {
    let show =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(show).collect()
}

/// The prior, and where α came from.
fn how(done: &Done) -> String {
    let source = match done.rule {
        Some(rule) => Some(name_of(rule)),
        None if done.model == Some("alpha") => Some("predicted".into()),
        None => done.has_prior().then(|| "given".into()),
    };
    let prior = done.has_prior().then(|| name_of(done.prior));
    let parts = [done.method.map(name_of), prior, source, done.pairs.map(|n| format!("{n} pairs"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// In ASCII, for a file's history.
pub fn method(done: &Done) -> String {
    let alphas: Vec<_> = done.channels.iter().map(|(_, channel)| rounded(channel.alpha)).collect();
    format!("alpha {} ({})", alphas.join(","), how(done))
}

/// To about four digits.
pub fn rounded(value: f64) -> String {
    let decimals =
        if value != 0.0 { (3.0 - value.abs().log10().floor()).clamp(0.0, 12.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// A progress bar that shows only on a terminal, and clears itself when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    const STEPS: u64 = 1000;

    pub fn new(input: &Path, quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(Self::STEPS) };
        let style = ProgressStyle::with_template("{prefix} {msg:10} {wide_bar} {percent:>3}%");
        let bar = bar.with_style(style.expect("the template is valid"));
        let name = input.file_name().unwrap_or_default().to_string_lossy();
        Self(bar.with_prefix(printable(&name)).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, stage: Stage, fraction: f64) {
        self.0.set_position((fraction * Self::STEPS as f64) as u64);
        self.0.set_message(if stage == Stage::Search { "choosing α" } else { "solving" });
    }
}
