//! MRC files.

use crate::build::{holds, patched};
use crate::conversions::stack_of;
use crate::scratch::{assert_refused, read, try_read_as, try_write, values, write};
use denoise_image::io::{Format, Reading, Saving};
use denoise_image::{Layout, SampleType, Shape};

const MODE: usize = 12;
const DATA: usize = 1024 + 8;

/// Big-endian, with an extended header. Its 2×2×3 voxels are 4, 3 and 1.06 Å along sections, rows and
/// columns, which run along the cell's X, Z and Y.
pub fn volume() -> Vec<u8> {
    let words =
        |words: &[i32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let header = patched(
        vec![0; 1024],
        &[
            (0, &words(&[3, 2, 2, 1, 7, 8, 9, 1, 1, 2])),
            (40, &[4.0, 1.06, 6.0].map(f32::to_be_bytes).concat()),
            (64, &words(&[2, 3, 1, 0, 0, 0, 1, 8])),
            (208, b"MAP \x11\x11\0\0"),
            (220, &words(&[1])),
            (224, b"from the microscope"),
        ],
    );
    let samples = (-5..7_i16).flat_map(i16::to_be_bytes);
    header.into_iter().chain(*b"extended").chain(samples).collect()
}

fn angstroms(file: &[u8]) -> [f32; 3] {
    read(file).voxel().unwrap().map(|side| (side * 1e4) as f32)
}

#[test]
fn a_volume_keeps_its_header_and_gets_new_statistics() {
    let (file, stack) = (volume(), read(&volume()));
    assert_eq!(values(&stack)[1], [1., 2., 3., 4., 5., 6.]);
    assert_eq!(
        (stack.metadata.axes().to_string(), angstroms(&file)),
        ("ZYX".into(), [4.0, 3.0, 1.06])
    );
    let [extremes, deviation] = [&[-5.0, 6.0, 0.5][..], &[(143.0_f64 / 12.0).sqrt() as f32]]
        .map(|numbers| numbers.iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<_>>());
    assert_eq!(write(&stack, "a.mrc"), patched(file, &[(76, &extremes), (216, &deviation)]));
    assert_eq!(stack.metadata.left_out(Format::Tiff), ["MRC header"]);
}

#[test]
fn a_stated_voxel_goes_to_the_axes_of_the_cell() {
    let stack = try_read_as(&volume(), &Reading::default().voxel([5e-4, 6e-4, 7e-4])).unwrap();
    assert_eq!(angstroms(&write(&stack, "a.mrc")), [5.0, 6.0, 7.0]);
}

#[test]
fn bytes_are_signed_unless_imod_says_otherwise_and_new_ones_widen() {
    let signed = patched(volume(), &[(MODE, &[0; 4])]);
    let unsigned = patched(signed.clone(), &[(152, b"DOMI")]);
    assert_eq!([&signed, &unsigned].map(|file| values(&read(file))[0][1]), [-5.0, 251.0]);
    assert_eq!(write(&read(&unsigned), "a.mrc")[DATA..], unsigned[DATA..][..12]);

    let bytes = stack_of(2, Shape::new(3, 2, Layout::Grey), SampleType::U8);
    let back = read(&write(&bytes, "a.mrc"));
    assert_eq!(
        (back.planes[0].image.sample_type(), values(&back)),
        (SampleType::U16, values(&bytes))
    );
}

#[test]
fn full_labels_keep_the_first_and_the_newest() {
    let mut file = volume();
    for step in 0..10 {
        file = try_write(&read(&file), "a.mrc", &Saving::default().history(format!("step {step}")))
            .unwrap();
    }
    let has = |text: &str| holds(&file, text.as_bytes());
    assert_eq!(["microscope", "step 0", "step 1", "step 9"].map(has), [true, false, true, true]);
}

#[test]
fn a_size_that_looks_like_another_mark_does_not_mislead() {
    let like_lif = stack_of(0x2a, Shape::new(0x70, 1, Layout::Grey), SampleType::I8);
    assert_eq!(values(&read(&write(&like_lif, "a.mrc"))), values(&like_lif));
}

#[test]
fn faults_are_named() {
    for (offset, word, cause) in [
        (MODE, 4, "complex numbers"),
        (MODE, 101, "4-bit"),
        (0, -3, "negative size"),
        (0, i32::MAX, "over the limit"),
        (8, 2_000_000, "pages or planes"),
        (92, i32::MAX, "truncated"),
    ] {
        assert_refused(&patched(volume(), &[(offset, &word.to_be_bytes())]), cause);
    }
    let wide = stack_of(1, Shape::new(3, 2, Layout::Grey), SampleType::F64);
    let message = try_write(&wide, "a.mrc", &Saving::default()).unwrap_err().to_string();
    assert!(message.contains("MRC cannot hold 64-bit floating-point samples"), "{message}");
}
