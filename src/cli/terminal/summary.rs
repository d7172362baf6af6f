//! What was found in a file, and what was done to it.

use super::words::{
    approach, choice, counted, extent, listed, noise_traits, number, series_name, star_widths,
};
use super::{say, with_options};
use crate::cli::args::RestoreArgs;
use crate::cli::psf;
use crate::cli::record::{Done, Record};
use denoise_image::io::AxesSource;
use denoise_image::{ChannelReport, Missing, Noise};

/// A plate of wells has hundreds of series, which are left to the JSON.
const MOST_SERIES: usize = 6;

/// The solved channels of one series, for each group of planes that shared its noise.
pub struct Series<'a> {
    pub number: usize,
    groups: Vec<Vec<&'a ChannelReport>>,
}

impl<'a> Series<'a> {
    pub fn all(done: &'a Done) -> Vec<Self> {
        let rows: Vec<_> = done.channels.iter().zip(&done.groups).collect();
        let series = rows.chunk_by(|a, b| a.0.0 == b.0.0).map(|rows| {
            let groups = rows.chunk_by(|a, b| a.1 == b.1);
            let groups = groups.map(|group| group.iter().map(|row| &row.0.1).collect());
            Self { number: rows[0].0.0, groups: groups.collect() }
        });
        series.collect()
    }

    /// One quantity in each channel, with its extent over the groups.
    pub fn values(&self, quantity: fn(&ChannelReport) -> f64, digits: usize) -> String {
        // A grey plane among coloured ones has fewer channels.
        let fullest = self.groups.iter().max_by_key(|group| group.len()).expect("it has a group");
        let alike = self.groups.iter().filter(|group| group.len() == fullest.len());
        let of_channel = |(index, channel): (usize, &&ChannelReport)| {
            let values = extent(alike.clone().map(|group| quantity(group[index])), digits);
            if fullest.len() > 1 { format!("{values} in {}", channel.name) } else { values }
        };
        listed(&fullest.iter().enumerate().map(of_channel).collect::<Vec<_>>())
    }

    /// What sets its noise apart, by the first channel of its middle group.
    fn noise_details(&self) -> Vec<String> {
        let (groups, middle) = (self.groups.len(), &self.groups[self.groups.len() / 2]);
        let mut details = noise_traits(&middle[0].noise);
        if middle.len() > 1 {
            details.iter_mut().for_each(|detail| *detail += &format!(", in {}", middle[0].name));
        }
        details.extend((groups > 1).then(|| {
            format!("the planes fall into {groups} groups by their noise, each with its own α")
        }));
        details
    }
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
            let lines = assumptions(done).chain(findings(done, args));
            let quality = done.quality.as_ref().map(|quality| format!("quality: {quality}"));
            lines.chain(quality).for_each(|line| say(format_args!("  {line}")));
        }
    }
    for warning in record.warnings() {
        say(format_args!("warning: {input}: {}", warning.message));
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
    let volume_psfs = done.volume_psfs.iter().take(MOST_SERIES).map(psf::describe_volume);
    let lines = [axes, mosaic, missing(&done.missing), done.psf.as_ref().map(psf::describe)];
    lines.into_iter().flatten().chain(volume_psfs)
}

fn missing(Missing { pixels, values, padding, .. }: &Missing) -> Option<String> {
    let values = values.iter().map(|value| format!("the value {value:?}"));
    let padding = padding.iter().map(|colour| format!("padding of {colour:?}"));
    let causes = listed(&values.chain(padding).collect::<Vec<_>>());
    let colon = if causes.is_empty() { "" } else { ": " };
    (*pixels > 0).then(|| {
        format!("{} taken as missing, and left unchanged{colon}{causes}", counted(*pixels, "pixel"))
    })
}

/// The noise, the method and the strength.
fn findings(done: &Done, args: &RestoreArgs) -> Vec<String> {
    let all = Series::all(done);
    let shown = &all[..all.len().min(MOST_SERIES)];
    let has_several = all.iter().any(|series| series.number > 0);
    let place = |series: &Series| match has_several {
        true => format!(" in {}", series_name(done, series.number)),
        false => String::new(),
    };
    let source = match args.noise() {
        Noise::Estimated => "estimated",
        Noise::White { .. } => "as given",
        _ => "from the camera's gain",
    };
    let mut lines = Vec::new();
    for series in shown {
        let sigma = series.values(|channel| channel.sigma, 3);
        lines.push(format!("noise{}: σ {sigma}, {source}", place(series)));
        lines.extend(series.noise_details().iter().map(|detail| format!("  {detail}")));
    }
    lines.push(format!("method: {}", approach(done)));
    if done.planes_together > 0 && done.volume_psfs.is_empty() {
        let planes = counted(done.planes_together, "plane");
        lines.push(format!("  neighbours helped in {planes}; --planes apart prevents that"));
    }
    let factors = match args.strength {
        None => String::new(),
        Some([luma, chroma]) if luma == chroma => format!(" and multiplied by {}", number(luma)),
        Some(both) => {
            let [luma, chroma] = both.map(number);
            format!(" and multiplied by {luma}, or by {chroma} for colour")
        }
    };
    for series in shown.iter().filter(|_| done.has_prior()) {
        let alpha = series.values(|channel| channel.alpha, 4);
        lines.push(format!("strength{}: α {alpha}, {}{factors}", place(series), choice(done)));
    }
    if all.len() > shown.len() {
        lines.push(format!("--json has the figures of the other {}", all.len() - shown.len()));
    }
    lines.extend(done.star_widths.map(star_widths));
    lines
}
