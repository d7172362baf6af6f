//! Formats that are only read, and those that are refused with advice.

use crate::build::hdu;
use crate::scratch::{assert_refused, read};
use denoise_image::Transfer;
use flate2::write::GzEncoder;
use image::{ExtendedColorType, ImageFormat};
use std::io::{Cursor, Write};

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn encoded(samples: &[u8], colour: ExtendedColorType, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::write_buffer_with_format(&mut file, samples, 2, 1, colour, format).unwrap();
    file.into_inner()
}

#[test]
fn a_gzipped_file_reads_as_the_plain_one() {
    let plain = hdu("SIMPLE=T BITPIX=8 NAXIS=2 NAXIS1=3 NAXIS2=1 EXPTIME=30", &[1, 2, 3]);
    let packed = gzipped(&plain);
    assert_eq!(read(&packed), read(&plain));
    assert_refused(&packed[..packed.len() - 6], "cannot be unpacked");
    assert_refused(&gzipped(&packed), "gzip twice");
    assert_refused(&gzipped(b"some words"), "not a PNG");
}

#[test]
fn webp_bmp_and_openexr_keep_their_samples() {
    let (bytes, floats) = ([1, 2, 3, 250, 251, 252], [0.5_f32, -1.0, 3e4, 1e-6, 2.0, 7.0]);
    for (format, transfer) in
        [(ImageFormat::WebP, Transfer::Srgb), (ImageFormat::Bmp, Transfer::Linear)]
    {
        let stack = read(&encoded(&bytes, ExtendedColorType::Rgb8, format));
        assert!(stack.planes[0].image.values().eq(bytes.map(f64::from)));
        assert_eq!(stack.metadata.transfer(), transfer);
    }
    let exr =
        encoded(bytemuck::cast_slice(&floats), ExtendedColorType::Rgb32F, ImageFormat::OpenExr);
    assert!(read(&exr).planes[0].image.values().eq(floats.map(f64::from)));
}

#[test]
fn the_files_of_microscopes_and_cameras_are_refused_with_a_way_in() {
    for (start, advice) in [
        (&b"ZISRAWFILE\0\0"[..], "CZI file; convert it to OME-TIFF"),
        (b"\xda\xce\xbe\x0a\x20\0", "ND2 file; convert"),
        (b"\x70\0\0\0\x10\x20\0\0\x2a", "LIF file; convert"),
        (b"\0\0\0\x18ftypheic", "heif-convert"),
        (b"\0\0\0\x18ftypcrx ", "unprocessed_raw"),
        (b"II*\0\x10\0\0\0CR\x02\0", "unprocessed_raw"),
    ] {
        assert_refused(start, advice);
    }
}
