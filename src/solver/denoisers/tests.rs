//! Each stage against a plain f64 version that transforms whole patches, one at a time.

use super::*;
use crate::gpu::tests::both_kinds;
use crate::imaging::{BlockDct, Channel};
use crate::lanes::Region;
use crate::noise::{Power, SCALES};
use crate::operator::tests::{noise_image, run_lane};
use crate::raster::Rect;
use crate::{Image, SampleType};
use nalgebra::DMatrix;

/// Indexed by (x, y).
type Picture = DMatrix<f64>;

const SIZE: (usize, usize) = (48, 32);
const THRESHOLD: f64 = 2.7;
const RIDGE: f64 = 0.14 * THRESHOLD * THRESHOLD;

/// The data, the estimate that guides the ridge, and the ridge, for noise of unit variance on stripes and a disc.
fn on_device(gpu: &Gpu, denoiser: Denoiser) -> [Picture; 3] {
    let noise = noise_image(SIZE.0, SIZE.1, 1);
    let scene = |(x, y): (usize, usize)| {
        let is_inside = (x as f64 - 30.0).hypot(y as f64 - 15.0) < 9.0;
        6.0 * f64::from(is_inside) + 2.0 * (0.9 * x as f64 + 0.4 * y as f64).sin()
    };
    let whole = Rect::whole(noise.shape());
    let values = whole.positions().map(scene).zip(noise.values()).map(|(a, b)| a + b);
    let image = Image::from_values(noise.shape(), SampleType::F32, values).unwrap();
    let model = NoiseModel::white(1.0);
    let bands = BandNoise::new(&model, &Power::of_bands(&model.spectrum));
    let lane = Lane::new(&image, Region::new(&image, whole, 0), &Channel::PLAIN, 0.0);
    let lane = Lane { threshold: THRESHOLD, band_noise: Some(&bands), ..lane };
    let planes = run_lane(gpu, lane, |batch, work| {
        let stage = Stage::new(batch, work, &batch.data).unwrap();
        let [thresholded, ridge, .., trained] =
            denoiser.estimates(&stage, &Scales::new(&stage).unwrap(), work, None).unwrap();
        let pilot = if denoiser == Denoiser::Sliding { thresholded } else { trained };
        [batch.data.clone(), pilot, ridge]
    });
    planes.map(|values| Picture::from_vec(SIZE.0, SIZE.1, values))
}

fn mirrored(picture: &Picture, x: isize, y: isize) -> f64 {
    let fold = |i: isize, length: usize| i.max(-1 - i).min(2 * length as isize - 1 - i) as usize;
    picture[(fold(x, picture.nrows()), fold(y, picture.ncols()))]
}

fn patch(picture: &Picture, (x, y): (isize, isize)) -> impl Iterator<Item = f64> {
    (0..64).map(move |i| mirrored(picture, x + i % 8, y + i / 8))
}

/// The weighted mean of patches, given by corner.
fn aggregate(
    like: &Picture,
    patches: impl Iterator<Item = ((isize, isize), f64, Vec<f64>)>,
) -> Picture {
    let (mut sums, mut weights) = (like * 0.0, like * 0.0);
    for ((left, top), weight, values) in patches {
        for (i, value) in (0..).zip(values) {
            let at = ((left + i % 8) as usize, (top + i / 8) as usize);
            if at.0 < like.nrows() && at.1 < like.ncols() {
                sums[at] += weight * value;
                weights[at] += weight;
            }
        }
    }
    sums.component_div(&weights)
}

