//! The image as the solver sees it, with holes and wrapped margins, and the way back from it.

use super::Options;
use super::spikes;
use crate::raster::{Orientation, Rect, Survey, orientation};
use crate::solver::Problem;
use crate::{Border, Error, Image, Result, SampleType, Shape};
use std::borrow::Cow;

/// Context beyond the PSF's reach, where a periodic image is solved by repeating its edges.
const WRAP_MARGIN: usize = 48;

pub(super) struct Prepared<'a> {
    pub image: Cow<'a, Image>,
    pub reference: Option<Cow<'a, Image>>,
    pub survey: Survey,
    pub problem: Problem<'a>,
    /// Pixels too sharp to have passed through the PSF.
    pub spikes: usize,
    original: &'a Image,
    /// Which pixels are to be filled in, in reading order. Empty if none.
    holes: Vec<bool>,
    margin: [usize; 2],
}

impl<'a> Prepared<'a> {
    /// `fits` says whether a problem can be solved on the whole image at once.
    pub fn new(
        original: &'a Image,
        options: &'a Options,
        mut problem: Problem<'a>,
        fits: impl Fn(&Problem) -> bool,
    ) -> Result<Self> {
        let shape = original.shape();
        let mut survey = Survey::of(original);
        let mask = options.mask.map(|mask| {
            masked(mask, shape, options.orientation.unwrap_or(Orientation::NoTransforms))
        });
        let mut holes = mask.transpose()?.unwrap_or_default();
        let mut spikes = Vec::new();
        if let Some(psf) = problem.psf {
            let roughness = survey.roughness();
            spikes = spikes::find(original, psf, roughness);
            // Clipping the result afterwards would add flux to a dark background.
            let is_dark =
                survey.medians().iter().all(|&median| f64::from(median) <= 3.0 * roughness);
            let is_unsigned = original.sample_type().max_value().is_some();
            problem.is_nonnegative |= is_unsigned && is_dark && !problem.prior.is_linear();
        }
        spikes.retain(|&pixel| holes.get(pixel) != Some(&true));
        for &pixel in &spikes {
            holes.resize(shape.pixels(), false);
            holes[pixel] = true;
        }
        problem.fills_holes = !holes.is_empty();

        let mut margin = [0; 2];
        if options.border == Border::Periodic {
            let is_missing = |(x, y)| original.colour(x, y).is_none();
            problem.has_gaps =
                problem.fills_holes || Rect::whole(shape).positions().any(is_missing);
            let wrapping = Problem { wraps: true, ..problem };
            match problem.can_wrap([shape.width, shape.height]) && fits(&wrapping) {
                true => problem = wrapping,
                false => margin = problem.reach().map(|reach| reach + WRAP_MARGIN),
            }
        }

        let is_copied = problem.fills_holes || margin != [0; 2];
        let view = |image: &'a Image, holes: &[bool]| match is_copied {
            true => with_holes_and_margin(image, holes, margin).map(Cow::Owned),
            false => Ok(Cow::Borrowed(image)),
        };
        let image = view(original, &holes)?;
        if is_copied {
            survey = Survey::of(&image);
        }
        if problem.fills_holes && survey.cells.is_empty() {
            return Err(Error::InvalidImage("the mask leaves no pixel to fill in from".into()));
        }
        let reference = options.reference.map(|reference| view(reference, &[])).transpose()?;
        Ok(Self {
            image,
            reference,
            survey,
            problem,
            spikes: spikes.len(),
            original,
            holes,
            margin,
        })
    }

    pub fn sample_type(&self) -> SampleType {
        self.original.sample_type()
    }

    /// Gives a solution the input's shape and type, and puts back the missing pixels that nobody
    /// asked to fill.
    pub fn finish(&self, mut solved: Image) -> Result<Image> {
        let shape = self.original.shape();
        if let Cow::Owned(_) = self.image {
            let inside = Rect::whole(shape)
                .positions()
                .map(|(x, y)| (x + self.margin[0], y + self.margin[1]));
            let values = inside.flat_map(|(x, y)| solved.pixel(x, y));
            solved = Image::from_values(shape, self.sample_type(), values)?;
        }
        let can_miss = shape.layout.has_alpha() || self.sample_type() == SampleType::F32;
        if can_miss && !self.problem.is_plain() {
            let size = self.original.pixel_bytes();
            for (pixel, (x, y)) in Rect::whole(shape).positions().enumerate() {
                if self.original.colour(x, y).is_none() && self.holes.get(pixel) != Some(&true) {
                    let bytes = pixel * size..(pixel + 1) * size;
                    solved.bytes_mut()[bytes.clone()]
                        .copy_from_slice(&self.original.bytes()[bytes]);
                }
            }
        }
        Ok(solved)
    }
}

/// Which stored pixels the mask, which is drawn as displayed, marks as missing.
fn masked(mask: &Image, stored: Shape, turn: Orientation) -> Result<Vec<bool>> {
    let size = [stored.width, stored.height];
    let [width, height] = orientation::displayed_size(turn, size);
    if [mask.shape().width, mask.shape().height] != [width, height] {
        let cause = format!("the mask is {}, but the picture is {width}×{height}", mask.shape());
        return Err(Error::InvalidImage(cause));
    }
    let is_missing = |(x, y)| {
        let [x, y] = orientation::displayed_position(turn, [x, y], size);
        mask.colour(x, y).is_none_or(|colour| colour == [0.0; 3])
    };
    Ok(Rect::whole(stored).positions().map(is_missing).collect())
}

/// A floating-point copy with NaN in the holes, inside a margin where the image repeats.
fn with_holes_and_margin(image: &Image, holes: &[bool], margin: [usize; 2]) -> Result<Image> {
    let Shape { width, height, layout } = image.shape();
    let shape = Shape::new(width + 2 * margin[0], height + 2 * margin[1], layout);
    let values = Rect::whole(shape).positions().flat_map(|(x, y)| {
        let x = (x + width - margin[0] % width) % width;
        let y = (y + height - margin[1] % height) % height;
        let hidden = if holes.get(y * width + x) == Some(&true) { layout.colours() } else { 0 };
        image
            .pixel(x, y)
            .enumerate()
            .map(move |(channel, value)| if channel < hidden { f64::NAN } else { value })
    });
    Image::from_values(shape, SampleType::F32, values)
}
