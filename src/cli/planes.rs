//! Restoring the planes of one file, series by series.

use super::quality::Scores;
use super::record::Done;
use super::report::{Exhibit, Subject};
use super::restore::Run;
use super::sharing;
use super::terminal::Bar;
use anyhow::{Context, Result};
use denoise_image::io::{Metadata, Plane, Stack};
use denoise_image::{
    Calibration, Engine, Image, Options, Progress, Restored, Strength, Warning, flux,
};

/// A report shows one plane of each of a file's first series.
const SHOWN_SERIES: usize = 4;

/// What applies to a file's planes.
pub struct Task<'a> {
    pub run: &'a Run<'a>,
    /// None, or one for each plane.
    pub references: &'a [Plane],
    pub bar: Bar,
    /// Says whether the file gets a page in the report, given its warnings so far.
    pub wants_page: &'a dyn Fn(&Done) -> bool,
}

#[derive(Default)]
pub struct Outcome {
    pub done: Done,
    /// If the options ask for them.
    pub residuals: Vec<Plane>,
    pub exhibits: Vec<Exhibit>,
}

impl Task<'_> {
    /// Replaces each plane by its result, so that the file is held only once.
    pub fn run(&self, engine: &mut Engine, stack: &mut Stack, mut done: Done) -> Result<Outcome> {
        let (run, series, count) = (self.run, stack.series(), stack.planes.len());
        let Stack { planes, metadata } = stack;
        done.planes = count;
        let (mut residuals, mut exhibits, mut scores) = (Vec::new(), Vec::new(), Scores::default());
        let (mut fluxes, mut finished, mut spikes) = ([0.0; 2], 0.0, 0);
        let options = self.options(planes, metadata, &series);
        for (number, (indices, options)) in series.iter().zip(options).enumerate() {
            let middle = indices[indices.len() / 2];
            let shared =
                run.shared.as_ref().map(|s| s.find(run, number, &planes[middle], metadata));
            if let Some(None) = shared {
                done.warn("not-shared", sharing::NOT_SHARED);
            }
            let calibration = match shared.flatten() {
                Some(shared) => Some(shared.clone()),
                None => self.calibrate(engine, planes, indices, &options)?,
            };

            for &index in indices {
                let noisy = &planes[index].image;
                let reference = self.references.get(index).map(|plane| &plane.image);
                let options = options.clone().reference(reference).mask(run.mask(index));
                let calibration = calibration.as_ref().filter(|found| found.suits(noisy));
                let show = |progress: Progress| {
                    self.bar.show(progress.stage, (finished + progress.fraction) / count as f64);
                };
                let options = options.calibration(calibration);
                let restored = match self.restore(engine, noisy, &options, &mut done, show) {
                    result if count > 1 => result.with_context(|| format!("plane {index}"))?,
                    result => result?,
                };
                // A learned operator maps to images of another shape.
                let is_alike = noisy.shape() == restored.image.shape();
                let before = if is_alike { noisy } else { &restored.image };
                reference.map(|clean| scores.add(clean, before, &restored.image)).transpose()?;
                fluxes = [fluxes[0] + flux(noisy), fluxes[1] + flux(&restored.image)];
                for warning in &restored.warnings {
                    match warning {
                        Warning::Spikes(more) => spikes += more,
                        _ => done.warn(warning.code(), warning),
                    }
                }
                let is_shown = index == middle && number < SHOWN_SERIES;
                if is_shown && (!exhibits.is_empty() || (self.wants_page)(&done)) {
                    let (restored, mask) = (&restored, run.mask(index));
                    let subject = Subject { noisy, restored, reference, mask, metadata };
                    let title = (count > 1).then(|| format!("Series {number}, plane {index}"));
                    exhibits.push(Exhibit::new(engine, run, &subject, title)?);
                }
                if index == indices[0] {
                    (done.prior, done.rule) = (restored.prior, restored.rule);
                    done.channels.extend(restored.channels.into_iter().map(|c| (number, c)));
                }
                residuals.extend(
                    restored.residual.map(|image| (index, Plane { image, series: number })),
                );
                planes[index].image = restored.image;
                finished += 1.0;
            }
        }
        if spikes > 0 {
            done.warn(Warning::Spikes(spikes).code(), Warning::Spikes(spikes));
        }
        (done.flux_ratio, done.quality) = (fluxes[1] / fluxes[0], scores.quality());
        residuals.sort_by_key(|pair| pair.0);
        Ok(Outcome {
            done,
            residuals: residuals.into_iter().map(|pair| pair.1).collect(),
            exhibits,
        })
    }

    /// `None` for a lone plane, and where a model chooses for each plane.
    fn calibrate(
        &self,
        engine: &mut Engine,
        planes: &[Plane],
        indices: &[usize],
        options: &Options,
    ) -> Result<Option<Calibration>> {
        let run = self.run;
        if indices.len() == 1 || run.model.is_some() {
            return Ok(None);
        }
        // The holes of one plane's mask say nothing about the others.
        let middle = indices.len() / 2;
        let sampled = if run.masks.len() > 1 { &indices[middle..=middle] } else { indices };
        let images: Vec<_> = sampled.iter().map(|&index| &planes[index].image).collect();
        Ok(Some(engine.calibrate(&images, &options.clone().mask(run.mask(indices[middle])))?))
    }

    fn restore(
        &self,
        engine: &mut Engine,
        noisy: &Image,
        options: &Options,
        done: &mut Done,
        show: impl Fn(Progress),
    ) -> Result<Restored> {
        let Run { args, model, .. } = self.run;
        let Some(model) = model else {
            return Ok(engine.restore_with_progress(noisy, options, show)?);
        };
        let applied = model.restore(engine, noisy, options, args.model.reconstruction(), show)?;
        (done.model, done.method, done.pairs) = (Some(model.kind()), applied.method, applied.pairs);
        applied.warnings.iter().for_each(|warning| done.warn(warning.code(), warning));
        Ok(applied.restored)
    }

    /// For each series. A list of α with one for each channel of the file is shared out.
    fn options(
        &self,
        planes: &[Plane],
        metadata: &Metadata,
        series: &[Vec<usize>],
    ) -> Vec<Options<'_>> {
        let common = self.run.options(metadata);
        let colours =
            series.iter().map(|indices| planes[indices[0]].image.shape().layout.colours());
        let mut rest = self.run.args.alpha.as_deref().unwrap_or_default();
        let is_shared_out = colours.clone().sum::<usize>() == rest.len();
        let options = |colours| match rest.split_off(..colours).filter(|_| is_shared_out) {
            Some(own) => common.clone().strength(Strength::Fixed(own.to_vec())),
            None => common.clone(),
        };
        colours.map(options).collect()
    }
}
