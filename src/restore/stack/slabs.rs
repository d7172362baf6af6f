//! The side views of a series' z-stacks, a slab of planes at a time.

use super::StackOptions;
use super::company::fixed_share;
use crate::io::{AxisKind, Stack};
use crate::restore::Engine;
use crate::restore::neighbours::Neighbour;
use crate::restore::sides::{Cuboid, SideEstimate, Sides};
use crate::{Image, Result};
use rayon::prelude::*;
use std::collections::HashMap;

/// A side view needs so many rows, and has as many on either side of those that count.
const LEAST_DEPTH: usize = 8;
const HALO: usize = 4;
/// A slab's samples take this much memory, if it can be that thin.
const SLAB_BYTES: usize = 64 << 20;
/// In a side view, noise that the planes share looks like a structure.
const MOST_FIXED_SHARE: f64 = 0.08;

pub(super) struct Slabs {
    sides: Sides,
    runs: Vec<Vec<usize>>,
    /// For each run that is under way, the last planes of its latest slab. They have been replaced since.
    tails: HashMap<usize, Cuboid>,
    /// The planes whose estimate has not been taken yet.
    estimates: HashMap<usize, Vec<f32>>,
}

impl Slabs {
    /// `None` if side views do not help. `noisy` are the planes of the series that have noise.
    pub fn of(
        engine: &Engine,
        (stack, options): (&Stack, &StackOptions),
        series: &[usize],
        noisy: &[usize],
    ) -> Result<Option<Self>> {
        let runs = stack.runs(series, AxisKind::Z);
        let parts =
            runs.iter().flat_map(|run| run.split(|plane| noisy.binary_search(plane).is_err()));
        let runs: Vec<_> =
            parts.filter(|run| run.len() >= LEAST_DEPTH).map(<[_]>::to_vec).collect();
        let shape = stack.planes[series[0]].image.shape();
        if runs.is_empty()
            || shape.width.min(shape.height) < 2 * LEAST_DEPTH
            || fixed_share(stack, &runs) > MOST_FIXED_SHARE
        {
            return Ok(None);
        }
        let plane =
            |&plane: &usize| Ok((&stack.planes[plane].image, options.of_plane(stack, plane)?));
        let planes =
            runs[runs.len() / 2].iter().map(plane).collect::<Result<Vec<(&Image, _)>>>()?;
        let sides = Sides::choose(engine, &planes)?;
        Ok(sides.map(|sides| Self {
            sides,
            runs,
            tails: HashMap::new(),
            estimates: HashMap::new(),
        }))
    }

    /// Ask for the planes in rising order, and before each is replaced.
    pub fn take(
        &mut self,
        engine: &Engine,
        (stack, options): (&Stack, &StackOptions),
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
            let depth = (SLAB_BYTES / (length * size_of::<f32>())).max(LEAST_DEPTH);
            let end = if first + depth + HALO >= run.len() { run.len() } else { first + depth };
            let planes = run[first..run.len().min(end + HALO)]
                .iter()
                .map(|&p| Ok((p, options.of_plane(stack, p)?)));
            let cleaned =
                planes.collect::<Result<Vec<_>>>()?.into_par_iter().map(|(plane, own)| {
                    Neighbour::new(&stack.planes[plane].image, &own, Some(self.sides.working))
                });
            cleaned.collect::<Result<Vec<_>>>()?.iter().for_each(|plane| slab.push(&plane.image));

            let estimate = self.sides.estimate(engine, &slab, &options.options)?;
            let estimates = estimate.chunks(length).skip(before).map(<[_]>::to_vec);
            self.estimates.extend(run[first..end].iter().copied().zip(estimates));
            if end < run.len() {
                let values =
                    slab.values[(before + end - first - HALO) * length..][..HALO * length].to_vec();
                self.tails.insert(number, Cuboid { shape, values });
            }
        }
        let (units, weight) = (self.sides.working.units, self.sides.weight);
        Ok(self.estimates.remove(&plane).map(|values| SideEstimate { values, units, weight }))
    }
}
