//! Numbers and facts in plain words, for the summary and the report.

use crate::cli::record::Done;
use denoise_image::io::AxisKind;
use denoise_image::{NoiseReport, Prior, Rule, name_of};

/// A σ that changes by less than this factor is called even.
const EVEN: f64 = 1.1;

/// To three digits, or to a whole number.
pub fn number(value: f64) -> String {
    to_digits(value, 3)
}

/// Only a number that would need a long row of zeros has an exponent.
pub fn to_digits(value: f64, digits: usize) -> String {
    let short: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match short.abs() {
        0.0 => "0".into(),
        size @ 1e-6..1e9 if size < 10_f64.powi(digits as i32) => short.to_string(),
        1e-6..1e9 => format!("{value:.0}"),
        _ => format!("{short:e}"),
    }
}

/// Such as "1 plane" or "3 planes".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as "a, b and c".
pub fn listed(parts: &[String]) -> String {
    match parts {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => parts.concat(),
    }
}

/// The lowest and the highest value, or one number if they look the same.
pub fn extent(values: impl IntoIterator<Item = f64>, digits: usize) -> String {
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    let ends = values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    let [low, high] = ends.map(|end| to_digits(end, digits));
    if low == high { low } else { format!("{low} to {high}") }
}

/// Counted from 1. A series is a channel only if nothing else tells the file's series apart.
pub fn series_name(done: &Done, series: usize) -> String {
    let length = |kind| done.axes.as_ref().and_then(|axes| axes.find(kind)).map_or(1, |a| a.length);
    let planes: usize = [AxisKind::C, AxisKind::Z, AxisKind::T].map(length).iter().product();
    let is_channel = length(AxisKind::C) > 1 && done.planes == planes;
    format!("{} {}", if is_channel { "channel" } else { "image" }, series + 1)
}

pub fn star_widths([before, after]: [f64; 2]) -> String {
    format!("stars were {before:.1} pixels wide, and are {after:.1}")
}

/// What did the work, with the name that its option takes.
pub fn approach(done: &Done) -> String {
    if let Some(method) = done.method.filter(|_| !done.has_prior()) {
        let pairs = done.pairs.map(|pairs| format!(" {}", counted(pairs, "pair")));
        let pairs = pairs.unwrap_or(" pairs".into());
        return format!("a projection onto the model's{pairs} ({})", name_of(method));
    }
    let work = match done.prior {
        Prior::Auto if !done.volume_psfs.is_empty() => "a penalty on roughness",
        Prior::Auto => "a trained network, mixed with classical denoisers",
        Prior::Network => "a trained network",
        Prior::Dct => "a threshold on the frequencies of small patches",
        Prior::Tv | Prior::TvAniso => "total variation",
        Prior::L1 | Prior::ElasticNet => "a penalty that keeps few coefficients",
        _ => "a linear filter",
    };
    let task = match done {
        Done { method: Some(_), .. } => "the learned operator, inverted with ",
        Done { volume_psfs, .. } if !volume_psfs.is_empty() => "deconvolution in 3-D with ",
        Done { psf: Some(_), .. } => "deblurring with ",
        _ => "",
    };
    format!("{task}{work} ({})", name_of(done.prior))
}

/// Where α came from.
pub fn choice(done: &Done) -> String {
    match done.rule {
        Some(Rule::Upre) => "chosen for the least estimated error (upre)".into(),
        Some(rule @ (Rule::Gcv | Rule::GuardedGcv)) => {
            format!("chosen by cross-validation ({})", name_of(rule))
        }
        Some(rule) => format!("chosen by the rule {}", name_of(rule)),
        None if done.model == Some("alpha") => "predicted by the model".into(),
        None => "as given".into(),
    }
}

/// How σ follows the brightness, unless it hardly does.
pub fn noise_by_brightness(levels: &[[f64; 2]]) -> Option<String> {
    let by_sigma = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
    let (&[_, least], &[peak, most]) =
        (levels.iter().min_by(by_sigma)?, levels.iter().max_by(by_sigma)?);
    let ([_, dark], [_, bright]) = (levels[0], levels[levels.len() - 1]);
    // The ends tell the story only if nothing between them lies far outside.
    let is_steady = dark.min(bright) <= EVEN * least && most <= EVEN * dark.max(bright);
    let is_sloped = dark.max(bright) > EVEN * dark.min(bright);
    let is_line = levels.len() == 2 && bright > dark;
    let [least_text, most_text, peak, dark, bright] = [least, most, peak, dark, bright].map(number);
    (most > EVEN * least).then(|| match is_steady && is_sloped {
        // Two rising levels are a line, which goes on far beyond the brightest pixel.
        true if is_line => format!("grows with the brightness, from {dark} in dark parts"),
        true => format!("from {dark} in dark parts to {bright} in bright ones"),
        false => format!("from {least_text} up to {most_text}, at a brightness of {peak}"),
    })
}

/// The ways in which the noise is not even and white.
pub fn noise_traits(noise: &NoiseReport) -> Vec<String> {
    let ([across, down], [least, most]) = (noise.correlation, noise.places);
    let traits = [
        noise_by_brightness(&noise.levels),
        (most > EVEN * least).then(|| format!("{least:.1} to {most:.1} times as strong by place")),
        (across.abs().max(down.abs()) >= 0.005).then(|| {
            format!("neighbouring pixels correlate by {across:.2} across and {down:.2} down")
        }),
        noise.offset.map(|offset| format!("the black level is {}", to_digits(offset, 4))),
    ];
    traits.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_plain_unless_they_are_extreme() {
        let values = [684.32, 65535.2, 0.1 + 0.2, -0.0, 999.7, 0.000_012_34, -6.04e-17, 2.5e12];
        let texts = ["684", "65535", "0.3", "0", "1000", "0.0000123", "-6.04e-17", "2.5e12"];
        assert_eq!(values.map(number), texts);
    }

    #[test]
    fn noise_is_described_by_its_ends_only_if_they_tell_the_story() {
        let told = |sigmas: [f64; 3]| {
            noise_by_brightness(&[[0.0, sigmas[0]], [90.0, sigmas[1]], [250.0, sigmas[2]]])
        };
        assert_eq!(told([0.65, 1.2, 0.65]).unwrap(), "from 0.65 up to 1.2, at a brightness of 90");
        assert_eq!(told([2.0, 3.0, 5.0]).unwrap(), "from 2 in dark parts to 5 in bright ones");
        assert_eq!(told([2.0, 2.1, 2.05]), None);
        let line = noise_by_brightness(&[[100.0, 1.0], [1100.0, 12.0]]).unwrap();
        assert_eq!(line, "grows with the brightness, from 1 in dark parts");
    }
}
