//! The groups of planes that share a noise model and strength.

use super::{Sharing, StackOptions};
use crate::io::Stack;
use crate::restore::{Calibration, Engine, Options, Warning, series};
use crate::{Psf, Result, Strength};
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

impl Engine {
    pub(super) fn calibrate_task(
        &mut self,
        stack: &Stack,
        options: &StackOptions,
        (task, psf): (&Task, Option<&Psf>),
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Calibration>> {
        // Too low a threshold costs far more than too high a one, so the noisier half decides.
        let mut planes = task.planes[task.planes.len() / 2..].to_vec();
        planes.sort_unstable();
        let middle = planes[planes.len() / 2];
        match options.sharing {
            _ if task.is_passed_over => return Ok(None),
            _ if options.options.calibration.is_some() => {
                return Ok(options.options.calibration.cloned());
            }
            Sharing::None => return Ok(None),
            Sharing::Given(find) => {
                match find(task.series, &stack.planes[middle].image, &stack.metadata) {
                    None => Warning::NotShared.join(warnings),
                    found => return Ok(found),
                }
            }
            Sharing::Series => {}
        }
        if task.planes.len() == 1 {
            return Ok(None);
        }
        let own = options.of_plane(stack, middle)?.strength(task.strength.clone()).or_psf(psf);
        // The holes of one plane say nothing about the others.
        if own.validity.is_some() || options.masks.len() > 1 {
            planes = vec![middle];
        }
        let images: Vec<_> = planes.iter().map(|&index| &stack.planes[index].image).collect();
        self.calibrate(&images, &own).map(Some)
    }
}

/// The groups of each series, in the order of their first planes.
pub(super) fn tasks(
    stack: &Stack,
    options: &StackOptions,
    all_series: &[Vec<usize>],
) -> Result<Vec<Task>> {
    let indices = all_series.concat();
    let is_measured = indices.len() > 1 && !matches!(options.sharing, Sharing::None);
    let measured = indices.iter().filter(|_| is_measured);
    let measured = measured.map(|&index| Ok((index, options.of_plane(stack, index)?)));
    let level =
        |(index, own): (usize, Options)| series::noise_level(&stack.planes[index].image, &own);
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
