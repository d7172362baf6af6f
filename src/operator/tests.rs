use super::fft_lines::LineFft;
use super::fft_passes::PassFft;
use super::*;
use crate::gpu::tests::both_kinds;
use crate::gpu::{Gpu, Plane, Recording, named, shader};
use crate::imaging::{Border, Channel, Psf};
use crate::lanes::{Batch, Lane, Region};
use crate::raster::Rect;
use crate::{Image, Layout, SampleType, Shape, add_blur, add_noise};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

pub(crate) fn noise_image(width: usize, height: usize, seed: u64) -> Image {
    let shape = Shape::new(width, height, Layout::Grey);
    let zeros = Image::from_values(shape, SampleType::F32, vec![0.0; shape.pixels()]).unwrap();
    add_noise(&zeros, 1.0, seed).unwrap()
}

/// Loads `image` as a batch's data, and reads back the planes that `record` returns.
pub(crate) fn run<const N: usize>(
    gpu: &Gpu,
    image: &Image,
    record: impl Fn(&Batch, &mut Recording) -> [Plane; N],
) -> [Vec<f64>; N] {
    let lane =
        Lane::new(image, Region::new(image, Rect::whole(image.shape()), 0), &Channel::PLAIN, 0.0);
    run_lane(gpu, Lane { split_weights: [1.0; 2], ..lane }, record)
}

pub(crate) fn run_lane<const N: usize>(
    gpu: &Gpu,
    lane: Lane,
    record: impl Fn(&Batch, &mut Recording) -> [Plane; N],
) -> [Vec<f64>; N] {
    let lanes = [lane];
    let (batch, mut work) = Batch::load(gpu, &lanes).unwrap();
    let planes = record(&batch, &mut work);
    work.submit().unwrap();
    planes.map(|plane| {
        let mut output = lane.image.to_image();
        batch.store(gpu.record(), &plane, Batch::UNBOUNDED).unwrap().write_to(&mut output).unwrap();
        output.values().collect()
    })
}

pub(crate) fn dot(a: &[f64], b: &Image) -> f64 {
    a.iter().zip(b.values()).map(|(a, b)| a * b).sum()
}

#[track_caller]
fn assert_close(values: &[f64], expected: impl Iterator<Item = f64>, tolerance: f64) {
    let worst = values.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(worst < tolerance, "off by {worst}");
}

#[test]
fn the_fft_matches_rustfft_with_every_radix() {
    let gpu = Gpu::open(None).unwrap();
    for (texels, rows) in [(1, 1), (2, 3), (4, 5), (6, 8), (9, 10), (12, 15), (256, 30), (1, 2160)]
    {
        let image = noise_image(4 * texels, rows, 1);
        let [re, im] = run(&gpu, &image, |batch, work| {
            let mut plane = || work.zero_plane(batch.plane_size()).unwrap();
            let planes = [[batch.data.clone(), plane()], [plane(), plane()]];
            let fft = PassFft::new(&gpu, [texels, rows]).unwrap();
            fft.transform(work, &batch.table, planes.each_ref(), false)[0].clone()
        });

        // The four pixels of a texel are transformed apart.
        let mut expected: Vec<_> = image.values().map(Complex::from).collect();
        let starts_of_rows =
            (0..rows).flat_map(|y| (0..4).map(move |pixel| y * 4 * texels + pixel));
        let lines = starts_of_rows
            .map(|start| (start, 4, texels))
            .chain((0..4 * texels).map(|x| (x, 4 * texels, rows)));
        let mut planner = FftPlanner::<f64>::new();
        for (start, step, length) in lines {
            let mut line: Vec<_> = (0..length).map(|i| expected[start + i * step]).collect();
            planner.plan_fft_forward(length).process(&mut line);
            (0..length).for_each(|i| expected[start + i * step] = line[i]);
        }
        let tolerance = 5e-6 * ((texels * rows) as f64).sqrt();
        assert_close(&re, expected.iter().map(|value| value.re), tolerance);
        assert_close(&im, expected.iter().map(|value| value.im), tolerance);
    }
}

#[test]
fn fast_lengths_are_fast_and_close() {
    for least in (1..5000).step_by(41) {
        for step in [1, 16] {
            let length = fast_length(least, step);
            assert!(is_fast_length(length) && length.is_multiple_of(step));
            assert!((least..=least * 4 / 3 + 2 * step).contains(&length), "{least} → {length}");
        }
    }
}

/// Aᵀ`image` if `is_adjoint`, and else A`image`.
fn blurred(gpu: &Gpu, psf: &Psf, image: &Image, is_adjoint: bool) -> Vec<f64> {
    // As a, the data come out as x = Aᵀa. As b, they come out as x = b, and so give Ab.
    let part = usize::from(!is_adjoint);
    let response = Response::with_gains(
        "fn response(lane: Lane, power: Reals, roughness: Reals) -> Gains {
            return Gains(Reals(1 - launch.part), Reals(launch.part));
        }\n",
        vec![named("part", part as f32)],
    );
    let [result] = run(gpu, image, |batch, work| {
        let mut blur = Blur::new(batch, std::slice::from_ref(psf), &response, work).unwrap();
        blur.input[1 - part] = work.zero_plane(batch.plane_size()).unwrap();
        blur.input[part] = batch.data.clone();
        blur.solve(work, &batch.table, &response);
        [blur.output[part].clone()]
    });
    result
}

