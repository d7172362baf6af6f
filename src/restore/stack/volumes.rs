//! Which series are solved as volumes, and with which PSF.

use super::company::fixed_share;
use super::{Planes, Sharing, StackOptions, StackPsf};
use crate::io::{AxisKind, Stack};
use crate::restore::volume::{Slice, VolumeChoice, VolumeProblem};
use crate::restore::{Engine, Progress, Restored};
use crate::{Error, Prior, Psf, Result, Strength, VolumePsf};
use std::collections::HashMap;

/// TV cannot be told of noise that the planes share, so it keeps them apart from this share on.
const MOST_FIXED_SHARE: f64 = 0.08;
/// The weights along z that TV tries if the spacing is not known.
const LIKELY_ASPECTS: [f64; 2] = [1.0, 0.4];
/// The limits of a weight of the differences, beside that along x.
const ASPECTS: [f64; 2] = [0.02, 4.0];

/// The volumes of a series.
pub(super) struct Volumes {
    runs: Vec<Vec<usize>>,
    blank: Vec<usize>,
    /// Whether the results are to be scaled, and so must not be rounded.
    stretches: bool,
    pub choice: VolumeChoice,
    /// The planes that have been solved, and not yet taken.
    solved: HashMap<usize, Restored>,
}

impl StackOptions<'_> {
    /// The 3-D PSF of the channel that a plane belongs to.
    fn volume_psf(&self, stack: &Stack, plane: usize) -> Result<Option<VolumePsf>> {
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
    pub(super) fn flat_psf(&self, stack: &Stack, series: &[usize]) -> Result<Option<Psf>> {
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

    /// The runs of a series that are volumes, and what is to be solved in them.
    fn volume_problem(
        &self,
        stack: &Stack,
        series: &[usize],
        strength: &Strength,
    ) -> Result<Option<(Vec<Vec<usize>>, VolumeProblem)>> {
        let (mut runs, own) = (stack.runs(series, AxisKind::Z), self.of_plane(stack, series[0])?);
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
            return Ok(Some((runs, VolumeProblem { psf, steps, strength: strength.clone() })));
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
        if runs.is_empty() {
            runs = stack.runs(series, AxisKind::T);
        }
        let mut steps: Vec<_> =
            known.map_or(LIKELY_ASPECTS.to_vec(), |z| vec![z]).into_iter().map(steps).collect();
        if self.planes == Planes::Auto {
            if fixed_share(stack, &runs) > MOST_FIXED_SHARE {
                return Ok(None);
            }
            steps.push([1.0, 1.0, 0.0]);
        } else if *strength != Strength::Auto {
            steps.truncate(1);
        }
        Ok((!runs.is_empty())
            .then(|| (runs, VolumeProblem { psf: None, steps, strength: strength.clone() })))
    }
}

fn slices<'a>(
    stack: &'a Stack,
    options: &'a StackOptions,
    run: &[usize],
    (blank, stretches): (&[usize], bool),
) -> Result<Vec<Slice<'a>>> {
    let slice = |&plane: &usize| {
        let (mut options, image) = (options.of_plane(stack, plane)?, &stack.planes[plane].image);
        if stretches {
            options.depth = Some(image.sample_type().as_float());
        }
        Ok(Slice { image, options, is_blank: blank.contains(&plane) })
    };
    run.iter().map(slice).collect()
}

impl Volumes {
    /// `None` unless the series is solved as volumes. The middle one then sets the noise and the
    /// strength for all. `blank` are its planes without noise.
    pub fn of(
        engine: &Engine,
        (stack, options): (&Stack, &StackOptions),
        (series, blank, stretches): (&[usize], Vec<usize>, bool),
        strength: &Strength,
        observer: &dyn Fn(Progress),
    ) -> Result<Option<Self>> {
        let Some((mut runs, problem)) = options.volume_problem(stack, series, strength)? else {
            return Ok(None);
        };
        runs.retain(|run| run.iter().any(|plane| !blank.contains(plane)));
        let Some(middle) = runs.get(runs.len() / 2) else { return Ok(None) };
        let choice = engine.choose_for_volume(
            &slices(stack, options, middle, (&blank, stretches))?,
            problem,
            observer,
        )?;
        Ok(choice.map(|choice| Self { runs, blank, stretches, choice, solved: HashMap::new() }))
    }

    /// A plane's result. The first that is asked for has its whole volume solved, and `observer` is then
    /// also told the planes of that.
    pub fn take(
        &mut self,
        engine: &Engine,
        (stack, options): (&Stack, &StackOptions),
        plane: usize,
        observer: &dyn Fn(Progress, usize),
    ) -> Result<Option<Restored>> {
        if let Some(run) =
            self.runs.iter().find(|run| !self.solved.contains_key(&plane) && run.contains(&plane))
        {
            let slices = slices(stack, options, run, (&self.blank, self.stretches))?;
            let results =
                engine.restore_volume(&slices, &self.choice, &|now| observer(now, run.len()))?;
            self.solved.extend(run.iter().copied().zip(results));
        }
        Ok(self.solved.remove(&plane).filter(|_| !self.blank.contains(&plane)))
    }
}
