//! Denoisers that do not iterate: filters on overlapping patches, the trained network, and their mix.

mod fill;
mod groups;
mod merge;
pub(super) mod mix;
mod network;
mod sliding;
#[cfg(test)]
mod tests;

use super::primal_dual::PrimalDual;
use super::{Goal, Solved};
use crate::gpu::{Buffer, Gpu, Kernel, Parameter, Plane, Recording, named, shader};
use crate::lanes::{self, Batch, Lane, LaneTable, StripShape};
use crate::noise::{BandNoise, NoiseModel};
use crate::raster::QUAD;
use crate::select::{ESTIMATES, Weights};
use crate::{Prior, Result};
pub(super) use fill::filled;
use sliding::Scales;

/// Strips of 4×4 pixels.
const CELLS: StripShape = StripShape { quads: 1, max_rows: QUAD, stages: 1 };
/// Patches are matched on the data after this share of the way to the network's estimate. On that
/// estimate alone, those that share its errors would be chosen.
const MATCHING_SHARE: f32 = 0.4;
/// A plane that is merged with neighbours keeps its own means too, but over a wider window, since they
/// have more noise.
const OWN_MEAN_BLURS: usize = 5;

/// Weaker tails may be the estimator's error at a high edge, and leave the mix as for Gaussian noise.
const HEAVY_TAILS: f64 = 0.12;

/// The estimates that are mixed are, in order: the thresholded DCT, a ridge, the ridge with the
/// DCT's coarse scales, TV, and the network. A denoiser that lacks one has another in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denoiser {
    /// The thresholded DCT guides a ridge regression on the same patches.
    Sliding,
    Network,
    /// The network guides a ridge regression over groups of similar patches.
    Mixed,
}

impl Denoiser {
    pub const ALL: [Self; 3] = [Self::Sliding, Self::Network, Self::Mixed];
    /// Lanes and tiles are multiples of this many pixels, so that they can be halved for every scale.
    pub const SIZE_STEP: usize = 1 << network::PYRAMID_LEVELS;
    /// The α of the TV that is mixed in, as a share of the threshold.
    pub const TV_SHARE: f64 = 0.3;
    /// Before a denoiser, TV's solution steps towards the data with this share of ADMM's ridge. The
    /// errors are then this many times the noise that the step lets in. Both were tuned on
    /// scikit-image's sample pictures under simulated blur.
    pub const RIDGE_SHARE: f64 = 0.6;
    pub const DEBLURRED_EXCESS: f64 = 1.15;
    /// Pixels further apart have next to no effect on each other.
    pub const REACH: usize = 64;

    /// The texels and rows on which a frame is solved.
    pub fn domain([texels, rows]: [usize; 2]) -> [usize; 2] {
        [texels.next_multiple_of(Self::SIZE_STEP / QUAD), rows.next_multiple_of(Self::SIZE_STEP)]
    }

    /// As [`lanes::footprint`], beside a solver that keeps so many planes.
    pub fn footprint(self, gpu: &Gpu, lanes: &[Lane], solver_planes: usize) -> Option<usize> {
        const PLANES: usize = 26;
        // The width of the widest plane and the size of the buffer, in planes.
        const WIDENING: usize = 4;
        let features = if self == Self::Sliding { 0 } else { network::footprint(gpu, lanes)? };
        Some(features + lanes::footprint(gpu, lanes, solver_planes + PLANES, WIDENING)?)
    }

    pub fn prior(self) -> Prior {
        match self {
            Self::Sliding => Prior::Dct,
            Self::Network => Prior::Network,
            Self::Mixed => Prior::Auto,
        }
    }

    /// The threshold for an α of 1. The network's α is the σ that it is told.
    pub fn threshold_per_alpha(self) -> f64 {
        if self == Self::Network { Prior::USUAL_THRESHOLD } else { 1.0 }
    }

    /// The weights that serve most images. Those for denoising were fitted on scikit-image's sample
    /// pictures under simulated noise.
    pub fn usual_weights(self, noise: &NoiseModel, follows_tv: bool) -> Weights {
        match self {
            Self::Sliding => [0.0, 0.5, 0.5, 0.0, 0.0],
            Self::Network => [0.0, 0.0, 0.0, 0.0, 1.0],
            Self::Mixed if follows_tv => [0.15, 0.45, 0.0, 0.1, 0.3],
            // A threshold lets the high peaks of heavy tails through.
            Self::Mixed if noise.tails > HEAVY_TAILS && noise.is_white() => {
                [0.0, 0.3, 0.0, 0.0, 0.71]
            }
            Self::Mixed if noise.is_white() && noise.is_even() => [0.02, 0.7, 0.0, 0.0, 0.29],
            // The members of a group share correlated noise, so the ridge removes less of it.
            Self::Mixed => [0.15, 0.3, 0.0, 0.0, 0.58],
        }
    }

