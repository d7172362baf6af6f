//! JPEG, and the segments that it keeps.

use crate::build::{holds, jpeg_file};
use crate::scratch::{assert_refused, read, try_write, values, write};
use denoise_image::io::{Metadata, Saving, Stack};
use denoise_image::{Image, Layout, Samples, Shape};

fn texture() -> Vec<u8> {
    (0..45 * 37).map(|index| (100 + index % 45 + index * 7 % 23) as u8).collect()
}

#[test]
fn the_default_quality_is_high() {
    let stack = read(&jpeg_file([45, 37], &texture(), &[]));
    let error = |quality: Option<u8>| {
        let output = try_write(&stack, "a.jpg", &Saving::default().quality(quality)).unwrap();
        denoise_image::compare(stack.images()[0], read(&output).images()[0]).unwrap().psnr
    };
    assert!(error(None) > 42.0 && error(Some(30)) < 36.0);
    assert!(try_write(&stack, "a.jpg", &Saving::default().quality(0)).is_err());
}

#[test]
fn segments_are_kept_unless_they_point_into_the_old_file() {
    let kept: [(u8, &[u8]); 2] = [(0xfe, b"a comment"), (0xed, b"Photoshop 3.0\0caption")];
    let input = jpeg_file([45, 37], &texture(), &[kept[0], kept[1], (0xe2, b"MPF\0offsets")]);
    let output = write(&read(&input), "a.jpeg");
    assert!(kept.iter().all(|(_, data)| holds(&output, data)) && !holds(&output, b"MPF"));
}

#[test]
fn stray_bytes_change_nothing_and_missing_ones_are_an_error() {
    let clean = jpeg_file([45, 37], &texture(), &[]);
    let stray = [&clean[..20], b"\0\x01\xff", &clean[20..], b"a film follows"].concat();
    assert_eq!(values(&read(&stray)), values(&read(&clean)));
    for length in [30, clean.len() / 2, clean.len() - 20] {
        assert_refused(&clean[..length], "truncated");
    }
}

#[test]
fn cmyk_is_refused_by_name() {
    let mut file = Vec::new();
    let encoder = jpeg_encoder::Encoder::new(&mut file, 90);
    encoder.encode(&[0; 4], 1, 1, jpeg_encoder::ColorType::Cmyk).unwrap();
    assert_refused(&file, "CMYK");
}

#[test]
fn xmp_stops_naming_the_gain_map_and_video_that_were_dropped() {
    let xmp = "http://ns.adobe.com/xap/1.0/\0<d xmlns:dc='urn:dc' dc:title='cat' \
        xmlns:hdrgm='http://ns.adobe.com/hdr-gain-map/1.0/' hdrgm:Version='1.0' \
        xmlns:G='http://ns.google.com/photos/1.0/camera/' G:MotionPhoto='1' G:BurstID='7' \
        xmlns:C='http://ns.google.com/photos/1.0/container/'>\
        <C:Directory><C:Item>GainMap</C:Item></C:Directory></d>";
    let segments = [(0xe1, xmp.as_bytes()), (0xe2, b"urn:iso:std:iso:ts:21496:-1\0\0\0\0\0")];
    let stack = read(&jpeg_file([1, 1], &[0], &segments));
    for name in ["a.jpg", "a.png", "a.tif"] {
        let output = write(&stack, name);
        let has = |text: &str| holds(&output, text.as_bytes());
        assert!(["dc:title='cat'", "xmlns:G=", "G:BurstID='7'", "></d>"].into_iter().all(has));
        assert!(!["hdr", "MotionPhoto", "GainMap", "21496"].into_iter().any(has), "{name}");
    }
}

#[test]
fn bands_that_are_encoded_apart_join_without_a_shift() {
    // Two rows of blocks fill a band at this width, so the restart markers' numbers wrap around.
    let (width, height) = (44_000, 153);
    let stripes = (0..width * height).map(|index| (index / width / 8 * 12) as u8).collect();
    let image = Image::new(Shape::new(width, height, Layout::Grey), Samples::U8(stripes)).unwrap();
    let stack = Stack::new([(image, ())], Metadata::default());
    assert!(read(&write(&stack, "a.jpg")).planes == stack.planes);
}
