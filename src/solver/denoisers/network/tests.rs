//! The shaders against a plain f64 forward pass on the weights as PyTorch lays them out.

use super::*;
use crate::gpu::tests::both_kinds;
use crate::imaging::{Channel, Units, Weights};
use crate::lanes::Region;
use crate::noise::{self, BandNoise, NoiseModel, Power};
use crate::raster::{Rect, Survey};
use crate::{Channels, Image, Layout, Noise, Prior, SampleType, Shape, add_noise};
use nalgebra::{DMatrix, DVector};

/// Indexed by (x, y).
type Map = DMatrix<f64>;

/// The last strip of a row is partly outside at the two coarser scales.
const SIZE: (usize, usize) = (48, 16);

fn convolved(weights: &Weights, layer: &str, inputs: &[Map]) -> Vec<Map> {
    let (shape, values) = weights.tensor(&format!("{layer}.weight"));
    let side = shape[2];
    let (stride, padding) = (if side == 2 { 2 } else { 1 }, usize::from(side == 3));
    let output = |taps: &[f32]| {
        Map::from_fn(inputs[0].nrows() / stride, inputs[0].ncols() / stride, |x, y| {
            let mut sum = 0.0;
            for (input, taps) in inputs.iter().zip(taps.chunks(side * side)) {
                for (tap, &weight) in taps.iter().enumerate() {
                    let [x, y] = [stride * x + tap % side, stride * y + tap / side];
                    let at = (x.wrapping_sub(padding), y.wrapping_sub(padding));
                    sum += f64::from(weight) * input.get(at).unwrap_or(&0.0);
                }
            }
            sum
        })
    };
    values.chunks(values.len() / shape[0]).map(output).collect()
}

fn linear(weights: &Weights, layer: &str, input: &DVector<f64>) -> DVector<f64> {
    let bias = DVector::from(weights.tensor(&format!("{layer}.bias")).1);
    weights.matrix(layer).cast() * input + bias.cast()
}

fn shuffled(maps: &[Map]) -> Vec<Map> {
    let (width, height) = maps[0].shape();
    let join = |four: &[Map]| {
        Map::from_fn(2 * width, 2 * height, |x, y| four[y % 2 * 2 + x % 2][(x / 2, y / 2)])
    };
    maps.chunks(4).map(join).collect()
}

fn unshuffled(map: &Map) -> [Map; 4] {
    let (width, height) = map.shape();
    [0, 1, 2, 3]
        .map(|i| Map::from_fn(width / 2, height / 2, |x, y| map[(2 * x + i % 2, 2 * y + i / 2)]))
}

fn added(a: &[Map], b: &[Map]) -> Vec<Map> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn forward(weights: &Weights, contrasts: &[Map], traits: Vec<f32>) -> Vec<Map> {
    let kind = linear(weights, "kind", &DVector::from(traits).cast()).map(|value| value.max(0.0));
    let convolve = |layer: &str, inputs: &[Map]| convolved(weights, layer, inputs);
    let block = |index: usize, features: Vec<Map>| {
        let width = features.len();
        let tuning = linear(weights, &format!("blocks.{index}.tuning"), &kind);
        let sums = convolve(&format!("blocks.{index}.first"), &features);
        let tuned = |i: usize| (&sums[i] * (1.0 + tuning[i])).add_scalar(tuning[width + i]);
        let gated = |i| {
            tuned(i).zip_map(&tuned(width / 2 + i), |value, gate| value * gate.clamp(-1.0, 1.0))
        };
        let gated: Vec<_> = (0..width / 2).map(gated).collect();
        added(&features, &convolve(&format!("blocks.{index}.second"), &gated))
    };
    let input: Vec<_> = contrasts.iter().flat_map(|map| unshuffled(&(map * 0.5))).collect();
    let fine = block(0, convolve("head", &input));
    let middle = block(1, convolve("down.0", &fine));
    let coarse = block(2, convolve("down.1", &middle));
    let middle = block(3, added(&middle, &shuffled(&convolve("up.1", &coarse))));
    let fine = block(4, added(&fine, &shuffled(&convolve("up.0", &middle))));
    shuffled(&convolve("tail", &fine))
}

fn halved(map: &Map) -> Map {
    unshuffled(map).iter().sum::<Map>() / 4.0
}

/// At twice the size. A coarse pixel lies `shift` coarse pixels after the fine ones that it covers.
fn enlarged(map: &Map, shift: f64) -> Map {
    let tents = |length: usize| {
        Map::from_fn(2 * length, length, |fine, coarse| {
            let place = (fine as f64 / 2.0 - 0.25 - shift).clamp(0.0, length as f64 - 1.0);
            (1.0 - (place - coarse as f64).abs()).max(0.0)
        })
    };
    tents(map.nrows()) * map * tents(map.ncols()).transpose()
}

