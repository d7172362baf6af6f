//! Solving the whole image at one α per channel, in as few tiles as fit on the device.

use super::Stage;
use super::job::Job;
use crate::lanes::{Batch, Lane, Region, Sums};
use crate::raster::{QUAD, Rect};
use crate::solver::Solved;
use crate::{Image, Result};

/// Tiles stop shrinking here. Without a PSF, such a tile fits under the lowest memory cap.
const MIN_SIDE: usize = 64;

impl Job<'_> {
    /// Also returns whether the solver converged. `alphas` are in sample units.
    pub(super) fn solve_image(&self, alphas: &[f64]) -> Result<(Image, bool)> {
        let mut output = self.image.clone();
        let mut converged = true;
        if !self.problem.is_denoising() || alphas.iter().any(|&alpha| alpha > 0.0) {
            self.solve_tiles(&self.tiles(alphas), alphas, |batch, solved| {
                converged &= solved.converged;
                batch.store(&solved.solution, &mut output)
            })?;
        }
        Ok((output, converged))
    }

    /// As `solve_image`, but only if `accept` likes each channel's sums over the whole image.
    /// No image leaves the device before then.
    pub(super) fn solve_image_if(
        &self,
        alphas: &[f64],
        mut accept: impl FnMut(&[Sums]) -> bool,
    ) -> Result<Option<(Image, bool)>> {
        let tiles = self.tiles(alphas);
        let mut totals = vec![Sums::default(); alphas.len()];
        let mut result = None;
        self.solve_tiles(&tiles, alphas, |batch, solved| {
            let sums = solved.measure(batch, self.problem.prior, |_| 0)?;
            totals.iter_mut().zip(sums).for_each(|(total, sums)| *total += sums);
            if tiles.len() == 1 && accept(&totals) {
                let (output, _) = result.insert((self.image.clone(), solved.converged));
                batch.store(&solved.solution, output)?;
            }
            Ok(())
        })?;
        if tiles.len() > 1 && accept(&totals) {
            result = Some(self.solve_image(alphas)?);
        }
        Ok(result)
    }

    fn solve_tiles(
        &self,
        tiles: &[Region],
        alphas: &[f64],
        mut take: impl FnMut(&Batch, Solved) -> Result<()>,
    ) -> Result<()> {
        for (index, &tile) in tiles.iter().enumerate() {
            let report =
                |share| self.report(Stage::Solve, (index as f64 + share) / tiles.len() as f64);
            let lanes = self.tile_lanes(tile, alphas);
            self.solve(&self.problem, &lanes, report, &mut take)?;
        }
        Ok(())
    }

    fn tile_lanes(&self, tile: Region, alphas: &[f64]) -> Vec<Lane<'_>> {
        let domain = self.problem.domain([tile.with_halo.width(), tile.with_halo.height()]);
        let lane = |(channel, &alpha)| self.lane(&self.problem, tile, domain, channel, alpha);
        alphas.iter().enumerate().map(lane).collect()
    }

    fn tiles(&self, alphas: &[f64]) -> Vec<Region> {
        let whole = Rect::whole(self.image.shape());
        let strongest =
            (0..alphas.len()).map(|c| self.normalised_alpha(c, alphas[c])).fold(0.0, f64::max);
        // About the number of iterations. Each reaches one pixel, so a seam cannot be felt.
        let reach = (32.0 + 48.0 * strongest).min(256.0) as usize;
        // An inverse filter reaches several times as far as its PSF.
        let reach = reach + 4 * self.problem.reach()[0].max(self.problem.reach()[1]);
        let mut side = whole.width().max(whole.height());
        loop {
            let even = |length: usize| length.div_ceil(length.div_ceil(side));
            let cores =
                whole.pieces(even(whole.width()).next_multiple_of(QUAD), even(whole.height()));
            let region = |core| Region::new(self.image, core, reach.min(side / 2));
            let tiles: Vec<_> = cores.map(region).collect();
            if side <= MIN_SIDE
                || tiles
                    .iter()
                    .all(|&tile| self.fits(&self.problem, &self.tile_lanes(tile, alphas)))
            {
                return tiles;
            }
            side = side * 7 / 8;
        }
    }
}
