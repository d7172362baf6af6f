//! Colour mosaics, in which each pixel has measured one colour. They are denoised without
//! interpolating, and stay mosaics.
//!
//! A site is a place in the repeating pattern. The pixels of one site form a small image,
//! which is denoised by itself. Sites lie half a pixel apart, so solving them as the colours of one
//! picture gains nothing on average.

use super::calibration::{CANDIDATES, spread};
use super::gaps::Gaps;
use super::rounding::Rounding;
use super::{Calibration, Engine, NoData, Options, Progress, Restored};
use crate::raster::Survey;
use crate::{Error, Image, Layout, Result, SampleType, Shape, View};
use std::fmt;
use std::str::FromStr;

/// The filters that a pattern may name.
const COLOURS: [(u8, &str); 7] = [
    (b'R', "red"),
    (b'G', "green"),
    (b'B', "blue"),
    (b'C', "cyan"),
    (b'M', "magenta"),
    (b'Y', "yellow"),
    (b'W', "white"),
];

/// The pattern of a sensor's colour filter array: a square of letters in the order of the samples,
/// such as `RGGB`. It parses from those, or from `none`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cfa(String);

impl FromStr for Cfa {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letters = text.to_ascii_uppercase();
        let is_known = |letter| COLOURS.iter().any(|colour| colour.0 == letter);
        match letters.len() {
            _ if letters == "NONE" => Ok(Self(String::new())),
            4 | 16 | 36 if letters.bytes().all(is_known) => Ok(Self(letters)),
            _ => Err(Error::InvalidOption(format!(
                "the colour mosaic \"{text}\" is not none, or 4, 16 or 36 of the letters RGBCMYW"
            ))),
        }
    }
}

impl fmt::Display for Cfa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.is_mosaic() { &self.0 } else { "none" })
    }
}

impl Cfa {
    pub(super) fn is_mosaic(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn side(&self) -> usize {
        self.0.len().isqrt()
    }

    /// The pixels of one site.
    fn gather(&self, mosaic: &View, site: usize) -> Image {
        let (Shape { width, height, layout }, side) = (mosaic.shape(), self.side());
        let (left, top) = (site % side, site / side);
        let shape =
            Shape::new((width - left).div_ceil(side), (height - top).div_ceil(side), layout);
        let row = |y| mosaic.row(y * side + top).into_iter().skip(left).step_by(side).collect();
        Image::from_rows(shape, mosaic.sample_type(), row)
    }

    /// Row `y` of the mosaic that has these sites.
    fn scatter(&self, sites: &[Restored], y: usize) -> Vec<f64> {
        let side = self.side();
        let rows: Vec<_> =
            sites[y % side * side..][..side].iter().map(|site| site.image.row(y / side)).collect();
        (0..).map_while(|x| rows[x % side].get(x / side).copied()).collect()
    }

    fn check(&self, mosaic: &View, options: &Options) -> Result<()> {
        let Shape { width, height, layout } = mosaic.shape();
        if layout != Layout::Grey || width.min(height) < self.side() {
            let cause = format!("a {} image cannot be a {self} mosaic", mosaic.shape());
            return Err(Error::InvalidImage(cause));
        }
        if options.psf.is_some() || options.finds_psf {
            return Err(Error::InvalidImage(format!(
                "it is a {self} colour mosaic, which cannot be deblurred; denoise it, demosaic it, \
                 and deblur that"
            )));
        }
        options.check_with(mosaic)
    }
}

impl Engine {
    pub(super) fn restore_mosaic(
        &mut self,
        cfa: &Cfa,
        mosaic: &View,
        options: &Options,
        observer: &dyn Fn(Progress),
    ) -> Result<Restored> {
        cfa.check(mosaic, options)?;
        let (shape, gaps) = (mosaic.shape(), Gaps::find(mosaic, options));
        let validity = (!gaps.is_missing.is_empty()).then(|| mask_of(shape, &gaps.is_missing));
        let holes = options.mask.map(|_| options.holes(shape)).transpose()?;
        let mask = holes.map(|holes| mask_of(shape, &holes));

        let mut sites = Vec::new();
        for (site, letter) in cfa.0.bytes().enumerate() {
            let [validity, mask, reference, proxy] =
                [validity.as_ref(), mask.as_ref(), options.reference, options.proxy]
                    .map(|other| other.map(|other| cfa.gather(other, site)));
            let calibration = options.calibration.map(|found| found.of_site(site));
            let options = of_site(options)
                .depth(mosaic.sample_type().as_float())
                .calibration(calibration.as_ref())
                .validity(validity.as_ref())
                .mask(mask.as_ref())
                .reference(reference.as_ref())
                .proxy(proxy.as_ref());
            let report = |Progress { stage, fraction }| {
                observer(Progress {
                    stage,
                    fraction: (site as f64 + fraction) / cfa.0.len() as f64,
                });
            };
            let mut restored =
                self.restore_observed(&cfa.gather(mosaic, site), &options, &report)?;
            let colour = COLOURS.iter().find(|colour| colour.0 == letter);
            restored.channels[0].name = colour.map_or("grey", |colour| colour.1);
            sites.push(restored);
        }

        let rounding = Rounding::new(
            mosaic,
            &Survey::of(gaps.blanked(mosaic).as_deref().unwrap_or(mosaic)),
            options,
        );
        let (image, warning) = rounding.store(mosaic, &gaps, |y| cfa.scatter(&sites, y))?;
        let image = gaps.keep_off(mosaic, image);
        let removed = |y| mosaic.row(y).into_iter().zip(image.row(y)).map(|(a, b)| a - b).collect();
        let residual =
            options.keeps_residual.then(|| Image::from_rows(shape, SampleType::F32, removed));
        let mut warnings = Vec::from_iter(warning);
        sites
            .iter()
            .flat_map(|site| &site.warnings)
            .for_each(|warning| warning.join(&mut warnings));
        let (prior, rule) = (sites[0].prior, sites[0].rule);
        let channels = sites.into_iter().flat_map(|site| site.channels).collect();
        let (missing, psf, star_widths) = (gaps.report, None, None);
        Ok(Restored { image, residual, prior, rule, channels, psf, star_widths, warnings, missing })
    }

    pub(super) fn calibrate_mosaics(
        &mut self,
        cfa: &Cfa,
        mosaics: &[&Image],
        options: &Options,
    ) -> Result<Calibration> {
        mosaics.iter().try_for_each(|mosaic| cfa.check(mosaic, options))?;
        // Holes change neither the noise nor the strength much.
        let options = of_site(options).validity(None).mask(None).no_data(options.no_data);
        let calibrate = |site| {
            let sampled = spread(mosaics, CANDIDATES.min(mosaics.len()));
            let images: Vec<_> = sampled.map(|mosaic| cfa.gather(mosaic, site)).collect();
            self.calibrate(&images.iter().collect::<Vec<_>>(), &options)
        };
        let sites = (0..cfa.0.len()).map(calibrate).collect::<Result<Vec<_>>>()?;
        Ok(Calibration(sites.into_iter().flat_map(|site| site.0).collect()))
    }
}

fn of_site<'a>(options: &Options<'a>) -> Options<'a> {
    options.clone().cfa(None).no_data(NoData::None).orientation(None).keeps_residual(false)
}

/// 0 where `is_missing`.
fn mask_of(shape: Shape, is_missing: &[bool]) -> Image {
    let row =
        |y| is_missing[y * shape.width..][..shape.width].iter().map(|&m| f64::from(!m)).collect();
    Image::from_rows(shape, SampleType::U8, row)
}
