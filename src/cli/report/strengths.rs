//! What weaker and stronger settings would give, each with its option.

use super::picture::upright;
use super::subject::{Crop, Subject, applicable};
use super::tone::{Picture, Tone};
use crate::cli::terminal::words::to_digits;
use anyhow::Result;
use denoise_image::{Engine, Image, Options, Strength};
use serde::Serialize;

/// The trials are true if one at the run's own strength gives the real result again, to within this
/// share of what was removed.
const TOLERANCE: f64 = 0.1;

#[derive(Serialize)]
pub struct Strip {
    steps: Vec<Step>,
    /// Why it has no steps, or why they are only a guide.
    note: Option<&'static str>,
}

#[derive(Serialize)]
struct Step {
    /// The input has none.
    option: Option<String>,
    picture: Picture,
    is_chosen: bool,
}

impl Strip {
    /// From the input to too much smoothing, with the real result in the middle.
    pub fn new(
        engine: &mut Engine,
        subject: &Subject,
        crop: Option<&Crop>,
        tone: Tone,
    ) -> Result<Self> {
        if let Some(note) = obstacle(subject) {
            return Ok(Self { steps: Vec::new(), note: Some(note) });
        }
        let Subject { job, restored, detail, .. } = *subject;
        // The search is made once. Its findings lack the noise by place, so a whole plane that has
        // such noise is searched each time. A joint plane brings those of its series.
        let crop = crop.filter(|crop| !crop.is_whole);
        let is_even = restored.channels.iter().all(|c| c.noise.places[0] == c.noise.places[1]);
        let calibration = (crop.is_some() || (is_even && !job.is_joint()))
            .then(|| engine.calibrate(&[job.image], &subject.options()))
            .transpose()?;
        let (noisy, shown, mut options) = match crop {
            Some(crop) => (&crop.noisy, detail.within(crop.window), crop.options(subject)),
            None => (job.image, detail, subject.options()),
        };
        if let Some(calibration) = &calibration {
            options = options.calibration(calibration);
        }
        let step = |factor: Option<f64>, image: &Image| -> Result<Step> {
            Ok(Step {
                option: factor.map(|factor| option(subject, factor)),
                picture: tone.picture(&upright(image, job.metadata), "")?,
                is_chosen: factor == Some(1.0),
            })
        };
        // A threshold on patches acts over a narrower range than a penalty's weight.
        let factors = match subject.is_threshold() {
            true => [0.5, 0.7, 1.0, 1.4, 2.0],
            false => [0.25, 0.5, 1.0, 2.0, 4.0],
        };
        let (input, result) = (detail.cut(job.image)?, detail.cut(&restored.image)?);
        let (mut steps, mut is_true) = (vec![step(None, &input)?], false);
        for factor in factors {
            let tried = engine.restore(noisy, &adjusted(subject, options.clone(), factor));
            let mut tried = applicable(tried)?.map(|tried| shown.cut(&tried.image)).transpose()?;
            if factor == 1.0 {
                let allowed = TOLERANCE * distance(&result, &input);
                is_true = tried.is_some_and(|again| distance(&result, &again) <= allowed);
                tried = Some(result.clone());
            }
            steps.extend(tried.map(|image| step(Some(factor), &image)).transpose()?);
        }
        let doubt = "The other strengths were tried on a part of the data, which here comes out a \
                     little differently from the whole. Take them as a guide.";
        Ok(Self { steps, note: (!is_true).then_some(doubt) })
    }
}

fn obstacle(Subject { run, job, restored, .. }: &Subject) -> Option<&'static str> {
    let [has_neighbours, has_side_views] = job.options.help_from_stack();
    if run.model.is_some() {
        Some("Other strengths are not tried with a learned model.")
    } else if restored.channels.iter().all(|channel| channel.alpha == 0.0) {
        Some("The strength is zero here, so there is nothing to compare.")
    } else if has_side_views || (job.is_joint() && !has_neighbours) {
        Some(match run.args.alpha {
            Some(_) => {
                "Other strengths are not shown, since each would take a run on the whole volume. \
                 To compare, run again with half and with twice the --alpha."
            }
            None => {
                "Other strengths are not shown, since each would take a run on the whole volume. \
                 To compare, run again with --strength 0.5 and with --strength 2."
            }
        })
    } else {
        None
    }
}

/// What makes the run so many times as strong.
fn option(subject: &Subject, factor: f64) -> String {
    let (name, values) = match (&subject.run.args.alpha, subject.run.args.strength) {
        (Some(alphas), _) => ("--alpha", alphas.clone()),
        (_, Some([luma, chroma])) if luma != chroma => ("--strength", vec![luma, chroma]),
        (_, own) => ("--strength", vec![own.map_or(1.0, |own| own[0])]),
    };
    let values: Vec<_> = values.iter().map(|value| to_digits(factor * value, 12)).collect();
    format!("{name} {}", values.join(","))
}

/// The same for the library.
fn adjusted<'a>(subject: &Subject, options: Options<'a>, factor: f64) -> Options<'a> {
    let args = subject.run.args;
    // A factor would also act on the denoiser that follows TV, which `--alpha` leaves alone.
    if args.alpha.is_some() && subject.has_denoiser() && !subject.is_denoising() {
        let alphas = subject.restored.channels.iter().map(|channel| factor * channel.alpha);
        return options.calibration(None).strength(Strength::Fixed(alphas.collect()));
    }
    options.strength_factors(args.strength.unwrap_or([1.0; 2]).map(|own| factor * own))
}

/// The root of the sum of the finite squared differences.
fn distance(a: &Image, b: &Image) -> f64 {
    let squares = a.values().zip(b.values()).map(|(a, b)| (a - b).powi(2));
    squares.filter(|square| square.is_finite()).sum::<f64>().sqrt()
}
