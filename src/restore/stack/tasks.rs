//! The groups of planes that share a noise model and strength.

use super::series::Series;
use super::{Context, Sharing, StackOptions, sample};
use crate::io::{Shelved, Stack, Stored};
use crate::restore::{Calibration, Engine, Options, Warning, series};
use crate::{Result, Strength};
use rayon::prelude::*;

/// A group before it is restored.
pub(super) struct Task {
    pub series: usize,
    /// By rising noise.
    pub planes: Vec<usize>,
    pub strength: Strength,
    /// Blank planes and labels stay as they are.
    pub is_passed_over: bool,
}

impl Task {
    /// Too low a threshold costs far more than too high a one, so the noisier half decides. It rises.
    fn deciding_planes(&self) -> Vec<usize> {
        let mut planes = self.planes[self.planes.len() / 2..].to_vec();
        planes.sort_unstable();
        planes
    }
}

impl<'a> StackOptions<'a> {
    pub(super) fn of_task<'s>(
        &self,
        stack: &'s Stack<Shelved>,
        series: &'s Series,
        task: &Task,
        plane: usize,
    ) -> Result<Options<'s>>
    where
        'a: 's,
    {
        let own = self.of_plane(stack, plane)?.strength(task.strength.clone());
        Ok(own.or_psf(series.flat_psf.as_ref()))
    }
}

impl Engine {
    /// `None` if each plane chooses for itself.
    pub(super) fn calibrate_task(
        &mut self,
        context @ (stack, options): Context,
        series: &Series,
        task: &Task,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Calibration>> {
        if task.is_passed_over {
            return Ok(None);
        }
        let of_whole = options.of_whole(task.series)?.and_then(|whole| whole.planes.as_ref());
        if let Some(given) = options.options.calibration.or(of_whole) {
            return Ok(Some(given.clone()));
        }
        if let Sharing::Given(find) = options.sharing {
            let planes = task.deciding_planes();
            let middle = stack.planes[planes[planes.len() / 2]].image.load()?;
            match find(task.series, &middle, &stack.metadata) {
                None => Warning::NotShared.join(warnings),
                found => return Ok(found),
            }
        }
        let is_shared = task.planes.len() > 1 && !matches!(options.sharing, Sharing::None);
        is_shared.then(|| self.calibrate_planes(context, series, task)).transpose()
    }

    pub(super) fn calibrate_planes(
        &mut self,
        (stack, options): Context,
        series: &Series,
        task: &Task,
    ) -> Result<Calibration> {
        let mut planes = task.deciding_planes();
        let middle = planes[planes.len() / 2];
        let own = options.of_task(stack, series, task, middle)?;
        // The holes of one plane say nothing about the others.
        if own.validity.is_some() || options.masks.len() > 1 {
            planes = vec![middle];
        }
        let images = sample::spread((stack, options), &planes)?;
        self.calibrate(&images.iter().map(|image| &**image).collect::<Vec<_>>(), &own)
    }
}

/// The groups of each series, in the order of their first planes.
pub(super) fn tasks((stack, options): Context, all_series: &[Vec<usize>]) -> Result<Vec<Task>> {
    let indices = all_series.concat();
    let is_measured = indices.len() > 1 && !matches!(options.sharing, Sharing::None);
    let measured = indices.iter().filter(|_| is_measured);
    let measured = measured.map(|&index| Ok((index, options.of_plane(stack, index)?)));
    let level = |(index, own): (usize, Options)| {
        series::noise_level(&*stack.planes[index].image.load()?, &own)
    };
    let levels = measured.collect::<Result<Vec<_>>>()?.into_par_iter().map(level);
    let levels: Vec<_> = levels.collect::<Result<_>>()?;
    // A file with no noise at all is test data, or has holes to fill.
    let passes_over = options.mask(0).or(options.options.mask).is_none()
        && levels.iter().flatten().any(|&sigma| sigma > 0.0);
    let mut levels = levels.into_iter().chain(std::iter::repeat(None));

    let shape = |series: &Vec<usize>| stack.planes[series[0]].image.shape();
    let colours: usize = all_series.iter().map(|series| shape(series).layout.colours()).sum();
    let mut alphas = match &options.options.strength {
        Strength::Fixed(alphas) if alphas.len() == colours => &alphas[..],
        _ => &[],
    };
    let mut tasks = Vec::new();
    for (series, indices) in all_series.iter().enumerate() {
        let own = alphas.split_off(..shape(indices).layout.colours());
        let strength =
            own.map_or(options.options.strength.clone(), |own| Strength::Fixed(own.into()));
        let task = |planes, is_passed_over| Task {
            series,
            planes,
            strength: strength.clone(),
            is_passed_over,
        };
        let (passed, rest): (Vec<_>, Vec<_>) =
            indices.iter().zip(&mut levels).partition(|plane| passes_over && plane.1.is_none());
        tasks.extend(passed.into_iter().map(|(&index, _)| task(vec![index], true)));
        let rest = rest.into_iter().map(|(&index, sigma)| (index, sigma.unwrap_or(0.0))).collect();
        for group in series::groups(rest, shape(indices).pixels()) {
            tasks.push(task(group.into_iter().map(|plane| plane.0).collect(), false));
        }
    }
    tasks.sort_by_cached_key(|task| (task.series, task.planes.iter().min().copied()));
    Ok(tasks)
}
