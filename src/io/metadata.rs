//! What a file holds besides its samples.

use super::AxisKind::{self, C, Q, S, T, X, Y};
use super::bands::Bands;
use super::raw::Storage;
use super::{Axes, AxesSource, Format, Stored, fits, icc, jpeg, mrc, nifti, png, tiff, zarr};
use crate::raster::Rect;
use crate::raster::orientation::{displayed_position, displayed_size};
use crate::{Channels, Image, Objective, Orientation, Result, Shape, Transfer};
use std::borrow::Cow;
use std::ops::Range;

pub(super) const METRES_PER_INCH: f64 = 0.0254;
/// In µm. A coarser resolution, such as 300 dpi, is meant for printing and is no measurement.
const MAX_PIXEL_SIZE: f64 = 20.0;

/// What a file holds besides its samples. Its own format gets all of it back. Other formats get
/// the axes, spacing, no-data value, ICC profile, EXIF, XMP and description, if they can hold them.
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
    pub(super) axes: Axes,
    pub(super) is_voxel_stated: bool,
    /// How each page or plane is stored, if they are all alike.
    pub(super) bands: Option<Bands>,
    /// The planes were cut along other axes than `bands` has.
    pub(super) is_regrouped: bool,
    /// Only the data can tell whether the S axis holds colours and alpha.
    pub(super) has_doubtful_layout: bool,
    pub(super) no_data: Option<f64>,
    /// For each mask, the planes that it is for.
    pub(super) masks: Vec<Range<usize>>,
    /// The index of the plane that is the first mask.
    pub(super) first_mask: usize,
    /// For each plane, the letters of its colour mosaic. It may be empty.
    pub(super) mosaics: Vec<Option<String>>,
    pub(super) stale_extensions: Vec<String>,
    /// The file declares a tone curve by other means than an ICC profile.
    pub(super) has_tone_curve: bool,
    /// Red, green and blue are only labels for channels that were measured apart.
    pub(super) has_separate_channels: bool,
    /// For each channel. It may be empty.
    pub(super) objectives: Vec<Objective>,
    /// Zero is displayed as white.
    pub(super) is_inverted: bool,
    /// The colours are multiplied by alpha.
    pub(super) is_premultiplied: bool,
    /// The lines that this program has left in the file.
    pub(super) history: Vec<String>,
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
    Npy(Storage),
    Mrc(Box<mrc::Structure>),
    Nifti(Box<nifti::Structure>),
    Zarr(Box<zarr::Structure>),
}

impl Native {
    pub fn format(&self) -> Option<Format> {
        match self {
            Self::None => None,
            Self::Png(_) => Some(Format::Png),
            Self::Jpeg(_) => Some(Format::Jpeg),
            Self::Tiff(_) => Some(Format::Tiff),
            Self::Fits(_) => Some(Format::Fits),
            Self::Npy(_) => Some(Format::Npy),
            Self::Mrc(_) => Some(Format::Mrc),
            Self::Nifti(_) => Some(Format::Nifti),
            Self::Zarr(_) => Some(Format::Zarr),
        }
    }

    /// What no other format can take.
    pub fn own_parts(&self) -> Vec<&'static str> {
        match self {
            Self::Fits(units) if units.len() > 1 => vec!["FITS headers and other HDUs"],
            Self::Fits(_) => vec!["FITS header"],
            Self::Png(chunks) => chunks.colour_encoding().into_iter().collect(),
            Self::Mrc(_) => vec!["MRC header"],
            Self::Nifti(_) => vec!["NIfTI header with the orientation"],
            Self::Zarr(structure) => structure.left_out().collect(),
            _ => Vec::new(),
        }
    }

    /// The axes of a file whose layout fixes their names.
    fn fixed_axes(&self) -> Option<&Axes> {
        match self {
            Self::Mrc(structure) => Some(&structure.axes),
            Self::Nifti(structure) => Some(&structure.axes),
            Self::Zarr(structure) => Some(&structure.axes),
            _ => None,
        }
    }
}

impl Metadata {
    /// The axes of the file's array. If its images differ in size or type, those of the first.
    pub fn axes(&self) -> &Axes {
        &self.axes
    }

    /// The value of missing pixels, exactly as the planes hold it. It is NaN where a FITS file has
    /// BLANK pixels.
    pub fn no_data(&self) -> Option<f64> {
        self.no_data
    }

    /// The colour filters over a plane's first pixels, row by row as they are stored: 2×2 letters
    /// such as `RGGB`, or 6×6 for X-Trans.
    pub fn cfa(&self, plane: usize) -> Option<String> {
        // Programs often keep the pattern's name after they have made colours of it.
        let is_debayered = self.axes.length(C) == 3 || self.axes.find(S).is_some();
        self.mosaics.get(plane)?.clone().filter(|_| !is_debayered)
    }

