//! Restoring all planes of a file.

mod company;
mod options;
mod slabs;
mod tasks;
mod volumes;

pub use options::{Planes, Sharing, StackOptions, StackPsf};

use super::{ChannelReport, Engine, Missing, Options, Progress, Restored, Warning};
use crate::io::{AxisKind, Metadata, Plane, Stack};
use crate::{Error, Image, Prior, Result, Rule, SampleType, Strength, VolumePsf, flux};
use company::Company;
use slabs::Slabs;
use std::cell::Cell;
use tasks::{Task, tasks};
use volumes::Volumes;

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
    pub residuals: Vec<Plane>,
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
        self.restore_stack_with(stack, options, |engine, job| job.restore(engine))
    }

    /// As [`Engine::restore_stack`], with `restore` called for each plane: to look at the
    /// results, or to use a learned model.
    ///
    /// # Errors
    /// Those of `restore`, and as for [`Engine::restore_stack`].
    pub fn restore_stack_with<E: From<Error>>(
        &mut self,
        stack: &mut Stack,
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
        let references = references.map(|planes| composite.join(planes)).transpose()?;
        let options = options.clone().references(references.as_deref().unwrap_or_default());
        stack.planes = composite.join(&stack.planes)?;
        let restored = self.restore_planes(stack, &options, &mut restore);
        stack.planes = composite.split(&stack.planes)?;
        let restored = restored?;
        Ok(RestoredStack { residuals: composite.split(&restored.residuals)?, ..restored })
    }

    fn restore_planes<E: From<Error>>(
        &mut self,
        stack: &mut Stack,
        options: &StackOptions,
        restore: &mut impl FnMut(&mut Self, PlaneJob) -> Result<Restored, E>,
    ) -> Result<RestoredStack, E> {
        let all_series = stack.series();
        let mut tally = Tally {
            result: RestoredStack { depth: options.options.depth, ..Default::default() },
            stretches: options.stretches(stack),
            progress: [0, all_series.iter().map(Vec::len).sum()],
            residuals: vec![None; stack.planes.len()],
            fluxes: [0.0; 2],
        };
        let shown = Cell::new(0.0_f64);
        let show = |now: Progress| {
            shown.set(shown.get().max(now.fraction));
            options
                .observer
                .inspect(|observer| observer(Progress { fraction: shown.get(), ..now }));
        };
        for tasks in tasks(stack, options, &all_series)?.chunk_by(|a, b| a.series == b.series) {
            let series = (&all_series[tasks[0].series][..], tasks);
            self.restore_series((stack, options), series, (&mut tally, &show), restore)?;
        }
        Ok(tally.finish(stack, &all_series, options.options.keeps_residual)?)
    }

    /// The planes go in rising order, so that only a few have to be kept for their neighbours.
    fn restore_series<E: From<Error>>(
        &mut self,
        (stack, options): (&mut Stack, &StackOptions),
        (series, tasks): (&[usize], &[Task]),
        (tally, show): (&mut Tally, &dyn Fn(Progress)),
        restore: &mut impl FnMut(&mut Self, PlaneJob) -> Result<Restored, E>,
    ) -> Result<(), E> {
        let planes_of = |is_blank: bool| {
            let tasks = tasks.iter().filter(|task| task.is_passed_over == is_blank);
            let mut planes: Vec<_> = tasks.flat_map(|task| task.planes.clone()).collect();
            planes.sort_unstable();
            planes
        };
        let (noisy, flat_psf) = (planes_of(false), options.flat_psf(stack, series)?);
        // Shows the work on so many planes, from the next one on.
        let showing = |[done, count]: [usize; 2]| {
            move |now: Progress, planes: usize| {
                show(Progress {
                    fraction: (done as f64 + now.fraction * planes as f64) / count as f64,
                    ..now
                });
            }
        };
        let depth = stack.runs(series, AxisKind::Z).first().map_or(series.len(), Vec::len);
        let choosing = showing(tally.progress);
        let (context, strength) = ((&*stack, options), &tasks[0].strength);
        // One α for TV suits only planes whose noise agrees.
        let is_even = tasks.iter().filter(|task| !task.is_passed_over).count() == 1;
        let may_join = is_even || options.psf.is_some() || options.planes == Planes::Together;
        let planes = (series, planes_of(true), tally.stretches);
        let volumes = may_join
            .then(|| Volumes::of(self, context, planes, strength, &|now| choosing(now, depth)));
        let mut volumes = volumes.transpose()?.flatten();
        tally.result.psfs.extend(volumes.as_ref().and_then(|volumes| volumes.choice.psf.clone()));
        let first = options.of_plane(stack, series[0])?.strength(strength.clone());
        let can_merge = options.planes != Planes::Apart
            && options.psf.is_none()
            && matches!(first.wanted_prior(), Prior::Auto | Prior::Network | Prior::Dct)
            && first.is_plain_denoising();
        let mut company =
            can_merge.then(|| Company::of(stack, series, &noisy, options.planes)).flatten();
        let has_sides =
            company.is_some() && *strength == Strength::Auto && first.wanted_prior() != Prior::Dct;
        let slabs = has_sides.then(|| Slabs::of(self, context, series, &noisy));
        let mut slabs = slabs.transpose()?.flatten();

        let mut order: Vec<_> = tasks
            .iter()
            .enumerate()
            .flat_map(|(n, t)| t.planes.iter().map(move |&p| (p, n)))
            .collect();
        order.sort_unstable();
        let mut calibrations = vec![None; tasks.len()];
        for (index, number) in order {
            let (task, show_planes) = (&tasks[number], showing(tally.progress));
            let starts_group = match volumes {
                Some(_) => noisy.first() == Some(&index),
                None => task.planes.iter().min() == Some(&index),
            };
            if starts_group && volumes.is_none() {
                let warnings = &mut tally.result.warnings;
                calibrations[number] =
                    self.calibrate_task(stack, options, (task, flat_psf.as_ref()), warnings)?;
            }
            let solved =
                volumes.as_mut().map(|v| v.take(self, (stack, options), index, &show_planes));
            let around = company.as_mut().map(|company| company.around(stack, options, index));
            let (solved, around) = (solved.transpose()?.flatten(), around.transpose()?.flatten());
            let side = slabs.as_mut().map(|slabs| slabs.take(self, (stack, options), index));
            let side = side.transpose()?.flatten();
            tally.result.planes_together +=
                usize::from(solved.is_some() || around.is_some() || side.is_some());

            let image = &stack.planes[index].image;
            let reference = options.references.get(index).map(|plane| &plane.image);
            let mut own = options
                .of_plane(stack, index)?
                .strength(task.strength.clone())
                .or_psf(flat_psf.as_ref());
            own.reference = reference.or(own.reference);
            own.calibration = calibrations[number].as_ref().filter(|found| found.suits(image));
            (own.neighbours, own.side_estimate) = (around.as_ref(), side.as_ref());
            if tally.stretches || tally.result.warnings.contains(&Warning::Floats) {
                own.depth = Some(image.sample_type().as_float());
            }
            if task.is_passed_over {
                own = Options::default()
                    .alpha(0.0)
                    .depth(own.depth)
                    .keeps_residual(own.keeps_residual);
                Warning::NoNoise.join(&mut tally.result.warnings);
            }
            let job = PlaneJob {
                image,
                mask: own.mask,
                options: own,
                index,
                series: task.series,
                is_middle: index == series[series.len() / 2],
                progress: tally.progress,
                reference,
                metadata: &stack.metadata,
                observer: &|now| show_planes(now, 1),
                solved,
            };
            let restored = restore(self, job)?;
            if starts_group && !task.is_passed_over {
                let mut planes =
                    if volumes.is_some() { noisy.clone() } else { task.planes.clone() };
                planes.sort_unstable();
                let channels = restored.channels.clone();
                tally.result.groups.push(Group { series: task.series, planes, channels });
                (tally.result.prior, tally.result.rule) = (restored.prior, restored.rule);
            }
            tally.add(stack, index, restored);
        }
        Ok(())
    }
}

