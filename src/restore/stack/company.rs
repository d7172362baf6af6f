//! Finding the neighbours of each plane of a series, and keeping them while they are needed.

use super::{Planes, StackOptions};
use crate::io::{AxisKind, Stack};
use crate::lanes::NeighbourLanes;
use crate::optics::{Signature, Tracker};
use crate::restore::neighbours::{Neighbour, Neighbourhood};
use crate::{Result, noise};
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// The neighbours of a plane take at most this much of the host's memory, unless the nearest need more.
const MOST_BYTES: usize = 256 << 20;
/// The pairs of planes on which fixed noise is measured.
const MEASURED_PAIRS: usize = 8;
/// With more of the noise in common, neighbours have too little to give.
const MOST_FIXED_SHARE: f64 = 0.7;

pub(super) struct Company {
    /// For each plane: for each axis, its run and its place in that.
    places: HashMap<usize, Vec<(usize, usize)>>,
    runs: Vec<Vec<usize>>,
    /// The most distance along each axis.
    reach: usize,
    fixed_share: f64,
    tracker: Tracker,
    known: HashMap<usize, (Arc<Neighbour>, Signature)>,
}

/// Of the noise's variance, the share that planes which follow each other in these runs have in common.
pub(super) fn fixed_share(stack: &Stack, runs: &[Vec<usize>]) -> f64 {
    let pairs: Vec<_> = runs.iter().flat_map(|run| run.array_windows::<2>()).collect();
    let measured = pairs.iter().step_by(pairs.len().div_ceil(MEASURED_PAIRS).max(1));
    noise::fixed_share(measured.map(|pair| pair.map(|plane| &*stack.planes[plane].image)))
}

impl Company {
    /// `None` if the planes are better off apart. `planes` are those of a series that have noise.
    pub fn of(stack: &Stack, series: &[usize], planes: &[usize], mode: Planes) -> Option<Self> {
        let (mut axes, mut fixed) = (Vec::new(), 0.0_f64);
        for kind in [AxisKind::Z, AxisKind::T] {
            let mut runs = stack.runs(series, kind);
            runs.iter_mut().for_each(|run| run.retain(|plane| planes.binary_search(plane).is_ok()));
            runs.retain(|run| run.len() > 1);
            let share = fixed_share(stack, &runs);
            if !runs.is_empty() && (share <= MOST_FIXED_SHARE || mode == Planes::Together) {
                axes.push(runs);
                fixed = fixed.max(share);
            }
        }
        let shape = stack.planes[*planes.first()?].image.shape();
        let affordable =
            MOST_BYTES / (2 * size_of::<f32>() * shape.pixels() * shape.layout.channels());
        let reach = affordable.min(NeighbourLanes::MOST_PAIRS).checked_div(axes.len())?.max(1);
        let runs = axes.concat();
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (number, run) in runs.iter().enumerate() {
            for (place, &plane) in run.iter().enumerate() {
                places.entry(plane).or_default().push((number, place));
            }
        }
        let (tracker, known) = (Tracker::new(shape), HashMap::new());
        Some(Self { places, runs, reach, fixed_share: fixed, tracker, known })
    }

    /// For each axis and distance, the planes before and after.
    fn candidates(&self, plane: usize) -> Vec<Option<usize>> {
        let along = |&(run, place): &(usize, usize)| {
            let at = move |place: Option<usize>| self.runs[run].get(place?).copied();
            // In a short run, the far planes take the places of those that lie beyond its ends.
            let is_short = self.runs[run].len() <= 2 * self.reach + 1;
            (1..=self.reach).flat_map(move |step| {
                let far = 2 * self.reach + 1 - step;
                let [before, after] =
                    [Some(place + far), place.checked_sub(far)].map(|p| at(p).filter(|_| is_short));
                [at(place.checked_sub(step)).or(before), at(Some(place + step)).or(after)]
            })
        };
        self.places.get(&plane).into_iter().flatten().flat_map(along).collect()
    }

    /// Ask for the planes in rising order, and before each is replaced. `None` if it has no neighbour.
    pub fn around(
        &mut self,
        stack: &Stack,
        options: &StackOptions,
        plane: usize,
    ) -> Result<Option<Neighbourhood>> {
        let is_needed = |&known: &usize| {
            known >= plane || self.candidates(known).into_iter().max().flatten() >= Some(plane)
        };
        let needed: Vec<_> = self.known.keys().copied().filter(is_needed).collect();
        self.known.retain(|known, _| needed.contains(known));
        let candidates = self.candidates(plane);
        if candidates.is_empty() {
            return Ok(None);
        }
        let new = candidates
            .iter()
            .flatten()
            .chain([&plane])
            .filter(|index| !self.known.contains_key(index));
        let new = new
            .map(|&index| Ok((index, options.of_plane(stack, index)?)))
            .collect::<Result<Vec<_>>>()?;
        let prepared = new.into_par_iter().map(|(index, own)| {
            let neighbour = Neighbour::new(&stack.planes[index].image, &own, None)?;
            let signature = self.tracker.signature(&neighbour.image);
            Ok((index, (Arc::new(neighbour), signature)))
        });
        let prepared = prepared.collect::<Result<Vec<_>>>()?;
        self.known.extend(prepared);

        let follow = |other: Option<usize>| {
            let (neighbour, signature) = &self.known[&other?];
            Some((neighbour.clone(), self.tracker.drift(&self.known[&plane].1, signature)?))
        };
        let mut planes: Vec<_> = candidates.into_par_iter().map(follow).collect();
        let last = planes.iter().rposition(Option::is_some);
        planes.truncate(last.map_or(0, |last| last / 2 * 2 + 2));
        Ok(last.map(|_| Neighbourhood { planes, chain: self.reach, fixed_share: self.fixed_share }))
    }
}