    /// Whether viewers show the top of the integer range as white. They do for PNG, JPEG and a TIFF
    /// with RGB, an ICC profile or EXIF, unless that is from ImageJ, OME or a geographic program.
    pub fn is_picture(&self) -> bool {
        match &self.native {
            Native::Png(_) | Native::Jpeg(_) => true,
            Native::Tiff(structure) => structure.is_picture(self.axes.length(S) >= 3),
            _ => false,
        }
    }

    /// The names of the FITS extensions that hold errors, variances or weights. An output keeps
    /// them, though they describe the input's noise.
    pub fn stale_extensions(&self) -> Vec<String> {
        self.stale_extensions.clone()
    }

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

    /// [`Channels::Rgb`] if the axes were stated with RGB samples, [`Channels::Independent`] if the
    /// file says that they are not the colours of one picture, or else [`Channels::Auto`].
    pub fn channels(&self) -> Channels {
        match self.axes.source() {
            AxesSource::Stated if self.axes.length(S) >= 3 => Channels::Rgb,
            _ if self.has_separate_channels => Channels::Independent,
            _ => Channels::Auto,
        }
    }

    /// The parts of the file that an output in `format` lacks, such as `pyramid levels`.
    pub fn left_out(&self, format: Format) -> Vec<&'static str> {
        let mut parts = self.left_out.clone();
        let is_own = self.format() == Some(format);
        match &self.native {
            Native::Tiff(structure) => parts.extend(structure.left_out(format, self)),
            native if !is_own => parts.extend(native.own_parts()),
            _ => {}
        }
        let is_annotated = matches!(format, Format::Tiff | Format::Fits);
        let is_stated = self.axes.source() == AxesSource::Stated;
        let is_renamed =
            self.native.fixed_axes().is_some_and(|own| own.to_string() != self.axes.to_string());
        let is_plain_zarr = matches!(&self.native, Native::Zarr(own) if !own.has_spacing());
        let nameless: &[_] = match format {
            Format::Mrc => &[T, C, S],
            Format::Nifti | Format::Zarr => &[Q, S],
            _ => &[],
        };
        let loses_names =
            self.axes.iter().any(|axis| axis.length > 1 && nameless.contains(&axis.kind));
        let others = [
            (!is_annotated && self.no_data.is_some_and(f64::is_finite), "no-data value"),
            (!is_annotated && self.cfa(0).is_some(), "mosaic pattern"),
            (format != Format::Tiff && !self.masks.is_empty(), "mask of missing pixels"),
            (format.is_array() && self.icc.is_some(), "ICC profile"),
            (!is_own && loses_names, "names of the axes"),
            (format == Format::Mrc && self.axes.spacing(T).is_some(), "step in time"),
            (is_own && is_stated && is_renamed, "stated axes"),
            (is_own && is_plain_zarr && self.is_voxel_stated, "stated spacing"),
        ];
        parts.extend(others.into_iter().filter_map(|(is_lost, name)| is_lost.then_some(name)));
        parts
    }

    /// The format of the file, if that is one which is written.
    pub fn format(&self) -> Option<Format> {
        self.native.format()
    }

    /// What OME metadata say about the optics of a channel.
    pub fn objective(&self, channel: usize) -> Objective {
        self.objectives.get(channel).copied().unwrap_or_default()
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

    /// The step along X or Y that the resolution gives, in µm.
    pub(super) fn resolution_step(&self, kind: AxisKind) -> Option<f64> {
        Some(1e6 / self.pixels_per_metre?[[X, Y].iter().position(|&axis| axis == kind)?])
    }

    /// That step, if it is fine enough to have been measured.
    pub(super) fn pixel_size(&self, kind: AxisKind) -> Option<f64> {
        self.resolution_step(kind).filter(|&step| step <= MAX_PIXEL_SIZE)
    }

    /// How many of so many planes are no masks.
    pub(super) fn unmasked_count(&self, planes: usize) -> usize {
        let has_masks = !self.masks.is_empty() && planes == self.first_mask + self.masks.len();
        if has_masks { self.first_mask } else { planes }
    }

    /// The file's axes if they describe `planes`, or else those of a list of the first.
    pub(super) fn axes_of(&self, planes: &[&dyn Stored]) -> Axes {
        if self.axes.describe(planes) {
            return self.axes.clone();
        }
        let outer = (planes.len() > 1).then_some((None, planes.len()));
        let axes = Axes::new(outer.into_iter().chain(Bands::of(planes[0], false).extents()));
        let is_same = |kind| matches!(kind, X | Y) && axes.length(kind) == self.axes.length(kind);
        axes.clone().spaced(|kind| self.axes.spacing(kind).filter(|_| is_same(kind)))
    }
}
