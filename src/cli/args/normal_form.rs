//! One spelling for all command lines that give the same result.

use super::{BlurArgs, RestoreArgs};
use crate::cli::files::FileArgs;
use crate::io::{DEFAULT_QUALITY, Format};
use crate::restore::{DEFAULT_EPSILON, DEFAULT_REPEATS};
use crate::{APriori, NoData, Prior, Rule};
use clap::ValueEnum;
use std::path::Path;

impl RestoreArgs {
    /// The options that can change what is written to `output`, in a fixed order. Those at their
    /// default are left out, and files are given without their folders.
    pub fn normal_form(&self, output: &Path) -> String {
        // Every field is named, so that a new option cannot be forgotten.
        let Self {
            inputs: _,
            output: _,
            force: _,
            skip_existing: _,
            json: _,
            quiet: _,
            report: _,
            format: _,
            residual: _,
            save_psf: _,
            adapter: _,
            require_gpu: _,
            prior,
            rule,
            reference,
            batch,
            files,
            blur,
            fwhm,
            mask,
            no_data,
            alpha,
            strength,
            grain,
            outliers,
            sigma,
            gain,
            read_noise,
            offset,
            cfa,
            planes,
            channels,
            model,
            max_memory,
            nonnegative,
            basis,
            epsilon,
            repeats,
            a_priori,
        } = self;
        let FileArgs { depth, quality, plane, axes, voxel } = files;
        let BlurArgs { psf, psf_oversample, border, transfer } = blur;
        let usual = if alpha.is_some() || rule.is_some() { Prior::Tv } else { Prior::Auto };
        let prior = prior.filter(|&prior| prior != usual || model.model.is_some());
        let is_jpeg = Format::from_path(output) == Some(Format::Jpeg);
        let constants =
            |APriori { decay, smoothness, constant }| list(&[decay, smoothness, constant]);
        let no_data = no_data.and_then(|no_data| match no_data {
            NoData::Auto => None,
            NoData::Value(value) => Some(value.to_string()),
            NoData::None => Some("none".into()),
        });
        let options = [
            ("prior", prior.map(name)),
            ("rule", rule.map(name)),
            (
                "reference",
                reference.as_deref().filter(|_| *rule == Some(Rule::Oracle)).map(file_name),
            ),
            ("a-priori", a_priori.filter(|&own| own != APriori::default()).map(constants)),
            ("alpha", alpha.as_deref().map(one_or_each)),
            ("strength", strength.filter(|&both| both != [1.0; 2]).map(|both| one_or_each(&both))),
            ("share-alpha", batch.share_alpha.then(String::new)),
            ("grain", text(grain.filter(|&grain| grain != 0.0))),
            ("outliers", unless_default(*outliers)),
            ("sigma", text(*sigma)),
            ("gain", text(*gain)),
            ("read-noise", text(Some(*read_noise).filter(|&noise| noise != 0.0))),
            ("offset", text(*offset)),
            ("cfa", text(cfa.as_ref())),
            ("planes", unless_default(*planes)),
            ("channels", unless_default(*channels)),
            ("psf", psf.as_deref().map(psf_name)),
            ("psf-oversample", text(psf_oversample.filter(|&times| times != 1))),
            ("border", unless_default(*border)),
            ("transfer", unless_default(*transfer)),
            ("fwhm", text(*fwhm)),
            ("mask", mask.as_deref().map(file_name)),
            ("no-data", no_data),
            ("model", model.model.as_deref().map(file_name)),
            ("method", model.reconstruction().method.map(name)),
            ("pairs", text(model.reconstruction().pairs)),
            ("nonnegative", nonnegative.then(String::new)),
            ("basis", basis.and_then(unless_default)),
            ("epsilon", text(epsilon.filter(|&epsilon| epsilon != DEFAULT_EPSILON))),
            ("repeats", text(repeats.filter(|&repeats| repeats != DEFAULT_REPEATS))),
            // It decides the tiles.
            ("max-memory", text(*max_memory)),
            ("plane", text(*plane)),
            ("axes", text(axes.as_ref())),
            ("voxel", voxel.map(|sides| list(&sides))),
            ("depth", depth.map(name)),
            ("quality", text(quality.filter(|&quality| is_jpeg && quality != DEFAULT_QUALITY))),
        ];
        let spelt = |(option, value): (_, Option<String>)| {
            Some(format!("--{option} {}", value?).trim_end().to_owned())
        };
        options.into_iter().filter_map(spelt).collect::<Vec<_>>().join(" ")
    }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn unless_default<T: ValueEnum + Default>(value: T) -> Option<String> {
    Some(name(value)).filter(|own| *own != name(T::default()))
}

fn list(numbers: &[f64]) -> String {
    numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
}

/// One number stands for all channels.
fn one_or_each(numbers: &[f64]) -> String {
    list(if numbers.iter().all(|&number| number == numbers[0]) { &numbers[..1] } else { numbers })
}

/// As one word of ASCII: other bytes are written as in a URL.
fn file_name(path: &Path) -> String {
    let escaped = |&byte: &u8| match byte.is_ascii_graphic() && !b"%;".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.file_name().unwrap_or_default().as_encoded_bytes().iter().map(escaped).collect()
}

/// A file, or a shape with its numbers.
fn psf_name(source: &Path) -> String {
    let shape = || {
        let (kind, numbers) = source.to_str().filter(|_| !source.exists())?.split_once(':')?;
        let numbers: Result<Vec<_>, _> =
            numbers.split(',').map(|number| number.trim().parse()).collect();
        Some(format!("{kind}:{}", list(&numbers.ok()?)))
    };
    shape().unwrap_or_else(|| file_name(source))
}