    /// A trial leaves out the regions and the local means, which hardly change the risk.
    pub(super) fn denoise<'a>(
        self,
        batch: &'a Batch,
        mut work: Recording<'a>,
        goal: Goal,
        report: impl Fn(f64),
    ) -> Result<Solved> {
        // TV goes first. The rest needs no answer from the device, and so runs while the host
        // turns to the next tile. TV has one α for all places, which merged data would not suit.
        let mut tv = None;
        if self == Self::Mixed && batch.neighbours.is_none() {
            tv = Some(PrimalDual::solve(batch, Prior::Tv, work, report)?.solution);
            work = batch.gpu.record();
        }
        let stage = Stage::new(batch, &mut work, &batch.data)?;
        let scales = Scales::new(&stage)?;
        let estimates = self.estimates(&stage, &scales, &mut work, tv)?;
        let data = if goal == Goal::Statistics { &batch.data } else { &stage.data };
        let mut x = mix::weighed(batch, &mut work, data, estimates.each_ref())?;
        if goal == Goal::Solution {
            if self == Self::Mixed {
                x = mix::by_region(&stage, &mut work, &x, &estimates[0])?;
            }
            x = scales.with_local_means(&mut work, &stage.data, &x, 1)?;
            if batch.neighbours.is_some() {
                let own = filled(batch, &mut work, &batch.data, false)?;
                x = scales.with_local_means(&mut work, &own, &x, OWN_MEAN_BLURS)?;
            }
            // This makes the pixels without data void again.
            x = mix::towards(batch, &mut work, [&batch.data, &x], 1.0)?;
        }
        work.submit()?;
        Ok(Solved { estimates: Some(estimates), ..Solved::denoised(x) })
    }

    /// Denoises `data`, which are TV's solution `tv` after a step back towards the samples.
    pub(super) fn refine(
        self,
        batch: &Batch,
        work: &mut Recording,
        data: &Plane,
        tv: Plane,
    ) -> Result<Plane> {
        let stage = Stage::new(batch, work, data)?;
        let estimates = self.estimates(&stage, &Scales::new(&stage)?, work, Some(tv))?;
        mix::weighed(batch, work, data, estimates.each_ref())
    }

    fn estimates(
        self,
        stage: &Stage,
        scales: &Scales,
        work: &mut Recording,
        tv: Option<Plane>,
    ) -> Result<[Plane; ESTIMATES]> {
        let trained = (self != Self::Sliding).then(|| network::denoise(stage, work)).transpose()?;
        if let (Self::Network, Some(trained)) = (self, &trained) {
            return Ok(std::array::from_fn(|_| trained.clone()));
        }
        let [thresholded, coarse] = scales.thresholded(work)?;
        let ridge = match &trained {
            None => scales.ridge(work, &thresholded)?,
            Some(trained) => {
                let guide =
                    mix::towards(stage.batch, work, [&stage.data, trained], MATCHING_SHARE)?;
                groups::ridge(stage, work, trained, &guide)?
            }
        };
        let merged = scales.with_coarse_scales(work, &ridge, &coarse)?;
        let [tv, trained] = [tv, trained].map(|estimate| estimate.unwrap_or_else(|| ridge.clone()));
        Ok([thresholded, ridge, merged, tv, trained])
    }
}

fn kernel(strips: StripShape, label: &'static str, source: &'static str) -> Kernel {
    strips
        .kernel(label, source)
        .include(shader!("shared/patch"))
        .constant("HAAR_QUAD", BandNoise::HAAR_QUAD)
        .constant("DOUBT_QUAD", BandNoise::DOUBT_QUAD)
        .constant("VARIANCE_QUAD", BandNoise::VARIANCE_QUAD)
}

/// What turns a lane's threshold into the σ that it stands for.
fn sigma_per_threshold() -> Parameter {
    named("sigma_per_threshold", Prior::USUAL_THRESHOLD.recip() as f32)
}

/// The planes and tables that all stages share.
struct Stage<'a> {
    batch: &'a Batch<'a>,
    /// Strips of one quad, for kernels that slide down columns.
    columns: StripShape,
    /// The lanes in [`CELLS`], each paired with its guide.
    cells: LaneTable,
    /// The data, merged with any neighbours, and with every void pixel filled.
    data: Plane,
    /// See `patch_noise.wgsl`.
    levels: Plane,
    /// Four integers for each pixel of the planes.
    sums: Buffer,
}

impl<'a> Stage<'a> {
    fn new(batch: &'a Batch, work: &mut Recording, data: &Plane) -> Result<Self> {
        let [texels, rows] = batch.plane_size();
        let cells = batch.guided_table(CELLS, |_| true)?;
        let (mut data, mut levels) =
            (data.clone(), batch.gpu.scratch_plane([texels, rows / QUAD])?);
        let noise = batch.link_samples(kernel(CELLS, "patch_noise", shader!("patch_noise")));
        let bindings = [(&batch.samples).into(), (&batch.noise_tables).into(), (&levels).into()];
        cells.run(work, &noise.include(shader!("shared/variance")), &bindings, &[]);
        if let Some(neighbours) = &batch.neighbours {
            [data, levels] = merge::merged(batch, work, (&cells, &levels), neighbours)?;
        }
        Ok(Self {
            batch,
            columns: StripShape { quads: 1, max_rows: 2 * batch.strips.max_rows, stages: 1 },
            cells,
            data: filled(batch, work, &data, false)?,
            levels,
            sums: batch.gpu.scratch_buffer(QUAD * texels * rows * size_of::<[i32; 4]>())?,
        })
    }

    /// The pixels in a row of the sums at a scale.
    fn pitch(&self, scale: usize) -> Parameter {
        named("pitch", ((QUAD * self.batch.plane_size()[0]) >> scale) as u32)
    }

    /// Clears `words` of the sums for each pixel at a scale.
    fn clear_sums(&self, work: &mut Recording, words: usize, scale: usize) {
        let [texels, rows] = self.batch.plane_size().map(|length| length >> scale);
        work.clear(&self.sums, QUAD * texels * rows * words * size_of::<i32>());
    }
}
