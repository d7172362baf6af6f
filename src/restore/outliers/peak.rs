//! Samples that stand above or below their neighbours.

use crate::View;
use crate::raster::{Rect, Sample, Shape, median, with_values};
use std::array::from_fn;

/// A peak is looked at if it stands this many typical steps above three of the four samples beside it.
const LEAST_STEPS: f64 = 3.0;
/// One that is this many times as high again is no measurement, and stays as a missing pixel does.
const MOST_STEPS: f64 = 1e8;
/// The noise around a peak is measured this far from it.
const NOISE_REACH: usize = 3;
/// The median size of a second difference of Gaussian noise, in σ.
const MEDIAN_BEND: f64 = 1.65;
/// In σ: how far noise alone lifts the highest of eight samples over the third lowest. A dark peak is
/// allowed the most that is likely. A bright one may be a star, and is allowed only the mean.
const CHANCE_LIFTS: [f64; 2] = [3.0, 1.9];
/// A sample at an extreme with more equal neighbours than this is part of a plateau.
const MOST_EQUAL_NEIGHBOURS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Dark,
    Bright,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Dark, Self::Bright];
}

pub(super) struct Peak {
    /// Its index in the image.
    pub sample: usize,
    pub side: Side,
    /// From the neighbour that is third furthest from it.
    pub height: f64,
    /// The same for its highest neighbour.
    highest_neighbour: f64,
    /// How far the samples beside it stand above those at its corners, along the axis where that is
    /// less. Neither a slope nor a second fault adds to it.
    pub spill: f64,
    /// Of the noise and fine texture around it. 0 in a drawing.
    pub sigma: f64,
    /// What it would be without the peak.
    pub ground: f64,
    /// Whether it has the image's lowest or highest value.
    pub is_extreme: bool,
}

impl Peak {
    /// Whether there is noise around it, and it is more than so many σ high.
    pub fn is_over(&self, sigmas: f64) -> bool {
        self.sigma > 0.0 && self.height > sigmas * self.sigma
    }

    /// The share of its height that its highest neighbour has beyond chance.
    pub fn neighbour_share(&self) -> f64 {
        (self.highest_neighbour - CHANCE_LIFTS[self.side as usize] * self.sigma) / self.height
    }
}

pub(super) struct Finder<'a> {
    image: &'a View<'a>,
    least_step: f32,
    extremes: [f64; 2],
}

impl<'a> Finder<'a> {
    /// `roughness` is the typical difference between neighbours.
    pub fn new(image: &'a View<'a>, roughness: f64) -> Self {
        Self { image, least_step: (LEAST_STEPS * roughness) as f32, extremes: image.extremes() }
    }

    pub fn peaks(&self, y: usize) -> Vec<Peak> {
        let shape = self.image.shape();
        with_values!(self.image, values => {
            let plane = Plane { values, shape };
            let peaks = plane.candidates(y, self.least_step).filter_map(|at| plane.peak(at, self.extremes));
            peaks.filter(|peak| peak.height < MOST_STEPS * f64::from(self.least_step)).collect()
        })
    }

    /// The samples of a row that have an extreme value and are no part of a plateau, each with the
    /// value of its other neighbours.
    pub fn impulses(&self, y: usize) -> Vec<(usize, f64)> {
        let shape = self.image.shape();
        let length = shape.width * shape.layout.channels();
        with_values!(self.image, values => {
            let plane = Plane { values, shape };
            let replacement = |at: usize| {
                let value = plane.get(at).filter(|value| self.extremes.contains(value))?;
                let mut around = plane.neighbours(at);
                let equal = around.iter().filter(|&&other| other == value).count();
                around.retain(|other| !self.extremes.contains(other));
                (equal <= MOST_EQUAL_NEIGHBOURS && !around.is_empty()).then(|| (at, middle(&around)))
            };
            (y * length..(y + 1) * length).filter_map(replacement).collect()
        })
    }
}

/// An image's samples in their own type.
struct Plane<'a, T> {
    values: &'a [T],
    shape: Shape,
}

