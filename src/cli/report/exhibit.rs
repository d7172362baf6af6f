//! All that a page shows of one plane.

use super::picture::{Range, Window};
use super::plot;
use super::trials::{self, Curve, Step, Trials};
use crate::cli::psf::describe;
use crate::cli::restore::Run;
use crate::cli::terminal::{rounded, shares, star_widths};
use anyhow::Result;
use denoise_image::io::Metadata;
use denoise_image::{ChannelReport, Engine, Image, Psf, Restored, SampleType, add_blur};
use serde::Serialize;
use serde_json::{Value, json};

/// The most that a page shows of a picture, pixel for pixel.
const VIEW: [usize; 2] = [1600, 1200];
const THUMBNAIL_SIDE: usize = 64;
const DESCRIPTION_CHARS: usize = 400;

/// A plane that has been restored. The mask is as displayed.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub noisy: &'a Image,
    pub restored: &'a Restored,
    pub reference: Option<&'a Image>,
    pub mask: Option<&'a Image>,
    pub metadata: &'a Metadata,
    pub is_mosaic: bool,
    /// Whether other planes had a part in its result.
    pub is_joint: bool,
}

/// Pictures are `data:` addresses, and plots are SVG.
#[derive(Default, Serialize)]
pub struct Exhibit {
    title: Option<String>,
    facts: String,
    description: Option<String>,
    before: String,
    after: String,
    /// A learned operator's input and result may differ in size.
    is_alike: bool,
    removed: Option<Value>,
    psf: Option<Value>,
    channels: Vec<Value>,
    noise_plot: Option<String>,
    curves: Vec<Curve>,
    strip: Vec<Step>,
    /// The size of the part on which the trials ran, if that is not the whole.
    crop: Option<String>,
    #[serde(skip)]
    pub thumbnail: String,
}

impl Exhibit {
    pub fn new(
        engine: &mut Engine,
        run: &Run,
        subject: &Subject,
        title: Option<String>,
    ) -> Result<Self> {
        let Subject { noisy, restored, metadata, .. } = *subject;
        let view = |image: &Image| {
            let turned = metadata.orientation().map(|_| metadata.upright(image.clone()));
            let turned = turned.as_ref().unwrap_or(image);
            Window::middle(turned, VIEW).cut(turned)
        };
        let (before, after) = (view(noisy)?, view(&restored.image)?);
        let is_alike = noisy.shape() == restored.image.shape();
        let range = Range::of(&after);
        let whole = Window::middle(&after, VIEW);
        let step = whole.size[0].max(whole.size[1]).div_ceil(THUMBNAIL_SIDE);

        let mut facts = format!("{}, {}", noisy.shape(), noisy.sample_type());
        if before.shape().pixels() < noisy.shape().pixels() {
            facts += &format!(". Shown: the middle {}×{}", whole.size[0], whole.size[1]);
        }
        if after.sample_type() != SampleType::U8 {
            facts += &format!(". Black is {:.4e}, and white is {:.4e}", range.0[0], range.0[1]);
        }
        let own = restored.rule.map(|rule| Curve::new(rule, &restored.channels, restored));
        let mut exhibit = Self {
            title,
            facts,
            description: metadata
                .description()
                .map(|d| d.chars().take(DESCRIPTION_CHARS).collect()),
            before: if is_alike { range } else { Range::of(&before) }.show(&before)?,
            after: range.show(&after)?,
            thumbnail: range.show(&whole.thinned(&after, step)?)?,
            is_alike,
            removed: (is_alike && !(subject.is_joint && run.stack_psf.is_some()))
                .then(|| removed(run, subject, &before, &after))
                .transpose()?,
            psf: restored.psf.as_ref().map(|psf| blur(psf, restored)).transpose()?,
            channels: restored.channels.iter().map(row).collect(),
            noise_plot: plot::noise(&restored.channels)?,
            curves: Vec::from_iter(own.transpose()?.flatten()),
            ..Self::default()
        };
        // A model may bring its own problem, which the options do not describe. A crop would
        // shift a mosaic's pattern, and lacks the other planes.
        if run.model.is_none() && !subject.is_mosaic && !subject.is_joint {
            let window = Window::busiest(&after, trials::side(restored.psf.as_ref()));
            let reference = subject.reference.map(|clean| window.cut(&view(clean)?)).transpose()?;
            let mask = subject.mask.map(|mask| window.cut(&Window::middle(mask, VIEW).cut(mask)?));
            let (part, mask) = (window.cut(&before)?, mask.transpose()?);
            let crop = Subject {
                noisy: &part,
                reference: reference.as_ref(),
                mask: mask.as_ref(),
                ..*subject
            };
            let trials =
                Trials { crop: &crop, is_whole: part.shape().pixels() == noisy.shape().pixels() };
            exhibit.strip = trials.strip(engine, run, &window.cut(&after)?, range)?;
            exhibit.curves.extend(trials.curves(engine, run)?);
            exhibit.crop =
                (!trials.is_whole).then(|| format!("{}×{}", window.size[0], window.size[1]));
        }
        Ok(exhibit)
    }
}

/// y − Ax. It is found here, since asking the engine for it could change the result's rounding.
fn removed(run: &Run, subject: &Subject, before: &Image, after: &Image) -> Result<Value> {
    let blurred = subject.restored.psf.as_ref().map(|psf| {
        let transfer = run.args.blur.transfer(subject.metadata);
        let light = add_blur(&transfer.decode(after), psf, run.args.blur.border);
        transfer.encode(&light, before.sample_type())
    });
    let differences = before.values().zip(blurred.as_ref().unwrap_or(after).values());
    let rest =
        Image::from_values(before.shape(), SampleType::F64, differences.map(|(y, fit)| y - fit))?;
    let range = Range::around_zero(&rest);
    Ok(
        json!({"picture": range.show(&rest)?, "reach": rounded(range.0[1]), "is_blurred": blurred.is_some()}),
    )
}

/// The root of the PSF is shown, so that its wings can be seen.
fn blur(psf: &Psf, restored: &Restored) -> Result<Value> {
    let roots: Vec<_> = psf.taps().iter().map(|tap| tap.max(0.0).sqrt()).collect();
    let range = Range([0.0, roots.iter().copied().fold(0.0, f64::max)]);
    let picture =
        range.show(&Image::from_values(psf.to_image().shape(), SampleType::F64, roots)?)?;
    Ok(
        json!({"picture": picture, "facts": describe(psf), "stars": restored.star_widths.map(star_widths)}),
    )
}

fn row(channel: &ChannelReport) -> Value {
    let [across, down] = channel.noise.correlation;
    json!({
        "name": channel.name,
        "sigma": rounded(channel.sigma),
        "level": if channel.noise.levels.len() > 1 { "varies with brightness" } else { "even" },
        "correlation": match [across, down] {
            [0.0, 0.0] => "none".into(),
            _ => format!("{across:.2} across, {down:.2} down"),
        },
        "alpha": rounded(channel.alpha),
        "mix": channel.mix.map_or("none".into(), shares),
    })
}