fn contrast(data: &Map, sigma: &Map, levels: usize) -> Map {
    let details =
        (data - enlarged(&halved(data), 0.0)).zip_map(sigma, |d, s| (d / s).clamp(-24.0, 24.0));
    match levels {
        1 => details,
        _ => details + enlarged(&contrast(&halved(data), &halved(sigma), levels - 1), 0.0),
    }
}

/// From the guide's mean over the 8×8 pixels that start at every fourth.
fn sigma(model: &NoiseModel, guide: &Map) -> Map {
    let cells = Map::from_fn(SIZE.0 / 4, SIZE.1 / 4, |x, y| {
        let quad = |i: usize| {
            guide
                .view(
                    (4 * (x + i % 2).min(SIZE.0 / 4 - 1), (4 * y + i / 2).min(SIZE.1 - 1)),
                    (4, 1),
                )
                .mean()
        };
        model.variance.at((0..16).map(quad).sum::<f64>() / 16.0).sqrt()
    });
    shuffled(&vec![enlarged(&cells, 0.5); 4]).remove(0)
}

/// Stripes, a star 10,000σ high, and noise that is described as correlated and growing with the light.
fn check(layout: Layout) {
    let shape = Shape::new(SIZE.0, SIZE.1, layout);
    let scene = |(x, y): (usize, usize)| {
        let star = 1e5 * (-((x as f64 - 37.3).powi(2) + (y as f64 - 6.0).powi(2)) / 2.0).exp();
        (0..layout.channels()).map(move |c| 200.0 + star + 60.0 * ((x + y * c) as f64 / 3.0).sin())
    };
    let values = Rect::whole(shape).positions().flat_map(scene);
    let image =
        add_noise(&Image::from_values(shape, SampleType::F32, values).unwrap(), 10.0, 1).unwrap();
    let survey = Survey::of(&image);
    let channels = Channel::all(&image, &survey, Units::SAME, Channels::Rgb, false);
    let camera = Noise::Camera { gain: 0.5, read_noise: 1.0 };
    let mut models = noise::models(camera, Some(0.0), &survey, &channels, SampleType::F32, None);
    for (model, slope) in models.iter_mut().zip([0.05, 0.1, 0.2]) {
        model.spectrum = std::array::from_fn(|band| (-slope * band as f64).exp());
    }
    let noises: Vec<_> =
        models.iter().map(|m| BandNoise::new(m, &Power::of_bands(&m.spectrum))).collect();
    let lane = |index: usize| Lane {
        threshold: Prior::USUAL_THRESHOLD * noises[index].sigma,
        band_noise: Some(&noises[index]),
        guide_distance: index,
        ..Lane::new(&image, Region::new(&image, Rect::whole(shape), 0), &channels[index], 0.0)
    };
    let lanes: Vec<_> = (0..channels.len()).map(lane).collect();

    let planes = |image: &Image| -> Vec<_> {
        let plane =
            |c: &Channel| Map::from_fn(SIZE.0, SIZE.1, |x, y| c.value(image.colour(x, y).unwrap()));
        channels.iter().map(plane).collect()
    };
    let data = planes(&image);
    let sigmas: Vec<_> = models.iter().map(|model| sigma(model, &data[0])).collect();
    let contrasts: Vec<_> =
        data.iter().zip(&sigmas).map(|(d, s)| contrast(d, s, PYRAMID_LEVELS)).collect();
    let traits = layers::traits(&lanes.iter().collect::<Vec<_>>());
    let expected = forward(&Model::for_channels(lanes.len()).weights, &contrasts, traits);

    for gpu in both_kinds() {
        let (batch, mut work) = Batch::load(&gpu, &lanes).unwrap();
        let result =
            denoise(&Stage::new(&batch, &mut work, &batch.data).unwrap(), &mut work).unwrap();
        let mut output = image.clone();
        batch.store(work, &result, Batch::UNBOUNDED).unwrap().write_to(&mut output).unwrap();
        for (channel, result) in planes(&output).iter().enumerate() {
            let removed = (&data[channel] - result).component_div(&sigmas[channel]);
            assert!(removed.abs().mean() > 0.3, "the network removes the noise");
            let error = (removed - &expected[channel]).amax();
            assert!(error < 2e-3, "off by {error}σ");
        }
    }
}

#[test]
fn the_shaders_match_a_plain_forward_pass() {
    check(Layout::Grey);
    check(Layout::Rgb);
}