/// `gain` is given the pilot's coefficient.
fn sliding(data: &Picture, pilot: &Picture, gain: impl Fn(f64) -> f64) -> Picture {
    let (dct, (width, height)) = (BlockDct::new(8, 8), data.shape());
    let corners = (-7..height as isize).flat_map(|y| (-4..width as isize - 4).map(move |x| (x, y)));
    let shrink = |corner| {
        let mut gains: Vec<_> = dct.apply(patch(pilot, corner)).into_iter().map(&gain).collect();
        gains[0] = 1.0;
        let kept: f64 = gains[1..].iter().map(|gain| gain * gain).sum();
        let bands = dct.apply(patch(data, corner)).into_iter().zip(gains).map(|(c, gain)| c * gain);
        (corner, 1.0 / (1.0 + kept), dct.inverse().apply(bands))
    };
    aggregate(data, corners.map(shrink))
}

fn halved(fine: &Picture) -> Picture {
    Picture::from_fn(fine.nrows() / 2, fine.ncols() / 2, |x, y| {
        fine.view((2 * x, 2 * y), (2, 2)).mean()
    })
}

fn pyramid(data: &Picture, threshold: f64, scales: usize) -> Picture {
    let fine = sliding(data, data, |c| f64::from(c.abs() >= threshold));
    if scales == 1 {
        return fine;
    }
    let excess = halved(&fine) - pyramid(&halved(data), threshold / 2.0, scales - 1);
    let tap = |offset: isize, i: usize| {
        (-(offset as f64 + 0.25 - 0.5 * (i % 2) as f64).powi(2) / 2.0).exp()
    };
    let smoothed = Picture::from_fn(fine.nrows(), fine.ncols(), |x, y| {
        let offsets = (-2..=2).flat_map(|u| (-2..=2).map(move |v| (u, v, tap(u, x) * tap(v, y))));
        let at = |u, v| mirrored(&excess, (x / 2) as isize + u, (y / 2) as isize + v);
        offsets.clone().map(|(u, v, tap)| tap * at(u, v)).sum::<f64>()
            / offsets.map(|o| o.2).sum::<f64>()
    });
    fine - smoothed
}

/// Orthonormal, with the mean first. Each function is a square wave on a square or a run.
fn haar_basis(sides: [usize; 2]) -> DMatrix<f64> {
    let length = sides[0] * sides[1];
    let mut functions = vec![vec![1.0; length]];
    for size in (1..=sides[0].ilog2()).map(|level| 1 << level) {
        let whole = Rect::of_size(sides[0], sides[1]);
        for support in whole.pieces(size, size) {
            for waves in (1..if sides[1] == 1 { 2 } else { 4 }).map(|band| [band % 2, band / 2]) {
                let mut function = vec![0.0; length];
                for (x, y) in support.positions() {
                    let flips =
                        waves[0] * (2 * (x % size) / size) + waves[1] * (2 * (y % size) / size);
                    function[y * sides[0] + x] = (-1.0_f64).powi(flips as i32);
                }
                functions.push(function);
            }
        }
    }
    let norm = |row: usize| functions[row].iter().map(|value| value * value).sum::<f64>().sqrt();
    DMatrix::from_fn(length, length, |row, column| functions[row][column] / norm(row))
}

fn grouped(data: &Picture, pilot: &Picture) -> Picture {
    let guide = data * 0.6 + pilot * 0.4;
    let (within, across) = (haar_basis([8, 8]), haar_basis([16, 1]));
    let corners = |step| {
        (0..=SIZE.1 as isize - 8)
            .step_by(step)
            .flat_map(move |y| (0..=SIZE.0 as isize - 8).step_by(step).map(move |x| (x, y)))
    };
    let group = |leader: (isize, isize)| {
        let is_near = |at: &(isize, isize)| {
            [at.0 - leader.0, at.1 - leader.1].iter().all(|d| (-12..12).contains(d))
        };
        let distance = |&at: &_| {
            patch(&guide, at).zip(patch(&guide, leader)).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
        };
        let mut members: Vec<_> = corners(1).filter(is_near).collect();
        members.sort_by_cached_key(|at| (distance(at) as f32).to_bits() >> 10);
        members.truncate(16);
        let transform = |picture| {
            &within
                * DMatrix::from_iterator(64, 16, members.iter().flat_map(|&at| patch(picture, at)))
                * across.transpose()
        };
        let mut gains = transform(pilot).map(|c| c * c / (c * c + RIDGE));
        gains[0] = 1.0;
        let patches = within.transpose() * transform(data).component_mul(&gains) * &across;
        (0..16)
            .map(|k| (members[k], 1.0, patches.column(k).as_slice().to_vec()))
            .collect::<Vec<_>>()
    };
    aggregate(data, corners(4).flat_map(group))
}

