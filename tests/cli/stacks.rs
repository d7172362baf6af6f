//! Files with many planes, other formats and sample types.

use crate::build::{Page, SIDEWAYS_EXIF, hdu, holds, jpeg_file, npy_file, tiff_file};
use crate::folder::Folder;
use crate::support::{draw, rms, sampler};
use denoise_image::{Image, Layout, SampleType, add_noise, flux};

fn bytes(image: &Image) -> Vec<u8> {
    image.values().map(|value| value as u8).collect()
}

/// Writes `clean.tif`, and `noisy.tif` with these σ, as ImageJ stacks of so many channels.
fn with_stacks(channels: usize, sigmas: &[f64]) -> Folder {
    let folder = Folder::new();
    let clean = folder.image("clean.png");
    let (images, frames) = (sigmas.len(), sigmas.len() / channels);
    let text = format!("ImageJ=1.54\nimages={images}\nchannels={channels}\nframes={frames}\n");
    for (name, gain) in [("clean.tif", 0.0), ("noisy.tif", 1.0)] {
        let page = |(seed, sigma): (u64, &f64)| {
            let noisy = add_noise(&clean, gain * sigma, seed).unwrap();
            Page::new([96, 80], 8, &bytes(&noisy)).described(&text)
        };
        folder.write(name, tiff_file((0..).zip(sigmas).map(page)));
    }
    folder
}

#[test]
fn each_channel_of_a_stack_has_one_noise_level_and_strength() {
    let folder = with_stacks(2, &[8.0, 20.0, 9.0, 24.0]);
    let json = &folder
        .succeed("noisy.tif --prior tv --planes apart -o a.tif --reference clean.tif --json")
        .json()[0];
    assert_eq!((&json["planes"], &json["series"]), (&4.into(), &vec![0, 1].into()));
    let sigma = |series: usize| json["sigma"][series].as_f64().unwrap();
    assert!((7.0..11.0).contains(&sigma(0)) && (19.0..25.0).contains(&sigma(1)), "{json}");
    assert!(json["isnr"].as_f64().unwrap() > 4.0);
    assert_eq!(folder.succeed("compare clean.tif a.tif --json").json()[0]["psnr"], json["psnr"]);

    // So every plane was solved with the strength of its series.
    folder
        .succeed(&format!("noisy.tif --alpha {},{} -o b.tif", json["alpha"][0], json["alpha"][1]));
    assert!(folder.planes("a.tif") == folder.planes("b.tif"));
}

#[test]
fn the_description_and_the_option_decide_whether_channels_are_colours() {
    let folder = with_stacks(3, &[10.0; 3]);
    let at = sampler(&folder.image("noisy.png"));
    let colours = draw((40, 30), Layout::Rgb, SampleType::U8, |x, y, c| at(x + 9 * c, y, 0));
    let page = Page::new([40, 30], 8, &bytes(&colours)).rgb();
    folder.write("rgb.tif", tiff_file([page.described("ImageJ=1.54\nchannels=3\n")]));
    for (args, first) in [
        ("rgb.tif", "red"),
        ("rgb.tif --channels rgb", "luma"),
        ("noisy.tif", "grey"),
        ("noisy.tif --channels rgb", "luma"),
    ] {
        let json = &folder.succeed(&format!("{args} --alpha 8 --force --json")).json()[0];
        assert_eq!(json["channels"][0], first);
    }
    let planes = folder.planes("noisy.denoised.tif");
    assert!(planes.len() == 3 && rms(&planes[2], &folder.image("clean.png")) < 8.0);
}

#[test]
fn the_residual_and_the_result_add_up_to_the_input() {
    let folder = with_stacks(2, &[10.0; 4]);
    folder.succeed("noisy.tif --alpha 8 --depth f32 -o out.fits --residual rest.npy");
    let [input, output, rest] =
        ["noisy.tif", "out.fits", "rest.npy"].map(|name| folder.planes(name));
    assert!(holds(&folder.read("rest.npy"), b"(2, 2, 80, 96"));
    for ((input, output), rest) in input.iter().zip(&output).zip(&rest) {
        assert!(output.values().any(|value| value.fract() != 0.0));
        let sums = output.values().zip(rest.values()).map(|(a, b)| a + b);
        assert!(sums.zip(input.values()).all(|(sum, input)| (sum - input).abs() < 1e-3));
    }
    folder.fail("noisy.tif --residual rest.npy", 1, "--force");
}