impl<T: Sample> Plane<'_, T> {
    /// `None` for alpha, and for a pixel that is missing.
    fn get(&self, at: usize) -> Option<f64> {
        let (layout, channel) = (self.shape.layout, at % self.shape.layout.channels());
        let pixel: [f64; 4] = from_fn(|c| self.values[at - channel + c % layout.channels()].into());
        layout.present(&pixel[..layout.channels()])?.get(channel).copied()
    }

    /// The samples of a row that may be peaks. Vector instructions rule most out quickly.
    fn candidates(&self, y: usize, least_step: f32) -> impl Iterator<Item = usize> {
        let (channels, last) = (self.shape.layout.channels(), self.shape.height - 1);
        let length = self.shape.width * channels;
        let row = |y: usize| self.values[y * length..][..length].iter().map(|&v| v.into() as f32);
        // Beyond the edges the image is mirrored.
        let (above, below) =
            (row(y.abs_diff(1).min(last)), row(last - last.abs_diff(y + 1).min(last)));
        let mut padded: Vec<f32> = row(y).skip(channels).take(channels).chain(row(y)).collect();
        padded.extend(row(y).skip(length.saturating_sub(2 * channels)).take(channels));
        let beside = padded.iter().zip(padded.iter().skip(2 * channels));
        let stands_out = |steps: [f32; 4]| {
            let count =
                |sign: f32| steps.iter().map(|step| u8::from(sign * step > least_step)).sum::<u8>();
            (count(1.0) >= 3) | (count(-1.0) >= 3)
        };
        let steps = row(y).zip(beside).zip(above.zip(below)).map(
            |((value, (&left, &right)), (above, below))| {
                [left, right, above, below].map(|other| value - other)
            },
        );
        let flags: Vec<bool> = steps.map(stands_out).collect();
        (y * length..).zip(flags).filter(|pair| pair.1).map(|pair| pair.0)
    }

    /// The same channel's samples up to so many pixels away.
    fn around(&self, at: usize, reach: usize) -> impl Iterator<Item = (usize, [usize; 2])> {
        let (width, channels) = (self.shape.width, self.shape.layout.channels());
        let (x, y) = (at / channels % width, at / channels / width);
        let square = Rect::pixel(x, y);
        let positions = square.grown(reach, Rect::whole(self.shape)).positions();
        positions.map(move |(x, y)| ((y * width + x) * channels + at % channels, [x, y]))
    }

    /// In rising order.
    fn neighbours(&self, at: usize) -> Vec<f64> {
        let others = self.around(at, 1).filter(|other| other.0 != at);
        let mut values: Vec<_> = others.filter_map(|other| self.get(other.0)).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    fn peak(&self, at: usize, extremes: [f64; 2]) -> Option<Peak> {
        let (value, mut around) = (self.get(at)?, self.neighbours(at));
        let ground = (around.len() >= 3).then(|| middle(&around))?;
        let (side, sign) = if value > ground { (Side::Bright, 1.0) } else { (Side::Dark, -1.0) };
        if side == Side::Dark {
            around.reverse();
        }
        let lift = |other: f64| sign * (other - around[around.len() / 4]);
        let (height, neighbours) =
            (lift(value), [1, 2].map(|rank| lift(around[around.len() - rank])));
        // One neighbour may be a fault too, if the others are level. On a star's flank they are not.
        (2.0 * neighbours[0] < height || 4.0 * neighbours[1] < height).then(|| Peak {
            sample: at,
            side,
            height,
            highest_neighbour: neighbours[0],
            spill: self.spills(at).map(|spill| sign * spill).into_iter().fold(f64::MAX, f64::min),
            sigma: self.sigma(at),
            ground,
            is_extreme: value == extremes[side as usize],
        })
    }

    /// Across and down: the mean of the samples beside one, less the middle of those at its corners.
    fn spills(&self, at: usize) -> [f64; 2] {
        let pixel = at / self.shape.layout.channels();
        let own = [pixel % self.shape.width, pixel / self.shape.width];
        let mean = |differs: [bool; 2]| {
            let chosen = self
                .around(at, 1)
                .filter(|(_, place)| [0, 1].map(|i| place[i] != own[i]) == differs);
            let mut values: Vec<_> = chosen.filter_map(|other| self.get(other.0)).collect();
            values.sort_by(f64::total_cmp);
            (!values.is_empty()).then(|| middle(&values))
        };
        let corners = mean([true; 2]);
        [[true, false], [false, true]]
            .map(|axis| mean(axis).zip(corners).map_or(0.0, |(a, b)| a - b))
    }

    /// From the second differences along rows and columns, which a slope does not change.
    fn sigma(&self, at: usize) -> f64 {
        let Shape { width, height, layout } = self.shape;
        let mut bends = Vec::new();
        for (centre, place) in self.around(at, NOISE_REACH) {
            for (axis, length, step) in [(0, width, 1), (1, height, width)] {
                if (1..length - 1).contains(&place[axis]) {
                    let step = step * layout.channels();
                    if let [Some(a), Some(b), Some(c)] =
                        [centre - step, centre, centre + step].map(|i| self.get(i))
                    {
                        bends.push((a - 2.0 * b + c).abs());
                    }
                }
            }
        }
        median(bends).unwrap_or(0.0) / MEDIAN_BEND
    }
}

/// The mean of the middle half of sorted values.
fn middle(sorted: &[f64]) -> f64 {
    let half = &sorted[sorted.len() / 4..sorted.len() - sorted.len() / 4];
    half.iter().sum::<f64>() / half.len() as f64
}
