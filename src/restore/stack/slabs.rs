//! The side views of a series' z-stacks, a slab of planes at a time.

use super::company::fixed_share;
use super::joint::MOST_UNTOLD_FIXED_SHARE;
use super::series::Series;
use super::{Context, sample};
use crate::Result;
use crate::io::{AxisKind, Shelved, Stack, Stored};
use crate::restore::Engine;
use crate::restore::neighbours::Neighbour;
use crate::restore::sides::{Cuboid, SideEstimate, Sides};
use std::collections::HashMap;

/// A side view needs so many rows, and has as many on either side of those that count.
const LEAST_DEPTH: usize = 8;
pub(super) const HALO: usize = 4;
/// The share of the working memory that a slab takes is one in so many, if it can be that thin.
const SLABS_IN_MEMORY: usize = 4;

pub(super) struct Slabs {
    sides: Sides,
    runs: Vec<Vec<usize>>,
    /// For each run that is under way, the last planes of its latest slab. They have been replaced since.
    tails: HashMap<usize, Cuboid>,
    /// The planes whose estimate has not been taken yet.
    estimates: HashMap<usize, Vec<f32>>,
}

/// The z-stacks of a series that are deep enough, between its blank planes.
fn deep_runs(stack: &Stack<Shelved>, series: &Series) -> Vec<Vec<usize>> {
    let runs = stack.runs(series.planes, AxisKind::Z);
    let parts = runs.iter().flat_map(|run| run.split(|plane| !series.is_noisy(plane)));
    let shape = stack.planes[series.planes[0]].image.shape();
    let is_wide = shape.width.min(shape.height) >= 2 * LEAST_DEPTH;
    parts.filter(|run| is_wide && run.len() >= LEAST_DEPTH).map(<[_]>::to_vec).collect()
}

impl Slabs {
    /// `None` if side views do not help.
    pub fn choose(
        engine: &Engine,
        (stack, options): Context,
        series: &Series,
    ) -> Result<Option<Sides>> {
        let runs = deep_runs(stack, series);
        if runs.is_empty() || fixed_share(stack, &runs)? > MOST_UNTOLD_FIXED_SHARE {
            return Ok(None);
        }
        let run = &runs[runs.len() / 2];
        let load = |&plane: &usize| {
            Ok((stack.planes[plane].image.load()?, options.of_plane(stack, plane)?))
        };
        let planes = sample::middle((stack, options), run, LEAST_DEPTH).iter().map(load);
        let planes = planes.collect::<Result<Vec<_>>>()?;
        Sides::choose(engine, &planes, &sample::spread((stack, options), run)?)
    }

    pub fn new(stack: &Stack<Shelved>, series: &Series, sides: Sides) -> Self {
        Self {
            sides,
            runs: deep_runs(stack, series),
            tails: HashMap::new(),
            estimates: HashMap::new(),
        }
    }

    /// Ask for the planes in rising order, and before each is replaced.
    pub fn take(
        &mut self,
        engine: &Engine,
        (stack, options): Context,
        plane: usize,
    ) -> Result<Option<SideEstimate>> {
        let place =
            |(number, run): (usize, &Vec<usize>)| Some((number, run.binary_search(&plane).ok()?));
        if !self.estimates.contains_key(&plane)
            && let Some((number, first)) = self.runs.iter().enumerate().find_map(place)
        {
            let (run, shape) = (&self.runs[number], stack.planes[plane].image.shape());
            let mut slab =
                self.tails.remove(&number).unwrap_or(Cuboid { shape, values: Vec::new() });
            let (length, before) = (slab.plane_length(), first.min(HALO));
            let depth = (options.affordable(stack, plane) / SLABS_IN_MEMORY).max(LEAST_DEPTH);
            let end = if first + depth + HALO >= run.len() { run.len() } else { first + depth };
            for &plane in &run[first..run.len().min(end + HALO)] {
                let (image, own) =
                    (stack.planes[plane].image.load()?, options.of_plane(stack, plane)?);
                slab.push(&Neighbour::new(&image, &own, Some(self.sides.working))?.image);
            }
            let estimate = self.sides.estimate(engine, &slab, &options.options)?;
            if end < run.len() {
                let values =
                    slab.values[(before + end - first - HALO) * length..][..HALO * length].to_vec();
                self.tails.insert(number, Cuboid { shape, values });
            }
            drop(slab);
            let estimates = estimate.chunks(length).skip(before).map(<[_]>::to_vec);
            self.estimates.extend(run[first..end].iter().copied().zip(estimates));
        }
        let (units, weight) = (self.sides.working.units, self.sides.weight);
        Ok(self.estimates.remove(&plane).map(|values| SideEstimate { values, units, weight }))
    }
}
