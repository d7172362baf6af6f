//! What outputs and records say about the run that made them.

use crate::folder::Folder;
use denoise_image::io::read_history;

#[test]
fn options_at_their_default_give_the_same_bytes() {
    let folder = Folder::new();
    folder.succeed("noisy.png -o a.png --prior tv");
    folder
        .succeed("./noisy.png -o b.png --strength 1 --grain 0 --prior tv --channels auto -q -j 1");
    assert!(folder.read("a.png") == folder.read("b.png"));
}

#[test]
fn options_have_one_form_and_a_resumed_run_tells_of_others() {
    let folder = Folder::new();
    folder.save("masks/ä b.png", &folder.image("clean.png"));
    let mut run = folder.command();
    run.args("noisy.png -o a.fits --depth f32 --alpha 2.50 --prior tv --mask".split(' '));
    run.arg(folder.path("masks/ä b.png")).assert().success();
    let options = "--alpha 2.5 --mask %C3%A4%20b.png --depth f32";
    let start =
        format!("denoise-image {}: restored with {options}; alpha 2.5", env!("CARGO_PKG_VERSION"));
    let history = read_history(folder.path("a.fits")).unwrap();
    assert!(history[0].starts_with(&start), "{history:?}");

    let again = run.args(["--skip-existing", "--json"]).output().unwrap();
    let same: serde_json::Value = serde_json::from_slice(&again.stdout).unwrap();
    assert!(same["options"] == options && same["warnings"] == serde_json::json!([]), "{same}");
    assert_eq!(same["version"], env!("CARGO_PKG_VERSION"));
    let other = folder.succeed("noisy.png -o a.fits --skip-existing --json");
    assert_eq!(other.json()[0]["warnings"][0]["code"], "other-options");
    assert!(
        other.stderr.contains(&format!("made with {options}, and this run has default options"))
    );
}
