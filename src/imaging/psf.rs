//! Point spread functions.

mod cutout;
mod note;
mod origin;

pub use note::PsfNote;
pub use origin::PsfOrigin;

use crate::raster::Rect;
use crate::raster::orientation::stored_offset;
use crate::{Error, Image, Layout, Orientation, Result, SampleType, Shape};
use cutout::Cutout;
use nalgebra::{Matrix2, Vector2};
use std::f64::consts::PI;
use std::str::FromStr;

/// How far a PSF may reach from its centre, in pixels.
const MAX_REACH: usize = 2048;
const USUAL_BETA: f64 = 3.0;
/// Samples per pixel, on each axis, with which shapes are drawn.
const SUBSAMPLES: usize = 16;
/// A centroid this many pixels off the origin is noted. That takes in the half pixel of a kernel
/// with even sides, but hardly a bead that was cut around its brightest pixel.
const NOTED_SHIFT: f64 = 0.45;

/// The picture that one point of the scene makes. It sums to 1.
///
/// ```
/// use denoise_image::Psf;
///
/// assert_eq!("motion:9,90".parse::<Psf>()?.size(), [1, 9]);
/// assert!("box:0".parse::<Psf>().is_err());
/// # Ok::<(), denoise_image::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Psf {
    /// Pixels from the centre to the edge, across and down.
    pub(crate) reach: [usize; 2],
    /// In reading order.
    pub(crate) taps: Vec<f64>,
    notes: Vec<PsfNote>,
    origin: PsfOrigin,
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::InvalidOption(format!("the PSF {cause}"))
}

impl Psf {
    /// Takes an image of any scale, with its origin at index ⌊size/2⌋ on each axis. Colours are
    /// averaged. The image is sampled `oversample` times finer than the one to restore.
    ///
    /// An origin in the corner, as an FFT has it, is recognised. So is an even background around a
    /// measured spot, which is removed with its noise. [`Psf::notes`] says what was done.
    ///
    /// # Errors
    /// If it is not finite, sums to zero or less, or reaches more than 2048 pixels.
    pub fn from_image(image: &Image, oversample: usize) -> Result<Self> {
        if !image.values().all(f64::is_finite) {
            return Err(invalid("holds NaN or infinite values"));
        }
        if oversample == 0 {
            return Err(invalid("oversampling must be 1 or more"));
        }
        let shape = image.shape();
        let brightness = |(x, y)| {
            image.colour(x, y).map_or(0.0, |rgb| rgb.map(f64::from).iter().sum::<f64>() / 3.0)
        };
        let values = Rect::whole(shape).positions().map(brightness).collect();
        let mut cutout = Cutout { size: [shape.width, shape.height], values };
        let recentred = cutout.recentre().then_some(PsfNote::Recentred);
        let background = cutout.remove_background().map(PsfNote::Background);
        let psf = Self::from_grid(cutout.size, &cutout.values, oversample)?;
        let centroid = psf.centroid();
        let is_off = centroid.iter().any(|offset| offset.abs() > NOTED_SHIFT);
        let notes = [recentred, background, is_off.then_some(PsfNote::OffCentre(centroid))];
        Ok(Self { notes: notes.into_iter().flatten().collect(), ..psf })
    }

    /// Takes `weights` as they are, in reading order, with the origin at index ⌊size/2⌋.
    pub(crate) fn from_grid(
        [width, height]: [usize; 2],
        weights: &[f64],
        oversample: usize,
    ) -> Result<Self> {
        // A fine pixel may straddle two coarse ones. Its halves never do.
        let halves = |index: usize, length: usize| {
            [-0.25, 0.25]
                .map(|half| (index as f64 - (length / 2) as f64 + half) / oversample as f64)
        };
        Self::from_points(|| {
            weights.iter().enumerate().flat_map(|(index, &weight)| {
                let [across, down] = [halves(index % width, width), halves(index / width, height)];
                [0, 1, 2, 3].map(|part| ([across[part % 2], down[part / 2]], weight))
            })
        })
    }

    /// A Gaussian with this standard deviation in pixels, cut off at four of them.
    ///
    /// # Errors
    /// Here and for the other shapes: if a size is not positive, or over the limit.
    pub fn gaussian(sigma: f64) -> Result<Self> {
        let reach = checked_reach("sigma", 4.0 * sigma)?.round() as isize;
        let weight = |offset: isize| (-0.5 * (offset as f64 / sigma).powi(2)).exp();
        Self::on_square(-reach..=reach, |x, y| weight(x) * weight(y))
    }

