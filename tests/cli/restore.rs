//! The main command when all goes well.

use crate::folder::Folder;
use crate::support::{asset, asset_path, draw, rms, sampler};
use denoise_image::{Layout, SampleType};

#[test]
fn the_sample_comes_out_clean_with_no_options() {
    let folder = Folder::new();
    std::fs::copy(asset_path("sample.png"), folder.path("my.photo.png")).unwrap();
    let outcome = folder.succeed("my.photo.png");
    assert!(rms(&asset("astronaut.png"), &folder.image("my.photo.denoised.png")) < 7.5);

    let adapter = &denoise_image::adapters().unwrap()[0];
    for part in [&adapter.name, "σ ", "α ", " s on "] {
        assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
    }
    // The weights of the mix are left to the JSON.
    assert!(
        outcome.stderr.contains("method: a trained network") && !outcome.stderr.contains("dct")
    );
    let is_software = adapter.kind == denoise_image::AdapterKind::Software;
    assert_eq!(outcome.stderr.matches("no GPU was found").count(), usize::from(is_software));
    assert_eq!(outcome.stdout, "");
}

#[test]
fn two_runs_give_the_same_bytes() {
    let folder = Folder::new();
    folder.succeed("noisy.png -o a.png");
    assert_eq!(folder.succeed("noisy.png -o b.png --quiet --adapter 0").stderr, "");
    assert!(folder.read("a.png") == folder.read("b.png"));
}

#[test]
fn json_describes_the_result() {
    let folder = Folder::new();
    let json =
        &folder.succeed("noisy.png --rule upre --sigma 20 --reference clean.png --json").json()[0];
    let text =
        ["input", "output", "status", "prior", "rule"].map(|key| json[key].as_str().unwrap());
    assert_eq!(text, ["noisy.png", "noisy.denoised.png", "ok", "tv", "upre"]);
    assert!(json["error"].is_null() && json["adapter"].is_string());
    assert_eq!(
        (json["sigma"].to_string(), json["warnings"].to_string()),
        ("[20.0]".into(), "[]".into())
    );

    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    assert!((10.0..30.0).contains(&number(&json["alpha"][0])));
    assert!((number(&json["flux_ratio"]) - 1.0).abs() < 1e-3 && number(&json["seconds"]) > 0.0);
    for key in ["alpha", "residual", "penalty", "df", "score"] {
        assert!(json["curve"][0][3][key].is_number());
    }
    let [before, after] = ["noisy.png", "noisy.denoised.png"]
        .map(|name| rms(&folder.image("clean.png"), &folder.image(name)));
    assert!((number(&json["psnr"]) - 20.0 * (255.0 / after).log10()).abs() < 1e-9);
    assert!((number(&json["isnr"]) - 20.0 * (before / after).log10()).abs() < 1e-9);
    assert!((0.6..1.0).contains(&number(&json["ssim"])));
}

#[test]
fn warnings_reach_stderr_and_json() {
    let outcome = Folder::new().succeed("noisy.png --rule chi2 --sigma 900 --json --quiet");
    let warning = &outcome.json()[0]["warnings"][0];
    assert_eq!(warning["code"], "no-root");
    assert!(outcome.stderr.contains(warning["message"].as_str().unwrap()));
}

#[test]
fn an_existing_output_is_refused_skipped_or_replaced() {
    let folder = Folder::new();
    folder.write("out.png", "precious");
    folder.fail("noisy.png -o out.png", 1, "--force");
    assert_eq!(
        folder.succeed("noisy.png -o out.png --skip-existing --json").json()[0]["status"],
        "skipped"
    );
    assert_eq!(folder.read("out.png"), b"precious");
    folder.succeed("noisy.png -o out.png --force --alpha 0");
    assert!(folder.image("out.png") == folder.image("noisy.png"));
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("bad.png", "text");
    let outcome = folder.run("noisy.png bad.png clean.png -o new/out --json");
    let statuses: Vec<_> = outcome.json().iter().map(|line| line["status"].clone()).collect();
    assert_eq!((outcome.status, statuses), (1, vec!["ok".into(), "failed".into(), "ok".into()]));
    assert!(outcome.json()[1]["error"].as_str().unwrap().contains("bad.png"));
    let written =
        ["noisy", "bad", "clean"].map(|name| folder.path(&format!("new/out/{name}.png")).exists());
    assert_eq!(written, [true, false, true]);
}

