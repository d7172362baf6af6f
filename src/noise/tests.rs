use super::bands::{BANDS, ROWS, SIDE, by_band};
use super::blocks::Blocks;
use super::features::Squares;
use super::{NoiseModel, Power, Probe};
use crate::imaging::{BlockDct, Channel, Units};
use crate::raster::{Rect, Survey};
use crate::{Channels, Image, Layout, SampleType, Shape};

/// From `training/features.py`, for luma and red-blue in the sixth block of the pattern below.
#[rustfmt::skip]
const TRAINED_FEATURES: [[f32; 61]; 2] = [
    [
        2.341, 0.756, 0.257, -0.016, 0.135, -0.168, -0.237, -0.024, -0.155, -0.228, -0.659,
        -0.203, -0.770, -0.268, 0.331, 0.230, 0.020, 0.170, 0.085, 0.006, 0.193, 0.075, -0.188,
        0.054, -0.524, -0.330, -0.174, -0.029, 0.081, -1.096, -0.501, 0.026, 0.377, 0.854,
        -0.367, -0.306, -0.141, -0.056, -0.066, -0.704, -0.055, 0.050, 0.031, 0.078, 0.193,
        -0.390, -0.358, -0.087, -0.341, -0.075, -0.254, -0.161, -0.245, -0.224, -0.128, -0.187,
        -0.395, 1.000, 0.000, 0.773, 0.833,
    ],
    [
        -0.236, 0.064, 0.107, -0.310, -0.053, 0.070, -0.100, -0.143, -0.047, 0.009, 0.088,
        -0.281, -0.079, 0.106, -0.011, 0.002, 0.341, -0.021, -0.034, 0.062, -0.087, 0.091, 0.338,
        -0.308, -0.431, -0.288, -0.092, 0.057, 0.317, -1.368, -0.735, 0.030, 0.326, 0.568,
        -0.423, -0.672, -0.138, 0.049, -0.166, -0.114, -0.126, 0.183, 0.016, 0.016, 0.224, 2.541,
        0.956, 0.457, 0.183, 0.335, 0.031, -0.038, 0.175, 0.044, -0.028, -0.460, -0.004, 1.000,
        1.000, 0.773, 0.833,
    ],
];

#[test]
fn the_features_are_those_that_the_estimator_was_trained_on() {
    let pattern = |(x, y): (usize, usize)| {
        let ground = (x / 8 + y / 8) % 2 * 9 + x.saturating_sub(20) * 2 + y;
        [0, 1, 2]
            .map(|c| ((x * x * 7 + y * y * 13 + x * y * (c + 3) + c * 29) % 31 + ground).min(100))
    };
    let shape = Shape::new(48, 48, Layout::Rgb);
    let values = Rect::whole(shape).positions().flat_map(pattern).map(|value| value as f64);
    let image = Image::from_values(shape, SampleType::U8, values).unwrap();
    let survey = Survey::of(&image);
    let channels = Channel::all(&image, &survey, Units::SAME, Channels::Rgb, false);
    // The survey's cells lie elsewhere than the blocks in training.
    let mut blocks = Blocks::for_estimator(&survey, SampleType::U8, Units::SAME).unwrap().all;
    blocks.truncate(9);
    for (block, rect) in blocks.iter_mut().zip(Rect::whole(shape).pieces(SIDE, SIDE)) {
        block.corner = [rect.left, rect.top];
        block.colours = rect.positions().map(|(x, y)| image.colour(x, y).unwrap()).collect();
    }
    let [luma, red_blue, green] =
        [0, 1, 2].map(|channel| Squares::new(&blocks, &channels[channel]));
    let found = [luma.features(&luma, &[&red_blue, &green]), red_blue.features(&luma, &[&luma])];
    for (found, trained) in found.iter().zip(TRAINED_FEATURES) {
        for (index, (found, trained)) in found.column(5).iter().zip(trained).enumerate() {
            assert!((found - trained).abs() < 2e-3, "feature {index} is {found}, not {trained}");
        }
    }
}

#[test]
fn a_probe_has_the_bands_of_its_model() {
    let falling = [9.0, 5.0, 6.0, 2.5, 3.0, 1.0, 1.3, 0.3, 0.4, 0.15, 1.5, 1.2];
    let mut striped = [0.8; BANDS];
    striped[ROWS] = 4.0;
    for spectrum in [falling, striped] {
        let probe = Probe::new(&NoiseModel { spectrum, ..NoiseModel::white(1.0) }, 1.0, 0.0);
        let (values, dct) = (probe.quads.as_flattened(), BlockDct::new(SIDE, SIDE));
        let square = Rect::of_size(Probe::SIDE, Probe::SIDE);
        let mut measured = [0.0; BANDS];
        for block in square.pieces(SIDE, SIDE) {
            let block = block.positions().map(|(x, y)| f64::from(values[y * Probe::SIDE + x]));
            let energies = by_band(dct.apply(block).iter().map(|c| c * c));
            (0..BANDS).for_each(|band| measured[band] += energies[band] / 256.0);
        }
        let total = super::bands::total(&spectrum);
        for (band, measured) in measured.into_iter().enumerate() {
            assert!(
                (measured * total / spectrum[band]).ln().abs() < 0.2,
                "band {band}: {measured}"
            );
        }
    }
    let [across, down] = Power::of_bands(&striped).correlation();
    assert!(across > 0.1 && down < 0.05, "{across}, {down}");
}
