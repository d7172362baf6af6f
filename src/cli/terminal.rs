//! Messages and progress for people, on stderr.

use super::args::RestoreArgs;
use super::record::{Done, Record};
use denoise_image::{Mix, Noise, NoiseReport, Stage, name_of};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Arguments;
use std::io::Write;
use std::path::Path;

/// Writes a line. Control characters, which a file name may hold, are shown and not obeyed.
pub fn say(line: Arguments) {
    // A closed stderr is no reason to stop the work.
    let _ = writeln!(std::io::stderr(), "{}", printable(&line.to_string()));
}

fn printable(text: &str) -> String {
    let show =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(show).collect()
}

/// `count` goes before the first line.
pub fn summarise(record: &Record, count: &str, args: &RestoreArgs) {
    let (input, output) = (record.input.display(), record.output.display());
    match &record.result {
        Err(error) => say(format_args!("error: {error:#}")),
        Ok(_) if args.quiet => {}
        Ok(None) => say(format_args!("{count}{input}: skipped, since {output} exists")),
        Ok(Some(done)) => {
            let (seconds, adapter) = (record.seconds, &record.adapter);
            let planes =
                if done.planes > 1 { format!(" ({} planes)", done.planes) } else { String::new() };
            say(format_args!("{count}{input} → {output}{planes} in {seconds:.2} s on {adapter}"));
            describe(done, args.noise() != Noise::Estimated);
        }
    }
    for warning in record.warnings() {
        say(format_args!("warning: {input}: {}", warning.message));
    }
}

fn describe(done: &Done, is_sigma_given: bool) {
    let source = if is_sigma_given { "given" } else { "estimated" };
    let has_series = done.channels.iter().any(|&(series, _)| series > 0);
    let width = done.channels.iter().map(|(_, channel)| channel.name.len()).max().unwrap_or(0);
    for (series, channel) in &done.channels {
        let [sigma, alpha] = [channel.sigma, channel.alpha].map(rounded);
        let (noise, name, how) = (noise_traits(&channel.noise), channel.name, how(done));
        let series = if has_series { format!("series {series}  ") } else { String::new() };
        let mix = channel.mix.map(|mix| format!("  mix: {}", shares(mix))).unwrap_or_default();
        say(format_args!(
            "  {series}{name:width$}  σ {sigma} ({source}{noise})  α {alpha} ({how}){mix}"
        ));
    }
    if let Some(quality) = &done.quality {
        say(format_args!("  {quality}"));
    }
}

/// The prior, and where α came from.
pub fn how(done: &Done) -> String {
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

pub fn shares(Mix { dct, groups, smoothed_groups, tv, .. }: Mix) -> String {
    format!("dct {dct:.2}, groups {groups:.2}, smoothed groups {smoothed_groups:.2}, tv {tv:.2}")
}

/// How the noise differs from even, white noise.
fn noise_traits(noise: &NoiseReport) -> String {
    let mut traits = String::new();
    if let [[_, dark], .., [_, bright]] = noise.levels[..] {
        traits += &format!(", {} in the dark to {} in the light", rounded(dark), rounded(bright));
    }
    let [across, down] = noise.correlation;
    if noise.correlation != [0.0; 2] {
        traits += &format!(", correlation {:.2}", (across + down) / 2.0);
    }
    traits
}

/// To about four digits.
pub fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 { (3.0 - value.log10().floor()).clamp(0.0, 12.0) } else { 0.0 };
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
