use super::*;
use crate::gpu::Plane;
use crate::gpu::tests::both_kinds;
use crate::imaging::{Channel, index_in, places};
use crate::lanes::{Batch, Photons, Region};
use crate::operator::Convolution;
use crate::operator::tests::noise_image;
use crate::raster::Rect;
use crate::{Image, SampleType};

/// Depth, height and width. The whole periodic domain has samples.
const SIZE: [usize; 3] = [3, 6, 8];
const STEPS: [f64; 3] = [1.0, 0.8, 0.5];

fn noise(seed: u64) -> Vec<f64> {
    noise_image(SIZE[2], SIZE[0] * SIZE[1], seed).values().collect()
}

/// It has no symmetry, and is deeper than the domain.
fn lopsided() -> VolumePsf {
    let tap = |[z, y, x]: [usize; 3]| {
        ((7 * z + 3 * y + x) % 5) as f64 + 200.0 * f64::from([z, y, x] == [2, 1, 1])
    };
    VolumePsf::from_fn([2, 1, 1], None, tap).unwrap()
}

fn beside(at: [usize; 3], offset: [isize; 3]) -> usize {
    index_in(
        SIZE,
        [0, 1, 2].map(|a| (at[a] as isize + offset[a]).rem_euclid(SIZE[a] as isize) as usize),
    )
}

/// By the definition. `sign` is −1 for A, and 1 for Aᵀ.
fn convolved(psf: &VolumePsf, x: &[f64], sign: isize) -> Vec<f64> {
    let offset =
        |tap: [usize; 3]| [0, 1, 2].map(|a| sign * (tap[a] as isize - psf.reach[a] as isize));
    let at = |at| {
        places(psf.size()).zip(psf.taps()).map(|(tap, w)| w * x[beside(at, offset(tap))]).sum()
    };
    places(SIZE).map(at).collect()
}

/// Loads two copies of `values`, and reads back the second.
fn on_device(
    gpu: &Gpu,
    values: &[f64],
    (alpha, photons): (f64, Photons),
    solve: impl for<'a> Fn(&'a Volumes<'a>, Recording<'a>) -> Plane,
) -> Vec<f64> {
    let shape = noise_image(SIZE[2], SIZE[1], 0).shape();
    let slice = |values: &[f64]| {
        Image::from_values(shape, SampleType::F32, values.iter().copied()).unwrap()
    };
    let mut slices: Vec<_> = values.repeat(2).chunks(shape.pixels()).map(slice).collect();
    let (inputs, whole) = (slices.clone(), Rect::whole(shape));
    let region = Region { core: whole, with_halo: whole };
    let lanes = inputs
        .iter()
        .map(|image| Lane { photons, ..Lane::new(image, region, &Channel::PLAIN, alpha) });
    let lanes: Vec<_> = lanes.collect();
    let (batch, work) = Batch::load(gpu, &lanes).unwrap();
    let x = solve(&Volumes { batch: &batch, slices: SIZE[0], filled: SIZE[0] }, work);
    let download = batch.store_slices(gpu.record(), &x, Batch::UNBOUNDED, lanes.len()).unwrap();
    download.write_slices(0, &mut slices).unwrap();
    slices[SIZE[0]..].iter().flat_map(|slice| slice.values()).collect()
}

