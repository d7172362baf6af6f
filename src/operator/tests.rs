use super::fft::Fft;
use super::*;
use crate::gpu::{Gpu, Plane, Recording};
use crate::lanes::{Batch, Lane, Region, StripShape};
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
    let (lanes, scratch) = ([lane], Default::default());
    let (batch, mut work) =
        Batch::load(gpu, StripShape::for_device(gpu), &lanes, &scratch).unwrap();
    let planes = record(&batch, &mut work);
    work.finish(&gpu.buffer(4).unwrap(), <[u32]>::len).unwrap();
    planes.map(|plane| {
        let mut output = lane.image.clone();
        batch.store(&plane, Batch::UNBOUNDED, &mut output).unwrap();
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
            let plane = || batch.new_plane().unwrap();
            let planes = [[batch.data.clone(), plane()], [plane(), plane()]];
            let fft = Fft::new(&gpu, batch.strips, [texels, rows]).unwrap();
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
    for least in (1..5000).step_by(7) {
        for step in [1, 16] {
            let length = fast_length(least, step);
            assert!(is_fast_length(length) && length.is_multiple_of(step));
            assert!((least..=least * 4 / 3 + 2 * step).contains(&length), "{least} → {length}");
        }
    }
}

#[test]
fn blur_is_convolution_and_passes_the_adjoint_test() {
    const RESPONSE: &str =
        "fn response(lane: Lane, power: vec4f, roughness: vec4f) -> array<vec4f, 2> {
        return array(vec4(f32(launch.arguments[0] == 0)), vec4(f32(launch.arguments[0] == 1)));
    }";
    let gpu = Gpu::open(None).unwrap();
    let lopsided = Image::from_values(
        Shape::new(4, 3, Layout::Grey),
        SampleType::F32,
        (0..12).map(|i| (i * i % 7).into()),
    );
    for (psf, width, height) in
        [(Psf::from_image(&lopsided.unwrap(), 1), 48, 30), (Psf::disk(9.0), 12, 16)]
    {
        let (psf, x, z) =
            (psf.unwrap(), noise_image(width, height, 1), noise_image(width, height, 2));
        // As a, the data come out as x = Aᵀa. As b, they come out as x = b, and so give Ab.
        let apply = |image, part: usize| {
            let [result] = run(&gpu, image, |batch, work| {
                let mut blur = Blur::new(batch, &psf, work).unwrap();
                blur.input[part] = batch.data.clone();
                let (kernel, traces) =
                    (Blur::kernel(batch.strips, RESPONSE), batch.table.strip_sums(&gpu).unwrap());
                blur.solve(work, &batch.table, &kernel, &[part as u32], &traces);
                [blur.output[part].clone()]
            });
            result
        };
        let (ax, adjoint_z) = (apply(&x, 1), apply(&z, 0));
        assert_close(&ax, add_blur(&x, &psf, Border::Periodic).values(), 1e-5);
        assert!((dot(&ax, &z) - dot(&adjoint_z, &x)).abs() < 1e-4);
    }
}

#[test]
fn the_wavelet_transform_is_orthonormal_and_passes_the_adjoint_test() {
    let gpu = Gpu::open(None).unwrap();
    for (width, height) in [(64, 16), (192, 112)] {
        let (x, z) = (noise_image(width, height, 1), noise_image(width, height, 2));
        let apply = |image, is_inverse| {
            let [result] = run(&gpu, image, |batch, work| {
                let [spare, output] = [(); 2].map(|()| batch.new_plane().unwrap());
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
