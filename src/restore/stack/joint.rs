//! The ways in which the planes of a series help each other: as volumes, as neighbours, or in side views.

use super::company::{Company, CompanyChoice};
use super::series::Series;
use super::slabs::Slabs;
use super::volumes::{VolumeRuns, VolumesChoice};
use super::{Context, Planes};
use crate::restore::neighbours::Neighbourhood;
use crate::restore::sides::{SideEstimate, Sides};
use crate::restore::{Engine, Progress, Restored};
use crate::{Prior, Result, Strength, VolumePsf};
use serde::{Deserialize, Serialize};

/// Side views and TV take noise that the planes share for a structure, so they are not used from this
/// share of its variance on.
pub(super) const MOST_UNTOLD_FIXED_SHARE: f64 = 0.08;

/// Which ways are used, and with which settings.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct JointChoice {
    pub volumes: Option<VolumesChoice>,
    pub company: Option<CompanyChoice>,
    pub sides: Option<Sides>,
}

/// What they keep while the planes go by.
pub(super) struct Joint {
    volumes: Option<VolumeRuns>,
    company: Option<Company>,
    slabs: Option<Slabs>,
}

/// What the other planes give to one.
pub(super) struct Help {
    /// Its result, if it has been solved with its volume.
    pub solved: Option<Restored>,
    pub around: Option<Neighbourhood>,
    pub side: Option<SideEstimate>,
}

impl JointChoice {
    pub fn of(
        engine: &Engine,
        context @ (stack, options): Context,
        series: &Series,
        is_sample: bool,
        observer: &dyn Fn(Progress),
    ) -> Result<Self> {
        // One α for TV suits only planes whose noise agrees.
        let is_even = series.tasks.iter().filter(|task| !task.is_passed_over).count() == 1;
        let may_join = is_even || options.psf.is_some() || options.planes == Planes::Together;
        let volumes =
            may_join.then(|| VolumesChoice::of(engine, context, series, is_sample, observer));
        let volumes = volumes.transpose()?.flatten();

        let first = options.of_plane(stack, series.planes[0])?.strength(series.strength().clone());
        let can_merge = options.planes != Planes::Apart
            && options.psf.is_none()
            && matches!(first.wanted_prior(), Prior::Auto | Prior::Network | Prior::Dct)
            && first.is_plain_denoising();
        let company = can_merge.then(|| CompanyChoice::of(context, series)).transpose()?.flatten();
        let has_sides = company.is_some()
            && *series.strength() == Strength::Auto
            && first.wanted_prior() != Prior::Dct;
        let sides =
            has_sides.then(|| Slabs::choose(engine, context, series)).transpose()?.flatten();
        Ok(Self { volumes, company, sides })
    }

    pub fn psf(&self) -> Option<&VolumePsf> {
        self.volumes.as_ref()?.choice.psf.as_ref()
    }
}

impl Joint {
    pub fn new(context @ (stack, _): Context, series: &Series, choice: JointChoice) -> Self {
        Self {
            volumes: choice.volumes.map(|choice| VolumeRuns::new(context, series, choice)),
            company: choice.company.map(|choice| Company::new(context, series, choice)),
            slabs: choice.sides.map(|sides| Slabs::new(stack, series, sides)),
        }
    }

    pub fn has_volumes(&self) -> bool {
        self.volumes.is_some()
    }

    /// Ask for the planes in rising order, and before each is replaced. `observer` is also told how
    /// many planes are being solved.
    pub fn help(
        &mut self,
        engine: &Engine,
        context: Context,
        plane: usize,
        observer: &dyn Fn(Progress, usize),
    ) -> Result<Help> {
        let solved = self.volumes.as_mut().map(|runs| runs.take(engine, context, plane, observer));
        let solved = solved.transpose()?.flatten();
        let side = self.slabs.as_mut().map(|slabs| slabs.take(engine, context, plane));
        let side = side.transpose()?.flatten();
        let around = self.company.as_mut().map(|company| company.around(context, plane));
        Ok(Help { solved, around: around.transpose()?.flatten(), side })
    }
}

impl Help {
    pub fn is_any(&self) -> bool {
        self.solved.is_some() || self.around.is_some() || self.side.is_some()
    }
}
