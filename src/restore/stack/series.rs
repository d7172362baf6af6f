//! Restoring the planes of one series, in rising order, so that few have to be kept for their neighbours.

use super::joint::{Joint, JointChoice};
use super::tally::Tally;
use super::tasks::Task;
use super::{Context, Group, PlaneJob, StackOptions};
use crate::io::{AxisKind, Shelved, Stack, Stored};
use crate::restore::{Engine, Options, Progress, Restored, Warning};
use crate::{Error, Psf, Result, Strength};

/// Planes of one channel and position.
pub(super) struct Series<'a> {
    pub number: usize,
    pub planes: &'a [usize],
    pub tasks: &'a [Task],
    /// The planes with noise, and those that are passed over. Both rise.
    pub noisy: Vec<usize>,
    pub blank: Vec<usize>,
    /// What a PSF for volumes leaves of itself, if the series has no depth.
    pub flat_psf: Option<Psf>,
}

impl<'a> Series<'a> {
    /// `tasks` are those of all series, in their order.
    pub fn all(
        (stack, options): Context,
        all_planes: &'a [Vec<usize>],
        tasks: &'a [Task],
    ) -> Result<Vec<Self>> {
        let series = |tasks: &'a [Task]| {
            let planes_of = |is_blank: bool| {
                let tasks = tasks.iter().filter(|task| task.is_passed_over == is_blank);
                let mut planes: Vec<_> = tasks.flat_map(|task| task.planes.clone()).collect();
                planes.sort_unstable();
                planes
            };
            let (number, noisy, blank) = (tasks[0].series, planes_of(false), planes_of(true));
            let planes = &all_planes[number];
            let flat_psf = options.flat_psf(stack, planes)?;
            Ok(Self { number, planes, tasks, noisy, blank, flat_psf })
        };
        tasks.chunk_by(|a, b| a.series == b.series).map(series).collect()
    }

    pub fn strength(&self) -> &Strength {
        &self.tasks[0].strength
    }

    pub fn is_noisy(&self, plane: &usize) -> bool {
        self.noisy.binary_search(plane).is_ok()
    }

    /// Each plane with the number of its task.
    fn order(&self) -> Vec<(usize, usize)> {
        let tasks = self.tasks.iter().enumerate();
        let mut order: Vec<_> =
            tasks.flat_map(|(n, task)| task.planes.iter().map(move |&plane| (plane, n))).collect();
        order.sort_unstable();
        order
    }
}

impl Engine {
    pub(super) fn restore_series<E: From<Error>>(
        &mut self,
        (stack, options): (&mut Stack<Shelved>, &StackOptions),
        series: &Series,
        tally: &mut Tally,
        restore: &mut impl FnMut(&mut Self, PlaneJob) -> Result<Restored, E>,
    ) -> Result<(), E> {
        let runs = stack.runs(series.planes, AxisKind::Z);
        let depth = runs.first().map_or(series.planes.len(), Vec::len);
        let choice = match options.of_whole(series.number)? {
            Some(whole) => whole.joint.clone(),
            None => JointChoice::of(self, (stack, options), series, false, &|now| {
                tally.show(now, depth)
            })?,
        };
        tally.result.psfs.extend(choice.psf().cloned());
        let mut joint = Joint::new((stack, options), series, choice);

        let mut calibrations = vec![None; series.tasks.len()];
        let mut is_begun = vec![false; series.tasks.len()];
        for (index, number) in series.order() {
            let task = &series.tasks[number];
            let starts_task = !std::mem::replace(&mut is_begun[number], true);
            if starts_task && !joint.has_volumes() {
                let warnings = &mut tally.result.warnings;
                calibrations[number] =
                    self.calibrate_task((stack, options), series, task, warnings)?;
            }
            let help = joint.help(self, (stack, options), index, &|now, n| tally.show(now, n))?;
            tally.result.planes_together += usize::from(help.is_any());

            let image = &*stack.planes[index].image.load()?;
            let reference = options.references.get(index).map(|plane| &plane.image);
            let mut own = options.of_task(stack, series, task, index)?;
            own.reference = reference.or(own.reference);
            own.calibration = calibrations[number].as_ref().filter(|found| found.suits(image));
            (own.neighbours, own.side_estimate) = (help.around.as_ref(), help.side.as_ref());
            if tally.wants_floats() {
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
                series: series.number,
                is_middle: index == series.planes[series.planes.len() / 2],
                progress: tally.progress,
                reference,
                metadata: &stack.metadata,
                observer: &|now: Progress| tally.show(now, 1),
                solved: help.solved,
            };
            let restored = restore(self, job)?;

            let group = match joint.has_volumes() {
                true => (series.noisy.first() == Some(&index)).then_some(&series.noisy),
                false => (starts_task && !task.is_passed_over).then_some(&task.planes),
            };
            if let Some(mut planes) = group.cloned() {
                planes.sort_unstable();
                let channels = restored.channels.clone();
                tally.result.groups.push(Group { series: series.number, planes, channels });
                (tally.result.prior, tally.result.rule) = (restored.prior, restored.rule);
            }
            let flux = crate::flux(image);
            tally.add(&mut stack.planes[index].image, (index, flux), restored)?;
        }
        Ok(())
    }
}