fn assert_convolves(gpu: &Gpu, psf: &Psf, [width, height]: [usize; 2]) {
    let (x, z) = (noise_image(width, height, 1), noise_image(width, height, 2));
    let (ax, adjoint_z) = (blurred(gpu, psf, &x, false), blurred(gpu, psf, &z, true));
    assert_close(&ax, add_blur(&x, psf, Border::Periodic).values(), 1e-5);
    assert!((dot(&ax, &z) - dot(&adjoint_z, &x)).abs() < 1e-4);
}

fn lopsided_psf() -> Psf {
    let taps = (0..12).map(|i| (i * i % 7).into());
    let image = Image::from_values(Shape::new(4, 3, Layout::Grey), SampleType::F32, taps);
    Psf::from_image(&image.unwrap(), 1).unwrap()
}

#[test]
fn blur_is_convolution_and_passes_the_adjoint_test() {
    for gpu in both_kinds() {
        assert_convolves(&gpu, &lopsided_psf(), [48, 30]);
        assert_convolves(&gpu, &Psf::disk(9.0).unwrap(), [12, 16]);
    }
}

#[test]
fn whole_lines_convolve_up_to_24_megapixels_and_longer_ones_take_passes() {
    let [_, gpu] = both_kinds();
    for (size, is_whole) in [([6000, 2], true), ([8, 4050], true), ([8, 10_000], false)] {
        assert_eq!(LineFft::spectrum_bytes(&gpu, [size[0] / 4, size[1]]).is_some(), is_whole);
        assert_convolves(&gpu, &lopsided_psf(), size);
    }
}

/// Each pixel gathers more taps than the software driver lets a kernel loop over.
#[test]
fn a_huge_psf_wraps_around_a_tiny_domain() {
    assert_convolves(&Gpu::open(None).unwrap(), &Psf::square(601).unwrap(), [4, 1]);
}

#[test]
fn the_wavelet_transform_is_orthonormal_and_passes_the_adjoint_test() {
    let gpus = both_kinds();
    for (gpu, (width, height)) in gpus.iter().flat_map(|gpu| [(gpu, (64, 16)), (gpu, (192, 112))]) {
        let (x, z) = (noise_image(width, height, 1), noise_image(width, height, 2));
        let apply = |image, is_inverse| {
            let [result] = run(gpu, image, |batch, work| {
                let [spare, output] = [(); 2].map(|()| batch.scratch_plane().unwrap());
                wavelet::transform(
                    work,
                    batch.strips,
                    &batch.table,
                    [&batch.data, &spare, &output],
                    is_inverse,
                );
                [output]
            });
            result
        };
        let wx = apply(&x, false);
        assert!((dot(&wx, &z) - dot(&apply(&z, true), &x)).abs() < 1e-3);
        let coefficients = Image::from_values(x.shape(), SampleType::F32, wx).unwrap();
        assert_close(&apply(&coefficients, true), x.values(), 1e-5);
    }
}

#[test]
fn each_lane_may_have_its_own_psf() {
    let psfs = [lopsided_psf(), Psf::identity(), Psf::motion(7.0, 60.0).unwrap()];
    let (grey, channels) = (noise_image(48, 30, 1), Channel::each_colour(Layout::Rgb, 1.0));
    let shape = Shape { layout: Layout::Rgb, ..grey.shape() };
    let mut image =
        Image::from_values(shape, SampleType::F32, grey.values().flat_map(|v| [v; 3])).unwrap();
    let input = image.clone();
    let region = Region::new(&input, Rect::whole(shape), 0);
    let lanes: Vec<_> =
        channels.iter().map(|channel| Lane::new(&input, region, channel, 0.0)).collect();
    let response = Response::with_gains(
        shader!("shared/ridge_response"),
        vec![named("only_blurs", 1_u32), named("ridge_share", 1_f32)],
    );
    for gpu in both_kinds() {
        let (batch, mut work) = Batch::load(&gpu, &lanes).unwrap();
        let mut blur = Blur::new(&batch, &psfs, &response, &mut work).unwrap();
        blur.input = [blur.input[1].clone(), batch.data.clone()];
        blur.solve(&mut work, &batch.table, &response);
        batch.store(work, &blur.output[1], Batch::UNBOUNDED).unwrap().write_to(&mut image).unwrap();
        for (lane, psf) in psfs.iter().enumerate() {
            let found: Vec<_> = image.values().skip(lane).step_by(3).collect();
            assert_close(&found, add_blur(&grey, psf, Border::Periodic).values(), 1e-5);
        }
    }
}
