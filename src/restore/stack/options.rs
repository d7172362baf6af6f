//! What a caller can ask for in a stack.

use super::StackCalibration;
use crate::io::{Composite, Format, Metadata, Plane, Shelved, Stack, Stored};
use crate::restore::{Calibration, NoData, Options, Progress};
use crate::{
    Border, Channels, Error, Image, Noise, Objective, Prior, Result, SampleType, VolumePsf,
};

const DEFAULT_WORKING_MEMORY: usize = 256 << 20;

/// How to restore a stack. Whatever the options for its planes leave open comes from its metadata.
#[derive(Clone, Default)]
#[must_use]
pub struct StackOptions<'a> {
    pub(super) options: Options<'a>,
    pub(super) masks: &'a [Plane],
    pub(super) references: &'a [Plane],
    format: Option<Format>,
    working_memory: Option<usize>,
    pub(super) sharing: Sharing<'a>,
    pub(super) planes: Planes,
    pub(super) psf: Option<&'a StackPsf>,
    pub(super) observer: Option<&'a dyn Fn(Progress)>,
}

/// Whether neighbours in depth or time help to denoise each other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Planes {
    /// Wherever the risk estimate shows that they help
    #[default]
    Auto,
    /// Also where they share much of their noise. TV then acts in three dimensions at any α
    Together,
    /// Each plane by itself
    Apart,
}

/// The blur of a z-stack, in three dimensions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum StackPsf {
    /// One for all channels, or one for each. They are resampled if their voxels differ from the stack's.
    Measured(Vec<VolumePsf>),
    /// From the optics, and from the stack's metadata. A plane without depth gets the spot in focus.
    Objective(Objective),
}

/// Where the planes of a stack get their noise model and strength.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub enum Sharing<'a> {
    /// Planes of one series share them if their noise agrees, so that it does not flicker.
    #[default]
    Series,
    /// Each plane has its own.
    None,
    /// From this function of a series' number and one of its planes. Failing that, as for `Series`.
    Given(&'a dyn Fn(usize, &Image, &Metadata) -> Option<Calibration>),
    /// The stack is a part of a larger array, and every choice comes from a sample of that.
    Whole(&'a StackCalibration),
}

impl<'a> From<Options<'a>> for StackOptions<'a> {
    /// A [`Strength::Fixed`](crate::Strength::Fixed) with one α for each channel of the file is shared out.
    fn from(options: Options<'a>) -> Self {
        Self { options, ..Self::default() }
    }
}

impl<'a> StackOptions<'a> {
    /// Gives one [mask](Options::mask) for all planes, or one for each.
    pub fn masks(self, masks: &'a [Plane]) -> Self {
        Self { masks, ..self }
    }

    /// Gives a [reference](Options::reference) for each plane.
    pub fn references(self, references: &'a [Plane]) -> Self {
        Self { references, ..self }
    }

    /// Names the format that the result will be stored in. If that has floats, they are used
    /// wherever [integers would not do](Options::may_widen).
    pub fn format(self, format: impl Into<Option<Format>>) -> Self {
        Self { format: format.into(), ..self }
    }

    /// Sets where the planes get their noise model and strength.
    pub fn sharing(self, sharing: Sharing<'a>) -> Self {
        Self { sharing, ..self }
    }

    /// Sets whether neighbouring planes help each other.
    pub fn planes(self, planes: Planes) -> Self {
        Self { planes, ..self }
    }

    /// Deconvolves each z-stack with this PSF. An [offset](Options::offset) then needs no gain.
    pub fn psf(self, psf: impl Into<Option<&'a StackPsf>>) -> Self {
        Self { psf: psf.into(), ..self }
    }

    /// Sets the host memory for the planes that are worked on together, as floats. It is 256 MiB by
    /// default. Longer volumes are solved in slabs, and larger planes get fewer neighbours.
    pub fn working_memory(self, bytes: usize) -> Self {
        Self { working_memory: Some(bytes), ..self }
    }

    /// How many planes like this one fit into the working memory.
    pub(super) fn affordable(&self, stack: &Stack<Shelved>, plane: usize) -> usize {
        let shape = stack.planes[plane].image.shape();
        let bytes = size_of::<f32>() * shape.pixels() * shape.layout.channels();
        self.working_memory.unwrap_or(DEFAULT_WORKING_MEMORY) / bytes
    }

