//! Folders that are one image, and names with two extensions.

use crate::folder::Folder;

#[test]
fn a_zarr_is_one_input_and_double_extensions_stay_whole() {
    let folder = Folder::new();
    for name in ["raw/a.ome.zarr", "raw/deep/b.nii.gz", "raw/c.map"] {
        folder.save(name, &folder.image("noisy.png"));
    }
    folder.write("raw/a.ome.zarr/preview.png", folder.read("clean.png"));
    folder.write("raw/script.map", "{}");
    let outputs = ["raw/a.denoised.ome.zarr", "raw/c.denoised.map", "raw/deep/b.denoised.nii.gz"];
    for status in ["ok", "skipped"] {
        let outcome = folder.succeed("raw --alpha 0 --json --skip-existing");
        let written: Vec<_> =
            outcome.texts("output").iter().map(|path| path.replace('\\', "/")).collect();
        assert_eq!(written, outputs);
        assert_eq!(outcome.texts("status"), [status; 3]);
    }
    folder.succeed("raw/a.ome.zarr/ raw/deep/b.nii.gz --alpha 0 --format tiff -o flat");
    assert_eq!(folder.files("flat"), ["a.tif", "b.tif"]);
}

#[test]
fn force_replaces_a_zarr_but_no_input_and_no_other_folder() {
    let folder = Folder::new();
    folder.save("a.zarr", &folder.image("noisy.png"));
    folder.save("b.zarr", &folder.image("clean.png"));
    folder.save("b.zarr/inner.png", &folder.image("clean.png"));
    folder.save("photos.zarr/only.png", &folder.image("clean.png"));
    for (args, status, cause) in [
        ("a.zarr -o b.zarr/", 1, "pass --force"),
        ("a.zarr -o photos.zarr/ --force", 1, "no Zarr, so it is never replaced"),
        ("a.zarr/ -o a.zarr --force", 2, "is an input"),
        ("b.zarr/inner.png -o b.zarr --force", 2, "holds the input"),
        ("a.zarr --mask b.zarr/inner.png -o b.zarr --force", 2, "holds the input"),
        ("a.zarr -o a.zarr/0/x.tif", 2, "lies inside an input"),
        ("a.zarr -o b.zarr --residual b.zarr/r.tif --force", 2, "different names"),
    ] {
        folder.fail(&format!("{args} --alpha 0"), status, cause);
    }
    folder.succeed("a.zarr/ -o b.zarr/ --force --alpha 0");
    assert!(
        folder.image("b.zarr") == folder.image("noisy.png")
            && !folder.path("b.zarr/inner.png").exists()
    );
}
