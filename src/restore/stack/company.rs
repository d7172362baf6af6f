//! Finding the neighbours of each plane of a series, and keeping them while they are needed.

use super::series::Series;
use super::{Context, Planes};
use crate::io::{AxisKind, Shelved, Stack, Stored};
use crate::lanes::NeighbourLanes;
use crate::optics::{Signature, Tracker};
use crate::restore::neighbours::{Neighbour, Neighbourhood};
use crate::{Result, noise};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;

/// The pairs of planes on which fixed noise is measured.
const MEASURED_PAIRS: usize = 8;
/// With more of the noise in common, neighbours have too little to give.
const MOST_FIXED_SHARE: f64 = 0.7;

/// Which planes are neighbours.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CompanyChoice {
    pub axes: Vec<AxisKind>,
    /// The most distance along each axis.
    pub reach: usize,
    fixed_share: f64,
}

pub(super) struct Company {
    /// For each plane: for each axis, its run and its place in that.
    places: HashMap<usize, Vec<(usize, usize)>>,
    runs: Vec<Vec<usize>>,
    reach: usize,
    fixed_share: f64,
    tracker: Tracker,
    /// The planes that have been replaced, each with the last plane that needs it.
    originals: HashMap<usize, (Shelved, usize)>,
    known: HashMap<usize, (Arc<Neighbour>, Signature)>,
    /// So many stay known beyond the present plane's neighbours.
    most_known: usize,
}

/// Of the noise's variance, the share that planes which follow each other in these runs have in common.
pub(super) fn fixed_share(stack: &Stack<Shelved>, runs: &[Vec<usize>]) -> Result<f64> {
    let pairs: Vec<_> = runs.iter().flat_map(|run| run.array_windows::<2>()).collect();
    let measured = pairs.iter().step_by(pairs.len().div_ceil(MEASURED_PAIRS).max(1));
    let load = |plane: usize| stack.planes[plane].image.load();
    noise::fixed_share(measured.map(|&&[first, second]| Ok([load(first)?, load(second)?])))
}

/// The planes with noise, in runs along an axis.
fn noisy_runs(stack: &Stack<Shelved>, series: &Series, kind: AxisKind) -> Vec<Vec<usize>> {
    let mut runs = stack.runs(series.planes, kind);
    runs.iter_mut().for_each(|run| run.retain(|plane| series.is_noisy(plane)));
    runs.retain(|run| run.len() > 1);
    runs
}

impl CompanyChoice {
    /// `None` if the planes are better off apart.
    pub fn of((stack, options): Context, series: &Series) -> Result<Option<Self>> {
        let (mut axes, mut fixed) = (Vec::new(), 0.0_f64);
        for kind in [AxisKind::Z, AxisKind::T] {
            let runs = noisy_runs(stack, series, kind);
            let share = fixed_share(stack, &runs)?;
            if !runs.is_empty() && (share <= MOST_FIXED_SHARE || options.planes == Planes::Together)
            {
                axes.push(kind);
                fixed = fixed.max(share);
            }
        }
        let pairs =
            (options.affordable(stack, series.planes[0]) / 2).min(NeighbourLanes::MOST_PAIRS);
        let reach = pairs.checked_div(axes.len());
        Ok(reach.map(|reach| Self { axes, reach: reach.max(1), fixed_share: fixed }))
    }
}

impl Company {
    pub fn new((stack, options): Context, series: &Series, choice: CompanyChoice) -> Self {
        let CompanyChoice { axes, reach, fixed_share } = choice;
        let runs: Vec<_> =
            axes.into_iter().flat_map(|kind| noisy_runs(stack, series, kind)).collect();
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (number, run) in runs.iter().enumerate() {
            for (place, &plane) in run.iter().enumerate() {
                places.entry(plane).or_default().push((number, place));
            }
        }
        let tracker = Tracker::new(stack.planes[series.planes[0]].image.shape());
        let (originals, known, most_known) =
            (HashMap::new(), HashMap::new(), options.affordable(stack, series.planes[0]));
        Self { places, runs, reach, fixed_share, tracker, originals, known, most_known }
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
        (stack, options): Context,
        plane: usize,
    ) -> Result<Option<Neighbourhood>> {
        let candidates = self.candidates(plane);
        if candidates.is_empty() {
            return Ok(None);
        }
        let last_use = candidates.iter().flatten().fold(plane, |last, &other| last.max(other));
        self.originals.retain(|_, original| original.1 >= plane);
        self.originals.insert(plane, (stack.planes[plane].image.clone(), last_use));
        let has_room = self.known.len() <= self.most_known;
        self.known.retain(|&known, _| match has_room {
            true => known >= plane || self.originals.contains_key(&known),
            false => known == plane || candidates.contains(&Some(known)),
        });
        let new = candidates
            .iter()
            .flatten()
            .chain([&plane])
            .filter(|index| !self.known.contains_key(index));
        let new = new
            .map(|&index| Ok((index, options.of_plane(stack, index)?)))
            .collect::<Result<Vec<_>>>()?;
        let prepared = new.into_par_iter().map(|(index, own)| {
            let original =
                self.originals.get(&index).map_or(&stack.planes[index].image, |own| &own.0);
            let neighbour = Neighbour::new(&*original.load()?, &own, None)?;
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
