//! Which series are solved as volumes, and with which PSF.

use super::company::fixed_share;
use super::joint::MOST_UNTOLD_FIXED_SHARE;
use super::series::Series;
use super::{Context, Planes, Sharing, StackOptions, StackPsf};
use crate::io::{AxisKind, Shelved, Stack, Stored};
use crate::restore::volume::{Slice, VolumeChoice, VolumeProblem};
use crate::restore::{Engine, Progress, Restored};
use crate::{Error, Prior, Psf, Result, Strength, VolumePsf};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The weights along z that TV tries if the spacing is not known.
const LIKELY_ASPECTS: [f64; 2] = [1.0, 0.4];
/// The limits of a weight of the differences, beside that along x.
const ASPECTS: [f64; 2] = [0.02, 4.0];

/// All that the volumes of a series share.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct VolumesChoice {
    /// Along which their slices lie.
    pub axis: AxisKind,
    pub choice: VolumeChoice,
}

/// The volumes of a series.
pub(super) struct VolumeRuns {
    runs: Vec<Vec<usize>>,
    blank: Vec<usize>,
    /// Whether the results are to be scaled, and so must not be rounded.
    stretches: bool,
    choice: VolumeChoice,
    /// The planes that have been solved, and not yet taken.
    solved: HashMap<usize, Restored>,
    /// Those that a run's next slab needs, as they were before they were replaced.
    originals: HashMap<usize, Shelved>,
}

impl StackOptions<'_> {
    /// The 3-D PSF of the channel that a plane belongs to.
    fn volume_psf(&self, stack: &Stack<Shelved>, plane: usize) -> Result<Option<VolumePsf>> {
        let (channel, axes) = (stack.place_of(plane, AxisKind::C), stack.metadata.axes());
        let fault = |cause: String| Err(Error::InvalidOption(cause));
        match self.psf {
            None => Ok(None),
            Some(StackPsf::Objective(objective)) => {
                // A single plane is taken for a slice so thick that it has no other.
                let is_flat = axes.find(AxisKind::Z).is_none_or(|z| z.length == 1);
                let depth = if is_flat { Some(f32::MAX.into()) } else { axes.voxel()[0] };
                let (Some(z), [_, Some(y), Some(x)]) = (depth, axes.voxel()) else {
                    return fault("a PSF from the optics needs the size of a voxel, which the file lacks; state the voxel".into());
                };
                objective.or(stack.metadata.objective(channel)).psf([z, y, x]).map(Some)
            }
            Some(StackPsf::Measured(psfs)) => {
                let channels = axes.find(AxisKind::C).map_or(1, |axis| axis.length);
                if psfs.len() != 1 && psfs.len() != channels {
                    return fault(format!(
                        "the PSF has {} channels, and the image has {channels}",
                        psfs.len()
                    ));
                }
                let psf = &psfs[channel % psfs.len()];
                stack
                    .voxel()
                    .map_or_else(|| Ok(psf.clone()), |voxel| psf.resampled(voxel))
                    .map(Some)
            }
        }
    }

    /// What a PSF for volumes leaves of itself for a series without depth: the spot in focus.
    pub(super) fn flat_psf(&self, stack: &Stack<Shelved>, series: &[usize]) -> Result<Option<Psf>> {
        if !stack.runs(series, AxisKind::Z).is_empty() {
            return Ok(None);
        }
        if let Some(StackPsf::Measured(_)) = self.psf {
            let cause = format!(
                "a 3-D PSF needs a z-stack, but the axes are {}; state the axes",
                stack.metadata.axes()
            );
            return Err(Error::InvalidImage(cause));
        }
        self.volume_psf(stack, series[0])?.as_ref().map(VolumePsf::focal_slice).transpose()
    }

    /// The axis along which a series has volumes, and what is to be solved in them.
    fn volume_problem(
        &self,
        stack: &Stack<Shelved>,
        series: &[usize],
        strength: &Strength,
    ) -> Result<Option<(AxisKind, VolumeProblem)>> {
        let (runs, own) = (stack.runs(series, AxisKind::Z), self.of_plane(stack, series[0])?);
        let [z, y, x] = stack.metadata.axes().voxel();
        let ratio = |side: Option<f64>| Some(x? / side?);
        let steps = |z: f64| {
            [1.0, ratio(y).unwrap_or(1.0), z].map(|step| step.clamp(ASPECTS[0], ASPECTS[1]))
        };
        if self.psf.is_some() && !runs.is_empty() {
            if own.is_mosaic() {
                return Err(Error::InvalidImage(
                    "a colour mosaic cannot be deconvolved; demosaic it first".into(),
                ));
            }
            let psf = self.volume_psf(stack, series[0])?;
            let of_psf =
                |psf: &VolumePsf| psf.voxel().map_or(psf.likely_aspect(), |[z, _, x]| x / z);
            let steps = vec![steps(ratio(z).or(psf.as_ref().map(of_psf)).unwrap_or(1.0))];
            return Ok(Some((
                AxisKind::Z,
                VolumeProblem { psf, steps, strength: strength.clone() },
            )));
        }
        let is_plain_tv = matches!(
            own.clone().strength(strength.clone()).wanted_prior(),
            Prior::Tv | Prior::TvAniso
        ) && self.psf.is_none()
            && own.is_plain_denoising();
        let is_open = *strength == Strength::Auto
            && matches!(self.sharing, Sharing::Series)
            && own.calibration.is_none();
        if !is_plain_tv
            || !(self.planes == Planes::Together || self.planes == Planes::Auto && is_open)
        {
            return Ok(None);
        }
        let known = ratio(z).filter(|_| !runs.is_empty());
        let axis = if runs.is_empty() { AxisKind::T } else { AxisKind::Z };
        let runs = stack.runs(series, axis);
        let mut steps: Vec<_> =
            known.map_or(LIKELY_ASPECTS.to_vec(), |z| vec![z]).into_iter().map(steps).collect();
        if self.planes == Planes::Auto {
            if fixed_share(stack, &runs)? > MOST_UNTOLD_FIXED_SHARE {
                return Ok(None);
            }
            steps.push([1.0, 1.0, 0.0]);
        } else if *strength != Strength::Auto {
            steps.truncate(1);
        }
        Ok((!runs.is_empty())
            .then(|| (axis, VolumeProblem { psf: None, steps, strength: strength.clone() })))
    }
}