#[test]
fn unusual_names_work() {
    let folder = Folder::new();
    let names = [
        ("café noir.PNG", "café noir.denoised.PNG"),
        ("a.jpg", "a.denoised.png"),
        ("b", "b.denoised.png"),
    ];
    for (input, _) in names {
        folder.write(input, folder.read("noisy.png"));
    }
    folder.command().args(names.map(|pair| pair.0)).args(["--alpha", "0"]).assert().success();
    assert!(names.iter().all(|(_, output)| folder.image(output) == folder.image("noisy.png")));

    folder.write("c.png", crate::build::jpeg_file([2, 1], &[9, 9], &[]));
    folder.succeed("c.png --alpha 0");
    assert!(folder.image("c.denoised.png").values().eq([9.0, 9.0]));
}

#[test]
fn degrade_and_deblur_with_a_shape_or_a_file() {
    let folder = Folder::new();
    folder.save("kernel.png", &draw((3, 3), Layout::Grey, SampleType::U16, |_, _, _| 999.0));
    folder.succeed("degrade clean.png --psf box:3 --sigma 1 -o blurred.png");
    let json =
        &folder.succeed("blurred.png --psf box:3 -o a.png --reference clean.png --json").json()[0];
    assert!(json["isnr"].as_f64().unwrap() > 1.5 && json["rule"] == "guarded-gcv");
    folder.succeed("blurred.png --psf kernel.png -o b.png");
    assert!(folder.image("a.png") == folder.image("b.png"));
    folder.fail("blurred.png --psf kernel.png -o kernel.png --force", 2, "never replaced");
}

#[test]
fn a_mask_fills_its_zeros() {
    let folder = Folder::new();
    let at = sampler(&folder.image("clean.png"));
    let scratched =
        draw(
            (96, 80),
            Layout::Grey,
            SampleType::U8,
            |x, y, c| if x == y { 0.0 } else { at(x, y, c) },
        );
    folder.save("scratched.png", &scratched);
    folder.succeed("scratched.png --mask scratched.png --sigma 0.5 -o out.png");
    assert!(rms(&folder.image("clean.png"), &folder.image("out.png")) < 2.5);

    folder.save("black.png", &draw((96, 80), Layout::Grey, SampleType::U8, |_, _, _| 0.0));
    folder.fail("clean.png --mask black.png", 1, "leaves no pixel");
    folder.fail("clean.png --psf black.png", 2, "black.png: the PSF sums to zero");
    folder.save("small.png", &draw((9, 8), Layout::Grey, SampleType::U8, |_, _, _| 1.0));
    folder.fail("clean.png --mask small.png", 1, "the mask is 9×8");
}

#[test]
fn the_psf_is_measured_on_stars_saved_and_reported() {
    let folder = Folder::new();
    let star = |x: usize, y: usize, _| {
        let [across, down] = [x, y].map(|place| (place % 32) as f64 - 15.3);
        500.0 + 9000.0 * (-(across * across + down * down) / 4.5).exp()
    };
    let sky = draw((64, 64), Layout::Grey, SampleType::F32, star);
    folder.save("sky.fits", &denoise_image::add_noise(&sky, 20.0, 1).unwrap());
    assert!(folder.succeed("psf sky.fits -o a.fits").stderr.contains("measured on 4 star(s)"));
    let done =
        folder.succeed("sky.fits --psf auto --save-psf b.npy --prior network --alpha 9 --json");
    assert!(folder.image("a.fits") == folder.image("b.npy"));
    assert!(done.stderr.contains("stars were 3.5 pixels wide"), "{}", done.stderr);
    assert_eq!(done.json()[0]["psf"]["origin"]["kind"], "stars");

    folder.fail("psf sky.fits -o a.fits", 1, "--force");
    folder.fail("psf sky.fits -o sky.fits --force", 2, "never replaced");
    folder.fail("psf sky.fits -o a.png", 2, "holds floats");
    folder.fail("sky.fits --psf auto --save-psf sky.fits -o c.fits --force", 2, "never replaced");
    folder.fail("sky.fits --psf auto --save-psf c.fits -o c.fits", 2, "different names");
    folder.fail("sky.fits noisy.png --psf auto --save-psf c.fits", 2, "one input");
    folder.fail("sky.fits --psf auto --prior tv --fwhm 2 -o c.fits", 2, "a width for stars");
    folder.fail("degrade clean.png --psf auto -o c.png", 2, "only for restoring");
}
