//! A stack seen from its sides. Each plane gives one row to each view.

use anyhow::Result;
use denoise_image::{Image, Layout, SampleType, Shape};

const MOST_COLUMNS: usize = 512;
const MOST_ROWS: usize = 256;

/// In this order in [`Lines`] and [`Sides`].
const VIEWS: [&str; 4] = [
    "Along the middle row",
    "Along the middle column",
    "The brightest of each column",
    "The brightest of each row",
];

/// So many of those are cuts. The rest are projections.
pub const CUTS: usize = 2;

/// What one pass over a plane finds. Samples that are missing or transparent do not count.
pub struct Lines {
    /// For each view, the colours of each pixel along it. They are NaN where nothing counts.
    views: [Vec<f64>; 4],
    pub sum: f64,
    pub count: usize,
}

pub struct Sides {
    shape: Shape,
    /// How many planes share a row.
    planes_per_row: usize,
    /// For each view, before and after.
    views: Vec<[Vec<f64>; 2]>,
}

pub struct Side {
    pub name: &'static str,
    /// 0 if it runs along x, and 1 if along y.
    pub axis: usize,
    pub pair: [Image; 2],
}

impl Lines {
    pub fn of(image: &Image, missing: &[f64]) -> Self {
        let Shape { width, height, layout, .. } = image.shape();
        let (channels, colours) = (layout.channels(), layout.colours());
        let mut views =
            [width, height, width, height].map(|length| vec![f64::NAN; length * colours]);
        let (mut values, mut pixel, mut sum, mut count) = (image.values(), [0.0; 4], 0.0, 0);
        for y in 0..height {
            for x in 0..width {
                pixel[..channels].fill_with(|| values.next().unwrap_or(f64::NAN));
                let is_hidden = layout.has_alpha() && pixel[channels - 1] <= 0.0;
                for (colour, &value) in pixel[..colours].iter().enumerate() {
                    if is_hidden || !value.is_finite() || missing.contains(&value) {
                        continue;
                    }
                    (sum, count) = (sum + value, count + 1);
                    let (along_x, along_y) = (x * colours + colour, y * colours + colour);
                    if y == height / 2 {
                        views[0][along_x] = value;
                    }
                    if x == width / 2 {
                        views[1][along_y] = value;
                    }
                    views[2][along_x] = views[2][along_x].max(value);
                    views[3][along_y] = views[3][along_y].max(value);
                }
            }
        }
        Self { views, sum, count }
    }
}

impl Sides {
    /// For at most so many planes of this shape.
    pub fn new(shape: Shape, planes: usize, has_projections: bool) -> Self {
        let planes_per_row = planes.div_ceil(MOST_ROWS);
        let blank = |view: usize| {
            let samples =
                planes.div_ceil(planes_per_row) * columns(shape, view).0 * shape.layout.colours();
            [vec![f64::NAN; samples], vec![f64::NAN; samples]]
        };
        let views = (0..if has_projections { VIEWS.len() } else { CUTS }).map(blank).collect();
        Self { shape, planes_per_row, views }
    }

    /// Where samples share a pixel, a cut takes the first, which keeps the noise as it is, and a
    /// projection the brightest.
    pub fn add(&mut self, place: usize, lines: &[Lines; 2]) {
        let colours = self.shape.layout.colours();
        for (view, pair) in self.views.iter_mut().enumerate() {
            let (count, step) = columns(self.shape, view);
            let is_taken = |x: usize| {
                view >= CUTS
                    || (place.is_multiple_of(self.planes_per_row) && x.is_multiple_of(step))
            };
            for (picture, lines) in pair.iter_mut().zip(lines) {
                let row = &mut picture[place / self.planes_per_row * count * colours..];
                for (at, &value) in
                    lines.views[view].iter().enumerate().filter(|(at, _)| is_taken(at / colours))
                {
                    let sample = &mut row[at / colours / step * colours + at % colours];
                    *sample = sample.max(value);
                }
            }
        }
    }

    /// Of so many planes as have come.
    pub fn finished(&self, planes: usize) -> Result<Vec<Side>> {
        let layout = if self.shape.layout.colours() == 1 { Layout::Grey } else { Layout::Rgb };
        let side = |(view, pair): (usize, &[Vec<f64>; 2])| {
            let shape = Shape::new(
                columns(self.shape, view).0,
                planes.div_ceil(self.planes_per_row),
                layout,
            );
            let [before, after] = pair.each_ref().map(|values| {
                let values = values[..shape.pixels() * layout.colours()].iter().copied();
                Image::from_values(shape, SampleType::F64, values)
            });
            Ok(Side { name: VIEWS[view], axis: view % 2, pair: [before?, after?] })
        };
        self.views.iter().enumerate().map(side).collect()
    }
}

/// How many a view has, and how many of the plane's pixels share one.
fn columns(shape: Shape, view: usize) -> (usize, usize) {
    let length = [shape.width, shape.height][view % 2];
    let step = length.div_ceil(MOST_COLUMNS);
    (length.div_ceil(step), step)
}