#[test]
fn losses_are_refused_unless_asked_for() {
    let folder = with_stacks(1, &[5.0; 3]);
    folder.fail("noisy.tif -o out.png", 1, "pick one plane (--plane)");
    folder.fail("noisy.tif -o out.png", 1, "PNG cannot hold 3 pages");
    folder.fail("noisy.tif --plane 3 -o out.png", 1, "no plane 3");
    folder.succeed("noisy.tif --plane 2 --alpha 0 -o out.png");
    assert!(folder.image("out.png") == folder.planes("noisy.tif")[2]);

    folder.succeed("noisy.png --alpha 0 --depth i16 --format tiff");
    folder.fail("noisy.denoised.tif -o back.png", 1, "--depth");
    folder.succeed("noisy.denoised.tif --alpha 0 --depth u8 -o back.png");
    assert!(folder.image("back.png") == folder.image("noisy.png"));
    folder.fail("noisy.png --depth i8 -o narrow.tif", 1, "cannot hold values");

    folder.succeed("noisy.png --alpha 0 --format jpg --quality 20 -o low/");
    folder.succeed("noisy.png --alpha 0 --format jpeg -o high/");
    assert!(2 * folder.read("low/noisy.jpg").len() < folder.read("high/noisy.jpg").len());
}

#[test]
fn psfs_references_and_masks_must_fit_the_stack() {
    let folder = with_stacks(1, &[5.0; 3]);
    folder.fail("noisy.png --psf clean.tif", 1, "needs a z-stack");
    folder.fail("noisy.tif --reference clean.png", 1, "3 planes");
    folder.fail("noisy.png --mask clean.tif", 1, "3 planes");
    folder.fail("compare clean.png clean.tif", 1, "3");

    let holes = |column| {
        draw((96, 80), Layout::Grey, SampleType::U8, move |x, _, _| f64::from(x != column))
    };
    folder.write(
        "holes.tif",
        tiff_file([10, 20, 30].map(|x| Page::new([96, 80], 8, &bytes(&holes(x))))),
    );
    folder.succeed("holes.tif --mask holes.tif --alpha 1 -o filled.tif");
    assert!(
        folder.planes("filled.tif").iter().all(|plane| plane.values().all(|value| value == 1.0))
    );
}

#[test]
fn degrade_gives_each_plane_its_own_noise_and_need_not_round_it() {
    let folder = with_stacks(1, &[0.0; 2]);
    folder.succeed("degrade clean.tif --sigma 50 --depth f32 -o out.tif");
    let planes = folder.planes("out.tif");
    assert!((rms(&planes[0], &planes[1]) - 70.7).abs() < 2.0);
    let psnr =
        folder.succeed("compare clean.tif out.tif --json").json()[0]["psnr"].as_f64().unwrap();
    assert!((psnr - 14.15).abs() < 0.2);
}

#[test]
fn a_sideways_jpeg_is_blurred_and_deblurred_as_displayed_and_in_light() {
    let folder = Folder::new();
    let stripes = draw((32, 32), Layout::Grey, SampleType::U8, |_, y, _| [40.0, 220.0][y / 8 % 2]);
    let exif = [b"Exif\0\0", SIDEWAYS_EXIF].concat();
    folder.write("sharp.jpg", jpeg_file([32, 32], &bytes(&stripes), &[(0xe1, &exif)]));
    folder.succeed("degrade sharp.jpg --psf motion:5,0 --quality 100 -o blurred.jpg");
    folder.succeed("degrade sharp.jpg --psf motion:5,0 --transfer linear -o linear.png");
    // Across the display is down the stored rows. Two of five rows are bright.
    let [light, linear] =
        ["blurred.jpg", "linear.png"].map(|name| sampler(&folder.image(name))(9, 7, 0));
    assert!((light - 149.0).abs() < 3.0 && linear == 112.0, "{light} and {linear}");

    let [auto, wrong] = ["auto", "linear"].map(|transfer| {
        let options = "--psf motion:5,0 --alpha 0.1 -o out.png --force";
        folder.succeed(&format!("blurred.jpg {options} --transfer {transfer}"));
        rms(&stripes, &folder.image("out.png"))
    });
    assert!(auto < 5.0 && wrong > 3.0 * auto, "{auto} and {wrong}");
}

