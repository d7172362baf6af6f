//! A camera's black level: where the line of its stated gain meets the noise that the image shows.

use super::NoiseModel;
use super::blocks::Block;
use crate::imaging::Channel;

/// The share by which a measured variance may be off. An offset that explains no more is taken as 0.
const TOLERANCE: f64 = 0.1;

/// In sample units. Dark blocks, whose variance is the least, count the most.
pub(super) fn estimate(
    blocks: &[Block],
    measured: &NoiseModel,
    channel: &Channel,
    [gain, read_noise]: [f64; 2],
) -> f64 {
    let (mut weights, mut offsets, mut variances) = (0.0, 0.0, 0.0);
    for guide in blocks.iter().map(|block| block.brightness(channel)) {
        let variance = measured.variance.at(guide) * channel.scale.powi(2);
        let light = (variance - read_noise.powi(2)).max(0.0) / gain;
        let weight = variance.powi(-2);
        weights += weight;
        offsets += weight * (channel.brightness(guide) - light);
        variances += weight * variance;
    }
    if gain * offsets.abs() > TOLERANCE * variances { offsets / weights } else { 0.0 }
}
