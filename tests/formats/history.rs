//! What every format keeps through a conversion: history, axes and spacing.

use crate::build::jpeg_file;
use crate::conversions::stack_of;
use crate::scratch::{read, stated, try_write, values};
use denoise_image::io::{AxisKind, Format, Saving, Stack, read_history};
use denoise_image::{Layout, SampleType, Samples, Shape};
use tempfile::TempDir;

#[test]
fn history_grows_through_every_format_and_within_each() {
    let folder = TempDir::new().unwrap();
    let (mut stack, mut lines) =
        (stack_of(1, Shape::new(9, 7, Layout::Grey), SampleType::U8), vec![]);
    for (extension, steps) in
        [("png", 2), ("jpg", 2), ("tif", 2), ("fits", 2), ("nii.gz", 2), ("zarr", 2), ("png", 1)]
    {
        for _ in 0..steps {
            let path = folder.path().join(format!("a.{extension}"));
            // Among these lengths, a space falls at the end of a FITS card.
            let text = format!("{} step", "x".repeat(43 + lines.len()));
            stack.write(&path, &Saving::default().history(&text)).unwrap();
            lines.push(format!("denoise-image {}: {text}", env!("CARGO_PKG_VERSION")));
            assert_eq!(read_history(&path).unwrap(), lines, "{extension}");
            stack = Stack::read(path).unwrap();
        }
    }
    assert_eq!(stack.metadata.description(), None);
    let path = folder.path().join("a.mrc");
    stack.write(&path, &Saving::default()).unwrap();
    assert!(read_history(path).unwrap().ends_with(&lines[lines.len() - 4..]));
}

#[test]
fn a_comment_stays_the_description_and_the_last_of_a_jpeg() {
    let stack = read(&jpeg_file([1, 1], &[0], &[(0xfe, b"holiday")]));
    let file = try_write(&stack, "a.jpg", &Saving::default().history("smoothed")).unwrap();
    let place = |text: &[u8]| file.windows(text.len()).position(|part| part == text).unwrap();
    assert!(place(b"smoothed") < place(b"holiday"));
    assert_eq!(read(&file).metadata.description(), Some("holiday"));
}

#[test]
fn conversions_keep_each_plane_at_its_place_and_the_voxel() {
    let folder = TempDir::new().unwrap();
    let reading = stated("ZTCYX").voxel([2.0, 0.5, 0.25]);
    let first =
        Stack::from_array(&[3, 2, 2, 4, 5], Samples::I16((0..240).collect()), &reading).unwrap();
    let by_place = |stack: &Stack| {
        let place =
            |plane| [AxisKind::T, AxisKind::C, AxisKind::Z].map(|kind| stack.place_of(plane, kind));
        let mut planes: Vec<_> = (0..).map(place).zip(values(stack)).collect();
        planes.sort_by_key(|plane| plane.0);
        planes
    };
    let through = |stack: &Stack, name: &str| {
        stack.write(folder.path().join(name), &Saving::default()).unwrap();
        let back = Stack::read(folder.path().join(name)).unwrap();
        assert_eq!(back.voxel().unwrap().map(|side| side as f32), [2.0, 0.5, 0.25], "{name}");
        back
    };
    let mut stack = first.clone();
    for name in ["a.zarr", "a.nii", "a.tif", "b.nii", "a.fits", "b.zarr"] {
        stack = through(&stack, name);
        assert_eq!(by_place(&stack), by_place(&first), "{name}");
    }
    let volumes = through(&first, "a.mrc");
    assert!(by_place(&first).into_iter().map(|plane| plane.1).eq(values(&volumes)));
    assert_eq!(volumes.metadata.axes().shape(), [4, 3, 4, 5]);
    assert_eq!(first.metadata.left_out(Format::Mrc), ["names of the axes"]);
    assert!(first.metadata.left_out(Format::Zarr).is_empty());
}
