//! Z-stacks: their PSFs, deconvolution, and TV in three dimensions.

use crate::scenes::{assert_below, assert_near, engine};
use denoise_image::io::{Reading, Stack};
use denoise_image::{
    Objective, Options, Planes, Prior, PsfNote, RestoredStack, Samples, StackOptions, StackPsf,
    VolumePsf,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, Poisson};

const SIZE: [usize; 3] = [12, 44, 44];
/// The σ of a Gaussian PSF, in voxels.
const BLUR: [f64; 3] = [1.5, 1.3, 1.3];

fn sampled(size: [usize; 3], value: impl Fn([f64; 3]) -> f64) -> Vec<f64> {
    let place =
        |i: usize| [i / (size[1] * size[2]), i / size[2] % size[1], i % size[2]].map(|p| p as f64);
    (0..size.iter().product()).map(|i| value(place(i))).collect()
}

/// It sums to 1.
fn spot(at: [f64; 3], centre: [f64; 3], sigmas: [f64; 3]) -> f64 {
    let along = |a: usize| (-0.5 * ((at[a] - centre[a]) / sigmas[a]).powi(2)).exp() / sigmas[a];
    (0..3).map(along).product::<f64>() / std::f64::consts::TAU.powf(1.5)
}

pub fn gaussian(sigmas: [f64; 3], voxel: Option<[f64; 3]>) -> VolumePsf {
    let reach = sigmas.map(|sigma| (4.0 * sigma).round());
    let size = reach.map(|reach| 2 * reach as usize + 1);
    VolumePsf::new(size, sampled(size, |at| spot(at, reach, sigmas)), voxel).unwrap()
}

/// Photons from spots that also lie beyond the faces, as they are and through `blur`.
fn specimen(blur: [f64; 3]) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let centres: Vec<_> =
        (0..40).map(|_| SIZE.map(|n| random.random_range(-3.0..n as f64 + 3.0))).collect();
    let sigmas = blur.map(|blur| blur.hypot(1.0));
    sampled(SIZE, |at| {
        3.0 + centres.iter().map(|&centre| 2e4 * spot(at, centre, sigmas)).sum::<f64>()
    })
}

/// Counts with an offset of 100 and a gain of 2.
fn exposed(photons: &[f64]) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    photons
        .iter()
        .map(|&mean| 100.0 + 2.0 * Poisson::new(mean).unwrap().sample(&mut random))
        .collect()
}

pub fn stack_of(shape: &[usize], axes: &str, values: &[f64]) -> Stack {
    let samples = Samples::F32(values.iter().map(|&value| value as f32).collect());
    Stack::from_array(shape, samples, &Reading::default().axes(Some(axes.parse().unwrap())))
        .unwrap()
}

