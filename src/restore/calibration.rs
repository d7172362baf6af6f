//! One noise model and strength for a series of planes, so that it does not flicker.

use super::working::Working;
use super::{ChannelReport, Warning};
use crate::imaging::Channel;
use crate::noise::NoiseModel;
use crate::raster::{Rect, Survey};
use crate::{Error, Image, Layout, Result, Rule, SampleType, Shape, View};
use std::borrow::Cow;

/// A sample of a series has at least this many pixels, if the series has.
const SAMPLED_PIXELS: usize = 256 << 10;
/// Rows that one plane gives to the sample at a time.
const BAND_ROWS: usize = 128;
/// Planes among which the typical one is looked for.
pub(super) const CANDIDATES: usize = 9;

/// What [`Engine::calibrate`](crate::Engine::calibrate) found out about a series.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Calibration(
    /// One for each site of a mosaic, one for any other image, or none if each plane chooses.
    pub(super) Vec<Findings>,
);

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Findings {
    pub kind: (Layout, SampleType),
    pub working: Working,
    pub is_nonnegative: bool,
    pub channels: Vec<Channel>,
    pub noise: Vec<NoiseModel>,
    pub choice: Choice,
    /// The context that a tile needs, in pixels.
    pub halo: usize,
}

/// The strengths, and how they came about.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Choice {
    pub rule: Option<Rule>,
    pub reports: Vec<ChannelReport>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

impl Calibration {
    pub(super) fn halo(&self) -> usize {
        self.0.iter().map(|found| found.halo).max().unwrap_or(0)
    }

    pub(super) fn of_site(&self, site: usize) -> Self {
        Self(self.0.get(site).cloned().into_iter().collect())
    }

    /// Whether it applies to `image`: one of the series' channels and sample type, and no colour
    /// image if the series was grey.
    pub fn suits(&self, image: &View) -> bool {
        self.0.first().is_none_or(|found| {
            found.kind == (image.shape().layout, image.sample_type())
                && (found.channels.len() > 1 || image.is_grey())
        })
    }
}

/// So many of the items, at even steps.
pub(crate) fn spread<T: Copy>(items: &[T], count: usize) -> impl Iterator<Item = T> {
    (0..count).map(move |step| items[(2 * step + 1) * items.len() / (2 * count)])
}

/// An image that stands for all planes. `is_seamless` asks for one of the planes themselves.
pub(super) fn sample<'a>(planes: &[&'a Image], is_seamless: bool) -> Result<Cow<'a, Image>> {
    let first = planes.first().ok_or_else(|| Error::InvalidImage("the series is empty".into()))?;
    planes.iter().try_for_each(|plane| first.check_comparable(plane))?;
    if is_seamless || planes.len() == 1 {
        let rank = |plane: &'a Image| (Survey::of(plane).roughness(), plane);
        let mut ranked: Vec<_> = spread(planes, CANDIDATES.min(planes.len())).map(rank).collect();
        let count = ranked.len();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Blank planes tell nothing.
        let blank = ranked.partition_point(|pair| pair.0 == 0.0).min(count - 1);
        return Ok(Cow::Borrowed(ranked[(blank + count) / 2].1));
    }
    let Shape { width, height, layout } = first.shape();
    let copies = SAMPLED_PIXELS.div_ceil(width * height).min(planes.len());
    let bands: Vec<_> = Rect::whole(first.shape()).pieces(width, BAND_ROWS).collect();
    let count = copies * bands.len();
    let values = spread(planes, count)
        .zip(bands.iter().cycle())
        .flat_map(|(plane, band)| band.positions().flat_map(|(x, y)| plane.pixel(x, y)));
    let shape = Shape::new(width, copies * height, layout);
    Image::from_values(shape, first.sample_type(), values).map(Cow::Owned)
}
