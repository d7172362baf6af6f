//! A 3-D PSF from a stack of beads: their mean, each moved onto its centre.

use crate::imaging::{half_height_width, index_in, places};
use crate::raster::{Rect, median};
use crate::{Error, Image, Result, VolumePsf};
use rayon::prelude::*;

/// In σ of the smoothed stack.
const LEAST_HEIGHT: f64 = 12.0;
/// Peaks under this share of the bright ones are haze, rings or dirt.
const LEAST_SHARE: f64 = 0.15;
/// Beads that are wider than the typical one by this factor are clumps.
const MOST_WIDENING: f64 = 1.25;
/// In full widths at half the height, along z and across: the PSF's reach, and how close two beads may be.
const REACH: [f64; 2] = [3.5, 7.0];
const LEAST_DISTANCE: f64 = 4.0;
const MOST_BEADS: usize = 200;

/// Brightness over the background, with NaN where it is not known.
struct Volume {
    size: [usize; 3],
    values: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Bead {
    centre: [f64; 3],
    widths: [f64; 3],
    height: f64,
}

impl Volume {
    fn at(&self, place: [usize; 3]) -> f64 {
        self.values[index_in(self.size, place)].into()
    }

    /// By Keys's cubic (1981), which hardly widens a spot. NaN outside.
    fn between(&self, place: [f64; 3]) -> f64 {
        if (0..3).any(|axis| !(0.0..=self.size[axis] as f64 - 1.0).contains(&place[axis])) {
            return f64::NAN;
        }
        let keys = |x: f64| match x.abs() {
            x @ ..1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            x => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        };
        let term = |step: [usize; 3]| {
            let node = [0, 1, 2].map(|axis| place[axis].floor() + step[axis] as f64 - 1.0);
            let inside = [0, 1, 2].map(|axis| (node[axis] as usize).min(self.size[axis] - 1));
            self.at(inside) * (0..3).map(|axis| keys(node[axis] - place[axis])).product::<f64>()
        };
        places([4; 3]).map(term).sum()
    }

    /// By (1, 2, 1)/4 along each axis.
    fn smoothed(&self) -> Self {
        let ([_, height, width], mut values) = (self.size, self.values.clone());
        for (stride, length) in [height * width, width, 1].into_iter().zip(self.size) {
            let smooth = |index: usize| {
                let place = index / stride % length;
                let before = if place > 0 { index - stride } else { index };
                let after = if place + 1 < length { index + stride } else { index };
                (values[before] + 2.0 * values[index] + values[after]) / 4.0
            };
            values = (0..values.len()).into_par_iter().map(smooth).collect();
        }
        Self { size: self.size, values }
    }

    /// The values through a place along one axis.
    fn profile(&self, mut place: [usize; 3], axis: usize) -> Vec<f64> {
        let at = |index| {
            place[axis] = index;
            self.at(place)
        };
        (0..self.size[axis]).map(at).collect()
    }

