//! Stars, and lamps so bright that they are clipped. Deblurring would make them ring, so they are
//! taken out first, and put back sharp.

use super::Engine;
use super::batches::begin;
use super::tiles::cut;
use crate::imaging::Channel;
use crate::lanes::{Batch, Lane, Region};
use crate::optics::{Scene, Sky, Stars};
use crate::raster::{QUAD, Rect};
use crate::solver::{Lights, Operator};
use crate::{Image, Psf, Result, SampleType, View};

/// A Gaussian's full width at half its height, in standard deviations.
const FWHM_PER_SIGMA: f64 = 2.355;
/// Peaks that are wider than the PSF by more than this factor are things with a size of their own.
const MOST_WIDENING: f64 = 1.5;
/// In pixels. Narrower stars would not be round.
const LEAST_GOAL: f64 = 2.0;
/// As shares of their width: the least and the most that stars are narrowed to by default.
const GOAL_SHARES: [f64; 2] = [0.4, 0.7];
/// A cell of the sky is this many standard deviations of the PSF wide, within these limits in pixels.
const SKY_CELL: f64 = 9.0;
const SKY_CELL_LIMITS: [f64; 2] = [16.0, 128.0];
/// Lamps are solved in tiles up to this side, and tiles without any are passed over.
const LAMP_TILE_SIDE: usize = 384;
/// A tile's context, beside three times the PSF's reach.
const HALO: usize = 16;

/// What an image has that would ring.
pub(super) struct Sources {
    pub stars: Option<Stars>,
    /// The stored value from which samples are clipped.
    pub clipping: Option<f64>,
}

/// Images in the working units.
pub(super) struct Parted {
    /// Still blurred, and with NaN where a lamp hides it.
    pub rest: Image,
    pub sharp: Image,
}

impl Sources {
    pub fn find(scene: &Scene, psf: &Psf) -> Option<Self> {
        let are_points =
            |stars: &Stars| stars.fwhm() < MOST_WIDENING * FWHM_PER_SIGMA * psf.width();
        let (stars, clipping) = (Stars::find(scene).filter(are_points), scene.clipping);
        (stars.is_some() || clipping.is_some()).then_some(Self { stars, clipping })
    }
}

impl Engine {
    /// `image` and `clipping` are in the working units. `fwhm` is the goal for stars.
    pub(super) fn part_lights(
        &self,
        image: &View,
        psf: &Psf,
        (stars, clipping): (Option<&Stars>, Option<f64>),
        fwhm: Option<f64>,
        memory_cap: usize,
    ) -> Result<Parted> {
        let goal = |stars: &Stars| {
            let [least, most] = GOAL_SHARES.map(|share| share * stars.fwhm());
            fwhm.unwrap_or(LEAST_GOAL.clamp(least, most)) / FWHM_PER_SIGMA
        };
        // The device rounds the level otherwise than the samples.
        let clipping =
            clipping.map_or(f64::from(f32::MAX).sqrt(), |level| level - 1e-6 * level.abs());
        let side = (SKY_CELL * psf.width()).clamp(SKY_CELL_LIMITS[0], SKY_CELL_LIMITS[1]) as usize;
        let sky = Sky::of(image, side, clipping);
        let channels = Channel::each_colour(image.shape().layout, sky.sigma);
        let lights = Lights { psf, sky, clipping, star_sigma: stars.map(goal) };

        let lanes = |tile: Region| -> Vec<_> {
            let frame = [tile.with_halo.width(), tile.with_halo.height()];
            let domain = Operator::padded(frame, psf.reach.map(|reach| 2 * reach + HALO), [1; 2]);
            channels.iter().map(|c| Lane { domain, ..Lane::new(image, tile, c, 0.0) }).collect()
        };
        let bytes = |tile| Lights::footprint(&self.gpu, &lanes(tile));
        let most_side = if stars.is_some() { usize::MAX } else { LAMP_TILE_SIDE };
        let halo = HALO + 3 * psf.reach[0].max(psf.reach[1]);
        let fits = |tile| bytes(tile).is_some_and(|bytes| bytes <= memory_cap);
        let has_lamp = |area: Rect| {
            let mut colours = area.positions().filter_map(|(x, y)| image.colour(x, y)).flatten();
            colours.any(|value| f64::from(value) >= clipping)
        };

        let blank = || Image::zeros(image.shape(), SampleType::F32);
        let (mut rest, mut hidden, mut sharp) = (image.to_image(), blank(), blank());
        for tile in cut(image, [halo, QUAD, most_side], fits) {
            if stars.is_none() && !has_lamp(tile.with_halo) {
                continue;
            }
            let lanes = lanes(tile);
            begin(&self.gpu, bytes(tile), memory_cap)?;
            let (batch, mut work) = Batch::load(&self.gpu, &lanes)?;
            let layers = lights.separate(&batch, &mut work)?;
            batch.store(work, &layers.rest, Batch::UNBOUNDED)?.write_to(&mut rest)?;
            for (plane, image) in [(&layers.hidden, &mut hidden), (&layers.sharp, &mut sharp)] {
                batch.store(self.gpu.record(), plane, [0.0, f32::MAX])?.write_to(image)?;
            }
        }
        let layout = image.shape().layout;
        let rest = Image::from_rows(image.shape(), SampleType::F32, |y| {
            let (mut row, hidden) = (rest.row(y), hidden.row(y));
            for (pixel, hidden) in
                row.chunks_mut(layout.channels()).zip(hidden.chunks(layout.channels()))
            {
                if hidden[..layout.colours()].iter().any(|&mark| mark > 0.0) {
                    pixel[..layout.colours()].fill(f64::NAN);
                }
            }
            row
        });
        Ok(Parted { rest, sharp })
    }
}
