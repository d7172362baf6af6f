//! The network's weights, in the order in which `network_convolve.wgsl` reads them.

use crate::imaging::{Linear, Weights, weights};
use crate::lanes::Lane;
use crate::noise::BANDS;
use nalgebra::DMatrix;
use std::sync::LazyLock;

/// The outputs of one dispatch.
pub(super) const GROUP: usize = 16;
/// The features at half, a quarter and an eighth of the data's size.
pub(super) const WIDTHS: [usize; 3] = [32, 64, 96];
/// For each residual block, its place in [`WIDTHS`].
pub(super) const BLOCK_SCALES: [usize; 5] = [0, 1, 2, 1, 0];
/// The most weights of a group, in quads.
pub(super) const WEIGHT_QUADS: usize = WIDTHS[2] * 9 * GROUP / 4;

/// The traits were trained within these limits: on the logarithms of a band's variance and of
/// chroma's σ over luma's, and on the doubt.
const BAND_LIMITS: [f64; 2] = [-6.0, 4.0];
const MOST_CHROMA_RATIO: f64 = 3.0;
const MOST_DOUBT: f64 = 0.25;

/// What `network_convolve.wgsl` does with a convolution's sums.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Plain,
    Added,
    Gated,
    Enlarged,
}

impl Ending {
    /// PyTorch's number for the output in this place, among so many.
    fn output(self, place: usize, outputs: usize) -> usize {
        let (group, within) = (place / GROUP, place % GROUP);
        match self {
            Self::Plain | Self::Added => place,
            Self::Gated => {
                within / (GROUP / 2) * outputs / 2 + group * GROUP / 2 + within % (GROUP / 2)
            }
            Self::Enlarged => group * GROUP + within % 4 * 4 + within / 4,
        }
    }
}

/// One set of weights.
pub(super) struct Model {
    pub name: &'static str,
    pub weights: Weights,
    kind: Linear,
    tunings: [Linear; BLOCK_SCALES.len()],
}

impl Model {
    pub fn for_channels(channels: usize) -> &'static Self {
        static GREY: LazyLock<Model> = LazyLock::new(|| Model::new("grey", weights!("grey")));
        static COLOUR: LazyLock<Model> = LazyLock::new(|| Model::new("colour", weights!("colour")));
        if channels == 1 { &GREY } else { &COLOUR }
    }

    fn new(name: &'static str, weights: Weights) -> Self {
        let tunings =
            std::array::from_fn(|block| weights.linear(&format!("blocks.{block}.tuning")));
        Self { name, kind: weights.linear("kind"), tunings, weights }
    }

    /// A convolution's weights for each group of outputs.
    pub fn groups(&self, layer: &str, ending: Ending) -> Vec<Vec<f32>> {
        let (shape, values) = self.weights.tensor(&format!("{layer}.weight"));
        let (outputs, inputs, taps) = (shape[0], shape[1], shape[2] * shape[3]);
        let width = if taps == 9 { 3 } else { 1 };
        let weight = |group: usize, index: usize| {
            let (place, rest) = (index % 4, index / 4);
            let (input, column, rest) = (rest % 4, rest / 4 % width, rest / 4 / width);
            let (place, step) = (group * GROUP + rest % 4 * 4 + place, rest / 4);
            let (input, row) = (step / (taps / width) * 4 + input, step % (taps / width));
            let first_tap = (ending.output(place, outputs) * inputs + input) * taps;
            // The last layer has fewer outputs than a group.
            values.get(first_tap + row * width + column).copied().unwrap_or(0.0)
        };
        let group = |group| (0..inputs * taps * GROUP).map(|index| weight(group, index)).collect();
        (0..outputs.div_ceil(GROUP)).map(group).collect()
    }

    /// The gains and biases of all blocks for a picture with these lanes.
    pub fn tuning(&self, lanes: &[&Lane]) -> Vec<f32> {
        let traits = traits(lanes);
        let kind = self.kind.rectified(&DMatrix::from_vec(traits.len(), 1, traits));
        let of_block = |tuning: &Linear| {
            let values = tuning.apply(&kind);
            let width = values.len() / 2;
            (0..2 * width).map(move |index| {
                let output = Ending::Gated.output(index / 8 * 4 + index % 4, width);
                if index % 8 < 4 { 1.0 + values[output] } else { values[width + output] }
            })
        };
        self.tunings.iter().flat_map(of_block).collect()
    }
}

/// How the noise of a picture is described to the network, as in `training/examples.py`.
pub(super) fn traits(lanes: &[&Lane]) -> Vec<f32> {
    let noise = |lane: usize| lanes[lane].band_noise.expect("a denoiser's lane has its noise");
    let band = |lane: usize, band: usize| {
        noise(lane).spectrum[band].ln().clamp(BAND_LIMITS[0], BAND_LIMITS[1]) / 2.0
    };
    let mut traits: Vec<_> = (0..BANDS).map(|index| band(0, index)).collect();
    if let [luma, chroma @ ..] = lanes
        && !chroma.is_empty()
    {
        let level = |lane: &Lane| lane.threshold.max(f64::MIN_POSITIVE).ln();
        let ratio =
            |lane: &&Lane| (level(lane) - level(luma)).clamp(-MOST_CHROMA_RATIO, MOST_CHROMA_RATIO);
        traits.extend((0..BANDS).map(|index| (band(1, index) + band(2, index)) / 2.0));
        traits.push(1.0);
        traits.extend(chroma.iter().map(ratio));
    }
    traits.resize(2 * BANDS + 3, 0.0);
    traits.extend([noise(0).tails, noise(0).compression, 4.0 * noise(0).doubt.min(MOST_DOUBT)]);
    traits.into_iter().map(|value| value as f32).collect()
}
