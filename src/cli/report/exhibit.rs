//! All that a page shows of one plane.

use super::picture::{Window, colours, upright};
use super::plot;
use super::rules::Curve;
use super::strengths::Strip;
use super::subject::{Subject, VIEW};
use super::tone::{Picture, Stretch, Tone};
use crate::cli::psf::{describe, describe_volume};
use crate::cli::terminal::words::{noise_traits, number, star_widths, to_digits};
use anyhow::Result;
use denoise_image::{
    ChannelReport, Engine, Image, Layout, Mix, Psf, Restored, SampleType, Shape, VolumePsf,
    add_blur,
};
use serde::Serialize;
use serde_json::{Value, json};

const THUMBNAIL_SIDE: usize = 64;
const DESCRIPTION_CHARS: usize = 400;

/// Finished pictures are `data:` addresses, and plots are SVG.
#[derive(Serialize)]
pub struct Exhibit {
    facts: String,
    description: Option<String>,
    tone: String,
    /// `None` if a learned operator has made a result of another shape. Then there is `unlike`.
    before: Option<Picture>,
    unlike: Option<String>,
    after: Picture,
    removed: Option<Value>,
    psf: Option<Value>,
    channels: Vec<Value>,
    has_mix: bool,
    noise_plot: Option<String>,
    strip: Strip,
    curves: Vec<Curve>,
    /// The size of the part on which other rules ran, if that is not the whole.
    crop: Option<String>,
    #[serde(skip)]
    pub thumbnail: String,
}

impl Exhibit {
    pub fn new(engine: &mut Engine, subject: &Subject) -> Result<Self> {
        let (noisy, restored) = (subject.job.image, subject.restored);
        let (before, after) = (view(subject, noisy)?, view(subject, &restored.image)?);
        let (is_alike, ignored) = (noisy.shape() == restored.image.shape(), not_data(restored));
        let tone = Tone::of(&[if is_alike { &before } else { &after }], &[&after], &ignored);
        let unlike = || Tone::of(&[&before], &[&before], &[]).stretch().show(&before);
        let Shape { width, height, .. } = after.shape();
        let thumbnail =
            Window::whole(&after).thinned(&after, width.max(height).div_ceil(THUMBNAIL_SIDE))?;

        let mut facts = format!("{}, {}", noisy.shape(), noisy.sample_type());
        if before.shape().pixels() < noisy.shape().pixels() {
            facts += &format!(". Shown: the middle {width}×{height}");
        }
        let description = subject.job.metadata.description();
        let crop = subject.crop()?;
        let crop_size = crop.as_ref().filter(|crop| !crop.is_whole).map(|crop| crop.window.size);
        Ok(Self {
            facts,
            description: description.map(|text| text.chars().take(DESCRIPTION_CHARS).collect()),
            tone: tone.to_json()?,
            before: is_alike.then(|| tone.picture(&before, "The input")).transpose()?,
            unlike: (!is_alike).then(unlike).transpose()?,
            after: tone.picture(&after, "The result")?,
            removed: is_alike.then(|| removed(subject, &before, &after)).transpose()?,
            psf: restored.psf.as_ref().map(|psf| blur(psf, restored)).transpose()?,
            channels: restored.channels.iter().map(row).collect(),
            has_mix: restored.channels.iter().any(|channel| channel.mix.is_some()),
            noise_plot: plot::noise(&restored.channels, colours(&after).fold(f64::MIN, f64::max))?,
            strip: Strip::new(engine, subject, crop.as_ref(), tone)?,
            curves: Curve::all(engine, subject, crop.as_ref())?,
            crop: crop_size.map(|[width, height]| format!("{width}×{height}")),
            thumbnail: tone.stretch().show(&thumbnail)?,
        })
    }
}

/// The values that stand for missing or transparent pixels in this plane's pictures.
pub fn not_data(Restored { missing, image, .. }: &Restored) -> Vec<f64> {
    let transparent = image.shape().layout.has_alpha().then_some(0.0);
    missing
        .values
        .iter()
        .chain(missing.padding.iter().flatten())
        .copied()
        .chain(transparent)
        .collect()
}

fn view(subject: &Subject, image: &Image) -> Result<Image> {
    let turned = upright(image, subject.job.metadata);
    Window::middle(&turned, VIEW).cut(&turned)
}

/// y − Ax. It is found here, since asking the engine for it could change the result's rounding.
fn removed(subject: &Subject, before: &Image, after: &Image) -> Result<Value> {
    let Subject { run, job, restored, .. } = *subject;
    let is_deconvolved = job.is_joint() && run.stack_psf.is_some();
    let rest = match &restored.residual {
        Some(residual) if is_deconvolved => view(subject, residual)?,
        None if is_deconvolved => return Ok(json!({"picture": null})),
        _ => {
            let blurred = restored.psf.as_ref().map(|psf| {
                let transfer = run.args.blur.transfer(job.metadata);
                let light = add_blur(&transfer.decode(after), psf, run.args.blur.border);
                transfer.encode(&light, before.sample_type())
            });
            let pairs = before.values().zip(blurred.as_ref().unwrap_or(after).values());
            Image::from_values(before.shape(), SampleType::F64, pairs.map(|(y, fit)| y - fit))?
        }
    };
    let stretch = Stretch::around_zero(&rest);
    Ok(json!({
        "picture": stretch.show(&rest)?,
        "reach": number(stretch.white),
        "is_blurred": is_deconvolved || restored.psf.is_some(),
    }))
}

fn blur(psf: &Psf, restored: &Restored) -> Result<Value> {
    let pictures = [kernel(psf.size(), psf.taps().iter().copied())?];
    Ok(
        json!({"pictures": pictures, "facts": describe(psf), "stars": restored.star_widths.map(star_widths)}),
    )
}

/// Its cuts through the middle, from above and from the side.
pub fn volume_blur(psf: &VolumePsf) -> Result<Value> {
    let ([depth, height, width], taps) = (psf.size(), psf.taps());
    let slice = |z: usize| &taps[z * height * width..][..height * width];
    let rows = (0..depth).flat_map(|z| &slice(z)[height / 2 * width..][..width]);
    let pictures = [
        kernel([width, height], slice(depth / 2).iter().copied())?,
        kernel([width, depth], rows.copied())?,
    ];
    let facts = format!("{}. It is cut across, and along z", describe_volume(psf));
    Ok(json!({"pictures": pictures, "facts": facts, "stars": null}))
}

/// The root of the taps is shown, so that the wings can be seen.
fn kernel([width, height]: [usize; 2], taps: impl Iterator<Item = f64>) -> Result<String> {
    let roots: Vec<_> = taps.map(|tap| tap.max(0.0).sqrt()).collect();
    let stretch = Stretch::linear(0.0, roots.iter().copied().fold(0.0, f64::max));
    stretch.show(&Image::from_values(
        Shape::new(width, height, Layout::Grey),
        SampleType::F64,
        roots,
    )?)
}

fn row(channel: &ChannelReport) -> Value {
    let shares = |Mix { dct, groups, smoothed_groups, tv, network, .. }| {
        format!(
            "network {network:.2}, dct {dct:.2}, groups {groups:.2}, smoothed groups {smoothed_groups:.2}, tv {tv:.2}"
        )
    };
    json!({
        "name": channel.name,
        "sigma": number(channel.sigma),
        "traits": noise_traits(&channel.noise),
        "alpha": to_digits(channel.alpha, 4),
        "mix": channel.mix.map(shares),
    })
}
