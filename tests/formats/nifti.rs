//! NIfTI files.

use crate::build::patched;
use crate::conversions::stack_of;
use crate::scratch::{assert_refused, read, try_read_as, try_write, values, write};
use denoise_image::io::{AxisKind, Reading, Saving};
use denoise_image::{Image, Layout, SampleType, Shape};

const DIM: usize = 40;
const DATATYPE: usize = 70;
const SROW: usize = 280;

fn shorts(values: &[i16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// Big-endian, with an extension. It has 2×2×1×3 voxels of 2, 1.5 and 0.5 mm every 800 ms, turned by a right
/// angle, and its values are 10 + 0.5 × 0 to 11.
pub fn scaled_series() -> Vec<u8> {
    patched(
        vec![0; 392],
        &[
            (0, &348_i32.to_be_bytes()),
            (DIM, &shorts(&[4, 3, 1, 2, 2, 1, 1, 1])),
            (DATATYPE, &shorts(&[4, 16])),
            (76, &floats(&[1., 0.5, 1.5, 2., 800., 0., 0., 0., 368., 0.5, 10.])),
            (123, &[2 | 16]),
            (254, &shorts(&[1])),
            (SROW, &floats(&[0., -1.5, 0., 7., 0.5, 0., 0., 8., 0., 0., 2., 9.])),
            (344, b"n+1\0\x01\0\0\0\0\0\0\x10\0\0\0\x04<afni/> "),
            (368, &shorts(&Vec::from_iter(0..12))),
        ],
    )
}

#[test]
fn a_scaled_series_comes_back_byte_for_byte() {
    let stack = read(&scaled_series());
    let axes = stack.metadata.axes();
    assert_eq!((axes.to_string(), stack.voxel()), ("TZYX".into(), Some([2000.0, 1500.0, 500.0])));
    assert_eq!(axes.find(AxisKind::T).unwrap().spacing, Some(0.8));
    assert_eq!(
        (&values(&stack)[3], stack.stored_levels(0).unwrap().step),
        (&vec![14.5, 15.0, 15.5], 0.5)
    );
    assert_eq!(write(&stack, "a.nii"), scaled_series());
    let packed = write(&stack, "a.NII.GZ");
    assert_eq!((&packed[..2], read(&packed)), (&[0x1f, 0x8b][..], stack));
}

#[test]
fn the_slope_follows_a_result_that_outgrows_it_and_goes_with_a_stated_depth() {
    let mut stack = read(&scaled_series());
    stack.planes[0].image =
        Image::from_values(Shape::new(3, 1, Layout::Grey), SampleType::F32, [1e5, 0.25, -3.0])
            .unwrap();
    let back = read(&write(&stack, "a.nii"));
    assert!((values(&back)[0][0] - 1e5).abs() < 1.0 && back.stored_levels(0).is_some());
    let exact =
        read(&try_write(&stack, "a.nii", &Saving::default().depth(SampleType::F32)).unwrap());
    assert_eq!((values(&exact), exact.stored_levels(0)), (values(&stack), None));
}

#[test]
fn a_stated_voxel_keeps_the_origin_and_the_directions() {
    let stack = try_read_as(&scaled_series(), &Reading::default().voxel([4e3, 3e3, 1e3])).unwrap();
    let file = write(&stack, "a.nii");
    assert_eq!(file[SROW..][..48], floats(&[0., -3., 0., 7., 1., 0., 0., 8., 0., 0., 4., 9.]));
    assert_eq!(read(&file).voxel(), Some([4e3, 3e3, 1e3]));
}

#[test]
fn colours_stay_colours_as_bytes_and_become_channels_otherwise() {
    let file =
        patched(scaled_series(), &[(DIM, &shorts(&[2, 4, 2])), (DATATYPE, &shorts(&[128, 24]))]);
    let stack = read(&file);
    assert_eq!(read(&write(&stack, "a.nii")).planes, stack.planes);
    let wide =
        read(&try_write(&stack, "a.nii", &Saving::default().depth(SampleType::U16)).unwrap());
    assert_eq!(wide.metadata.axes().to_string(), "CYX");
    assert!(values(&stack)[0].iter().skip(1).step_by(3).eq(&values(&wide)[1]));
}

#[test]
fn faults_are_named() {
    for (offset, bytes, cause) in [
        (DATATYPE, shorts(&[32]), "Complex64 samples is not supported"),
        (DIM, shorts(&[1]), "one axis"),
        (DIM, shorts(&[4, 9, 9, 30_000, 30_000]), "pages or planes"),
        (DIM, shorts(&[2, 30_000, 30_000]), "truncated"),
        (108, floats(&[1e30]), "truncated"),
        (352, vec![0x7f], "an extension has a wrong size"),
        (344, b"ni1".into(), "NIfTI pair"),
    ] {
        assert_refused(&patched(scaled_series(), &[(offset, &bytes)]), cause);
    }
    let long = stack_of(1, Shape::new(32_768, 1, Layout::Grey), SampleType::U8);
    let message = long.check_writable("a.nii", &Saving::default()).unwrap_err().to_string();
    assert!(message.contains("more than 32767 places"), "{message}");
}
