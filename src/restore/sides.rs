//! Denoising a volume's side views too. The network's errors differ from view to view, so their mean is
//! better than any one. See Majee and others, "Multi-slice fusion for sparse-view and limited-angle 4D
//! CT reconstruction" (2021).

use super::job::Job;
use super::neighbours::{Neighbour, Neighbourhood};
use super::working::Working;
use super::{Calibration, Engine, NoData, Options, Outliers, calibration};
use crate::imaging::Units;
use crate::noise::NoiseModel;
use crate::optics::Scene;
use crate::raster::Rect;
use crate::{Image, Prior, Result, SampleType, Samples, Shape};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The sections on either side that are merged into one.
const REACH: isize = 2;
/// About so many pixels of sections are solved as one sheet.
const SHEET_PIXELS: usize = 1 << 20;
/// The side and the depth of the part on which the risk is estimated.
const WINDOW: [usize; 2] = [48, 16];
/// The probe, as a share of the noise. Weights and matches change in jumps, so it is not small.
const PROBE_SHARE: f64 = 0.25;
/// Side views with a lower weight gain too little for their time. With the upper one, all three count alike.
const WEIGHTS: [f64; 2] = [0.15, 2.0 / 3.0];
/// The window's side views are mostly border, and its structure is the richest, so it understates their
/// weight. That goes halfway to the usual one of simulated volumes, but at most by this factor.
const USUAL_WEIGHT: f64 = 0.6;
const MOST_RAISING: f64 = 3.0;

/// The axis along which sections follow each other.
#[derive(Clone, Copy)]
enum View {
    Z,
    Y,
    X,
}

/// Samples in working units, as (z, y, x, channel).
#[derive(Clone)]
pub(super) struct Cuboid {
    pub shape: Shape,
    pub values: Vec<f32>,
}

/// What the side views of a series share.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Sides {
    /// For floats in working units.
    calibration: Calibration,
    pub working: Working,
    /// Of the mean of both side views, beside the plane's own result.
    pub weight: f64,
}

/// What the side views make of one plane.
#[derive(Debug)]
pub(super) struct SideEstimate {
    pub values: Vec<f32>,
    pub units: Units,
    pub weight: f64,
}

impl Cuboid {
    pub fn plane_length(&self) -> usize {
        self.shape.pixels() * self.shape.layout.channels()
    }

    pub fn push(&mut self, plane: &Image) {
        self.values.extend_from_slice(bytemuck::cast_slice(plane.bytes()));
    }

    /// The sections, their rows and their columns, each as a count and a stride in pixels.
    fn axes(&self, view: View) -> [(usize, usize); 3] {
        let z = (self.values.len() / self.plane_length(), self.shape.pixels());
        let (y, x) = ((self.shape.height, self.shape.width), (self.shape.width, 1));
        match view {
            View::Z => [z, y, x],
            View::Y => [y, z, x],
            View::X => [x, z, y],
        }
    }

    /// For each row of a sheet, its first pixel. The sheet has these sections, moved on by `shift`, one
    /// below the other. Every second one is upside down, so that no edge lies between them.
    fn sheet_rows(&self, view: View, sections: Range<usize>, shift: isize) -> Vec<Option<usize>> {
        let [(count, section_stride), (rows, row_stride), _] = self.axes(view);
        let row = |section: usize, row: usize| {
            let row = if section % 2 == 1 { rows - 1 - row } else { row };
            let section = section.checked_add_signed(shift).filter(|&section| section < count)?;
            Some(section * section_stride + row * row_stride)
        };
        sections.flat_map(|section| (0..rows).map(move |index| row(section, index))).collect()
    }

    fn sheet(&self, view: View, rows: &[Option<usize>]) -> Result<Image> {
        let ((width, stride), channels) = (self.axes(view)[2], self.shape.layout.channels());
        let mut samples = vec![f32::NAN; rows.len() * width * channels];
        samples.par_chunks_mut(width * channels).zip(rows).for_each(|(row, first)| {
            let Some(first) = first else { return };
            for (x, pixel) in row.chunks_mut(channels).enumerate() {
                pixel.copy_from_slice(&self.values[(first + x * stride) * channels..][..channels]);
            }
        });
        Image::new(Shape::new(width, rows.len(), self.shape.layout), Samples::F32(samples))
    }
}

impl Sides {
    /// `None` if the side views do not help. `planes` follow each other along z, and `spread` stands
    /// for their whole volume.
    pub fn choose(
        engine: &Engine,
        planes: &[(Cow<Image>, Options)],
        spread: &[Cow<Image>],
    ) -> Result<Option<Self>> {
        let (images, options): (Vec<_>, _) =
            (spread.iter().map(|image| &**image).collect(), &planes[0].1);
        let sample = calibration::sample(&images, false)?;
        let plain = options.clone().prior(Prior::Network).alpha(1.0).validity(None).reference(None);
        let mut calibration = Job::with(engine, &sample, &plain, &|_| {}, |job| job.calibrate())?;
        let found = &mut calibration.0[0];
        let has_lost_colour =
            found.channels.len() == 1 && !images.iter().all(|image| image.is_grey());
        // Noise that is correlated within the planes has no description in the side views.
        if has_lost_colour || !found.noise.iter().all(|noise| noise.is_white() && noise.sigma > 0.0)
        {
            return Ok(None);
        }
        found.choice.reports.iter_mut().for_each(|report| report.alpha = report.sigma);
        let working = found.working;
        (found.kind.1, found.working.units) = (SampleType::F32, Units::SAME);
        let mut sides = Self { calibration, working, weight: 0.0 };

        let (whole, first) =
            (Rect::whole(images[0].shape()), planes.len().saturating_sub(WINDOW[1]) / 2);
        let cleaned = |(image, options): &(Cow<Image>, Options)| {
            Neighbour::new(image, options, Some(working))
        };
        let middle = cleaned(&planes[planes.len() / 2])?.image;
        let [area] = Scene::unclipped(&middle, Default::default()).richest([WINDOW[0]]);
        let area = area.square_around(WINDOW[0], whole);
        let shape = Shape::new(area.width(), area.height(), middle.shape().layout);
        let mut window = Cuboid { shape, values: Vec::new() };
        for plane in planes.iter().skip(first).take(WINDOW[1]) {
            let image = cleaned(plane)?.image;
            window
                .values
                .extend(area.positions().flat_map(|(x, y)| image.pixel(x, y)).map(|v| v as f32));
        }
        let measured = sides.best_weight(engine, &window, options)?;
        sides.weight =
            (MOST_RAISING * measured).min(measured.midpoint(USUAL_WEIGHT)).min(WEIGHTS[1]);
        Ok((sides.weight >= WEIGHTS[0]).then_some(sides))
    }

