//! Learned models and the subspace rule in the main command.

use crate::folder::Folder;
use crate::support::{asset, draw, rms, sampler};
use denoise_image::{Layout, SampleType, add_noise};

/// `clean/` and `noisy/` hold frames of one scene at changing brightness, and frame 0 is kept apart.
fn frames() -> Folder {
    let (folder, at) = (Folder::new(), sampler(&asset("coins.png")));
    for index in 0..9 {
        let value = |x, y, c| (0.7 + 0.04 * ((index + 4) % 9) as f64) * at(x + 20, y + 30, c);
        let clean = draw((48, 48), Layout::Grey, SampleType::U8, value);
        let name =
            |kind| if index == 0 { format!("{kind}.png") } else { format!("{kind}/{index}.png") };
        folder.save(&name("noisy"), &add_noise(&clean, 15.0, index).unwrap());
        folder.save(&name("clean"), &clean);
    }
    folder
}

fn restore(folder: &Folder, args: &str) -> (serde_json::Value, f64) {
    let run = folder.succeed(&format!("noisy.png --reference clean.png --force --json {args}"));
    let json = run.json().remove(0);
    let gain = json["isnr"].as_f64().unwrap();
    (json, gain)
}

#[test]
fn the_subspace_rule_works_with_a_model_and_without() {
    let folder = frames();
    folder.succeed("learn subspace noisy -o scene.model");
    let (_, best) = restore(&folder, "--rule oracle");
    let (alone, gain_alone) = restore(&folder, "--rule subspace");
    let (learned, gain) =
        restore(&folder, "--rule subspace --model scene.model --report page.html");
    assert!(alone["rule"] == "subspace" && alone["model"].is_null() && gain_alone > best / 2.0);
    assert!(learned["rule"] == "subspace" && learned["model"] == "subspace" && gain > best - 0.3);
    assert_ne!(alone["alpha"], learned["alpha"]);
    folder.fail("noisy.png -o new.png --model clean.png", 1, "clean.png");
}

#[test]
fn a_model_predicts_alpha_with_no_search() {
    let folder = frames();
    folder.succeed("learn alpha --clean clean --observed noisy --prior tv -o alpha.model");
    let ((json, gain), (_, best)) =
        (restore(&folder, "--model alpha.model"), restore(&folder, "--rule oracle"));
    assert!(
        json["model"] == "alpha" && json["curve"] == serde_json::json!([[]]) && gain > best - 0.3
    );
}

#[test]
fn a_learned_operator_gives_images_of_the_clean_shape() {
    let folder = Folder::new();
    // The clean images span three waves, and the operator keeps every other column.
    let mixture = |index: usize, x: usize, y: usize| -> f64 {
        (1..4)
            .map(|k| {
                ((index * index * k * k + k) as f64).sin() * ((k * x + 2 * y) as f64 / 3.0).cos()
            })
            .sum()
    };
    for index in 0..4 {
        let name =
            |kind| if index == 0 { format!("{kind}.tif") } else { format!("{kind}/{index}.tif") };
        let image = |width, step| {
            draw((width, 6), Layout::Grey, SampleType::F32, |x, y, _| mixture(index, step * x, y))
        };
        folder.save(&name("clean"), &image(8, 1));
        folder.save(&name("seen"), &image(4, 2));
    }
    folder.succeed("learn operator --clean clean --observed seen -o a.model");
    let args = "seen.tif -o x.tif --model a.model --method least-squares --json --report page.html";
    let json = &folder.succeed(args).json()[0];
    assert!(json["method"] == "least-squares" && json["pairs"] == 3 && json["prior"].is_null());
    assert!(rms(&folder.image("x.tif"), &folder.image("clean.tif")) < 1e-3);
}
