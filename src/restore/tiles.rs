//! Solving the whole image at one α per channel, in as few tiles as fit on the device.

use super::job::Job;
use super::{ChannelReport, Stage};
use crate::gpu::Gpu;
use crate::lanes::{Batch, Download, Lane, Pending, Region, Sums};
use crate::raster::Rect;
use crate::solver::{Method, Solved};
use crate::{Image, Result, View};
use std::cmp::Reverse;

/// Tiles stop shrinking here. Without a PSF, such a tile fits under the lowest memory cap.
const MIN_SIDE: usize = 48;

/// The result, in the type and shape of the prepared image.
pub(super) struct Solution {
    pub image: Image,
    /// Ax, if it differs from x and the residual is wanted.
    pub fit: Option<Image>,
    pub converged: bool,
    bounds: [f32; 2],
}

/// A tile's x, and perhaps its Ax.
type Downloads<'a> = (Download<'a>, Option<Download<'a>>);

impl Solution {
    fn request<'a>(
        &mut self,
        gpu: &'a Gpu,
        batch: &Batch,
        solved: &Solved,
    ) -> Result<Downloads<'a>> {
        self.converged &= solved.converged;
        let mut work = gpu.record();
        let x = solved.with_grain(batch, &mut work)?;
        let x = batch.store(work, &x, self.bounds)?;
        let fit =
            self.fit.as_ref().map(|_| batch.store(gpu.record(), &solved.fit, Batch::UNBOUNDED));
        Ok((x, fit.transpose()?))
    }

    fn receive(&mut self, (x, fit): Downloads) -> Result<()> {
        x.write_to(&mut self.image)?;
        fit.zip(self.fit.as_mut()).map_or(Ok(()), |(fit, image)| fit.write_to(image))
    }
}

