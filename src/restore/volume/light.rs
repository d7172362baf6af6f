//! Where a volume is dark and where it is bright, and the level that stands for no light.

use super::Volume;
use crate::Options;
use crate::imaging::Channel;
use crate::lanes::Photons;
use crate::noise::NoiseModel;
use crate::raster::Rect;
use rayon::prelude::*;

/// Means are taken over squares of this side, and over about so many of them.
const SQUARE_SIDE: usize = 8;
const SQUARES: usize = 32 << 10;
/// The shares of the squares that are darker than the dark, and than the bright place.
const SHARES: [f64; 2] = [0.002, 0.99];
/// In σ: how far the floor stays under the dark.
const FLOOR_MARGIN: f64 = 0.3;
/// The variance of a camera's read noise is taken to be at most that of so many photons. Where the dark
/// has more noise than that, it has light too, and the scene may be darker.
const MOST_READ_PHOTONS: f64 = 25.0;
/// Blur does not lift the dark by more than this many times the contrast that it leaves.
const MOST_LIFT: f64 = 3.0;

/// Of one channel, in normalised units.
pub(super) struct Light {
    dark: f64,
    bright: f64,
    /// Its x, y and slice.
    pub bright_place: [usize; 3],
}

impl Light {
    pub fn of(volume: &Volume, channel: &Channel) -> Self {
        let whole = Rect::whole(volume.slices[0].image.shape());
        let in_slice = whole.piece_count(SQUARE_SIDE, SQUARE_SIDE);
        let count = in_slice * volume.slices.len();
        let mean = |index: usize| {
            let (slice, square) =
                (index / in_slice, whole.piece(SQUARE_SIDE, SQUARE_SIDE, index % in_slice));
            let image = volume.prepared[slice].image();
            let colours = square.positions().filter_map(|(x, y)| image.colour(x, y));
            let values: Vec<_> = colours.map(|colour| channel.value(colour)).collect();
            let is_whole = 2 * values.len() > whole.piece(SQUARE_SIDE, SQUARE_SIDE, 0).pixels();
            let place = [square.left + square.width() / 2, square.top + square.height() / 2, slice];
            (is_whole && !volume.slices[slice].is_blank)
                .then(|| (values.iter().sum::<f64>() / values.len() as f64, place))
        };
        let indices = (0..count).into_par_iter().step_by((count / SQUARES) | 1);
        let mut means: Vec<_> = indices.filter_map(mean).collect();
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        let at = |share: f64| {
            means.get((share * means.len() as f64) as usize).copied().unwrap_or_default()
        };
        Self { dark: at(SHARES[0]).0, bright: at(SHARES[1]).0, bright_place: at(SHARES[1]).1 }
    }

    /// An even background cannot be told from the camera's offset, and is best left out of the light.
    pub fn photons(&self, noise: &NoiseModel, channel: &Channel, options: &Options) -> Photons {
        let [at_dark, slope] = noise.variance_line(self.dark);
        let (zero, under_dark) = (channel.guide_at(0.0), self.dark - FLOOR_MARGIN * at_dark.sqrt());
        let by_noise = self.dark - at_dark / slope + MOST_READ_PHOTONS * slope;
        let lowest = zero.max(self.dark - MOST_LIFT * (self.bright - self.dark + noise.sigma));
        let is_bounded = self.dark >= zero || options.is_nonnegative;
        let estimate = if is_bounded { under_dark.min(by_noise).max(lowest) } else { under_dark };
        let floor = options.offset.map_or(estimate, |offset| channel.guide_at(offset));
        // A dark without any noise would have an infinite weight.
        let least = (0.1 * noise.sigma).max(0.5 * slope).powi(2);
        let dark_variance = (at_dark - slope * (self.dark - floor)).max(least);
        Photons { floor, dark_variance, variance_slope: slope }
    }
}
