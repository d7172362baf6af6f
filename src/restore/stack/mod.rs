//! Restoring all planes of a file.

mod company;
mod joint;
mod options;
mod sample;
mod series;
mod slabs;
mod tally;
mod tasks;
mod volumes;
mod whole;

pub use options::{Planes, Sharing, StackOptions, StackPsf};
pub use whole::StackCalibration;

use super::{ChannelReport, Engine, Missing, Options, Progress, Restored, Warning};
use crate::io::{Metadata, Plane, Shelved, Stack};
use crate::{Error, Image, Prior, Result, Rule, SampleType, VolumePsf};
use series::Series;
use tally::Tally;

/// A stack, with what was asked for it.
type Context<'a> = (&'a Stack<Shelved>, &'a StackOptions<'a>);

/// One plane that is about to be restored.
#[non_exhaustive]
pub struct PlaneJob<'a> {
    /// Its samples.
    pub image: &'a Image,
    /// All that applies to it.
    pub options: Options<'a>,
    /// Its place among the planes.
    pub index: usize,
    /// The number of its series.
    pub series: usize,
    /// Whether it lies in the middle of that series.
    pub is_middle: bool,
    /// How many planes are done, and how many there are to do.
    pub progress: [usize; 2],
    /// Its mask, as in the options.
    pub mask: Option<&'a Image>,
    /// Its reference, as in the options.
    pub reference: Option<&'a Image>,
    /// The stack's.
    pub metadata: &'a Metadata,
    /// Takes this plane's progress to that of the stack.
    pub observer: &'a dyn Fn(Progress),
    /// Its result, if it has been solved with its volume.
    solved: Option<Restored>,
}

impl PlaneJob<'_> {
    /// Does what [`Engine::restore_stack`] would.
    ///
    /// # Errors
    /// As for [`Engine::restore`].
    pub fn restore(&self, engine: &mut Engine) -> Result<Restored> {
        let alone =
            |engine: &mut Engine| engine.restore_observed(self.image, &self.options, self.observer);
        self.solved.clone().map_or_else(|| alone(engine), Ok)
    }

    /// Whether its result depends on other planes' samples.
    pub fn is_joint(&self) -> bool {
        self.solved.is_some()
            || self.options.neighbours.is_some()
            || self.options.side_estimate.is_some()
    }
}

/// How a stack was restored.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RestoredStack {
    /// The prior that was used.
    pub prior: Prior,
    /// The rule that chose α, unless it was fixed.
    pub rule: Option<Rule>,
    /// The planes that had something to restore.
    pub groups: Vec<Group>,
    /// How many planes were solved in a volume, or had the help of their neighbours.
    pub planes_together: usize,
    /// The 3-D PSF of each series that was deconvolved.
    pub psfs: Vec<VolumePsf>,
    /// One for each plane, if they were asked for.
    pub residuals: Vec<Plane<Shelved>>,
    /// The results' sum over the inputs'.
    pub flux_ratio: f64,
    /// In all planes together.
    pub missing: Missing,
    /// The type for [`Saving::depth`](crate::io::Saving::depth), if it is not the file's own.
    pub depth: Option<SampleType>,
    /// Each kind once.
    pub warnings: Vec<Warning>,
}

/// Planes of one series that shared a noise model and strength.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Group {
    /// The number of the series.
    pub series: usize,
    /// Their indices.
    pub planes: Vec<usize>,
    /// Of the first plane.
    pub channels: Vec<ChannelReport>,
}

impl Engine {
    /// Replaces each plane by its result, so that the stack is held only once.
    ///
    /// # Errors
    /// As for [`Engine::restore`]. Some planes may have been replaced by then.
    pub fn restore_stack(
        &mut self,
        stack: &mut Stack,
        options: &StackOptions,
    ) -> Result<RestoredStack> {
        let empty = Stack { planes: Vec::new(), metadata: Metadata::default() };
        let mut shelved = std::mem::replace(stack, empty).into();
        let restored =
            self.restore_stack_with(&mut shelved, options, |engine, job| job.restore(engine));
        *stack = shelved.loaded()?;
        restored
    }

    /// As [`Engine::restore_stack`], for planes that need not be in memory. `restore` is called
    /// for each: to look at the results, or to use a learned model.
    ///
    /// # Errors
    /// Those of `restore`, and as for [`Engine::restore_stack`].
    pub fn restore_stack_with<E: From<Error>>(
        &mut self,
        stack: &mut Stack<Shelved>,
        options: &StackOptions,
        mut restore: impl FnMut(&mut Self, PlaneJob) -> Result<Restored, E>,
    ) -> Result<RestoredStack, E> {
        options.check_with(stack.planes.len())?;
        let Some(composite) = options.options.composite(stack) else {
            return self.restore_planes(stack, options, &mut restore);
        };
        if options.masks.len() > 1 {
            let cause = "channels that are solved as colours need a mask with one plane";
            return Err(Error::InvalidImage(cause.into()).into());
        }
        let references = Some(options.references).filter(|planes| !planes.is_empty());
        let references =
            references.map(|planes| Plane::loaded(composite.join(planes)?)).transpose()?;
        let options = options.clone().references(references.as_deref().unwrap_or_default());
        stack.planes = composite.join(&stack.planes)?;
        let restored = self.restore_planes(stack, &options, &mut restore);
        stack.planes = composite.split(&stack.planes)?;
        let restored = restored?;
        Ok(RestoredStack { residuals: composite.split(&restored.residuals)?, ..restored })
    }

    fn restore_planes<E: From<Error>>(
        &mut self,
        stack: &mut Stack<Shelved>,
        options: &StackOptions,
        restore: &mut impl FnMut(&mut Self, PlaneJob) -> Result<Restored, E>,
    ) -> Result<RestoredStack, E> {
        let all_planes = stack.series();
        let mut tally = Tally::new(stack, options, all_planes.iter().map(Vec::len).sum());
        let tasks = tasks::tasks((stack, options), &all_planes)?;
        for series in Series::all((stack, options), &all_planes, &tasks)? {
            self.restore_series((stack, options), &series, &mut tally, restore)?;
        }
        Ok(tally.finish(stack)?)
    }
}
