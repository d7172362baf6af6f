//! A plane that a page shows, and the means to solve it again.

use super::picture::Window;
use crate::cli::restore::Run;
use anyhow::Result;
use denoise_image::{Border, Error, Image, Options, Orientation, PlaneJob, Prior, Restored};

/// The most that a page shows of a picture, pixel for pixel.
pub const VIEW: [usize; 2] = [1600, 1200];
const DETAIL_SIDE: usize = 176;
/// Of the detail with its margin.
const CROP_SIDE: usize = 256;
/// A crop starts at a multiple of this, so that patches, scales and mosaics lie as in the whole.
const CROP_PITCH: usize = 48;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub run: &'a Run<'a>,
    pub job: &'a PlaneJob<'a>,
    pub restored: &'a Restored,
    /// Where strengths are compared. It is on the plane as stored.
    pub detail: Window,
}

/// The detail with a margin, as stored.
pub struct Crop {
    pub window: Window,
    pub is_whole: bool,
    pub noisy: Image,
    reference: Option<Image>,
    mask: Option<Image>,
}

impl<'a> Subject<'a> {
    pub fn new(run: &'a Run, job: &'a PlaneJob, restored: &'a Restored) -> Result<Self> {
        let middle = Window::middle(&restored.image, VIEW);
        let detail = Window::busiest(&middle.cut(&restored.image)?, DETAIL_SIDE).out_of(middle);
        Ok(Self { run, job, restored, detail })
    }

    /// Those of the run, with the PSF that it found.
    pub fn options(&self) -> Options<'a> {
        let (psf, options) = (self.restored.psf.as_ref(), self.job.options.clone());
        options.finds_psf(false).psf(psf).fwhm(self.run.args.fwhm.filter(|_| psf.is_some()))
    }

    /// `None` if the plane cannot be solved in part. A model may bring a problem of its own, other
    /// planes cannot be cut here, and a mask is turned as displayed.
    pub fn crop(&self) -> Result<Option<Crop>> {
        let Self { run, job, detail, .. } = *self;
        let is_turned = job.metadata.orientation().is_some_and(|o| o != Orientation::NoTransforms);
        if run.model.is_some() || job.is_joint() || (is_turned && job.mask.is_some()) {
            return Ok(None);
        }
        let window = detail.resized(CROP_SIDE, job.image).aligned(CROP_PITCH);
        let cut = |image: Option<&Image>| image.map(|image| window.cut(image)).transpose();
        Ok(Some(Crop {
            window,
            is_whole: window == Window::whole(job.image),
            noisy: window.cut(job.image)?,
            reference: cut(job.reference)?,
            mask: cut(job.mask)?,
        }))
    }

    pub fn is_denoising(&self) -> bool {
        self.restored.psf.is_none() && self.job.mask.is_none()
    }

    pub fn has_denoiser(&self) -> bool {
        matches!(self.restored.prior, Prior::Auto | Prior::Dct | Prior::Network)
    }

    /// Whether α is a threshold on patches, and not the weight of a penalty.
    pub fn is_threshold(&self) -> bool {
        self.is_denoising() && self.has_denoiser()
    }
}

impl Crop {
    pub fn options<'a>(&'a self, subject: &Subject<'a>) -> Options<'a> {
        let options = subject.options().reference(&self.reference).mask(&self.mask);
        if self.is_whole { options } else { options.validity(None).border(Border::Unknown) }
    }
}

/// `None` if the options do not apply to this problem or this crop.
pub fn applicable<T>(result: denoise_image::Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::InvalidOption(_) | Error::InvalidImage(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}
