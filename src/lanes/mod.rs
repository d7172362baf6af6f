//! Lanes: many small problems that share planes and advance in the same dispatches.

mod atlas;
mod batch;
mod neighbours;
mod noise_tables;
mod pictures;
mod samples;
mod sums;
mod table;
#[cfg(test)]
mod tests;
mod volumes;

pub(crate) use batch::{Batch, Download, Sums, footprint};
pub(crate) use neighbours::{NeighbourLanes, Neighbours};
pub(crate) use pictures::Pictures;
pub(crate) use sums::{PartialSums, Pending};
pub(crate) use table::{LaneTable, StripShape};
pub(crate) use volumes::Volumes;

use crate::imaging::{Channel, Transfer};
use crate::noise::{BandNoise, Probe};
use crate::raster::{QUAD, Rect, View};
use crate::select::Weights;

/// The pixels whose results a lane provides, and the larger area that it solves to get them right.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Region {
    pub core: Rect,
    pub with_halo: Rect,
}

impl Region {
    /// For a lane without samples.
    pub const EMPTY: Self = Self { core: Rect::of_size(0, 0), with_halo: Rect::of_size(0, 0) };

    /// `core` starts at a multiple of [`QUAD`], and ends at one or at the edge of the image.
    pub fn new(image: &View, core: Rect, halo: usize) -> Self {
        let with_halo = core.grown(halo.next_multiple_of(QUAD), Rect::whole(image.shape()));
        Self { core, with_halo }
    }
}

/// One problem: a channel of a region, and a strength.
#[derive(Clone, Copy)]
pub(crate) struct Lane<'a> {
    /// The images of one batch share their layout and sample type.
    pub image: &'a View<'a>,
    /// The tone curve that the device undoes, for integers only. A batch has one.
    pub transfer: Transfer,
    pub region: Region,
    /// The texels and rows that are solved: the region, and any padding after it.
    pub domain: [usize; 2],
    pub channel: &'a Channel,
    /// In normalised units. At 0 the solution is the data.
    pub alpha: f64,
    /// ADMM's weights for the data split and for the other splits.
    pub split_weights: [f64; 2],
    /// An inert lane is never solved. It holds a reference for its partner's solution.
    pub is_inert: bool,
    /// Noise added to the data. A lane with a probe stops when its partner does. Each distance
    /// from the partner gives another draw.
    pub probe: Option<&'a Probe>,
    /// How many places earlier in the batch the partner is: the lane, with the same core, that
    /// the paired sums compare this one with. 0 for none.
    pub partner_distance: usize,
    /// For the denoisers: the noise, the threshold, the weights of their estimates, and for chroma
    /// how many places earlier its luma is.
    pub band_noise: Option<&'a BandNoise>,
    pub threshold: f64,
    pub weights: Weights,
    pub guide_distance: usize,
    /// The share of the removed noise that goes back into the result.
    pub grain: f64,
    /// Its place in a volume. Each has another draw of the probe.
    pub slice: usize,
    pub photons: Photons,
}

/// For deconvolving volumes, in normalised units.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Photons {
    /// The value without light.
    pub floor: f64,
    /// The noise's variance there, and its rise with the light.
    pub dark_variance: f64,
    pub variance_slope: f64,
}

impl<'a> Lane<'a> {
    pub fn new(image: &'a View<'a>, region: Region, channel: &'a Channel, alpha: f64) -> Self {
        let domain = [region.with_halo.quads(), region.with_halo.height()];
        Self {
            image,
            transfer: Transfer::Linear,
            region,
            domain,
            channel,
            alpha,
            split_weights: [0.0; 2],
            is_inert: false,
            probe: None,
            partner_distance: 0,
            band_noise: None,
            threshold: 0.0,
            weights: Weights::default(),
            guide_distance: 0,
            grain: 0.0,
            slice: 0,
            photons: Photons::default(),
        }
    }

    pub fn domain_pixels(&self) -> usize {
        QUAD * self.domain[0] * self.domain[1]
    }
}
