//! The planes that help to denoise one of a stack.

use super::Options;
use super::gaps::Gaps;
use super::job::Job;
use super::outliers::Replacements;
use super::prepare::working_copy;
use super::working::Working;
use crate::imaging::{Channel, Units};
use crate::lanes::{Lane, NeighbourLanes, Region};
use crate::raster::{QUAD, Rect};
use crate::solver::Method;
use crate::{Image, Result, Transfer, View};
use std::sync::Arc;

/// How far a block may stray from the drift and still be found in a tile, in pixels.
pub(super) const MARGIN: usize = 32;

/// A plane as floats, without its gaps and outliers.
#[derive(Debug)]
pub(super) struct Neighbour {
    pub image: Image,
    pub units: Units,
}

#[derive(Debug)]
pub(super) struct Neighbourhood {
    /// Two for each distance: the plane so far before, and the one so far after. Each comes with how
    /// far its scene has moved, across and down.
    pub planes: Vec<Option<(Arc<Neighbour>, [isize; 2])>>,
    /// So many distances in a row lie along one axis.
    pub chain: usize,
    /// Of the noise's variance, the share that neighbours have in common.
    pub fixed_share: f64,
}

impl Neighbour {
    /// Without `working`, it has units of its own.
    pub fn new(image: &View, options: &Options, working: Option<Working>) -> Result<Self> {
        let blanked = Gaps::find(image, options).blanked(image);
        let seen = blanked.as_deref().unwrap_or(image);
        let replaced = Replacements::find(seen, options).applied(seen);
        let seen = replaced.as_deref().unwrap_or(seen);
        let own = || Working::of(seen, image.sample_type(), Transfer::Linear, false);
        let working = working.map_or_else(own, Ok)?;
        Ok(Self { image: working_copy(seen, &working, &[], [0; 2]), units: working.units })
    }
}

impl Neighbourhood {
    /// For each of `channels`, the same one in the units of each plane.
    pub fn channels(&self, channels: &[Channel]) -> Vec<Channel> {
        let of_planes = |&channel: &Channel| {
            self.planes
                .iter()
                .map(move |plane| plane.as_ref().map_or(channel, |p| channel.in_units(p.0.units)))
        };
        channels.iter().flat_map(of_planes).collect()
    }
}

impl Job<'_> {
    /// What the lanes of a tile are merged with, if anything.
    pub(super) fn neighbour_lanes(&self, tile: Region) -> Option<NeighbourLanes<'_>> {
        let around =
            self.options.neighbours.filter(|_| matches!(self.plan.method, Method::Denoiser(_)))?;
        let (any, whole) =
            (around.planes.iter().flatten().next()?, Rect::whole(self.image.shape()));
        let planes = around.planes.iter().cycle();
        let lanes = self.neighbour_channels.iter().zip(planes).map(|(channel, plane)| {
            let drift = plane.as_ref().map_or([0; 2], |plane| plane.1);
            let area = plane.as_ref().map(|_| moved(tile.with_halo, drift, whole));
            let area = area.filter(|area| area.pixels() > 0);
            let region = area.map_or(Region::EMPTY, |area| Region { core: area, with_halo: area });
            let lane = Lane::new(&plane.as_ref().unwrap_or(any).0.image, region, channel, 0.0);
            (Lane { domain: lane.domain.map(|length| length.max(1)), ..lane }, drift)
        });
        Some(NeighbourLanes {
            lanes: lanes.collect(),
            chain: around.chain,
            fixed_share: around.fixed_share,
        })
    }
}

/// The part of `whole` that `area` moves to, with a margin.
fn moved(area: Rect, drift: [isize; 2], whole: Rect) -> Rect {
    let span = |start: usize, end: usize, drift: isize, length: usize| {
        let place =
            |place: usize, margin: isize| place.saturating_add_signed(drift + margin).min(length);
        (place(start, -(MARGIN as isize)), place(end, MARGIN as isize))
    };
    let (left, right) = span(area.left, area.right, drift[0], whole.right);
    let (top, bottom) = span(area.top, area.bottom, drift[1], whole.bottom);
    Rect { left: left / QUAD * QUAD, top, right, bottom }
}
