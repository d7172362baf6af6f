//! Finding stars or beads, and the PSF that they share.
//!
//! The PSF is a profile plus a table of what that misses, as in Stetson, "DAOPHOT: a computer program
//! for crowded-field stellar photometry" (1987).

use super::moffat::{Profile, Star};
use super::scene::{levels, sigma};
use super::{Field, Scene};
use crate::raster::{Rect, median, quantile};
use crate::{Psf, PsfOrigin, Result};
use rayon::prelude::*;

/// Each block offers its brightest peak. A large image is searched in so many of them.
const BLOCK_SIDE: usize = 32;
const MOST_BLOCKS: usize = 4096;
/// So many blocks tell whether most of the image is sky.
const SAMPLED_BLOCKS: usize = 64;
/// In σ. The darker half of a block of sky spans less than this.
const MOST_SKY_SPREAD: f64 = 2.5;
/// In σ: the lowest peak that is fitted.
const LEAST_HEIGHT: f64 = 10.0;
const MOST_FITTED: usize = 40;
/// Of the fitted peaks, this share have to be stars of about one width.
const LEAST_AGREEING: f64 = 0.3;
const WIDTH_TOLERANCE: f64 = 0.25;
/// In pixels. Narrower peaks are hot pixels, and wider ones no stars.
const WIDTHS: std::ops::Range<f64> = 0.8..16.0;
/// In widths: how far a star is fitted, and how far the PSF reaches.
const FITTED_REACH: f64 = 2.5;
const PSF_REACH: f64 = 4.5;
/// In standard errors. What the profile misses counts only beyond this.
const SIGNIFICANCE: f64 = 4.0;

pub(crate) struct Stars {
    /// Each one's brightest pixel in the image, and its fit.
    members: Vec<Member>,
    profile: Profile,
}

struct Member {
    peak: [usize; 2],
    field: Field,
    sigma: f64,
    star: Star,
}

impl Stars {
    /// `None` unless the image is mostly sky, and its bright peaks are stars of one width.
    pub fn find(scene: &Scene) -> Option<Self> {
        let whole = scene.whole();
        let blocks = |most: usize| {
            let count = whole.piece_count(BLOCK_SIDE, BLOCK_SIDE);
            let indices = (0..count).into_par_iter().step_by((count / most) | 1);
            indices.map(move |index| whole.piece(BLOCK_SIDE, BLOCK_SIDE, index))
        };
        let is_sky = |block| {
            let field = scene.cut(block);
            levels(&field, [0.1, 0.5])
                .map(|[low, mid]| mid - low <= MOST_SKY_SPREAD * sigma(&field))
        };
        let verdicts: Vec<_> = blocks(SAMPLED_BLOCKS).filter_map(is_sky).collect();
        if 2 * verdicts.iter().filter(|&&is_sky| is_sky).count() <= verdicts.len() {
            return None;
        }
        let mut peaks: Vec<_> = blocks(MOST_BLOCKS).filter_map(|b| brightest(scene, b)).collect();
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        peaks.truncate(MOST_FITTED);
        let mut members: Vec<_> = peaks.par_iter().filter_map(|p| Member::at(scene, p.1)).collect();
        members.retain(|member| WIDTHS.contains(&member.star.profile.fwhm()));
        // Galaxies and pairs are wider than stars.
        let mut widths: Vec<_> = members.iter().map(|member| member.star.profile.fwhm()).collect();
        let usual = quantile(&mut widths, LEAST_AGREEING)?;
        members.retain(|member| (member.star.profile.fwhm() / usual - 1.0).abs() < WIDTH_TOLERANCE);
        if (members.len() as f64) < LEAST_AGREEING * peaks.len() as f64 {
            return None;
        }
        // The brighter half knows the wings best.
        let bright = &members[..members.len().div_ceil(2)];
        let middle =
            |of: &dyn Fn(Profile) -> f64| median(bright.iter().map(|m| of(m.star.profile)));
        let shape = [middle(&|p| p.shape[0])?, middle(&|p| p.shape[1])?, middle(&|p| p.shape[2])?];
        Some(Self { profile: Profile { shape, wings: middle(&|p| p.wings)? }, members })
    }

    /// In pixels.
    pub fn fwhm(&self) -> f64 {
        self.profile.fwhm()
    }

    /// The median width of the same stars in another picture of the scene, which starts at `corner`.
    pub fn fwhm_in(&self, scene: &Scene, corner: [usize; 2]) -> Option<f64> {
        let width = |member: &Member| {
            let peak = [0, 1].map(|axis| member.peak[axis] + corner[axis]);
            Some(Member::at(scene, peak)?.star.profile.fwhm())
        };
        median(self.members.par_iter().filter_map(width).collect::<Vec<_>>())
    }

