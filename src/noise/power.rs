//! The power spectrum of noise, and the variance that it gives each band of the denoisers.

use super::NoiseModel;
use super::bands::{self, BANDS, Bands};
use super::curve::Curve;
use crate::Psf;
use crate::imaging::BlockDct;
use nalgebra::DMatrix;
use std::f64::consts::PI;

/// Frequencies along each axis of a power spectrum.
pub(super) const FREQUENCIES: usize = 64;
/// The scales of the DCT pyramid, and the levels of the Haar transform.
pub(crate) const SCALES: usize = 3;
/// Pixels along the side of the patch filters' patches.
const SIDE: usize = 8;
/// The order in which `dct_slide.wgsl` holds frequencies.
const EVEN_FIRST: [usize; SIDE] = [0, 2, 4, 6, 1, 3, 5, 7];
/// A clipped sample counts as this many samples without noise.
pub(super) const CLIPPING_WEIGHT: f64 = 1.2;

/// Photons per pixel that are added to the variance, so that a chance few do not pass for detail.
const STRAY_PHOTONS: f64 = 0.06;

/// Variances by frequency: across by row, and down by column. Their mean is the noise's variance.
pub(crate) struct Power(pub(super) DMatrix<f64>);

impl Power {
    /// Of noise of variance 1 with this spectrum.
    ///
    /// Each coefficient of a block answers to a range of frequencies. Richardson-Lucy iterations
    /// undo that blur and keep the result positive.
    pub fn of_bands(spectrum: &Bands) -> Self {
        const ITERATIONS: usize = 6;
        let mut power = Self(DMatrix::repeat(FREQUENCIES, FREQUENCIES, 1.0));
        if spectrum == &[1.0; BANDS] {
            return power;
        }
        let response = responses(&dct_waves(bands::SIDE, 0));
        let back = response.transpose() * (FREQUENCIES / bands::SIDE) as f64;
        // Stripes come last, so that they keep the slope of the rings that they cross.
        for step in 0..2 * ITERATIONS {
            let found =
                bands::by_band((&response * &power.0 * response.transpose()).iter().copied());
            let band_of = if step < ITERATIONS { bands::ring_band } else { bands::band };
            let ratio =
                |across, down| spectrum[band_of(across, down)] / found[band_of(across, down)];
            let ratios = DMatrix::from_fn(bands::SIDE, bands::SIDE, ratio);
            power.0.component_mul_assign(&(&back * ratios * back.transpose()));
        }
        Self(&power.0 / power.variance())
    }

    /// At a frequency across and down, in radians per pixel.
    pub(super) fn at(&self, frequency: [f64; 2]) -> f64 {
        let [across, down] = frequency.map(|f| (f.abs() / PI * FREQUENCIES as f64) as usize);
        self.0[(across, down)]
    }

    fn variance(&self) -> f64 {
        self.0.mean()
    }

    /// The variance in each band, as a multiple of the whole.
    fn spectrum(&self) -> Bands {
        let variances = self.variances(&dct_waves(bands::SIDE, 0)) / self.variance();
        bands::by_band(variances.iter().copied())
    }

    /// Between neighbours in a row, and in a column.
    pub(super) fn correlation(&self) -> [f64; 2] {
        [self.0.column_mean(), self.0.row_mean_tr()].map(|powers| {
            let weighted = powers.iter().zip(frequencies(FREQUENCIES)).map(|(p, f)| p * f.cos());
            weighted.sum::<f64>() / powers.sum()
        })
    }

    /// After the filter conj(H)/(|H|² + ridge), where H is the transform of `psf`.
    pub fn deblurred(mut self, psf: &Psf, ridge: f64) -> Self {
        let [width, height] = psf.size();
        let taps = DMatrix::from_column_slice(width, height, psf.taps());
        let [across, down] = [width, height].map(|length| waves(FREQUENCIES, length));
        // The bands of a patch cannot tell the two diagonals apart.
        let gains = squared_transform(&taps, [&across, &down])
            .map(|powers| powers.map(|power| power / (power + ridge).powi(2)));
        self.0.component_mul_assign(&((&gains[0] + &gains[1]) / 2.0));
        self
    }

    /// The variance of each product of two waves: the one across by row, the one down by column.
    fn variances(&self, waves: &[Vec<f64>]) -> DMatrix<f64> {
        let response = responses(waves);
        &response * &self.0 * response.transpose()
    }
}

/// So many even steps up to the highest, in radians per pixel.
pub(super) fn frequencies(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |index| PI * (index as f64 + 0.5) / count as f64)
}

