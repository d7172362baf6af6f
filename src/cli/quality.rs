//! Scores against a reference, over all planes of a file.

use anyhow::{Result, ensure};
use denoise_image::io::Plane;
use denoise_image::{Image, SampleType, compare, mean_squared_error};
use std::borrow::Cow;
use std::fmt;

pub struct Quality {
    /// In dB, from the mean over the planes of the error relative to the peak.
    pub psnr: f64,
    pub ssim: f64,
    /// The gain in PSNR over the input, in dB.
    pub isnr: f64,
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { psnr, ssim, isnr } = self;
        write!(f, "PSNR {psnr:.2} dB  SSIM {ssim:.4}  ISNR {isnr:.2} dB")
    }
}

/// Sums over planes.
#[derive(Default)]
pub struct Scores {
    planes: f64,
    relative_error: f64,
    ssim: f64,
    error_before: f64,
    error_after: f64,
}

pub fn check_same_count(a: &[Plane], b: &[Plane]) -> Result<()> {
    ensure!(a.len() == b.len(), "one has {} planes, and the other has {}", a.len(), b.len());
    Ok(())
}

impl Scores {
    /// `noisy` must have the scale of `clean`, which for two integer types means the same type.
    pub fn add(&mut self, clean: &Image, noisy: &Image, result: &Image) -> Result<()> {
        let is_mixed = clean.sample_type().is_float() || noisy.sample_type().is_float();
        let before =
            if is_mixed { error(clean, noisy)? } else { mean_squared_error(clean, noisy)? };
        let after = error(clean, result)?;
        let comparison = compare(clean, &*as_type(result, clean.sample_type())?)?;
        // The comparison saw the result rounded to the reference's type.
        let exact = clean.sample_type().max_value().map(|peak| after / (peak * peak));
        self.relative_error += exact.unwrap_or(10_f64.powf(-comparison.psnr / 10.0));
        self.ssim += comparison.ssim;
        self.error_before += before;
        self.error_after += after;
        self.planes += 1.0;
        Ok(())
    }

    /// `None` if no plane was added.
    pub fn quality(&self) -> Option<Quality> {
        (self.planes > 0.0).then(|| Quality {
            psnr: -10.0 * (self.relative_error / self.planes).log10(),
            ssim: self.ssim / self.planes,
            isnr: 10.0 * (self.error_before / self.error_after).log10(),
        })
    }
}

fn error(a: &Image, b: &Image) -> Result<f64> {
    let common = if a.sample_type() == b.sample_type() { a.sample_type() } else { SampleType::F64 };
    Ok(mean_squared_error(&*as_type(a, common)?, &*as_type(b, common)?)?)
}

/// Integers round and saturate.
fn as_type(image: &Image, sample_type: SampleType) -> Result<Cow<'_, Image>> {
    if image.sample_type() == sample_type {
        return Ok(Cow::Borrowed(image));
    }
    Ok(Cow::Owned(Image::from_values(image.shape(), sample_type, image.values())?))
}
