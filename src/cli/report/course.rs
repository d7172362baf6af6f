//! A series along z or along time: some of its planes, its side views, and its brightness.

use super::exhibit::not_data;
use super::picture::{Window, upright};
use super::plot;
use super::sides::{CUTS, Lines, Side, Sides};
use super::tone::Tone;
use crate::cli::terminal::words::number;
use anyhow::Result;
use denoise_image::io::{Axes, AxesSource, Axis, AxisKind};
use denoise_image::{Image, PlaneJob, Restored, Shape};
use serde_json::{Value, json};

const MOST_PLANES: usize = 32;
/// Each point of the plot is the mean of as many places as it takes to stay within this.
const MOST_POINTS: usize = 500;
/// A plane is enlarged on the page until its longer side is about this long.
const SHOWN_SIDE: usize = 512;

pub struct Course {
    /// `None` if the file does not say whether it is depth or time.
    kind: Option<AxisKind>,
    /// At most. `seen` has the places that have come.
    pub length: usize,
    seen: usize,
    /// In µm or in seconds.
    spacing: Option<f64>,
    /// A pixel's width in µm.
    pixel: Option<f64>,
    /// The most that all `planes` may have of the input.
    samples: usize,
    /// Each with its place, before and after. They have every `step`th pixel of every such row.
    planes: Vec<(usize, [Image; 2])>,
    step: usize,
    sides: Option<Sides>,
    /// For each point of the plot, before and after: the sum of its samples, and their count.
    sums: Vec<[[f64; 2]; 2]>,
    ignored: Vec<f64>,
}

impl Course {
    pub fn along(axis: &Axis, axes: &Axes, samples: usize) -> Self {
        let is_guess = axes.source() == AxesSource::Guessed && axis.kind == AxisKind::Z;
        Self {
            kind: (!is_guess).then_some(axis.kind),
            spacing: axis.spacing,
            pixel: axes.voxel()[2],
            ..Self::of_pages(axis.length, samples)
        }
    }

    pub fn of_pages(length: usize, samples: usize) -> Self {
        Self {
            kind: None,
            length,
            seen: 0,
            spacing: None,
            pixel: None,
            samples,
            planes: Vec::new(),
            step: 1,
            sides: None,
            sums: vec![Default::default(); length.min(MOST_POINTS)],
            ignored: Vec::new(),
        }
    }

    /// Every plane counts towards the brightness. One that `is_shown` lies in the middle of any other axis.
    pub fn add(
        &mut self,
        place: usize,
        is_shown: bool,
        job: &PlaneJob,
        restored: &Restored,
    ) -> Result<()> {
        let pair = [job.image, &restored.image].map(|image| upright(image, job.metadata));
        let lines = pair.each_ref().map(|image| Lines::of(image, &restored.missing.values));
        let point = place / self.places_per_point();
        for ([sum, count], lines) in self.sums[point].iter_mut().zip(&lines) {
            (*sum, *count) = (*sum + lines.sum, *count + lines.count as f64);
        }
        self.seen = self.seen.max(place + 1);
        if !is_shown {
            return Ok(());
        }
        let (shape, is_movie) = (pair[0].shape(), self.kind == Some(AxisKind::T));
        self.sides
            .get_or_insert_with(|| Sides::new(shape, self.length, !is_movie))
            .add(place, &lines);

        let count = self.length.min(MOST_PLANES);
        // Evenly spread, from the first to the last.
        if place >= self.planes.len() * (self.length - 1) / (count - 1).max(1) {
            let samples = |step: usize| {
                count
                    * shape.width.div_ceil(step)
                    * shape.height.div_ceil(step)
                    * shape.layout.colours()
            };
            self.step = (1..).find(|&step| samples(step) <= self.samples).expect("one pixel fits");
            let [before, after] =
                pair.map(|image| Window::whole(&image).thinned(&image, self.step));
            self.planes.push((place, [before?, after?]));
            self.ignored.extend(not_data(restored));
        }
        Ok(())
    }

    fn places_per_point(&self) -> usize {
        self.length.div_ceil(MOST_POINTS)
    }