    /// The peaks over `least` that are not on a face, highest first.
    fn peaks(&self, least: f64) -> Vec<[usize; 3]> {
        let is_peak = |&at: &[usize; 3]| {
            let around = |step: [usize; 3]| self.at([0, 1, 2].map(|a| at[a] + step[a] - 1));
            self.at(at) > least
                && (0..3).all(|axis| (1..self.size[axis] - 1).contains(&at[axis]))
                && places([3; 3]).all(|step| around(step) <= self.at(at))
        };
        let mut peaks: Vec<_> = places(self.size).filter(is_peak).collect();
        peaks.sort_by(|&a, &b| self.at(b).total_cmp(&self.at(a)));
        peaks
    }
}

impl VolumePsf {
    /// Measures the beads in the planes of a z-stack, whose spacing along z, y and x is `voxel` µm. Also
    /// returns how many it took. Beads that are clipped, in clumps or close to others are left out.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if no bead is left, or the planes differ in size or type.
    pub fn from_beads(planes: &[&Image], voxel: Option<[f64; 3]>) -> Result<(Self, usize)> {
        let none =
            || Error::InvalidImage("it has no bead that stands alone and is not clipped".into());
        let first = planes.first().ok_or_else(none)?;
        planes.iter().try_for_each(|plane| first.check_comparable(plane))?;
        let (shape, mut values) = (first.shape(), Vec::new());
        for plane in planes {
            let brightness =
                |(x, y)| plane.colour(x, y).map_or(f32::NAN, |c| c.iter().sum::<f32>() / 3.0);
            values.extend(Rect::whole(shape).positions().map(brightness));
        }
        let thinned = |values: &[f32]| -> Vec<f64> {
            let values = values.iter().step_by((values.len() >> 16) | 1);
            values.filter(|value| value.is_finite()).map(|&value| value.into()).collect()
        };
        let ground = median(thinned(&values)).ok_or_else(none)? as f32;
        values.iter_mut().for_each(|value| *value -= ground);
        let volume = Volume { size: [planes.len(), shape.height, shape.width], values };
        let smooth = volume.smoothed();
        // Haze lies above the ground, so the noise is read from below it.
        let below = thinned(&smooth.values).into_iter().filter(|&value| value < 0.0);
        let sigma = -1.48 * median(below).unwrap_or(0.0);

        let (all, chosen) = beads(&volume, &smooth, sigma).ok_or_else(none)?;
        Ok((mean_of(&volume, &all, &chosen, voxel)?, chosen.len()))
    }
}

/// Everything that shines, and the beads among that which can be used.
fn beads(volume: &Volume, smooth: &Volume, sigma: f64) -> Option<(Vec<Bead>, Vec<Bead>)> {
    let peaks = smooth.peaks(LEAST_HEIGHT * sigma);
    let bright = smooth.at(*peaks.get(peaks.len().min(40) / 20)?);
    let top = volume.values.iter().copied().fold(f32::MIN, f32::max);
    let is_clipped = volume.values.iter().filter(|&&value| value == top).count() > 2;
    let mut all: Vec<Bead> = Vec::new();
    for &at in
        peaks.iter().take_while(|&&at| smooth.at(at) > LEAST_SHARE * bright).take(20 * MOST_BEADS)
    {
        let profiles = [0, 1, 2].map(|axis| smooth.profile(at, axis));
        let centre = [0, 1, 2].map(|axis| {
            let [before, own, after] =
                [0, 1, 2].map(|i| profiles[axis][at[axis] + i - 1].max(1e-30).ln());
            at[axis] as f64 + (after - before) / (2.0 * (2.0 * own - before - after)).max(1e-30)
        });
        // Smoothing has added the square of 1.67 voxels.
        let width = |axis: usize| {
            (half_height_width(&profiles[axis], at[axis]).powi(2) - 2.8).max(1.0).sqrt()
        };
        let is_saturated = is_clipped && volume.at(at) >= top.into();
        let height = if is_saturated { f64::INFINITY } else { smooth.at(at) };
        let bead = Bead { centre, widths: [0, 1, 2].map(width), height };
        // A weaker peak beside or above a bead is a part of it.
        let is_part = |other: &Bead| {
            (1..3).all(|a| (other.centre[a] - centre[a]).abs() < other.widths[a])
                && (other.centre[0] - centre[0]).abs() < REACH[0] * other.widths[0]
        };
        if !all.iter().any(is_part) {
            all.push(bead);
        }
    }
    let typical = typical_widths(&all);
    let is_usable = |&&bead: &&Bead| {
        let is_near = |other: &&Bead| distance(bead.centre, other.centre, typical) < LEAST_DISTANCE;
        bead.height.is_finite()
            && (0..3).all(|axis| {
                (1.0 / MOST_WIDENING..MOST_WIDENING).contains(&(bead.widths[axis] / typical[axis]))
            })
            && all.iter().filter(is_near).count() == 1
    };
    let chosen: Vec<_> = all.iter().filter(is_usable).copied().take(MOST_BEADS).collect();
    (!chosen.is_empty()).then_some((all, chosen))
}

fn typical_widths(beads: &[Bead]) -> [f64; 3] {
    [0, 1, 2].map(|axis| median(beads.iter().map(|bead| bead.widths[axis])).unwrap_or(1.0))
}

/// In widths. Depth counts less, since haze reaches far along it.
fn distance(a: [f64; 3], b: [f64; 3], widths: [f64; 3]) -> f64 {
    let [z, y, x] = [0, 1, 2].map(|axis| (a[axis] - b[axis]) / widths[axis]);
    (z / 2.0).hypot(y.hypot(x))
}

/// The least-squares fit of one shape to all beads. Each is left out where something else is nearer.
fn mean_of(
    volume: &Volume,
    all: &[Bead],
    chosen: &[Bead],
    voxel: Option<[f64; 3]>,
) -> Result<VolumePsf> {
    let widths = typical_widths(chosen);
    let reach =
        [0, 1, 2].map(|a| ((REACH[a.min(1)] * widths[a]).round() as usize).min(volume.size[a] / 2));
    let size = reach.map(|reach| 2 * reach + 1);
    let rivals = |bead: &Bead| -> Vec<_> {
        let is_rival = |other: &&Bead| {
            (1e-9..3.0 * REACH[1]).contains(&distance(bead.centre, other.centre, widths))
        };
        all.iter().filter(is_rival).map(|other| other.centre).collect()
    };
    let rivals: Vec<_> = chosen.iter().map(rivals).collect();
    let tap = |at: [usize; 3]| {
        let (mut total, mut weight) = (0.0, 0.0);
        for (bead, rivals) in chosen.iter().zip(&rivals) {
            let place =
                [0, 1, 2].map(|axis| bead.centre[axis] + at[axis] as f64 - reach[axis] as f64);
            let (value, own) = (volume.between(place), distance(place, bead.centre, widths));
            if value.is_finite() && rivals.iter().all(|&rival| distance(place, rival, widths) > own)
            {
                total += bead.height * value;
                weight += bead.height * bead.height;
            }
        }
        if weight > 0.0 { total / weight } else { 0.0 }
    };
    let taps: Vec<_> = places(size).collect::<Vec<_>>().into_par_iter().map(tap).collect();
    // The rim of the focal slice has next to no light of the bead's own.
    let is_on_rim = |[z, y, x]: [usize; 3]| {
        z == reach[0] && (y % (size[1] - 1).max(1) == 0 || x % (size[2] - 1).max(1) == 0)
    };
    let ground =
        median(places(size).zip(&taps).filter(|p| is_on_rim(p.0)).map(|p| *p.1)).unwrap_or(0.0);
    VolumePsf::from_fn(reach, voxel, |at| {
        let tap = taps[index_in(size, at)];
        if tap == 0.0 { 0.0 } else { tap - ground }
    })
}
