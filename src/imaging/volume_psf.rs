//! Point spread functions in three dimensions.

use super::{Psf, PsfNote};
use crate::raster::median;
use crate::{Error, Result};

/// The most voxels of a PSF: from its centre to a face, and in all.
const MAX_REACH: usize = 2048;
const MAX_VOXELS: usize = 1 << 26;
/// Voxels whose sides differ by less than this share are taken to be the same.
const SAME_SIDE: f64 = 0.005;
/// A level around the spot is a background if it is this many times its own scatter.
const LEAST_BACKGROUND: f64 = 3.0;
/// A usual objective's spot is so many times as long as it is wide.
const USUAL_ELONGATION: f64 = 3.0;

/// The volume that one point of the scene makes. It sums to 1. Lengths are along z, y and x.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct VolumePsf {
    /// Voxels from the centre to the faces.
    pub(crate) reach: [usize; 3],
    /// Slice by slice, in reading order.
    taps: Vec<f64>,
    voxel: Option<[f64; 3]>,
    notes: Vec<PsfNote>,
}

pub(super) fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::InvalidOption(format!("the PSF {cause}"))
}

/// Each place in a volume of this size, in the order of storage.
pub(crate) fn places([depth, height, width]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..depth * height * width).map(move |i| [i / (height * width), i / width % height, i % width])
}

pub(crate) fn index_in([_, height, width]: [usize; 3], [z, y, x]: [usize; 3]) -> usize {
    (z * height + y) * width + x
}

impl VolumePsf {
    /// Takes values of any scale, slice by slice, with the origin at index ⌊size/2⌋ on each axis.
    /// `voxel` is their spacing in µm. An even background is removed, and an origin in the corner is
    /// recognised. [`VolumePsf::notes`] says what was done.
    ///
    /// # Errors
    /// If the values do not fit the size, are not finite, or sum to zero or less.
    pub fn new(size: [usize; 3], mut values: Vec<f64>, voxel: Option<[f64; 3]>) -> Result<Self> {
        let count = size.iter().try_fold(1_usize, |count, &side| count.checked_mul(side));
        if count != Some(values.len()) || values.is_empty() {
            return Err(invalid(format_args!("has {} values for {size:?}", values.len())));
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(invalid("holds NaN or infinite values"));
        }
        let (mut notes, mut peak) = (Vec::new(), peak_of(size, &values));
        if peak == [0; 3] && size.iter().all(|&side| side >= 4) {
            let turned =
                |at: [usize; 3]| [0, 1, 2].map(|a| (at[a] + size[a].div_ceil(2)) % size[a]);
            values = places(size).map(|at| values[index_in(size, turned(at))]).collect();
            peak = size.map(|side| side / 2);
            notes.push(PsfNote::Recentred);
        }
        if let Some(level) = background(size, &values, peak) {
            values.iter_mut().for_each(|value| *value -= level);
            notes.push(PsfNote::Background(level));
        }
        let offset = [0, 1, 2].map(|axis| peak[axis] as isize - (size[axis] / 2) as isize);
        notes.extend(offset.iter().any(|o| o.abs() > 1).then_some(PsfNote::PeakOffCentre(offset)));
        let is_inside = |at: [usize; 3]| (0..3).all(|axis| at[axis] < size[axis]);
        let tap = |at| if is_inside(at) { values[index_in(size, at)] } else { 0.0 };
        Ok(Self { notes, ..Self::from_fn(size.map(|side| side / 2), voxel, tap)? })
    }

    /// `tap` is given places that count from the corner.
    pub(crate) fn from_fn(
        reach: [usize; 3],
        voxel: Option<[f64; 3]>,
        tap: impl FnMut([usize; 3]) -> f64,
    ) -> Result<Self> {
        let mut taps: Vec<_> = places(checked_size(reach)?).map(tap).collect();
        let total: f64 = taps.iter().sum();
        if total <= 1e-6 * taps.iter().map(|tap| tap.abs()).sum::<f64>() {
            return Err(invalid("sums to zero or less, so it cannot be normalised"));
        }
        taps.iter_mut().for_each(|tap| *tap /= total);
        Ok(Self { reach, taps, voxel, notes: Vec::new() })
    }

    /// Depth, height and width, all odd.
    pub fn size(&self) -> [usize; 3] {
        self.reach.map(|reach| 2 * reach + 1)
    }

    /// The weights, slice by slice.
    pub fn taps(&self) -> &[f64] {
        &self.taps
    }

    /// Its spacing in µm, if that is known.
    pub fn voxel(&self) -> Option<[f64; 3]> {
        self.voxel
    }

    /// What [`VolumePsf::new`] changed or found odd. A user should be told.
    pub fn notes(&self) -> &[PsfNote] {
        &self.notes
    }

    /// The same light in voxels of another size. Without a size of its own, it is taken to have that one.
    ///
    /// # Errors
    /// If that would take too many voxels.
    pub fn resampled(&self, voxel: [f64; 3]) -> Result<Self> {
        let mut psf = self.clone();
        for (axis, old) in self.voxel.into_iter().flatten().enumerate() {
            let ratio = voxel[axis] / old;
            if (ratio - 1.0).abs() > SAME_SIDE {
                psf = psf.stretched(axis, ratio)?;
            }
        }
        Ok(Self { voxel: Some(voxel), notes: self.notes.clone(), ..psf })
    }