/// The cosines and the sines of `count` frequencies, each in a row of this length.
pub(super) fn waves(count: usize, length: usize) -> [DMatrix<f64>; 2] {
    let steps: Vec<_> = frequencies(count).collect();
    [f64::cos, f64::sin]
        .map(|wave| DMatrix::from_fn(count, length, |f, x| wave(steps[f] * x as f64)))
}

/// |F|² at the frequencies of the [`waves`] across and down, for each of the two diagonals.
pub(super) fn squared_transform(
    values: &DMatrix<f64>,
    [across, down]: [&[DMatrix<f64>; 2]; 2],
) -> [DMatrix<f64>; 2] {
    let [[cos_cos, cos_sin], [sin_cos, sin_sin]] = across.each_ref().map(|wave| {
        let half_done = wave * values;
        down.each_ref().map(|wave| &half_done * wave.transpose())
    });
    [1.0, -1.0].map(|diagonal| {
        let (re, im) = (&cos_cos - &sin_sin * diagonal, &sin_cos + &cos_sin * diagonal);
        re.zip_map(&im, |re, im| re * re + im * im)
    })
}

/// The share of each frequency's power that reaches each wave.
fn responses(waves: &[Vec<f64>]) -> DMatrix<f64> {
    let turns: Vec<_> = frequencies(FREQUENCIES).map(nalgebra::Complex::cis).collect();
    DMatrix::from_fn(waves.len(), FREQUENCIES, |wave, index| {
        let turn = turns[index];
        let sum =
            waves[wave].iter().fold(nalgebra::Complex::from(0.0), |sum, tap| sum * turn + tap);
        sum.norm_sqr() / FREQUENCIES as f64
    })
}

/// The DCT's waves on an image that has been halved this often by taking means.
fn dct_waves(length: usize, halvings: usize) -> Vec<Vec<f64>> {
    let (synthesis, width) = (BlockDct::new(length, 1).inverse(), 1 << halvings);
    let wave = |band| {
        let taps = synthesis.apply((0..length).map(|index| f64::from(index == band)));
        (0..length * width).map(|x| taps[x / width] / width as f64).collect()
    };
    (0..length).map(wave).collect()
}

/// What the denoisers know of the noise.
#[derive(Debug, Clone)]
pub(crate) struct BandNoise {
    /// Shares of the mean variance: 16 quads for each scale of the DCT, and one for each level of
    /// the Haar transform. Then the doubt and the mean variance in a quad of their own, and the table of the variance.
    pub quads: Vec<[f32; 4]>,
    pub spectrum: Bands,
    /// As in [`NoiseModel`].
    pub tails: f64,
    pub compression: f64,
    pub doubt: f64,
    /// The root of the mean variance, normalised.
    pub sigma: f64,
}

impl BandNoise {
    pub const HAAR_QUAD: usize = SCALES * SIDE * SIDE / 4;
    pub const DOUBT_QUAD: usize = Self::HAAR_QUAD + SCALES;
    pub const VARIANCE_QUAD: usize = Self::DOUBT_QUAD + 1;

    pub fn new(model: &NoiseModel, power: &Power) -> Self {
        let mut variances = Vec::new();
        for halvings in 0..SCALES {
            let bands = power.variances(&dct_waves(SIDE, halvings));
            variances.extend(EVEN_FIRST.iter().flat_map(|&u| EVEN_FIRST.map(|v| bands[(u, v)])));
        }
        for level in 0..SCALES {
            let half = vec![f64::from(2 << level).sqrt().recip(); 1 << level];
            let wave =
                |sign: f64| half.iter().copied().chain(half.iter().map(|tap| sign * tap)).collect();
            let bands = power.variances(&[wave(1.0), wave(-1.0)]);
            variances.extend([(1, 0), (0, 1), (1, 1), (0, 0)].map(|band| bands[band]));
        }
        let variances: Vec<_> =
            variances.iter().map(|&v| (v / power.variance()).max(1e-8) as f32).collect();

        let mut curve = Curve::constant(1.0);
        if model.sigma > 0.0 {
            curve = model.variance_after_clipping(CLIPPING_WEIGHT);
            curve.knots.iter_mut().for_each(|knot| {
                knot.1 = knot.1 / model.sigma.powi(2) + STRAY_PHOTONS * model.excess_kurtosis()
            });
        }
        let own = [model.doubt(), model.sigma.powi(2), 0.0, 0.0].map(|value| value as f32);
        let quads = variances.as_chunks().0.iter().copied().chain([own]);
        Self {
            quads: quads.chain(model.places.quads()).chain(curve.segments()).collect(),
            spectrum: power.spectrum(),
            tails: model.tails,
            compression: model.compression,
            doubt: model.doubt(),
            sigma: model.sigma * power.variance().sqrt(),
        }
    }
}