    fn unit(&self) -> &'static str {
        match self.kind {
            Some(AxisKind::T) => "frame",
            Some(_) => "slice",
            None => "plane",
        }
    }

    /// Counted from 1.
    pub fn name_of(&self, place: usize) -> String {
        let unit = if self.kind == Some(AxisKind::T) { "s" } else { "µm" };
        let distance =
            self.spacing.map(|step| format!(" ({} {unit})", number(step * place as f64)));
        format!("{} {}{}", self.unit(), place + 1, distance.unwrap_or_default())
    }

    /// `None` if it had only one plane.
    pub fn section(&self) -> Result<Option<Value>> {
        let Some(sides) = self.sides.as_ref().filter(|_| self.seen > 1) else { return Ok(None) };
        let sides = sides.finished(self.seen)?;
        let (cuts, projections) = sides.split_at(CUTS);
        let tone = self.tone(self.planes.iter().map(|plane| &plane.1));
        let Shape { width, height, .. } = self.planes[0].1[0].shape();
        let zoom = (SHOWN_SIDE / width.max(height)).max(1);
        let plane = |(place, pair): &(usize, [Image; 2])| -> Result<Value> {
            let pair = pictures(tone, pair, [zoom * width, zoom * height])?;
            Ok(json!({"name": self.name_of(*place), "pair": pair}))
        };
        // On the page, a pixel of the file is `scale` wide, and a slice as thick as it really is.
        let scale = zoom as f64 / self.step as f64;
        let aspect = self.spacing.zip(self.pixel).filter(|_| self.kind != Some(AxisKind::T));
        let true_height = aspect.map(|(z, x)| scale * self.seen as f64 * z / x);
        let side_height =
            true_height.unwrap_or(4.0 * self.seen as f64).clamp(32.0, SHOWN_SIDE as f64);
        let views = |sides: &[Side], tone: Tone| -> Result<Vec<Value>> {
            let view = |side: &Side| {
                let size = [zoom * [width, height][side.axis], side_height as usize];
                Ok(json!({"name": side.name, "pair": pictures(tone, &side.pair, size)?}))
            };
            sides.iter().map(view).collect()
        };
        // They are far brighter than a plane, and so have their own stretch.
        let projections = (!projections.is_empty()).then(|| -> Result<Value> {
            let tone = self.tone(projections.iter().map(|side| &side.pair));
            Ok(json!({"tone": tone.to_json()?, "views": views(projections, tone)?}))
        });
        Ok(Some(json!({
            "title": match self.kind {
                Some(AxisKind::T) => "Over time",
                Some(_) => "Through the depth",
                None => "Through the stack",
            },
            "unit": self.unit(),
            "count": self.seen,
            "shown": (self.planes.len() < self.seen).then_some(self.planes.len()),
            "step": (self.step > 1).then_some(self.step),
            "tone": tone.to_json()?,
            "planes": self.planes.iter().map(plane).collect::<Result<Vec<_>>>()?,
            "cuts": views(cuts, tone)?,
            "projections": projections.transpose()?,
            "is_to_scale": true_height == Some(side_height),
            "brightness": plot::brightness(self.unit(), [0, 1].map(|half| self.means(half)))?,
            "binned": Some(self.places_per_point()).filter(|&places| places > 1),
        })))
    }

    fn tone<'a>(&self, pairs: impl Iterator<Item = &'a [Image; 2]>) -> Tone {
        let (before, after): (Vec<_>, Vec<_>) =
            pairs.map(|[before, after]| (before, after)).unzip();
        Tone::of(&before, &after, &self.ignored)
    }

    /// Over the places, counted from 1.
    fn means(&self, half: usize) -> Vec<plot::Point> {
        let places = self.places_per_point();
        let point = |(point, sums): (usize, &[[f64; 2]; 2])| {
            let (first, last) = (point * places + 1, self.seen.min((point + 1) * places));
            ((first + last) as f64 / 2.0, sums[half][0] / sums[half][1])
        };
        self.sums.iter().enumerate().map(point).filter(|point| point.1.is_finite()).collect()
    }
}

fn pictures(tone: Tone, [before, after]: &[Image; 2], size: [usize; 2]) -> Result<Value> {
    let before = tone.scaled_picture(before, size, "The input")?;
    Ok(json!([before, tone.scaled_picture(after, size, "The result")?]))
}