    /// A star through the atmosphere, with this full width at half its height in pixels. The smaller
    /// `beta` is, the wider are its wings. It is cut off at five widths.
    pub fn moffat(fwhm: f64, beta: f64) -> Result<Self> {
        let reach = checked_reach("width", 5.0 * fwhm)?.round() as isize;
        if !(beta > 1.0 && beta <= 1e6) {
            return Err(invalid("beta must be above 1, and at most 1e6"));
        }
        let squared = |offset: isize| (2.0 * offset as f64 / fwhm).powi(2);
        Self::on_square(-reach..=reach, |x, y| moffat_profile(squared(x) + squared(y), beta))
    }

    /// A square of equal weights.
    pub fn square(side: usize) -> Result<Self> {
        checked_reach("side", side as f64 / 2.0)?;
        Self::on_square(-(side as isize / 2)..=(side as isize - 1) / 2, |_, _| 1.0)
    }

    /// A disc, as from a lens out of focus.
    pub fn disk(radius: f64) -> Result<Self> {
        let reach = checked_reach("radius", radius)?.round() as isize;
        let coverage = |x: isize, y: isize| {
            let distance = (x as f64).hypot(y as f64);
            if (distance - radius).abs() > 1.0 || reach == 0 {
                return f64::from(distance < radius);
            }
            let part = |i: usize| (i as f64 + 0.5) / SUBSAMPLES as f64 - 0.5;
            let is_inside = |i: &usize| {
                (x as f64 + part(i % SUBSAMPLES)).hypot(y as f64 + part(i / SUBSAMPLES)) <= radius
            };
            (0..SUBSAMPLES * SUBSAMPLES).filter(is_inside).count() as f64
                / (SUBSAMPLES * SUBSAMPLES) as f64
        };
        Self::on_square(-reach..=reach, coverage)
    }

    /// A straight streak, at an angle anticlockwise from the horizontal.
    pub fn motion(length: f64, degrees: f64) -> Result<Self> {
        checked_reach("length", length / 2.0)?;
        if !degrees.is_finite() {
            return Err(invalid("angle must be finite"));
        }
        let (sin, cos) = degrees.to_radians().sin_cos();
        let count = length.ceil() as usize * SUBSAMPLES * SUBSAMPLES;
        let along = |step: usize| length * ((step as f64 + 0.5) / count as f64 - 0.5);
        Self::from_points(|| (0..count).map(|step| ([along(step) * cos, -along(step) * sin], 1.0)))
    }

    /// Width and height, both odd. Margins of zeros are trimmed as far as the origin stays central.
    pub fn size(&self) -> [usize; 2] {
        self.reach.map(|reach| 2 * reach + 1)
    }

    /// The weights in reading order.
    pub fn taps(&self) -> &[f64] {
        &self.taps
    }

    /// What [`Psf::from_image`] changed or found odd. A user should be told.
    pub fn notes(&self) -> &[PsfNote] {
        &self.notes
    }

    /// Where it came from.
    pub fn origin(&self) -> PsfOrigin {
        self.origin
    }

    pub(crate) fn with_origin(self, origin: PsfOrigin) -> Self {
        Self { origin, ..self }
    }

    /// The weights as a grey image of floats.
    pub fn to_image(&self) -> Image {
        let [width, height] = self.size();
        let row = |y: usize| self.taps[y * width..][..width].to_vec();
        Image::from_rows(Shape::new(width, height, Layout::Grey), SampleType::F32, row)
    }

    /// The standard deviation of the Gaussian that smooths noise as much, in pixels.
    pub(crate) fn width(&self) -> f64 {
        (4.0 * PI * self.taps.iter().map(|tap| tap * tap).sum::<f64>()).sqrt().recip()
    }

    /// The standard deviation along its longest direction, in pixels.
    pub(crate) fn extent(&self) -> f64 {
        let centroid = Vector2::from(self.centroid());
        let moment = |(offset, tap): ([isize; 2], f64)| {
            let offset = Vector2::from(offset.map(|offset| offset as f64)) - centroid;
            tap * offset * offset.transpose()
        };
        let sum: Matrix2<f64> = self.points().map(moment).sum();
        ((sum.trace() + (sum.m11 - sum.m22).hypot(2.0 * sum.m12)) / 2.0).sqrt()
    }

