//! One noise model and strength for an array that is restored in parts, perhaps on many machines.

use super::joint::JointChoice;
use super::series::Series;
use super::slabs;
use super::tasks::tasks;
use super::{Sharing, StackOptions};
use crate::io::{AxisKind, Shelved, Stack};
use crate::restore::{Calibration, Engine, neighbours};
use crate::solver::Denoiser;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// What [`Engine::calibrate_stack`] found out, for [`Sharing::Whole`]. Its serialised form serves only
/// between processes of the same version.
#[derive(Clone, Serialize, Deserialize)]
pub struct StackCalibration {
    series: Vec<SeriesCalibration>,
    /// Of a colour mosaic's pattern, in pixels. 1 if there is none.
    pattern_side: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SeriesCalibration {
    pub planes: Option<Calibration>,
    pub joint: JointChoice,
}

impl StackCalibration {
    /// The context that a part needs on either side along an axis, so that no seam shows.
    pub fn halo(&self, kind: AxisKind) -> usize {
        let of_series = |SeriesCalibration { planes, joint }: &SeriesCalibration| {
            let of_volumes =
                joint.volumes.as_ref().map(|volumes| (volumes.axis, volumes.choice.halo()));
            let halos = match kind {
                AxisKind::Y | AxisKind::X => [
                    of_volumes.map(|(_, [pixels, _])| pixels),
                    planes.as_ref().map(|planes| planes.halo() * self.pattern_side),
                    joint.company.as_ref().map(|_| Denoiser::REACH + neighbours::MARGIN),
                ],
                _ => [
                    of_volumes.filter(|own| own.0 == kind).map(|(_, [_, slices])| slices),
                    joint
                        .company
                        .as_ref()
                        .filter(|own| own.axes.contains(&kind))
                        .map(|own| own.reach),
                    joint.sides.as_ref().filter(|_| kind == AxisKind::Z).map(|_| slabs::HALO),
                ],
            };
            halos.into_iter().flatten().max()
        };
        self.series
            .iter()
            .filter_map(of_series)
            .max()
            .unwrap_or(0)
            .next_multiple_of(self.step(kind))
    }

    /// Parts should start at multiples of this along an axis, so that all have the same grid.
    pub fn step(&self, kind: AxisKind) -> usize {
        if matches!(kind, AxisKind::Y | AxisKind::X) {
            Denoiser::SIZE_STEP * self.pattern_side
        } else {
            1
        }
    }
}

impl StackOptions<'_> {
    pub(super) fn of_whole(&self, series: usize) -> Result<Option<&SeriesCalibration>> {
        let Sharing::Whole(whole) = self.sharing else { return Ok(None) };
        let fault = || Error::InvalidImage("the part has more channels than the sample had".into());
        whole.series.get(series).ok_or_else(fault).map(Some)
    }
}

impl Engine {
    /// Makes every choice for a sample of a large array, without restoring it. The sample and each part
    /// need all channels. A series gets the noise model of its largest group of planes.
    ///
    /// # Errors
    /// As for [`Engine::restore`], and if the options leave a choice to each image.
    pub fn calibrate_stack(
        &mut self,
        sample: &Stack<Shelved>,
        options: &StackOptions,
    ) -> Result<StackCalibration> {
        options.check_with(sample.planes.len())?;
        if options.options.finds_psf || options.options.border == crate::Border::Periodic {
            let cause = "an array in parts cannot be periodic, and needs a PSF that is known";
            return Err(Error::InvalidOption(cause.into()));
        }
        let mut sample = sample.clone();
        if let Some(composite) = options.options.composite(&sample) {
            sample.planes = composite.join(&sample.planes)?;
        }
        let (context, all_planes) = ((&sample, options), sample.series());
        let tasks = tasks(context, &all_planes)?;
        let calibrate = |series: Series| {
            let joint = JointChoice::of(self, context, &series, true, &|_| {})?;
            let noisy = series.tasks.iter().filter(|task| !task.is_passed_over);
            let largest =
                noisy.max_by_key(|task| task.planes.len()).filter(|_| joint.volumes.is_none());
            let planes = largest.map(|task| self.calibrate_planes(context, &series, task));
            Ok(SeriesCalibration { planes: planes.transpose()?, joint })
        };
        let series = Series::all(context, &all_planes, &tasks)?;
        Ok(StackCalibration {
            series: series.into_iter().map(calibrate).collect::<Result<_>>()?,
            pattern_side: options.of_plane(&sample, 0)?.mosaic().map_or(1, |cfa| cfa.side()),
        })
    }
}