/// The runs along `axis` that have a plane with noise.
fn runs_with_noise(stack: &Stack<Shelved>, series: &Series, axis: AxisKind) -> Vec<Vec<usize>> {
    let mut runs = stack.runs(series.planes, axis);
    runs.retain(|run| run.iter().any(|plane| series.is_noisy(plane)));
    runs
}

fn slices<'a>(
    (stack, options): Context<'a>,
    planes: impl Iterator<Item = (usize, &'a Shelved)>,
    (blank, stretches): (&[usize], bool),
) -> Result<Vec<Slice<'a>>> {
    let slice = |(plane, image): (usize, &'a Shelved)| {
        let mut options = options.of_plane(stack, plane)?;
        if stretches {
            options.depth = Some(image.sample_type().as_float());
        }
        Ok(Slice { image: image.load()?, options, is_blank: blank.contains(&plane) })
    };
    planes.map(slice).collect()
}

impl VolumesChoice {
    /// `None` unless the series is solved as volumes. The middle one then sets the noise and the
    /// strength for all. A stack that `is_sample` stands for the parts of a larger one.
    pub fn of(
        engine: &Engine,
        context @ (stack, options): Context,
        series: &Series,
        is_sample: bool,
        observer: &dyn Fn(Progress),
    ) -> Result<Option<Self>> {
        const LEAST_DEPTH: usize = 16;
        let problem = options.volume_problem(stack, series.planes, series.strength())?;
        let Some((axis, problem)) = problem else { return Ok(None) };
        let runs = runs_with_noise(stack, series, axis);
        let Some(run) = runs.get(runs.len() / 2) else { return Ok(None) };
        let depth = options.affordable(stack, run[0]).max(LEAST_DEPTH).min(run.len());
        let noisy: Vec<_> = (0..run.len()).filter(|&place| series.is_noisy(&run[place])).collect();
        let first = noisy[noisy.len() / 2].saturating_sub(depth / 2).min(run.len() - depth);
        let planes = run[first..][..depth].iter().map(|&plane| (plane, &stack.planes[plane].image));
        let slices = slices(context, planes, (&series.blank, options.stretches(stack)))?;
        let choice = engine.choose_for_volume(&slices, problem, observer)?;
        let Some(mut choice) = choice else { return Ok(None) };
        if choice.psf.is_some() && (is_sample || depth < run.len()) {
            engine.fix_iterations(&slices, &mut choice)?;
        }
        Ok(Some(Self { axis, choice }))
    }
}

impl VolumeRuns {
    pub fn new((stack, options): Context, series: &Series, choice: VolumesChoice) -> Self {
        Self {
            runs: runs_with_noise(stack, series, choice.axis),
            blank: series.blank.clone(),
            stretches: options.stretches(stack),
            choice: choice.choice,
            solved: HashMap::new(),
            originals: HashMap::new(),
        }
    }

    /// A plane's result. Ask for the planes in rising order, and before each is replaced. The first of a
    /// slab has all of it solved, and `observer` is then also told the planes of that.
    pub fn take(
        &mut self,
        engine: &Engine,
        context @ (stack, options): Context,
        plane: usize,
        observer: &dyn Fn(Progress, usize),
    ) -> Result<Option<Restored>> {
        let is_blank = self.blank.contains(&plane);
        if !self.solved.contains_key(&plane)
            && let Some((run, first)) =
                self.runs.iter().find_map(|run| Some((run, run.binary_search(&plane).ok()?)))
        {
            let [_, halo] = self.choice.halo();
            let depth = options.affordable(stack, plane).max(2 * halo);
            let end = if first + depth + halo >= run.len() { run.len() } else { first + depth };
            let original = |&plane: &usize| {
                (plane, self.originals.get(&plane).unwrap_or(&stack.planes[plane].image))
            };
            let before = first.min(halo);
            let planes = run[first - before..run.len().min(end + halo)].iter().map(original);
            let slices = slices(context, planes, (&self.blank, self.stretches))?;
            let results =
                engine.restore_volume(&slices, &self.choice, &|now| observer(now, end - first))?;
            self.solved
                .extend(run[first..end].iter().copied().zip(results.into_iter().skip(before)));

            drop(slices);
            self.originals.retain(|plane, _| run.binary_search(plane).is_err());
            let tail = run[end.saturating_sub(halo)..end].iter().filter(|_| end < run.len());
            self.originals.extend(tail.map(|&plane| (plane, stack.planes[plane].image.clone())));
        }
        Ok(self.solved.remove(&plane).filter(|_| !is_blank))
    }
}
