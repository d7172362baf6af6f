//! Damaged files, and files past the limits.

use crate::build::{Page, SIDEWAYS_EXIF, hdu, jpeg_file, npy_file, tiff_file};
use crate::conversions::stack_of;
use crate::scratch::{assert_refused, read, try_read, try_write, write};
use denoise_image::io::Saving;
use denoise_image::{Layout, SampleType, Shape};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use std::io::Cursor;
use std::sync::LazyLock;
use tiff::encoder::{Compression, TiffEncoder, colortype};

/// Each with the name under which it is written again.
static FILES: LazyLock<Vec<(Vec<u8>, &str)>> = LazyLock::new(|| {
    let of = |planes, of_type| stack_of(planes, Shape::new(9, 7, Layout::Rgb), of_type);
    let exif = [b"Exif\0\0", SIDEWAYS_EXIF].concat();
    let photo = jpeg_file([9, 7], &[99; 63], &[(0xe1, &exif)]);
    let page = Page::new([3, 2], 16, &[7; 12]);
    let ome = "<OME UUID='u'><Pixels DimensionOrder='XYCZT' SizeC='2' SizeZ='1' Type='uint16'>\
        <TiffData IFD='0' PlaneCount='2'><UUID FileName='a'>u</UUID></TiffData></Pixels></OME>";
    let tiles = Page::new([20, 9], 4, &[]).shorts(322, &[16]).shorts(323, &[16]);
    let tiles = tiles.shorts(262, &[3]).shorts(320, &[9; 48]).chunks(vec![vec![0x12; 128]; 2]);
    let mut lzw = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new_big(&mut lzw).unwrap().with_compression(Compression::Lzw);
    encoder.write_image::<colortype::Gray32Float>(5, 4, &[0.5; 20]).unwrap();
    let cube =
        "SIMPLE=T BITPIX=16 NAXIS=3 NAXIS1=3 NAXIS2=2 NAXIS3=2 BSCALE=0.5 BLANK=1799 DATAMIN=1";
    vec![
        (write(&read(&photo), "a.png"), "a.tif"),
        (write(&read(&photo), "a.tif"), "a.jpg"),
        (photo, "a.tif"),
        (write(&of(1, SampleType::U8), "a.jpg"), "a.jpg"),
        (write(&of(1, SampleType::U16), "a.png"), "a.png"),
        (write(&of(2, SampleType::I16), "a.tif"), "a.fits"),
        (tiff_file([page.clone().described(ome), page.clone()]), "a.tif"),
        (tiff_file([page.clone().described("ImageJ=1\nimages=2\nchannels=2\n"), page]), "a.npy"),
        (tiff_file([tiles]), "a.tif"),
        (lzw.into_inner(), "a.tif"),
        (hdu(cube, &[7; 24]), "a.fits"),
        (crate::tiles::packed_cube(), "a.fits"),
        (crate::mrc::volume(), "a.mrc"),
        (crate::mrc::volume(), "a.nii"),
        (crate::nifti::scaled_series(), "a.nii.gz"),
        (npy_file(">f2", true, "(2, 3, 2)", &[0x3c; 24]), "a.npy"),
    ]
});

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_damaged_file_is_refused_or_can_be_written_again(
        file in any::<Index>(),
        changes in prop::collection::vec(
            (any::<Index>(), prop_oneof![any::<u8>(), 0..5_u8, b'0'..=b'9', Just(255)]),
            1..4,
        ),
    ) {
        let (mut bytes, name) = file.get(&FILES).clone();
        // Most of a FITS file is padding.
        let places: Vec<_> = (0..bytes.len())
            .filter(|&at| !bytes[at..].starts_with(b"   "))
            .filter(|&at| at < 2880 || bytes[at..].iter().any(|&byte| byte != 0))
            .collect();
        changes.iter().for_each(|(place, byte)| bytes[*place.get(&places)] = *byte);
        match try_read(&bytes) {
            Err(error) => prop_assert!(!error.to_string().contains("stopped its decoder")),
            Ok(stack) if stack.planes[0].image.shape().pixels() < 10_000 => {
                match try_write(&stack, name, &Saving::default()) {
                    Ok(output) => prop_assert!(try_read(&output).is_ok()),
                    Err(error) => prop_assert!(error.to_string().contains("cannot hold"), "{}", error),
                }
            }
            Ok(_) => {}
        }
    }
}