#[test]
fn faint_counts_become_floats_where_the_format_has_them() {
    let folder = Folder::new();
    let count =
        |x: usize, y: usize, _| f64::from((x * x * 31 + y * y * 17 + x * y * 7 + x) % 101 < 9);
    let counts = draw((64, 64), Layout::Grey, SampleType::U16, count);
    folder.save("a.png", &counts);
    let wide: Vec<u8> = counts.values().flat_map(|count| (count as i64).to_le_bytes()).collect();
    folder.write("a.npy", npy_file("<i8", false, "(64, 64)", &wide));
    for (input, output, code, sample_type) in [
        ("a.png", "b.tif", "floats", SampleType::F32),
        ("a.npy", "b.npy", "floats", SampleType::F64),
        ("a.png", "b.png", "dithered", SampleType::U16),
    ] {
        let json = &folder.succeed(&format!("{input} -o {output} --alpha 5 --json")).json()[0];
        let result = folder.image(output);
        assert_eq!(
            (&json["warnings"][0]["code"], result.sample_type()),
            (&code.into(), sample_type)
        );
        assert!((flux(&result) / flux(&counts) - 1.0).abs() < 0.02);
    }
}

#[test]
fn sixteen_bits_from_a_photograph_keep_its_white() {
    let folder = Folder::new();
    folder.succeed("noisy.png --alpha 0 --depth u16 -o wide.png");
    folder.succeed("noisy.png --alpha 0 --depth u16 -o wide.npy");
    for (name, factor) in [("wide.png", 257.0), ("wide.npy", 1.0)] {
        let input = folder.image("noisy.png");
        assert!(folder.image(name).values().eq(input.values().map(|value| factor * value)));
    }
}

#[test]
fn the_summary_says_how_a_file_was_understood() {
    let folder = Folder::new();
    let at = sampler(&folder.image("noisy.png"));
    let sample = |x, y, c| if x < 6 { -9999.0 } else { at(x, y, 0) * [1.0, 100.0, 0.01][c] };
    let bands = draw((48, 40), Layout::Rgb, SampleType::F32, sample);
    let bytes: Vec<u8> = bands.values().flat_map(|value| (value as f32).to_le_bytes()).collect();
    folder.write("a.npy", npy_file("<f4", false, "(40, 48, 3)", &bytes));
    let outcome = folder.succeed("a.npy --axes YXC --voxel 1,0.5,0.5 --prior tv --json");
    assert!(outcome.stderr.contains("axes YXC, as stated"), "{}", outcome.stderr);
    assert!(
        outcome.stderr.contains("720 pixels taken as missing, and left unchanged: the value -9999")
    );
    assert_eq!(outcome.json()[0]["voxel"][2], 0.5);
    folder.fail("a.npy --axes YX --force", 1, "40");

    let cards = "SIMPLE=T BITPIX=8 NAXIS=2 NAXIS1=96 NAXIS2=80 BAYERPAT='GRBG'";
    folder.write("raw.fits", hdu(cards, &self::bytes(&folder.image("noisy.png"))));
    let json = &folder.succeed("raw.fits --prior tv --json").json()[0];
    assert_eq!((&json["cfa"], &json["channels"][1]), (&"GRBG".into(), &"red".into()));
    folder.fail("raw.fits --psf box:3 --force", 1, "cannot be deblurred");
    assert_eq!(
        folder.succeed("raw.fits --cfa none --alpha 1 --force --json").json()[0]["channels"][0],
        "grey"
    );
}

#[test]
fn formats_that_are_only_read_are_found_in_folders_and_get_one_that_is_written() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("in")).unwrap();
    let grey = bytes(&folder.image("noisy.png"));
    image::save_buffer(folder.path("in/a.webp"), &grey, 96, 80, image::ColorType::L8).unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let fits = hdu("SIMPLE=T BITPIX=8 NAXIS=2 NAXIS1=96 NAXIS2=80", &grey);
    std::io::Write::write_all(&mut packed, &fits).unwrap();
    folder.write("in/b.fits.gz", packed.finish().unwrap());
    folder.write("in/notes.txt.gz", "");
    folder.succeed("in -o out --alpha 0");
    assert_eq!(folder.files("out"), ["a.png", "b.fits"]);
    assert_eq!(bytes(&folder.image("out/b.fits")), grey);
}