    pub fn psf(&self) -> Result<Psf> {
        let reach = (PSF_REACH * self.fwhm()).ceil() as usize;
        let tap = |x: usize, y: usize| {
            let offset = [x, y].map(|place| place as f64 - reach as f64);
            (self.profile.at(offset) + self.missed(offset).unwrap_or(0.0)).max(0.0)
        };
        let taps = Field::from_fn(2 * reach + 1, 2 * reach + 1, tap);
        let psf = Psf::from_grid([2 * reach + 1; 2], taps.as_slice(), 1)?;
        Ok(psf.with_origin(PsfOrigin::Stars(self.members.len())))
    }

    /// What the stars have beyond their fits at this offset, as a share of their height.
    fn missed(&self, offset: [f64; 2]) -> Option<f64> {
        let misses: Vec<_> = self.members.iter().filter_map(|m| m.missed(offset)).collect();
        let miss = median(misses.iter().map(|pair| pair.0))
            .filter(|_| 2 * misses.len() > self.members.len())?;
        let scatter = median(misses.iter().map(|pair| (pair.0 - miss).abs().max(pair.1)))?;
        let chance = SIGNIFICANCE * scatter / (misses.len() as f64).sqrt();
        Some(miss - miss.clamp(-chance, chance))
    }
}

impl Member {
    fn at(scene: &Scene, peak: [usize; 2]) -> Option<Self> {
        let around = |reach: usize| {
            let [left, top] = peak;
            let rect = Rect::pixel(left, top).grown(reach, scene.whole());
            (scene.cut(rect), [left - rect.left, top - rect.top])
        };
        let (wide, [x, y]) = around(WIDTHS.end as usize);
        let half = levels(&wide, [0.25])?[0].midpoint(wide[(x, y)]);
        let run = |(across, down): (isize, isize)| {
            let value = |step: isize| {
                wide.get((x.checked_add_signed(across * step)?, y.checked_add_signed(down * step)?))
            };
            (1..).map_while(value).take_while(|&&value| value > half).count() as f64 + 0.5
        };
        let fwhm = ([(1, 0), (-1, 0), (0, 1), (0, -1)].map(run).iter().sum::<f64>() / 2.0).max(1.5);
        let (field, within) = around((FITTED_REACH * fwhm).ceil().max(5.0) as usize);
        // A picture of a PSF may have no noise.
        let sigma = sigma(&wide).max(1e-4 * (wide[(x, y)] - half));
        Some(Self { star: Star::fit(&field, within, fwhm, sigma)?, peak, field, sigma })
    }

    /// The misfit at an offset from the centre, and the noise, as shares of the height.
    fn missed(&self, offset: [f64; 2]) -> Option<(f64, f64)> {
        let place = [0, 1].map(|axis| self.star.centre[axis] + offset[axis]);
        let corner = |step: [f64; 2]| {
            let at = [0, 1].map(|axis| place[axis].floor() + step[axis]);
            let value = self.field.get((at[0] as usize, at[1] as usize))?;
            let share = (1.0 - (at[0] - place[0]).abs()) * (1.0 - (at[1] - place[1]).abs());
            (value.is_finite() && at[0].min(at[1]) >= 0.0)
                .then(|| share * (value - self.star.at(at)))
        };
        let miss: Option<f64> =
            [[0., 0.], [1., 0.], [0., 1.], [1., 1.]].into_iter().map(corner).sum();
        Some((miss? / self.star.height, self.sigma / self.star.height))
    }
}

/// The height and the place of a block's brightest peak that is neither clipped nor a lone pixel.
fn brightest(scene: &Scene, block: Rect) -> Option<(f64, [usize; 2])> {
    const REACH: usize = 2;
    /// The least share of its height that a star has in a neighbour on each axis.
    const LEAST_SPILL: f64 = 0.05;
    let rect = block.grown(REACH, scene.whole());
    let field = scene.cut(rect);
    let ([ground], sigma) = (levels(&field, [0.25])?, sigma(&field));
    let peak = |(x, y): (usize, usize)| {
        let height = field[(x, y)] - ground;
        let around = || field.view((x - REACH, y - REACH), (2 * REACH + 1, 2 * REACH + 1));
        let spills = [[(x - 1, y), (x + 1, y)], [(x, y - 1), (x, y + 1)]]
            .map(|[a, b]| field[a].max(field[b]) - ground);
        (height > LEAST_HEIGHT * sigma
            && spills.iter().all(|&spill| spill > (LEAST_SPILL * height).max(2.5 * sigma))
            && around().iter().all(|&value| value <= field[(x, y)]))
        .then_some((height, [rect.left + x, rect.top + y]))
    };
    let [right, bottom] = [rect.width(), rect.height()].map(|side| side.saturating_sub(REACH));
    let inner = Rect { left: REACH, top: REACH, right, bottom };
    inner.positions().filter_map(peak).max_by(|a, b| a.0.total_cmp(&b.0))
}