fn worst(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

const AXES: [[isize; 3]; 3] = [[0, 0, 1], [0, 1, 0], [1, 0, 0]];

#[test]
fn the_blur_and_its_adjoint_are_the_sums_that_define_them() {
    let (psf, x) = (lopsided(), noise(1));
    for gpu in both_kinds() {
        for (kind, sign) in [(Convolution::Forward, -1), (Convolution::Adjoint, 1)] {
            let found = on_device(&gpu, &x, Default::default(), |volumes, mut work| {
                let blur = VolumeBlur::new(volumes, &psf, &mut work).unwrap();
                let result = blur.convolve(&mut work, volumes.batch.data.clone(), kind).unwrap();
                work.submit().unwrap();
                result
            });
            assert!(worst(&found, &convolved(&psf, &x, sign)) < 1e-5);
        }
    }
}

#[test]
fn a_deconvolution_ends_where_the_objective_has_no_slope() {
    let (psf, alpha) = (lopsided(), 0.3);
    let photons = Photons { floor: 2.0, dark_variance: 1.5, variance_slope: 0.7 };
    let y: Vec<_> = noise(2).iter().map(|n| 3.0 + 9.0 * (0.4 * n).exp()).collect();
    let objective = |x: &[f64], prior| {
        let light: Vec<_> = x.iter().map(|x| x - photons.floor).collect();
        let Photons { dark_variance: a, variance_slope: b, .. } = photons;
        let likelihood =
            |(m, y): (&f64, &f64)| m / b - (y - photons.floor + a / b) * (a + b * m).ln() / b;
        let penalty = |at| {
            let of = |value: f64| if prior == Prior::Auto { value.sqrt() } else { value };
            let slope = |a: usize| {
                STEPS[a] * (of(light[beside(at, AXES[a])]) - of(light[beside(at, [0; 3])]))
            };
            let squares: f64 = (0..3).map(|a| slope(a).powi(2)).sum();
            if prior == Prior::Auto { squares / 2.0 } else { (squares + 0.15 * 0.15 * a).sqrt() }
        };
        let of_data: f64 = convolved(&psf, &light, -1).iter().zip(&y).map(likelihood).sum();
        of_data + alpha * places(SIZE).map(penalty).sum::<f64>()
    };
    for (gpu, prior) in both_kinds().iter().zip([Prior::Auto, Prior::Tv]) {
        let plan = VolumePlan { psf: Some(&psf), prior, steps: STEPS };
        let x = on_device(gpu, &y, (alpha, photons), |volumes, work| {
            let demand = Demand { has_fit: false, iterations: Some(240) };
            plan.solve(volumes, work, demand, &|_| {}).unwrap().0.solution
        });
        let slopes = |x: &[f64]| -> Vec<_> {
            let moved = |voxel: usize, step: f64| {
                let mut x = x.to_vec();
                x[voxel] += step;
                objective(&x, prior)
            };
            (0..x.len()).map(|voxel| (moved(voxel, 1e-4) - moved(voxel, -1e-4)) / 2e-4).collect()
        };
        let zeros = vec![0.0; x.len()];
        assert!(worst(&slopes(&x), &zeros) < 0.01 * worst(&slopes(&y), &zeros), "{prior:?}");
    }
}

#[test]
fn tv_agrees_with_projected_gradients_on_the_dual() {
    let (alpha, y) = (0.4, noise(3));
    for (gpu, prior) in both_kinds().iter().zip([Prior::Tv, Prior::TvAniso]) {
        let (mut x, mut duals) = (y.clone(), vec![[0.0; 3]; y.len()]);
        for _ in 0..2000 {
            let (old, mut new) = (x, y.clone());
            for ((own, at), p) in places(SIZE).enumerate().zip(&mut duals) {
                let next =
                    |a: usize| if at[2 - a] + 1 < SIZE[2 - a] { beside(at, AXES[a]) } else { own };
                let ahead =
                    [0, 1, 2].map(|a| p[a] + STEPS[a] * (old[next(a)] - old[own]) / (8.0 * alpha));
                let length = ahead.iter().map(|p| p * p).sum::<f64>().sqrt();
                *p = ahead.map(|p| p / if prior == Prior::Tv { length } else { p.abs() }.max(1.0));
                for a in 0..3 {
                    new[own] += alpha * STEPS[a] * p[a];
                    new[next(a)] -= alpha * STEPS[a] * p[a];
                }
            }
            x = new;
        }
        let plan = VolumePlan { psf: None, prior, steps: STEPS };
        let found = on_device(gpu, &y, (alpha, Photons::default()), |volumes, work| {
            let demand = Demand { has_fit: false, iterations: None };
            plan.solve(volumes, work, demand, &|_| {}).unwrap().0.solution
        });
        assert!(worst(&found, &x) < 0.03, "{prior:?}: {}", worst(&found, &x));
    }
}