/// What has been done to a stack so far.
struct Tally {
    result: RestoredStack,
    /// Whether 8-bit samples become 16-bit ones with the same white.
    stretches: bool,
    /// How many planes are done, and how many there are to do.
    progress: [usize; 2],
    residuals: Vec<Option<Image>>,
    /// Of the inputs, and of the results.
    fluxes: [f64; 2],
}

impl Tally {
    /// Replaces a plane by its result.
    fn add(&mut self, stack: &mut Stack, index: usize, restored: Restored) {
        self.fluxes[0] += flux(&stack.planes[index].image);
        self.fluxes[1] += flux(&restored.image);
        restored.warnings.into_iter().for_each(|warning| warning.join(&mut self.result.warnings));
        self.result.missing.add(restored.missing);
        self.residuals[index] = restored.residual;
        stack.planes[index].image = match self.stretches {
            true => restored.image.mapped(SampleType::U16, |v| 257.0 * v, |a| 65535.0 * a),
            false => restored.image,
        };
        self.progress[0] += 1;
    }

    fn finish(
        self,
        stack: &mut Stack,
        all_series: &[Vec<usize>],
        keeps_residual: bool,
    ) -> Result<RestoredStack> {
        let Self { mut result, stretches, residuals, fluxes, .. } = self;
        result.warnings.extend(stretches.then_some(Warning::Stretched));
        if result.warnings.contains(&Warning::Floats) {
            let indices = || all_series.iter().flatten().copied();
            let floats = indices().map(|index| stack.planes[index].image.sample_type().as_float());
            let depth = floats.max_by_key(|float| float.bytes()).unwrap_or(SampleType::F32);
            for index in indices() {
                stack.planes[index].image = stack.planes[index].image.converted(depth)?;
            }
            result.depth = Some(depth);
        }
        if keeps_residual {
            // A mask page goes into the residual's file as it is.
            let plane = |(residual, plane): (Option<Image>, &Plane)| Plane {
                image: residual.unwrap_or_else(|| plane.image.clone()),
                series: plane.series,
            };
            result.residuals = residuals.into_iter().zip(&stack.planes).map(plane).collect();
        }
        Ok(RestoredStack { flux_ratio: fluxes[1] / fluxes[0], ..result })
    }
}
