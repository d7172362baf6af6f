//! Stacks that are larger than memory.

use crate::scenes::{assert_below, engine};
use crate::volumes::{distance, gaussian, restored, stack_of};
use denoise_image::io::{AxisOrder, Reading, Saving, Shelf, Stack, Stored};
use denoise_image::{Options, Planes, Prior, SampleType, StackOptions, StackPsf};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Waves with noise whose σ is 5.8.
fn noisy(shape: &[usize]) -> Vec<f64> {
    let (mut random, width) = (Xoshiro256PlusPlus::seed_from_u64(1), shape[shape.len() - 1]);
    let wave = |i: usize| (0.4 * (i % width) as f64 + 0.1 * (i / width / width) as f64).sin();
    (0..shape.iter().product())
        .map(|i| 100.0 + 30.0 * wave(i) + random.random_range(-10.0..10.0))
        .collect()
}

#[test]
fn a_file_on_disk_gives_the_bytes_of_one_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options::default().prior(Prior::Tv).alpha(3.0).keeps_residual(true);
    let options = StackOptions::from(options);
    let shape = [3, 2, 9, 11];
    for (extension, axes) in
        ["tif", "fits", "npy"].into_iter().flat_map(|e| ["ZCYX", "ZYXC", "YXZC"].map(|a| (e, a)))
    {
        let [input, whole, streamed] = ["in", "whole", "streamed"]
            .map(|name| folder.path().join(name).with_extension(extension));
        stack_of(&shape, "ZCYX", &noisy(&shape)).write(&input, &Saving::default()).unwrap();
        let reading = Reading::default().axes(axes.parse::<AxisOrder>().unwrap());
        let saving = Saving::default().depth(SampleType::F64);

        let mut stack = Stack::read_as(&input, &reading).unwrap();
        let expected = engine().restore_stack(&mut stack, &options).unwrap();
        stack.write(&whole, &saving).unwrap();

        let mut stack =
            Stack::read_onto(&input, &reading, &Shelf::in_folder(folder.path(), 0)).unwrap();
        let found = engine()
            .restore_stack_with(&mut stack, &options, |engine, job| job.restore(engine))
            .unwrap();
        let mut planes = stack.planes.iter().chain(&found.residuals);
        assert!(planes.all(|plane| plane.image.in_memory().is_none()), "{extension} {axes}");
        stack.write(&streamed, &saving).unwrap();
        assert!(
            std::fs::read(whole).unwrap() == std::fs::read(streamed).unwrap(),
            "{extension} {axes}"
        );
        assert_eq!(found.residuals, expected.residuals);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 9, "the scratch files have no names");
}

#[test]
fn a_scratch_file_that_cannot_be_made_is_named_as_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let (input, absent) = (folder.path().join("in.npy"), folder.path().join("absent"));
    stack_of(&[2, 5, 5], "ZYX", &[1.0; 50]).write(&input, &Saving::default()).unwrap();
    let read =
        |room| Stack::read_onto(&input, &Reading::default(), &Shelf::in_folder(&absent, room));
    assert!(read(101).is_ok());
    let message = read(100).unwrap_err().to_string();
    assert!(message.contains("absent: a scratch file"), "{message}");
}

#[test]
fn slabs_of_a_long_volume_show_no_seam() {
    let shape = [90, 12, 12];
    let data = noisy(&shape);
    let options =
        StackOptions::from(Options::default().prior(Prior::Tv).alpha(4.0)).planes(Planes::Together);
    let whole = restored(stack_of(&shape, "ZYX", &data), &options).0;
    let slabs = restored(stack_of(&shape, "ZYX", &data), &options.working_memory(1)).0;
    assert!(slabs != whole && distance(&whole, &data) > 4.0);
    for (slab, whole) in slabs.chunks(144).zip(whole.chunks(144)) {
        assert_below(distance(slab, whole), 5.8 / 20.0);
    }
}

#[test]
fn neighbours_that_do_not_fit_are_prepared_again_from_their_originals() {
    let shape = [4, 5, 16, 16];
    let (data, options) =
        (noisy(&shape), Options::default().prior(Prior::Dct).alpha(5.8).sigma(5.8));
    // Both leave room for one neighbour on either side along each axis.
    let [tight, roomy] = [1, 7].map(|planes| {
        let options = StackOptions::from(options.clone()).working_memory(planes * 16 * 16 * 4);
        restored(stack_of(&shape, "TZYX", &data), &options.planes(Planes::Together))
    });
    assert_eq!(tight.1.planes_together, 20);
    // They are calibrated on different planes.
    assert_below(distance(&tight.0, &roomy.0), 0.05);
}

#[test]
fn slabs_of_a_deconvolved_volume_take_the_same_iterations() {
    // The same slices follow each other. Only the first slab also has a bright spot, which takes longer.
    let (shape, period) = ([100, 12, 12], noisy(&[5, 12, 12]));
    let mut data = period.repeat(20);
    let psf = gaussian([0.7; 3], None);
    for (tap, weight) in psf.taps().iter().enumerate() {
        data[(2 + tap / 49) * 144 + (2 + tap / 7 % 7) * 12 + 2 + tap % 7] += 2e5 * weight;
    }
    let psf = StackPsf::Measured(vec![psf]);
    let options = Options::default().prior(Prior::Auto).alpha(0.05).sigma(5.8).offset(0.0);
    let options = StackOptions::from(options).psf(&psf).working_memory(40 * 144 * 4);
    let result = restored(stack_of(&shape, "ZYX", &data), &options).0;
    let from = |slice: usize| &result[144 * slice..][..period.len()];
    assert_below(distance(from(30), from(60)), 0.01 * distance(from(60), &period));
}
