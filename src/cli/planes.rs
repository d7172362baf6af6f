//! What the command does at each plane of a file: models, scores and exhibits.

use super::quality::Scores;
use super::record::Done;
use super::report::Exhibits;
use super::restore::Run;
use anyhow::{Context, Result};
use denoise_image::io::{Plane, Shelved};
use denoise_image::{Engine, PlaneJob, Restored};

pub struct Outcome {
    pub done: Done,
    /// If the options ask for them.
    pub residuals: Vec<Plane<Shelved>>,
    pub exhibits: Exhibits,
}

/// Goes along with the library from plane to plane.
pub struct Watcher<'a> {
    pub run: &'a Run<'a>,
    /// Says whether the file gets a page in the report, given its warnings so far.
    pub wants_page: &'a dyn Fn(&Done) -> bool,
    pub done: Done,
    pub scores: Scores,
    pub exhibits: Exhibits,
}

impl Watcher<'_> {
    pub fn restore(&mut self, engine: &mut Engine, job: &PlaneJob) -> Result<Restored> {
        let &PlaneJob { image: noisy, index, reference, .. } = job;
        let is_stack = job.progress[1] > 1;
        let restored = match self.solve(engine, job) {
            result if is_stack => result.with_context(|| format!("plane {index}"))?,
            result => result?,
        };
        // A learned operator maps to images of another shape.
        let before = if noisy.shape() == restored.image.shape() { noisy } else { &restored.image };
        reference.map(|clean| self.scores.add(clean, before, &restored.image)).transpose()?;
        restored.warnings.iter().for_each(|warning| self.done.warn(warning.code(), warning));
        if self.done.psf.is_none() {
            (self.done.psf, self.done.star_widths) = (restored.psf.clone(), restored.star_widths);
        }
        if self.run.args.report.is_some() {
            let wants_page = || (self.wants_page)(&self.done);
            self.exhibits.add(engine, self.run, job, &restored, wants_page)?;
        }
        Ok(restored)
    }

    fn solve(&mut self, engine: &mut Engine, job: &PlaneJob) -> Result<Restored> {
        let (Run { args, model, .. }, done) = (self.run, &mut self.done);
        let Some(model) = model else { return Ok(job.restore(engine)?) };
        let applied = model.restore(
            engine,
            job.image,
            &job.options,
            args.model.reconstruction(),
            job.observer,
        )?;
        (done.model, done.method, done.pairs) = (Some(model.kind()), applied.method, applied.pairs);
        applied.warnings.iter().for_each(|warning| done.warn(warning.code(), warning));
        Ok(applied.restored)
    }
}