    /// New voxels are `ratio` old ones long. Each takes the difference, between its ends, of a cubic
    /// through the running sum of the old ones. That keeps the flux, and hardly widens the spot.
    fn stretched(&self, axis: usize, ratio: f64) -> Result<Self> {
        let (size, mut reach) = (self.size(), self.reach);
        reach[axis] = ((self.reach[axis] as f64 + 0.5) / ratio - 0.5).ceil().min(1e9) as usize;
        Self::from_fn(reach, None, |at| {
            let old = |index: isize| {
                let mut place = at;
                place[axis] = index as usize;
                let is_inside = (0..size[axis] as isize).contains(&index);
                if is_inside { self.taps[index_in(size, place)] } else { 0.0 }
            };
            let end = |side: f64| {
                (at[axis] as f64 - reach[axis] as f64 + side) * ratio + size[axis] as f64 / 2.0
            };
            // The part of an old voxel that lies before a place in it.
            let part = |place: f64| {
                let (index, t) = (place.floor() as isize, place - place.floor());
                let [before, own, after] = [index - 1, index, index + 1].map(old);
                let bends = (before - own) * (1.0 - t) + (own - after) * t;
                t * (own + (1.0 - t) * bends / 2.0)
            };
            let [first, last] = [end(-0.5), end(0.5)];
            let whole = (first.floor().max(0.0) as isize
                ..last.floor().min(size[axis] as f64) as isize)
                .map(old);
            whole.sum::<f64>() + part(last) - part(first)
        })
    }

    /// The slice through its peak.
    pub fn focal_slice(&self) -> Result<Psf> {
        let ([_, height, width], [z, ..]) = (self.size(), peak_of(self.size(), &self.taps));
        Psf::from_grid([width, height], &self.taps[z * height * width..][..height * width], 1)
    }

    /// A pixel's side over the step along z, as its spot suggests.
    pub(crate) fn likely_aspect(&self) -> f64 {
        let [z, y, x] = self.widths();
        z / (USUAL_ELONGATION * (y * x).sqrt())
    }

    /// The full widths at half its height, in voxels.
    pub fn widths(&self) -> [f64; 3] {
        let (size, peak) = (self.size(), peak_of(self.size(), &self.taps));
        [0, 1, 2].map(|axis| {
            let at = |index| {
                let mut place = peak;
                place[axis] = index;
                self.taps[index_in(size, place)]
            };
            half_height_width(&(0..size[axis]).map(at).collect::<Vec<_>>(), peak[axis])
        })
    }
}

/// Of the peak at this index of a profile, beyond which there are zeros.
pub(crate) fn half_height_width(profile: &[f64], peak: usize) -> f64 {
    let half = profile[peak] / 2.0;
    let to_half = |side: &mut dyn Iterator<Item = &f64>| {
        let (mut last, mut steps) = (profile[peak], 0.0);
        for &value in side.chain(&[0.0]) {
            if value <= half {
                return steps + (last - half) / (last - value);
            }
            (last, steps) = (value, steps + 1.0);
        }
        steps
    };
    to_half(&mut profile[..peak].iter().rev()) + to_half(&mut profile[peak + 1..].iter())
}

pub(super) fn checked_size(reach: [usize; 3]) -> Result<[usize; 3]> {
    if reach.iter().any(|&reach| reach > MAX_REACH) {
        return Err(invalid(format_args!(
            "would reach more than {MAX_REACH} voxels from its centre"
        )));
    }
    if reach.iter().map(|&reach| 2.0 * reach as f64 + 1.0).product::<f64>() > MAX_VOXELS as f64 {
        return Err(invalid(format_args!("would have more than {MAX_VOXELS} voxels")));
    }
    Ok(reach.map(|reach| 2 * reach + 1))
}

fn peak_of(size: [usize; 3], values: &[f64]) -> [usize; 3] {
    // Among equals, the one nearest the centre.
    let distance = |at: [usize; 3]| (0..3).map(|a| at[a].abs_diff(size[a] / 2)).sum::<usize>();
    let highest = places(size)
        .zip(values)
        .max_by(|a, b| a.1.total_cmp(b.1).then_with(|| distance(b.0).cmp(&distance(a.0))));
    highest.map_or([0; 3], |pair| pair.0)
}

/// The level on the rim of the focal slice, where a spot has next to no light, if that level is even.
fn background(size: [usize; 3], values: &[f64], peak: [usize; 3]) -> Option<f64> {
    let [_, height, width] = size;
    let is_on_rim = |&[_, y, x]: &[usize; 3]| y == 0 || x == 0 || y + 1 == height || x + 1 == width;
    let rim = places([1, height, width]).filter(is_on_rim);
    let rim: Vec<_> = rim.map(|[_, y, x]| values[index_in(size, [peak[0], y, x])]).collect();
    let level = median(rim.iter().copied())?;
    let scatter = 1.48 * median(rim.iter().map(|value| (value - level).abs()))?;
    let is_spot = values[index_in(size, peak)] > 1.05 * level && height.min(width) >= 7;
    (is_spot && level > LEAST_BACKGROUND * scatter).then_some(level)
}
