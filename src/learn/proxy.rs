//! Proxies of images without their noise, at which the subspace rule aims.

use super::examples::colour_samples;
use super::{Examples, Subspace};
use crate::linear::wavelet::{self, Bands};
use crate::{Image, Result, SampleType};
use nalgebra::{DMatrix, Matrix3};

/// Of what a subspace misses, details above this many times the noise are kept.
const THRESHOLD: f64 = 2.6;
/// The noise is measured at this many levels of brightness.
const BRIGHTNESS_BINS: usize = 8;
/// Clipped areas show no noise, so none counts as less than this share of the largest.
const LEAST_LEVEL: f64 = 0.1;

impl Subspace {
    /// The proxy of an image, as floats, for [`Options::proxy`](crate::Options::proxy). It is Πy,
    /// plus the wavelet details of y − Πy that stand clear of the noise. Those hold what has moved
    /// in the scene, which the rule would otherwise smooth away.
    ///
    /// # Errors
    /// If the image has another shape than the examples, or as for [`Subspace::proxy`].
    pub fn image_proxy(&self, image: &Image) -> Result<Image> {
        let example = Examples::from_image(image)?;
        example.check_like(&self.shape, None)?;
        let (size, mixing) = ([image.shape().height, image.shape().width], mixing(image));
        let mixed = |samples: &[f64]| {
            DMatrix::from_row_slice(size[0] * size[1], mixing.nrows(), samples) * &mixing
        };
        let mut channels = mixed(self.proxy(&example.vectors)?.values());
        let rests = mixed(example.vectors.values()) - &channels;
        let brightness = neighbour_means(channels.column(0).as_slice(), size[1]);
        for (mut channel, rest) in channels.column_iter_mut().zip(rests.column_iter()) {
            let levels = noise_levels(rest.as_slice(), &brightness, size[1]);
            let even: Vec<_> = rest.iter().zip(&levels).map(|(rest, level)| rest / level).collect();
            let missed = wavelet::keep_large(&even, size, thresholds);
            channel
                .iter_mut()
                .zip(missed)
                .zip(levels)
                .for_each(|((value, missed), level)| *value += missed * level);
        }
        with_colours(image, (mixing * channels.transpose()).as_slice())
    }
}

/// The proxy of an image for which there is no model, as floats, for
/// [`Options::proxy`](crate::Options::proxy): its coarse band and the wavelet details above 2.5σ.
/// Without `sigma`, σ comes from the finest details.
pub fn wavelet_proxy(image: &Image, sigma: Option<f64>) -> Image {
    let (size, mixing) = ([image.shape().height, image.shape().width], mixing(image));
    let mut channels =
        DMatrix::from_vec(size[0] * size[1], mixing.nrows(), planes(image).concat()) * &mixing;
    for channel in channels.as_mut_slice().chunks_mut(size[0] * size[1]) {
        let sigma = sigma.unwrap_or_else(|| wavelet::estimate_sigma(channel, size));
        channel.copy_from_slice(&wavelet::proxy(channel, size, sigma));
    }
    with_colours(image, (mixing * channels.transpose()).as_slice())
        .expect("the shape is the input's")
}

/// Its columns are luma and chroma, or grey. Colours are mostly alike, so chroma is mostly noise.
fn mixing(image: &Image) -> DMatrix<f64> {
    let colours = image.shape().layout.colours();
    let mut mixing =
        Matrix3::new(1., 1., -1., 1., 0., 2., 1., -1., -1.).resize(colours, colours, 0.0);
    mixing.column_iter_mut().for_each(|mut axis| _ = axis.normalize_mut());
    mixing
}

/// Coarse bands hold more noise only if it is correlated, and the finest ones show by how much.
fn thresholds(spreads: Bands) -> Bands {
    let [across, down, diagonal] = spreads[0];
    let most =
        if diagonal > 0.0 { diagonal.max(across * down / diagonal) } else { across.max(down) };
    spreads.map(|level| level.map(|spread| THRESHOLD * spread.min(most).max(diagonal)))
}

/// Of the four pixels around each.
fn neighbour_means(plane: &[f64], width: usize) -> Vec<f64> {
    let around = |at: usize| {
        [at.wrapping_sub(width), at.wrapping_sub(1), at + 1, at + width]
            .map(|other| *plane.get(other).unwrap_or(&plane[at]))
    };
    (0..plane.len()).map(|at| around(at).iter().sum::<f64>() / 4.0).collect()
}

/// How strong the noise in `rest` is at each pixel's brightness, as a share of the strongest.
fn noise_levels(rest: &[f64], brightness: &[f64], width: usize) -> Vec<f64> {
    let mut pixels: Vec<_> = (0..rest.len())
        .zip(neighbour_means(rest, width))
        .map(|(at, around)| (brightness[at], rest[at] - around))
        .collect();
    pixels.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let knot = |bin: &[(f64, f64)]| {
        (bin[bin.len() / 2].0, wavelet::spread(bin.iter().map(|pixel| pixel.1).collect()))
    };
    let knots: Vec<_> = pixels.chunks(pixels.len().div_ceil(BRIGHTNESS_BINS)).map(knot).collect();
    let strongest = knots.iter().fold(f64::MIN_POSITIVE, |strongest, knot| knot.1.max(strongest));
    let level = |&brightness: &f64| {
        let next = knots.partition_point(|knot| knot.0 <= brightness);
        let [low, high] =
            [next.saturating_sub(1), next.min(knots.len() - 1)].map(|index| knots[index]);
        let share = if high.0 > low.0 { (brightness - low.0) / (high.0 - low.0) } else { 0.0 };
        ((low.1 + share * (high.1 - low.1)) / strongest).max(LEAST_LEVEL)
    };
    brightness.iter().map(level).collect()
}

/// One for each colour. A sample that is not finite repeats the one before it.
pub(super) fn planes(image: &Image) -> Vec<Vec<f64>> {
    let (samples, colours) = (colour_samples(image), image.shape().layout.colours());
    let plane = |colour: usize| {
        let samples = || samples[colour..].iter().step_by(colours).copied();
        let mut last = samples().find(|sample| sample.is_finite()).unwrap_or(0.0);
        let filled = |sample: f64| {
            last = if sample.is_finite() { sample } else { last };
            last
        };
        samples().map(filled).collect()
    };
    (0..colours).map(plane).collect()
}

/// A copy in floats with other colour samples, and the same alpha.
fn with_colours(image: &Image, samples: &[f64]) -> Result<Image> {
    let layout = image.shape().layout;
    let value =
        |(index, value): (usize, f64)| match (index / layout.channels(), index % layout.channels())
        {
            (pixel, channel) if channel < layout.colours() => {
                samples[pixel * layout.colours() + channel]
            }
            _ => value,
        };
    Image::from_values(image.shape(), SampleType::F64, image.values().enumerate().map(value))
}