    fn centroid(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.points().map(|(offset, tap)| offset[axis] as f64 * tap).sum())
    }

    pub(crate) fn identity() -> Self {
        Self { reach: [0, 0], taps: vec![1.0], notes: Vec::new(), origin: PsfOrigin::Given }
    }

    /// Each weight that is not zero, with its offset from the centre.
    pub(crate) fn points(&self) -> impl Iterator<Item = ([isize; 2], f64)> {
        let width = self.size()[0];
        let offset = move |index: usize| [index % width, index / width];
        let centred = move |index| {
            [0, 1].map(|axis| offset(index)[axis] as isize - self.reach[axis] as isize)
        };
        self.taps
            .iter()
            .enumerate()
            .filter(|(_, tap)| **tap != 0.0)
            .map(move |(i, &tap)| (centred(i), tap))
    }

    /// Turns a PSF that is given as displayed into one for the samples of an image that is stored
    /// with this orientation.
    pub fn as_stored(&self, orientation: Option<Orientation>) -> Self {
        let turn = orientation.unwrap_or(Orientation::NoTransforms);
        let turned = |(offset, tap)| (stored_offset(turn, offset).map(|o| o as f64), tap);
        let psf = Self::from_points(|| self.points().map(turned));
        let (notes, origin) = (self.notes.clone(), self.origin);
        Self { notes, origin, ..psf.expect("turning keeps reach and sum") }
    }

    /// Undoes [`Psf::as_stored`].
    pub(crate) fn as_displayed(&self, orientation: Option<Orientation>) -> Self {
        self.as_stored(orientation.map(|turn| match turn {
            Orientation::Rotate90 => Orientation::Rotate270,
            Orientation::Rotate270 => Orientation::Rotate90,
            own_inverse => own_inverse,
        }))
    }

    fn on_square(
        span: std::ops::RangeInclusive<isize>,
        weight: impl Fn(isize, isize) -> f64,
    ) -> Result<Self> {
        let weight = &weight;
        let row = |y: isize| span.clone().map(move |x| ([x as f64, y as f64], weight(x, y)));
        Self::from_points(|| span.clone().flat_map(row))
    }

    /// Adds each weight to the pixel nearest its offset.
    fn from_points<I: Iterator<Item = ([f64; 2], f64)>>(points: impl Fn() -> I) -> Result<Self> {
        let pixels = || {
            points()
                .filter(|point| point.1 != 0.0)
                .map(|(at, w)| (at.map(|a| a.round() as isize), w))
        };
        let widen = |reach: [usize; 2], (at, _): ([isize; 2], f64)| {
            [0, 1].map(|a| reach[a].max(at[a].unsigned_abs()))
        };
        let reach = pixels().fold([0; 2], widen);
        if reach[0].max(reach[1]) > MAX_REACH {
            return Err(invalid(format_args!(
                "reaches more than {MAX_REACH} pixels from its centre"
            )));
        }
        let mut taps = vec![0.0; (2 * reach[0] + 1) * (2 * reach[1] + 1)];
        for (at, weight) in pixels() {
            let [x, y] = [0, 1].map(|axis| reach[axis].wrapping_add_signed(at[axis]));
            taps[y * (2 * reach[0] + 1) + x] += weight;
        }
        let total: f64 = taps.iter().sum();
        if total <= 1e-6 * taps.iter().map(|tap| tap.abs()).sum::<f64>() {
            return Err(invalid("sums to zero or less, so it cannot be normalised"));
        }
        taps.iter_mut().for_each(|tap| *tap /= total);
        Ok(Self { reach, taps, notes: Vec::new(), origin: PsfOrigin::Given })
    }
}

/// 1 at the centre, and ½ where `squared_radius` is 1.
pub(crate) fn moffat_profile(squared_radius: f64, beta: f64) -> f64 {
    (1.0 + (beta.recip().exp2() - 1.0) * squared_radius).powf(-beta)
}

fn checked_reach(name: &str, reach: f64) -> Result<f64> {
    if reach > 0.0 && reach <= MAX_REACH as f64 {
        return Ok(reach);
    }
    Err(invalid(format_args!("{name} must be above 0, and reach at most {MAX_REACH} pixels")))
}

/// Parses `gaussian:SIGMA`, `moffat:FWHM[,BETA]`, `box:SIDE`, `disk:RADIUS` and `motion:LENGTH,DEGREES`.
impl FromStr for Psf {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (shape, numbers) = text.split_once(':').unwrap_or((text, ""));
        let numbers: Result<Vec<f64>, _> = numbers.split(',').map(|n| n.trim().parse()).collect();
        match (shape, numbers.as_deref()) {
            ("gaussian", Ok(&[sigma])) => Self::gaussian(sigma),
            ("moffat", Ok(&[fwhm])) => Self::moffat(fwhm, USUAL_BETA),
            ("moffat", Ok(&[fwhm, beta])) => Self::moffat(fwhm, beta),
            ("box", Ok(&[side])) if side.fract() == 0.0 => Self::square(side as usize),
            ("disk", Ok(&[radius])) => Self::disk(radius),
            ("motion", Ok(&[length, degrees])) => Self::motion(length, degrees),
            _ => Err(invalid(format_args!(
                "\"{text}\" is not gaussian:SIGMA, moffat:FWHM[,BETA], box:SIDE, \
                 disk:RADIUS or motion:LENGTH,DEGREES"
            ))),
        }
    }
}