#[test]
fn a_truncated_file_is_refused_or_read_exactly() {
    for (bytes, _) in FILES.iter() {
        let whole = format!("{:?}", read(bytes).planes);
        for length in (0..bytes.len()).step_by(1 + bytes.len() / 400) {
            match try_read(&bytes[..length]) {
                Ok(stack) => assert_eq!(format!("{:?}", stack.planes), whole),
                Err(error) => assert!(!error.to_string().contains("stopped its decoder")),
            }
        }
    }
}

#[test]
fn headers_past_the_limits_are_refused_before_their_samples_are_looked_for() {
    let mut jpeg = jpeg_file([1, 1], &[0], &[]);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xff);
    let gigapixel = Page::new([40_000, 25_000], 8, &[0]);
    let fits = |axes| hdu(&format!("SIMPLE=T BITPIX=8 {axes}"), &[0]);
    for (file, cause) in [
        (jpeg, "65535×65535 pixels are over the limit"),
        (tiff_file([Page::new([1_000_000; 2], 8, &[0])]), "over the limit"),
        (tiff_file(vec![gigapixel.clone(); 100]), "pixels in all"),
        (tiff_file([gigapixel]), "truncated"),
        (npy_file("|u1", false, "(1000000, 1000000)", &[]), "over the limit"),
        (npy_file("|u1", false, "(2000000, 5, 5)", &[]), "pages or planes"),
        (npy_file("|u1", false, &format!("{}1{}", "(".repeat(99), ")".repeat(99)), &[]), "records"),
        (fits("NAXIS=2 NAXIS1=1000000 NAXIS2=1000000"), "shorter than its header says"),
        (fits("NAXIS=99999999999999"), "damaged"),
    ] {
        assert_refused(&file, cause);
    }
}

#[test]
fn pages_that_form_a_loop_are_refused() {
    let mut file = tiff_file([Page::new([1, 1], 8, &[0])]);
    let end = file.len() - 4;
    file.copy_within(4..8, end);
    assert_refused(&file, "loop");
}

fn flat_jpeg(side: u16) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 50);
    encoder.set_progressive(true);
    encoder.set_optimized_huffman_tables(true);
    let samples = vec![128; usize::from(side).pow(2)];
    encoder.encode(&samples, side, side, jpeg_encoder::ColorType::Luma).unwrap();
    file
}

#[test]
fn a_small_file_cannot_claim_more_than_its_bytes_could_hold() {
    let mut jpeg = flat_jpeg(16);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc2]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[16_000_u16.to_be_bytes(); 2].concat());
    let mut png = Vec::new();
    let mut writer = png::Encoder::new(&mut png, 24_000, 24_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c, 3, 0]).unwrap();
    drop(writer);
    assert_refused(&jpeg, "cannot hold 16000×16000");
    assert_refused(&tiff_file([Page::new([16, 16], 8, &jpeg).shorts(259, &[7])]), "cannot hold");
    assert_refused(&png, "cannot hold 24000×24000");

    let huge = |data| Page::new([24_000; 2], 8, data);
    let empty = Page::new([4000; 2], 8, &[]).shorts(259, &[8]);
    let tile = Page::new([16, 16], 8, &[1; 9]).longs(322, &[32_768]).longs(323, &[32_768]);
    let mut files = vec![tiff_file(vec![empty; 40]), tiff_file([tile.shorts(259, &[8])])];
    for codec in [1, 5, 7, 8, 32773, 50000] {
        files.extend([&[][..], &[1; 99]].map(|data| tiff_file([huge(data).shorts(259, &[codec])])));
    }
    files.iter().for_each(|file| assert_refused(file, "bytes claim"));
}

#[test]
fn files_that_are_flat_or_sparse_still_open() {
    let mut strip = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut strip, &[0; 6000 * 100]).unwrap();
    let page = Page::new([6000; 2], 8, &[]).shorts(259, &[8]);
    let flat = page.clone().shorts(278, &[100]).chunks(vec![strip.finish().unwrap(); 60]);
    let sparse = page.shorts(322, &[256]).shorts(323, &[256]).chunks(vec![vec![]; 24 * 24]);
    for (file, side) in
        [(tiff_file([flat]), 6000), (tiff_file([sparse]), 6000), (flat_jpeg(512), 512)]
    {
        assert_eq!(read(&file).planes[0].image.shape().width, side);
    }
}