    /// The weight with the least unbiased risk, whose divergence comes from a probe.
    fn best_weight(&self, engine: &Engine, window: &Cuboid, options: &Options) -> Result<f64> {
        let found = &self.calibration.0[0];
        let (layout, mut random) = (window.shape.layout, Xoshiro256PlusPlus::seed_from_u64(1));
        let mut probed = window.clone();
        for pixel in probed.values.chunks_mut(layout.channels()) {
            let colour = [0, 1, 2].map(|c| pixel[c % layout.colours()]);
            for (channel, NoiseModel { variance, .. }) in found.channels.iter().zip(&found.noise) {
                let sign = if random.random() { PROBE_SHARE } else { -PROBE_SHARE };
                let size = sign * variance.at(channel.guide(colour)).sqrt();
                let colours = pixel[..layout.colours()].iter_mut().zip(channel.to_colour);
                colours.for_each(|(value, weight)| *value += (size * weight) as f32);
            }
        }
        let plain = Options::default().max_memory(options.max_memory);
        let estimates = |data: &Cuboid| -> Result<_> {
            Ok([
                self.denoised(engine, data, &[View::Z], &plain)?,
                self.estimate(engine, data, &plain)?,
            ])
        };
        let ([own, side], [probed_own, probed_side]) = (estimates(window)?, estimates(&probed)?);
        let (mut gain, mut size) = (0.0, 0.0);
        for (i, &y) in window.values.iter().enumerate() {
            let change = f64::from(side[i] - own[i]);
            let response = f64::from(probed_side[i] - probed_own[i]) - change;
            let term = change * f64::from(y - own[i])
                - response * f64::from(probed.values[i] - y) / PROBE_SHARE.powi(2);
            if term.is_finite() {
                (gain, size) = (gain + term, size + change * change);
            }
        }
        Ok(gain / size.max(f64::MIN_POSITIVE))
    }

    /// The mean of both side views. Of `options`, it heeds the strength, the grain and the memory.
    pub fn estimate(&self, engine: &Engine, data: &Cuboid, options: &Options) -> Result<Vec<f32>> {
        self.denoised(engine, data, &[View::Y, View::X], options)
    }

    fn denoised(
        &self,
        engine: &Engine,
        data: &Cuboid,
        views: &[View],
        options: &Options,
    ) -> Result<Vec<f32>> {
        let plain = Options::default().prior(Prior::Network).calibration(&self.calibration);
        let plain =
            plain.outliers(Outliers::Keep).no_data(NoData::None).max_memory(options.max_memory);
        let plain = plain.strength_factors(options.strength_factors).grain(options.grain);
        let (mut mean, channels) = (vec![0.0; data.values.len()], data.shape.layout.channels());
        for &view in views {
            let [(count, _), (rows, _), (width, stride)] = data.axes(view);
            let in_sheet = SHEET_PIXELS.div_ceil(rows * width);
            for first in (0..count).step_by(in_sheet) {
                let rows = |shift| data.sheet_rows(view, first..count.min(first + in_sheet), shift);
                let neighbour = |shift| {
                    let (image, units) = (data.sheet(view, &rows(shift))?, self.working.units);
                    Ok(Some((Arc::new(Neighbour { image, units }), [0; 2])))
                };
                let planes = (1..=REACH).flat_map(|step| [-step, step]).map(neighbour);
                let around = Neighbourhood {
                    planes: planes.collect::<Result<_>>()?,
                    chain: REACH as usize,
                    fixed_share: 0.0,
                };
                let options = Options { neighbours: Some(&around), ..plain.clone() };
                let sheet = data.sheet(view, &rows(0))?;
                let result =
                    Job::with(engine, &sheet, &options, &|_| {}, |job| job.restore())?.image;
                let result: &[f32] = bytemuck::cast_slice(result.bytes());
                for (row, first) in
                    result.chunks(width * channels).zip(rows(0).into_iter().flatten())
                {
                    for (index, value) in row.iter().enumerate() {
                        let pixel = first + index / channels * stride;
                        mean[pixel * channels + index % channels] += value / views.len() as f32;
                    }
                }
            }
        }
        Ok(mean)
    }
}

impl SideEstimate {
    /// `solved`, which is in `units`, moved towards this estimate.
    pub fn mixed_into(&self, solved: &Image, units: Units) -> Image {
        let length = solved.shape().width * solved.shape().layout.channels();
        Image::from_rows(solved.shape(), SampleType::F32, |y| {
            let mix = |(own, &side): (f64, &f32)| {
                let side = (self.units.sample(side.into()) - units.offset) / units.unit;
                if side.is_finite() { own + self.weight * (side - own) } else { own }
            };
            solved.row(y).into_iter().zip(&self.values[y * length..]).map(mix).collect()
        })
    }
}