pub fn restored(mut stack: Stack, options: &StackOptions) -> (Vec<f64>, RestoredStack) {
    let report = engine().restore_stack(&mut stack, options).unwrap();
    (stack.planes.iter().flat_map(|plane| plane.image.values()).collect(), report)
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

#[test]
fn deconvolution_needs_no_number_and_keeps_scale_floor_and_gaps() {
    let truth: Vec<_> = specimen([0.0; 3]).iter().map(|photons| 100.0 + 2.0 * photons).collect();
    let mut data = exposed(&specimen(BLUR));
    let psf = StackPsf::Measured(vec![gaussian(BLUR, None)]);
    let options = StackOptions::from(Options::default().keeps_residual(true)).psf(&psf);
    let (sharp, report) = restored(stack_of(&SIZE, "ZYX", &data), &options);
    assert_eq!(
        (report.planes_together, report.groups.len(), &report.warnings[..]),
        (12, 1, &[][..])
    );
    assert_below(distance(&sharp, &truth), 0.55 * distance(&data, &truth));
    let light = |values: &[f64]| values.iter().map(|value| value - 100.0).sum::<f64>();
    assert_near(light(&sharp), light(&truth), 0.04);
    assert!(sharp.iter().all(|&value| value > 100.0));
    // What is left is the photons' noise.
    let rest = denoise_image::io::Plane::loaded(report.residuals.clone()).unwrap();
    let rest = rest.iter().flat_map(|plane| plane.image.values());
    assert_near(rest.map(|r| r * r).sum::<f64>(), 2.0 * light(&data), 0.3);

    // The same in another unit, and with a missing voxel.
    data.iter_mut().for_each(|value| *value *= 1e-3);
    data[5000] = f64::NAN;
    let fixed =
        Options::default().alpha(1e-3 * report.groups[0].channels[0].alpha).prior(Prior::Auto);
    let mut again = restored(stack_of(&SIZE, "ZYX", &data), &StackOptions::from(fixed).psf(&psf)).0;
    assert!(std::mem::replace(&mut again[5000], 1e-3 * sharp[5000]).is_nan());
    let again: Vec<_> = again.iter().map(|value| 1e3 * value).collect();
    assert_below(
        distance(&again, &sharp),
        0.05 * distance(&data.iter().map(|_| 106.0).collect::<Vec<_>>(), &sharp),
    );
}

#[test]
fn blocks_leave_no_seams_across_or_in_depth() {
    let psf = StackPsf::Measured(vec![gaussian([0.8; 3], None)]);
    let one = specimen([0.8; 3]);
    for (shape, copies) in [([12, 352, 44], 8), ([132, 44, 44], 11)] {
        // Mirrored copies, side by side or one behind the other.
        let fold = |place: f64, n: usize| {
            (place as usize % (2 * n)).min(2 * n - 1 - place as usize % (2 * n))
        };
        let photons =
            sampled(shape, |[z, y, x]| one[(fold(z, 12) * 44 + fold(y, 44)) * 44 + x as usize]);
        assert_eq!(photons.len(), copies * one.len());
        let stack = stack_of(&shape, "ZYX", &exposed(&photons));
        let options = Options::default().prior(Prior::Auto).alpha(1.0);
        let [whole, cut] = [None, Some(8 << 20)].map(|cap| {
            restored(stack.clone(), &StackOptions::from(options.clone().max_memory(cap)).psf(&psf))
                .0
        });
        assert_ne!(whole, cut);
        // A seam would stand out in its row or slice. Differences count in σ of the photons.
        let squares: Vec<_> = whole
            .iter()
            .zip(&cut)
            .map(|(a, b)| (a - b).powi(2) / (2.0 * (a - 100.0).max(6.0)))
            .collect();
        for (axis, stride) in [(0, shape[1] * shape[2]), (1, shape[2])] {
            let mut sums = vec![0.0; shape[axis]];
            squares
                .iter()
                .enumerate()
                .for_each(|(i, square)| sums[i / stride % shape[axis]] += square);
            let worst =
                sums.into_iter().fold(0.0, f64::max) * shape[axis] as f64 / squares.len() as f64;
            assert_below(worst.sqrt(), 0.1);
        }
    }
}

#[test]
fn tv_joins_slices_only_if_they_are_alike() {
    let smooth = specimen([2.5; 3]);
    let mut shuffled = smooth.clone();
    for (z, slice) in shuffled.chunks_mut(44 * 44).enumerate() {
        slice.rotate_left(z * 617 % (44 * 44));
        slice.iter_mut().for_each(|value| *value += 60.0 * (z * z % 7) as f64);
    }
    for (photons, together) in [(smooth, 12), (shuffled, 0)] {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
        let noise = rand_distr::Normal::new(0.0, 10.0).unwrap();
        let data: Vec<_> = photons.iter().map(|mean| mean + noise.sample(&mut random)).collect();
        let options = StackOptions::from(Options::default().prior(Prior::Tv));
        let (x, report) = restored(stack_of(&SIZE, "ZYX", &data), &options);
        let apart = restored(stack_of(&SIZE, "ZYX", &data), &options.planes(Planes::Apart)).0;
        assert_eq!(report.planes_together, together);
        assert_below(
            distance(&x, &photons) / distance(&apart, &photons),
            if together > 0 { 0.9 } else { 1.001 },
        );
    }
}

#[test]
fn the_optics_give_the_widths_of_the_textbooks() {
    let voxel = [0.25, 0.05, 0.05];
    let widths = |text: &str| {
        let widths = text.parse::<Objective>().unwrap().psf(voxel).unwrap().widths();
        [0, 1, 2].map(|axis| widths[axis] * voxel[axis])
    };
    // Airy's disc, and the sinc² along the axis of a small aperture.
    let [long, _, wide] = widths("widefield:0.5,500,1.5");
    assert_near(wide, 0.5145 * 0.5 / 0.5, 0.01);
    assert_near(long, 0.886 * 0.5 / (1.5 - 2_f64.sqrt()), 0.01);
    let confocal = widths("confocal:0.5,500,1.5");
    assert!(
        (0.75..0.95).contains(&(confocal[2] / wide))
            && (0.65..0.95).contains(&(confocal[0] / long))
    );

    for (text, cause) in [
        ("widefield:1.4,0.52", "in nm"),
        ("widefield:1.4,520,1.33", "aperture"),
        ("confocal:1.4", "wavelength"),
    ] {
        let error = text.parse::<Objective>().unwrap().psf(voxel).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for voxel in [[1e-3; 3], [1e-7, 100.0, 100.0]] {
        assert!("widefield:1.4,520".parse::<Objective>().unwrap().psf(voxel).is_err());
    }
}

#[test]
fn a_psf_is_resampled_and_loses_its_background() {
    let coarse =
        gaussian([2.0, 3.0, 3.0], Some([0.2, 0.1, 0.1])).resampled([0.1, 0.15, 0.1]).unwrap();
    let in_voxels = [4.0, 2.0, 3.0];
    (0..3).for_each(|axis| assert_near(coarse.widths()[axis], 2.355 * in_voxels[axis], 0.025));

    let (plain, size) = (gaussian(BLUR, None), [13, 11, 11]);
    let lifted =
        VolumePsf::new(size, plain.taps().iter().map(|tap| 1e4 * tap + 100.0).collect(), None)
            .unwrap();
    assert!(matches!(lifted.notes(), [PsfNote::Background(level)] if (level - 100.0).abs() < 0.1));
    assert_below(distance(lifted.taps(), plain.taps()), 2e-5);
    assert_eq!(plain.notes(), []);
}

#[test]
fn beads_give_their_psf_without_the_clump() {
    let size = [21, 96, 96];
    let centres = [
        [9.3, 20.4, 22.0],
        [10.8, 24.7, 70.5],
        [10.0, 72.5, 25.2],
        [10.0, 70.0, 69.0],
        [10.0, 70.0, 72.0],
    ];
    let photons =
        sampled(size, |at| 5.0 + centres.iter().map(|&c| 2e5 * spot(at, c, BLUR)).sum::<f64>());
    let stack = stack_of(&size, "ZYX", &exposed(&photons));
    let (psf, beads) = VolumePsf::from_beads(&stack.images(), None).unwrap();
    assert_eq!(beads, 3);
    (0..3).for_each(|axis| assert_near(psf.widths()[axis], 2.355 * BLUR[axis], 0.04));
    assert_near(psf.taps()[psf.taps().len() / 2], spot([0.0; 3], [0.0; 3], BLUR), 0.1);

    let empty = stack_of(&SIZE, "ZYX", &exposed(&sampled(SIZE, |_| 5.0)));
    assert!(
        VolumePsf::from_beads(&empty.images(), None).unwrap_err().to_string().contains("no bead")
    );
}

#[test]
fn side_views_add_to_what_neighbours_give() {
    let (truth, noise) = (specimen([1.5; 3]), rand_distr::Normal::new(0.0, 20.0).unwrap());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    let data: Vec<_> = truth.iter().map(|mean| mean + noise.sample(&mut random)).collect();
    let options = StackOptions::from(Options::default().prior(Prior::Network));
    let [volume, movie] =
        ["ZYX", "TYX"].map(|axes| restored(stack_of(&SIZE, axes, &data), &options).0);
    assert_below(distance(&volume, &truth), 0.95 * distance(&movie, &truth));
}

#[test]
fn a_huge_offset_under_even_noise_is_no_light() {
    let psf = StackPsf::Measured(vec![gaussian(BLUR, None)]);
    let options =
        StackOptions::from(Options::default().prior(Prior::Auto).sigma(5.0).alpha(0.3)).psf(&psf);
    let [truth, data] =
        [[0.0; 3], BLUR].map(|blur| specimen(blur).iter().map(|v| v + 1e9).collect::<Vec<_>>());
    let stack = Stack::from_array(&SIZE, Samples::F64(data.clone()), &Reading::default()).unwrap();
    assert_below(distance(&restored(stack, &options).0, &truth), 0.7 * distance(&data, &truth));
}

#[test]
fn a_blank_first_slice_stays_blank_after_an_earlier_volume_needed_floats() {
    let psf = StackPsf::Measured(vec![gaussian(BLUR, None)]);
    let photons = exposed(&specimen(BLUR));
    let top = photons.iter().copied().fold(0.0, f64::max);
    let mut counts: Vec<_> =
        photons.repeat(2).iter().map(|count| (count * 6e4 / top) as u16).collect();
    counts[photons.len()..][..44 * 44].fill(0);
    let reading = Reading::default().axes(Some("TZYX".parse().unwrap()));
    let stack = Stack::from_array(&[2, 12, 44, 44], Samples::U16(counts), &reading).unwrap();
    let options = StackOptions::from(Options::default().alpha(30.0).may_widen(true)).psf(&psf);
    let (sharp, report) = restored(stack, &options);
    assert_eq!((report.depth, report.planes_together), (Some(denoise_image::SampleType::F32), 23));
    assert_eq!(sharp[photons.len()..][..44 * 44], [0.0; 44 * 44]);
}