#[track_caller]
fn assert_agree(device: &Picture, reference: &Picture, data: &Picture) {
    let rms = |picture: Picture| picture.norm() / (picture.len() as f64).sqrt();
    assert!(rms(data - reference) > 0.7, "the reference removes the noise");
    assert!(rms(device - reference) < 0.002, "off by {}", rms(device - reference));
}

#[test]
fn the_pilot_and_the_sliding_ridge_match_their_references() {
    for gpu in both_kinds() {
        let [data, pilot, ridge] = on_device(&gpu, Denoiser::Sliding);
        assert_agree(&pilot, &pyramid(&data, THRESHOLD, SCALES), &data);
        assert_agree(&ridge, &sliding(&data, &pilot, |c| c * c / (c * c + 0.7 * RIDGE)), &data);
    }
}

#[test]
fn the_ridge_over_groups_matches_its_reference() {
    for gpu in both_kinds() {
        let [data, pilot, ridge] = on_device(&gpu, Denoiser::Mixed);
        assert_agree(&ridge, &grouped(&data, &pilot), &data);
    }
}

/// On the left the mix has erased a pattern, and on the right it has only removed more of the noise.
#[test]
fn a_region_falls_back_on_the_untrained_estimate_only_where_the_data_demand_it() {
    let noise = noise_image(96, 32, 1);
    let noise_at = |x, y| f64::from(noise.colour(x, y).unwrap()[0]);
    let pattern = |x: usize, y: usize| if x < 48 { 10.0 * ((x + y) % 2) as f64 - 5.0 } else { 0.0 };
    let (whole, model) = (Rect::whole(noise.shape()), NoiseModel::white(1.0));
    // Each keeps a share of the pattern, and the noise of one pixel in so many.
    let kinds = [(1.0, 1), (0.0, usize::MAX), (1.0, 13)];
    let [data, mixed, untrained] = kinds.map(|(kept, period)| {
        let passed = |x: usize, y: usize| f64::from((1 + x + 5 * y).is_multiple_of(period));
        let values =
            whole.positions().map(|(x, y)| kept * pattern(x, y) + passed(x, y) * noise_at(x, y));
        Image::from_values(noise.shape(), SampleType::F32, values).unwrap()
    });
    let bands = BandNoise::new(&model, &Power::of_bands(&model.spectrum));
    let lane = |image| Lane {
        threshold: THRESHOLD,
        band_noise: Some(&bands),
        ..Lane::new(image, Region::new(image, whole, 0), &Channel::PLAIN, 0.0)
    };
    let gpu = Gpu::open(None).unwrap();
    let planes = [&mixed, &untrained].map(|image| {
        let lanes = [lane(image)];
        let (batch, loading) = Batch::load(&gpu, &lanes).unwrap();
        loading.submit().unwrap();
        batch.data
    });
    let [result] = run_lane(&gpu, lane(&data), |batch, work| {
        let stage = Stage::new(batch, work, &batch.data).unwrap();
        [mix::by_region(&stage, work, &planes[0], &planes[1]).unwrap()]
    });
    for ((x, y), value) in whole.positions().zip(result) {
        assert!(
            x >= 40 || (value - f64::from(untrained.colour(x, y).unwrap()[0])).abs() < 1.0,
            "{value} at {x}, {y}"
        );
        assert!(x < 56 || value.abs() < 0.01, "{value} at {x}, {y}");
    }
}
