//! What a file holds besides its samples.

use super::limits::count;
use super::{Format, fits, icc, jpeg, npy, png, tiff};
use crate::raster::Rect;
use crate::raster::orientation::{displayed_position, displayed_size};
use crate::{Channels, Image, Orientation, Result, Shape, Transfer};
use std::borrow::Cow;

pub(super) const METRES_PER_INCH: f64 = 0.0254;

/// What a file holds besides its samples. Its own format gets all of it back. Other formats get
/// the ICC profile, EXIF, XMP, pixel size and description, as far as they can hold them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Metadata {
    pub(super) native: Native,
    pub(super) icc: Option<Vec<u8>>,
    /// From its byte order mark on.
    pub(super) exif: Option<Vec<u8>>,
    pub(super) xmp: Option<Vec<u8>>,
    pub(super) description: Option<String>,
    /// Across and down.
    pub(super) pixels_per_metre: Option<[f64; 2]>,
    /// The lengths of the axes along which the planes lie, the slowest first.
    pub(super) axes: Vec<usize>,
    /// The file declares a tone curve by other means than an ICC profile.
    pub(super) has_tone_curve: bool,
    /// Red, green and blue are only labels for channels that were measured apart.
    pub(super) has_separate_channels: bool,
    /// Zero is displayed as white.
    pub(super) is_inverted: bool,
    /// The colours are multiplied by alpha.
    pub(super) is_premultiplied: bool,
    /// Parts of the file that no output gets.
    pub(super) left_out: Vec<&'static str>,
}

/// The metadata in its format's own terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Native {
    #[default]
    None,
    Png(png::Chunks),
    Jpeg(Vec<jpeg::Segment>),
    Tiff(tiff::Structure),
    Fits(Vec<fits::Unit>),
    Npy(npy::Header),
}

impl Metadata {
    /// How the image is turned for display, if its EXIF or TIFF tags say.
    pub fn orientation(&self) -> Option<Orientation> {
        self.exif.as_deref().and_then(Orientation::from_exif_chunk)
    }

    /// [`Transfer::Srgb`] if the file declares a tone curve: by an ICC profile or a gamma that is
    /// not linear, by an sRGB tag, or by being a JPEG file.
    pub fn transfer(&self) -> Transfer {
        let is_curved = self.icc.as_deref().map_or(self.has_tone_curve, |icc| !icc::is_linear(icc));
        if is_curved { Transfer::Srgb } else { Transfer::Linear }
    }

    /// [`Channels::Independent`] if the file says that its red, green and blue are not the colours
    /// of one picture, or else [`Channels::Auto`].
    pub fn channels(&self) -> Channels {
        if self.has_separate_channels { Channels::Independent } else { Channels::Auto }
    }

    /// The parts of the file that an output in `format` lacks, such as `pyramid levels`.
    pub fn left_out(&self, format: Format) -> Vec<&'static str> {
        let mut parts = self.left_out.clone();
        if let Native::Fits(units) = &self.native
            && format != Format::Fits
        {
            let has_others = units.iter().any(|unit| matches!(unit, fits::Unit::Carried(_)));
            parts.push(if has_others { "FITS headers and other HDUs" } else { "FITS header" });
        }
        parts
    }

    /// The file's comment or description, unless that only lays out its planes.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// The ICC profile.
    pub fn icc_profile(&self) -> Option<&[u8]> {
        self.icc.as_deref()
    }

    /// The resolution across and down, if the file gives it in a unit of length.
    pub fn pixels_per_metre(&self) -> Option<[f64; 2]> {
        self.pixels_per_metre
    }

    /// Turns an image of this file the way that it is displayed.
    pub fn upright(&self, image: Image) -> Image {
        let turn = self.orientation().filter(|&turn| turn != Orientation::NoTransforms);
        let Some(turn) = turn else { return image };
        let (stored, bytes) = (image.shape(), image.pixel_bytes());
        let size = [stored.width, stored.height];
        let [width, height] = displayed_size(turn, size);
        let shape = Shape::new(width, height, stored.layout);
        let mut turned = Image::new(shape, image.samples().clone()).expect("the count is the same");
        for ((x, y), pixel) in Rect::whole(stored).positions().zip(image.bytes().chunks(bytes)) {
            let [x, y] = displayed_position(turn, [x, y], size);
            turned.bytes_mut()[(y * width + x) * bytes..][..bytes].copy_from_slice(pixel);
        }
        turned
    }

    /// For formats in which zero is black and the colours are not premultiplied.
    pub(super) fn plain<'a>(&self, image: &'a Image) -> Result<Cow<'a, Image>> {
        let layout = image.shape().layout;
        let is_premultiplied = self.is_premultiplied && layout.has_alpha();
        if !self.is_inverted && !is_premultiplied {
            return Ok(Cow::Borrowed(image));
        }
        let white = image.sample_type().max_value().unwrap_or(1.0);
        let values = Rect::whole(image.shape()).positions().flat_map(|(x, y)| {
            let alpha = image.pixel(x, y).last().filter(|&alpha| is_premultiplied && alpha > 0.0);
            let gain = alpha.map_or(1.0, |alpha| white / alpha);
            image.pixel(x, y).enumerate().map(move |(channel, value)| match value * gain {
                _ if channel == layout.colours() => value,
                colour if self.is_inverted => white - colour,
                colour => colour,
            })
        });
        Image::from_values(image.shape(), image.sample_type(), values).map(Cow::Owned)
    }

    /// The lengths of the axes along which so many planes lie, the slowest first.
    pub(super) fn outer_axes(&self, planes: usize) -> Vec<usize> {
        match planes {
            _ if planes == count(&self.axes) => self.axes.clone(),
            1 => vec![],
            _ => vec![planes],
        }
    }

    /// The shape of `planes` as one array, with colours last.
    pub(super) fn array_shape(&self, planes: &[&Image]) -> Vec<usize> {
        let outer = self.outer_axes(planes.len());
        let Shape { width, height, layout } = planes[0].shape();
        let channels = Some(layout.channels()).filter(|&channels| channels > 1);
        outer.into_iter().chain([height, width]).chain(channels).collect()
    }
}