impl Job<'_> {
    fn unsolved(&self) -> Solution {
        let has_fit = self.options.keeps_residual && self.plan.operator.psf.is_some();
        // Denoisers overshoot beside a saturated area, so they are held to the image's range.
        let bounds = match self.plan.method {
            Method::Denoiser(_) => self.image.extremes().map(|value| value as f32),
            _ => Batch::UNBOUNDED,
        };
        let blank = || Image::zeros(self.image.shape(), self.image.sample_type());
        Solution { image: blank(), fit: has_fit.then(blank), converged: true, bounds }
    }

    pub(super) fn solve_image(&self, chosen: &[ChannelReport]) -> Result<Solution> {
        if self.plan.is_denoising() && chosen.iter().all(|channel| channel.alpha == 0.0) {
            let image = self.image.to_image();
            return Ok(Solution { image, fit: None, converged: true, bounds: Batch::UNBOUNDED });
        }
        let (gpu, mut solution, mut travelling) = (&self.engine.gpu, self.unsolved(), None);
        self.solve_tiles(&self.tiles(chosen), chosen, |batch, solved| {
            let tile = solution.request(gpu, batch, &solved)?;
            // The host takes in the tile before while a GPU finishes this one. With the software
            // driver, that would only hold more memory.
            let arrived = if gpu.is_software() { Some(tile) } else { travelling.replace(tile) };
            arrived.map_or(Ok(()), |tile| solution.receive(tile))
        })?;
        travelling.map_or(Ok(()), |tile| solution.receive(tile))?;
        Ok(solution)
    }

    /// As `solve_image`, but only if `accept` returns true for each channel's sums over the whole image.
    /// No image leaves the device before then.
    pub(super) fn solve_image_if(
        &self,
        chosen: &[ChannelReport],
        mut accept: impl FnMut(&[Sums]) -> bool,
    ) -> Result<Option<Solution>> {
        let (gpu, tiles) = (&self.engine.gpu, self.tiles(chosen));
        let mut is_accepted = |measured: &mut Vec<Pending<Vec<Sums>>>| {
            let mut totals = vec![Sums::default(); chosen.len()];
            for sums in measured.drain(..) {
                totals.iter_mut().zip(sums.wait()?).for_each(|(total, sums)| *total += sums);
            }
            Result::Ok(accept(&totals))
        };
        let (mut measured, mut result) = (Vec::new(), None);
        self.solve_tiles(&tiles, chosen, |batch, solved| {
            measured.push(solved.measure(batch, gpu.record(), self.plan.penalty.prior, |_| 0)?);
            if tiles.len() == 1 && is_accepted(&mut measured)? {
                let solution = result.insert(self.unsolved());
                let tile = solution.request(gpu, batch, &solved)?;
                solution.receive(tile)?;
            }
            Ok(())
        })?;
        if tiles.len() > 1 && is_accepted(&mut measured)? {
            result = Some(self.solve_image(chosen)?);
        }
        Ok(result)
    }

    fn solve_tiles(
        &self,
        tiles: &[Region],
        chosen: &[ChannelReport],
        mut take: impl FnMut(&Batch, Solved) -> Result<()>,
    ) -> Result<()> {
        let noise = |(channel, chosen): (usize, &ChannelReport)| {
            self.deblurred_noise(channel, chosen.alpha)
        };
        let deblurred: Vec<_> = chosen.iter().enumerate().filter_map(noise).collect();
        for (index, &tile) in tiles.iter().enumerate() {
            let report =
                |share| self.report(Stage::Solve, (index as f64 + share) / tiles.len() as f64);
            let mut lanes = self.tile_lanes(tile, chosen);
            for (channel, (lane, noise)) in lanes.iter_mut().zip(&deblurred).enumerate() {
                lane.band_noise = Some(noise);
                lane.threshold = self.usual_threshold(channel, noise);
            }
            self.solve(&self.plan, (&lanes, self.neighbour_lanes(tile)), report, &mut take)?;
        }
        Ok(())
    }

    fn tile_lanes(&self, tile: Region, chosen: &[ChannelReport]) -> Vec<Lane<'_>> {
        let domain = self.plan.domain([tile.with_halo.width(), tile.with_halo.height()]);
        let lane = |(channel, chosen): (usize, &ChannelReport)| {
            let lane = self.lane(&self.plan, tile, domain, channel, chosen.alpha);
            let weights = chosen.mix.map_or(lane.weights, Into::into);
            Lane { weights, guide_distance: self.guide_distance(channel), ..lane }
        };
        chosen.iter().enumerate().map(lane).collect()
    }

    pub fn halo(&self, chosen: &[ChannelReport]) -> usize {
        let strongest = (0..chosen.len())
            .map(|c| self.normalised_alpha(c, chosen[c].alpha))
            .fold(0.0, f64::max);
        self.plan.halo(strongest)
    }

    fn tiles(&self, chosen: &[ChannelReport]) -> Vec<Region> {
        let sizes = [self.halo(chosen), self.plan.tile_step(), usize::MAX];
        cut(self.image, sizes, |tile| {
            let (lanes, neighbours) = (self.tile_lanes(tile, chosen), self.neighbour_lanes(tile));
            let bytes = self.footprint(&self.plan, &lanes, neighbours.as_ref());
            bytes.is_some_and(|bytes| bytes <= self.memory_cap)
        })
    }
}

/// The fewest tiles that all fit. They start at multiples of `step`.
pub(super) fn cut(
    image: &View,
    [halo, step, most_side]: [usize; 3],
    fits: impl Fn(Region) -> bool,
) -> Vec<Region> {
    let whole = Rect::whole(image.shape());
    let mut side = whole.width().max(whole.height()).min(most_side);
    loop {
        let even = |length: usize| length.div_ceil(length.div_ceil(side)).next_multiple_of(step);
        let cores = whole.pieces(even(whole.width()), even(whole.height()));
        let region = |core| Region::new(image, core, halo.min(side / 2).next_multiple_of(step));
        let mut tiles: Vec<_> = cores.map(region).collect();
        // The largest comes first, so that the others can use its device memory.
        tiles.sort_by_key(|tile| Reverse([tile.with_halo.width(), tile.with_halo.height()]));
        if side <= MIN_SIDE || tiles.iter().copied().all(&fits) {
            return tiles;
        }
        side = side * 7 / 8;
    }
}
