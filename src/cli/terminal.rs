//! Messages and progress for people, on stderr.

use super::args::RestoreArgs;
use super::record::{Done, Record};
use denoise_image::io::AxesSource;
use denoise_image::{Missing, Mix, Noise, NoiseReport, Stage, name_of};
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

/// `count` goes before the first line.
pub fn summarise(record: &Record, count: &str, args: &RestoreArgs) {
    let (input, output) = (record.input.display(), record.output.display());
    match &record.result {
        Err(error) => say(format_args!("error: {}", with_options(format!("{error:#}")))),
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
    assumptions(done).for_each(|line| say(format_args!("  {line}")));
    for ((series, channel), group) in done.channels.iter().zip(&done.groups) {
        let [sigma, alpha] = [channel.sigma, channel.alpha].map(rounded);
        let (noise, name, how) = (noise_traits(&channel.noise), channel.name, how(done));
        let series_number = *series;
        let series = if has_series { format!("series {series}  ") } else { String::new() };
        let mut others =
            done.channels.iter().zip(&done.groups).filter(|other| other.0.0 == series_number);
        let series = match others.any(|other| other.1 != group) {
            true => format!("{series}{} plane(s) from {}  ", group.len(), group[0]),
            false => series,
        };
        let mix = channel.mix.map(|mix| format!("  mix: {}", shares(mix))).unwrap_or_default();
        say(format_args!(
            "  {series}{name:width$}  σ {sigma} ({source}{noise})  α {alpha} ({how}){mix}"
        ));
    }
    if let Some(quality) = &done.quality {
        say(format_args!("  {quality}"));
    }
}

/// How the file was understood, as far as that is not plain.
fn assumptions(done: &Done) -> impl Iterator<Item = String> {
    let axes = done.axes.as_ref().and_then(|axes| match axes.source() {
        AxesSource::Guessed if axes.to_string() != "YX" => {
            Some(format!("axes {axes}, guessed from the shape and the data; --axes states them"))
        }
        AxesSource::Stated => Some(format!("axes {axes}, as stated")),
        _ => (done.planes > 1).then(|| format!("axes {axes}, from the file")),
    });
    let mosaic = done.cfa.as_ref().map(|cfa| format!("denoised as a {cfa} mosaic"));
    let Missing { pixels, values, padding, .. } = &done.missing;
    let causes = values.iter().map(|value| format!(", the value {value:?}"));
    let causes: String =
        causes.chain(padding.iter().map(|colour| format!(", padding of {colour:?}"))).collect();
    let missing =
        (*pixels > 0).then(|| format!("{pixels} pixel(s) are missing, and unchanged{causes}"));
    let psf = done.psf.as_ref().map(super::psf::describe);
    let volume_psfs: Vec<_> = done.volume_psfs.iter().map(super::psf::describe_volume).collect();
    let together = (done.planes_together > 0 && volume_psfs.is_empty()).then(|| {
        format!(
            "{} planes had the help of their neighbours; --planes apart prevents that",
            done.planes_together
        )
    });
    let lines = [axes, together, mosaic, missing, psf, done.star_widths.map(star_widths)];
    lines.into_iter().flatten().chain(volume_psfs)
}

pub fn star_widths([before, after]: [f64; 2]) -> String {
    format!("stars were {before:.1} pixels wide, and are {after:.1}")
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

pub fn shares(Mix { dct, groups, smoothed_groups, tv, network, .. }: Mix) -> String {
    format!(
        "network {network:.2}, dct {dct:.2}, groups {groups:.2}, smoothed groups {smoothed_groups:.2}, tv {tv:.2}"
    )
}

/// How the noise differs from even, white noise.
fn noise_traits(noise: &NoiseReport) -> String {
    let mut traits = String::new();
    if let [[_, dark], .., [_, bright]] = noise.levels[..] {
        traits += &format!(", {} in the dark to {} in the light", rounded(dark), rounded(bright));
    }
    if let Some(offset) = noise.offset {
        traits += &format!(", offset {}", rounded(offset));
    }
    let [across, down] = noise.correlation;
    if noise.correlation != [0.0; 2] {
        traits += &format!(", correlation {:.2}", (across + down) / 2.0);
    }
    let [least, most] = noise.places;
    if least < most {
        traits += &format!(", ×{least:.1} to ×{most:.1} by place");
    }
    traits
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