    /// Is called as the work on the whole stack goes on.
    pub fn observer(self, observer: &'a dyn Fn(Progress)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Checks the options against each other, which needs no stack and no engine. Restoring does this too.
    ///
    /// # Errors
    /// [`Error::InvalidOption`], naming the first fault.
    pub fn check(&self) -> Result<()> {
        let own = self.options.clone().mask(self.mask(0).or(self.options.mask));
        let (has_psf, prior) = (self.psf.is_some(), own.wanted_prior());
        let is_joinable =
            matches!(prior, Prior::Auto | Prior::Network | Prior::Dct | Prior::Tv | Prior::TvAniso)
                && own.is_plain_denoising();
        let faults = [
            (
                has_psf && (own.psf.is_some() || own.finds_psf),
                "there cannot be both a 2-D and a 3-D PSF",
            ),
            (has_psf && self.planes == Planes::Apart, "a 3-D PSF cannot keep the planes apart"),
            (has_psf && own.border == Border::Periodic, "a volume cannot be periodic"),
            (has_psf && own.fwhm.is_some(), "a width for stars needs a 2-D PSF"),
            (
                has_psf && !matches!(prior, Prior::Auto | Prior::Tv | Prior::TvAniso),
                "with a 3-D PSF the prior must be auto, tv or tv-aniso",
            ),
            (
                has_psf && own.offset.is_some_and(|offset| !offset.is_finite()),
                "the offset must be finite",
            ),
            (
                self.planes == Planes::Together && !has_psf && !is_joinable,
                "planes go together only in plain denoising with auto, network, dct, tv or tv-aniso, \
                 or with a 3-D PSF",
            ),
        ];
        if let Some((_, cause)) = faults.into_iter().find(|fault| fault.0) {
            return Err(Error::InvalidOption(cause.into()));
        }
        let is_only_floor = has_psf && !matches!(own.noise, Noise::Camera { .. });
        own.clone().offset(own.offset.filter(|_| !is_only_floor)).check()
    }

    pub(super) fn check_with(&self, planes: usize) -> Result<()> {
        self.check()?;
        let cause = match (self.masks.len(), self.references.len()) {
            (masks @ 2.., _) if masks != planes => {
                format!("the mask has {masks} planes, and needs 1 or {planes}")
            }
            (_, references @ 1..) if references != planes => {
                format!("the input has {planes} planes, and the reference has {references}")
            }
            _ => return Ok(()),
        };
        Err(Error::InvalidImage(cause))
    }

    pub(super) fn mask(&self, plane: usize) -> Option<&'a Image> {
        self.masks.get(plane).or(self.masks.first()).map(|plane| &plane.image)
    }

    /// Whether 8-bit samples become 16-bit ones with the same white.
    pub(super) fn stretches(&self, stack: &Stack<Shelved>) -> bool {
        self.options.depth == Some(SampleType::U16)
            && stack.planes.iter().all(|plane| plane.image.sample_type() == SampleType::U8)
            && stack.metadata.is_picture()
            && !self.format.is_some_and(Format::is_array)
            && !matches!(self.options.no_data, NoData::Value(_))
    }

    pub(super) fn of_plane<'s>(
        &self,
        stack: &'s Stack<Shelved>,
        index: usize,
    ) -> Result<Options<'s>>
    where
        'a: 's,
    {
        let mut options = self.options.clone().or_from_plane(stack, index)?;
        options.mask = self.mask(index).or(options.mask);
        options.may_widen |= self.format.is_some_and(|format| format.holds(SampleType::F32));
        if self.format.is_some() && self.format == stack.metadata.format() {
            options.stored_levels = stack.stored_levels(index);
        }
        Ok(options)
    }
}

impl Options<'_> {
    /// The channels of `stack` that these options solve as the colours of one picture.
    pub fn composite(&self, stack: &Stack<impl Stored>) -> Option<Composite> {
        Composite::of(stack).filter(|_| self.channels == Channels::Rgb)
    }
}
