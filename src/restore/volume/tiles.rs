//! Solving a whole volume at one α per channel, in as few blocks as fit on the device.

use super::{Block, Volume};
use crate::lanes::{Batch, Lane, Region, Volumes};
use crate::raster::{QUAD, Rect};
use crate::restore::batches::begin;
use crate::solver::{Demand, Solved};
use crate::{Image, Result, SampleType};

/// The cores of blocks stop shrinking here.
const LEAST_SIDE: usize = 24;
const LEAST_DEPTH: usize = 12;

/// In working units, with one image for each slice.
pub(super) struct Solution {
    pub images: Vec<Image>,
    /// Ax. Empty unless it differs from x and the residual is wanted.
    pub fits: Vec<Image>,
    pub converged: bool,
}

impl Volume<'_> {
    pub fn fits(&self, lanes: &[Lane]) -> bool {
        let bytes = self.choice.plan().footprint(&self.engine.gpu, lanes);
        bytes.is_some_and(|bytes| bytes <= self.memory_cap)
    }

    /// How many iterations the block with the bright place takes.
    pub fn iterations(&self, alphas: &[f64]) -> Result<usize> {
        let block = &self.blocks(alphas)[0];
        let demand = Demand { has_fit: false, iterations: None };
        Ok(self.solve_block(block, &self.block_lanes(block, alphas), demand, &|_| {})?.2)
    }

    /// Also returns the number of iterations.
    fn solve_block<'l>(
        &'l self,
        block: &Block,
        lanes: &'l [Lane],
        demand: Demand,
        report: &dyn Fn(f64),
    ) -> Result<(Batch<'l>, Solved, usize)> {
        let (gpu, plan) = (&self.engine.gpu, self.choice.plan());
        begin(gpu, plan.footprint(gpu, lanes), self.memory_cap)?;
        let (batch, loading) = Batch::load(gpu, lanes)?;
        let slices = lanes.len() / self.channels().len();
        let volumes = Volumes { batch: &batch, slices, filled: block.with_halo.len() };
        let (solved, iterations) = plan.solve(&volumes, loading, demand, report)?;
        Ok((batch, solved, iterations))
    }

    pub fn solve(&self, alphas: &[f64], report: &dyn Fn(f64)) -> Result<Solution> {
        let (gpu, plan, options) = (&self.engine.gpu, self.choice.plan(), &self.slices[0].options);
        let blank = |_| Image::zeros(self.slices[0].image.shape(), SampleType::F32);
        let keeps_fit = options.keeps_residual && plan.psf.is_some();
        let mut solution = Solution {
            images: self.slices.iter().map(blank).collect(),
            fits: self.slices.iter().filter(|_| keeps_fit).map(blank).collect(),
            converged: true,
        };
        let iterations = self.choice.iterations;
        let mut demand = Demand { has_fit: keeps_fit || options.grain > 0.0, iterations };
        let blocks = self.blocks(alphas);
        for (index, block) in blocks.iter().enumerate() {
            let lanes = self.block_lanes(block, alphas);
            let done = |share| report((index as f64 + share) / blocks.len() as f64);
            let (batch, solved, iterations) = self.solve_block(block, &lanes, demand, &done)?;
            let slices = lanes.len() / alphas.len();
            // Blocks that had different numbers of iterations would show their seams.
            demand.iterations = Some(iterations);
            solution.converged &= solved.converged;

            let (mut work, first) = (gpu.record(), block.core.start - block.with_halo.start);
            let x = solved.with_grain(&batch, &mut work)?;
            let download = batch.store_slices(work, &x, Batch::UNBOUNDED, slices)?;
            download.write_slices(first, &mut solution.images[block.core.clone()])?;
            if keeps_fit {
                let download =
                    batch.store_slices(gpu.record(), &solved.fit, Batch::UNBOUNDED, slices)?;
                download.write_slices(first, &mut solution.fits[block.core.clone()])?;
            }
        }
        Ok(solution)
    }

    fn block_lanes(&self, block: &Block, alphas: &[f64]) -> Vec<Lane<'_>> {
        let of_channel =
            |(channel, &alpha)| self.lanes(block, channel, alpha, self.choice.photons[channel]);
        alphas.iter().enumerate().flat_map(of_channel).collect()
    }

    /// Blocks whose cores have at most this side and depth.
    fn cut(&self, side: usize, depth: usize) -> impl Iterator<Item = Block> {
        let (image, count) = (&*self.slices[0].image, self.slices.len());
        let ([halo, z_halo], whole) = (self.choice.plan().halo(), Rect::whole(image.shape()));
        let even = |length: usize, most: usize| length.div_ceil(length.div_ceil(most));
        let [width, height] = [whole.width(), whole.height()].map(|length| even(length, side));
        let depth = even(count, depth);
        whole.pieces(width.next_multiple_of(QUAD), height).flat_map(move |area| {
            (0..count).step_by(depth).map(move |first| Block {
                region: Region::new(image, area, halo),
                core: first..count.min(first + depth),
                with_halo: first.saturating_sub(z_halo)..count.min(first + depth + z_halo),
            })
        })
    }

    /// The cut that fits and solves the fewest voxels. Halos never shrink, since the result would be
    /// wrong without them. The block with the bright place comes first.
    fn blocks(&self, alphas: &[f64]) -> Vec<Block> {
        let sizes = |most: usize, least: usize| {
            std::iter::successors(Some(most), move |&size| (size > least).then(|| size * 7 / 8))
        };
        let voxels = |block: &Block| block.region.with_halo.pixels() * block.with_halo.len();
        let fits = |&(side, depth): &(usize, usize)| {
            let largest = self.cut(side, depth).max_by_key(voxels);
            largest.is_some_and(|block| self.fits(&self.block_lanes(&block, alphas)))
        };
        let shape = self.slices[0].image.shape();
        let widest = |depth| {
            sizes(shape.width.max(shape.height), LEAST_SIDE).map(|side| (side, depth)).find(fits)
        };
        let cost = |&(side, depth): &(usize, usize)| {
            self.cut(side, depth).map(|b| voxels(&b)).sum::<usize>()
        };
        let cheapest = sizes(self.slices.len(), LEAST_DEPTH).filter_map(widest).min_by_key(cost);
        // If none fits, the smallest names the memory that would do.
        let (side, depth) = cheapest.unwrap_or((LEAST_SIDE, LEAST_DEPTH));
        let mut best: Vec<_> = self.cut(side, depth).collect();
        let [x, y, z] = self.choice.bright_place;
        best.sort_by_key(|Block { region, core, .. }| {
            !(core.contains(&z)
                && region.core.rows().contains(&y)
                && (region.core.left..region.core.right).contains(&x))
        });
        best
    }
}
