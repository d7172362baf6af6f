//! Zarr arrays and OME-Zarr images.

use crate::conversions::stack_of;
use crate::scratch::values;
use denoise_image::io::{Format, IfExists, Reading, Safeguards, Saving, Stack};
use denoise_image::{Layout, SampleType, Shape};
use serde_json::{Value, json};
use std::path::PathBuf;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    /// `a.zarr` is OME-Zarr 0.4 with 2×2×3 big-endian samples, a second level that halves all axes,
    /// and labels. The chunk of its last column is absent.
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let axes =
            ["z", "y", "x"].map(|name| json!({"name": name, "type": "space", "unit": "nanometer"}));
        let level = |path, scale: [u32; 3]| json!({"path": path, "coordinateTransformations": [{"type": "scale", "scale": scale}]});
        let levels = [level("full", [2000, 500, 250]), level("half", [4000, 1000, 500])];
        let image = json!({"multiscales": [{"version": "0.4", "axes": axes, "datasets": levels}], "lab": "B12"});
        for group in ["a.zarr", "a.zarr/labels/cells"] {
            folder.put(&format!("{group}/.zgroup"), r#"{"zarr_format": 2}"#);
            folder.put(&format!("{group}/.zattrs"), image.to_string());
        }
        for (name, shape) in [("full", [2, 2, 3]), ("half", [1, 1, 2])] {
            let array = json!({"zarr_format": 2, "shape": shape, "chunks": [2, 2, 2], "dtype": ">u2",
                "order": "C", "fill_value": 100, "compressor": null, "filters": null});
            folder.put(&format!("a.zarr/{name}/.zarray"), array.to_string());
        }
        folder
            .put("a.zarr/full/0.0.0", [2, 4, 6, 8, 10, 12, 14, 16].map(u16::to_be_bytes).concat());
        folder.put("a.zarr/labels/cells/full/0.0.0", "labels");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    fn stack(&self, name: &str) -> Stack {
        Stack::read(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[test]
fn an_image_keeps_its_metadata_and_labels_and_gets_a_new_pyramid() {
    let folder = Folder::new();
    let stack = folder.stack("a.zarr");
    assert_eq!(values(&stack)[1], [10., 12., 100., 14., 16., 100.]);
    assert_eq!(stack.voxel(), Some([2.0, 0.5, 0.25]));
    assert_eq!(
        stack.metadata.left_out(Format::Tiff),
        ["Zarr attributes", "pyramid levels", "labels or other members"]
    );
    stack.write(folder.path("b.zarr"), &Saving::default()).unwrap();
    for name in [".zattrs", ".zgroup", "full/.zarray", "half/.zarray"] {
        assert_eq!(folder.json(&format!("b.zarr/{name}")), folder.json(&format!("a.zarr/{name}")));
    }
    for name in ["full/0.0.0", "labels/cells/.zattrs", "labels/cells/full/0.0.0"] {
        assert_eq!(
            folder.bytes(&format!("b.zarr/{name}")),
            folder.bytes(&format!("a.zarr/{name}"))
        );
    }
    assert_eq!(values(&folder.stack("b.zarr/half")).concat(), [9.0, 100.0]);
}

#[test]
fn a_stated_voxel_and_depth_reach_every_level_and_the_labels_follow() {
    let folder = Folder::new();
    let stack =
        Stack::read_as(folder.path("a.zarr"), &Reading::default().voxel([4.0, 1.0, 1.0])).unwrap();
    stack.write(folder.path("b.zarr"), &Saving::default().depth(SampleType::F32)).unwrap();
    let (back, image) = (folder.stack("b.zarr"), folder.json("b.zarr/.zattrs"));
    assert_eq!((back.voxel(), values(&back)), (stack.voxel(), values(&stack)));
    assert_eq!(
        image["multiscales"][0]["datasets"][1]["coordinateTransformations"][0]["scale"],
        json!([8.0, 2.0, 2.0])
    );
    assert_eq!(folder.json("b.zarr/labels/cells/.zattrs"), image);
    assert_eq!(folder.json("b.zarr/half/.zarray")["dtype"], "<f4");
}

#[test]
fn a_new_image_has_levels_down_to_one_chunk() {
    let (folder, stack) =
        (Folder::new(), stack_of(1, Shape::new(1025, 2, Layout::Rgb), SampleType::F32));
    stack.write(folder.path("b.zarr"), &Saving::default()).unwrap();
    assert!(values(&stack)[0].iter().skip(2).step_by(3).eq(&values(&folder.stack("b.zarr"))[2]));
    assert_eq!(folder.stack("b.zarr/2").metadata.axes().shape(), [3, 1, 257]);
    assert!(!folder.path("b.zarr/3").exists());
}

#[test]
fn shards_keep_their_codecs_and_have_their_chunks_in_order() {
    let folder = Folder::new();
    let bytes = json!({"name": "bytes", "configuration": {"endian": "little"}});
    let array = json!({"zarr_format": 3, "node_type": "array", "shape": [64, 64], "data_type": "uint8", "fill_value": 255,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [64, 64]}},
        "chunk_key_encoding": {"name": "default"},
        "codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [1, 64], "codecs": ["bytes"], "index_codecs": [bytes]}}]});
    folder.put("plain.zarr/zarr.json", array.to_string());
    let planes = stack_of(1, Shape::new(64, 64, Layout::Grey), SampleType::U8).planes;
    let stack = Stack { planes, ..folder.stack("plain.zarr") };
    stack.write(folder.path("b.zarr"), &Saving::default()).unwrap();
    assert!(
        folder.bytes("b.zarr/c/0/0")[..4096]
            .iter()
            .map(|&byte| f64::from(byte))
            .eq(values(&stack).remove(0))
    );
    stack.write(folder.path("b.zarr"), &Saving::default().depth(SampleType::I32)).unwrap();
    assert_eq!(
        (values(&folder.stack("b.zarr")), folder.bytes("b.zarr/c/0/0").len()),
        (values(&stack), 4 * 4096 + 16 * 64)
    );
}

#[test]
fn only_a_zarr_is_replaced_and_only_by_a_whole_one() {
    let folder = Folder::new();
    let stack = folder.stack("a.zarr");
    let fault =
        |name, saving: Saving| stack.write(folder.path(name), &saving).unwrap_err().to_string();
    folder.put("notes.zarr/thesis.txt", "");
    assert!(fault("notes.zarr", Saving::default()).contains("no Zarr, so it is never replaced"));

    folder.put("b.zarr/.zgroup", "old");
    let keep = Safeguards::default().if_exists(IfExists::KeepUnlessEmpty);
    assert!(fault("b.zarr", Saving::default().safeguards(keep)).contains("it exists"));
    let mut negative = stack.clone();
    negative.planes = stack_of(2, Shape::new(3, 2, Layout::Grey), SampleType::I16).planes;
    assert!(
        negative.write(folder.path("b.zarr"), &Saving::default().depth(SampleType::U8)).is_err()
    );
    assert_eq!((folder.bytes("b.zarr/.zgroup"), folder.names().len()), (b"old".into(), 3));

    folder.put(".b.zarr.partial.new/left/over", "");
    stack.write(folder.path("b.zarr/"), &Saving::default()).unwrap();
    assert_eq!(folder.names(), ["a.zarr", "b.zarr", "notes.zarr"]);
    assert!(folder.stack("b.zarr").planes == stack.planes && !folder.path("b.zarr/left").exists());
}

#[cfg(unix)]
#[test]
fn an_output_is_as_private_as_any_part_of_its_source() {
    use std::os::unix::fs::PermissionsExt;
    for (name, mode) in [("a.zarr", 0o744), ("a.zarr/full/0.0.0", 0o600)] {
        let folder = Folder::new();
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(mode)).unwrap();
        let saving = Saving::default()
            .safeguards(Safeguards::default().as_private_as([folder.path("a.zarr")]));
        for name in ["b.zarr", "b.tif"] {
            folder.stack("a.zarr").write(folder.path(name), &saving).unwrap();
        }
        let mode_of = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(
            ["b.zarr", "b.zarr/half", "b.zarr/half/0.0.0", "b.tif"].map(mode_of),
            [0o700, 0o700, 0o600, 0o600]
        );
    }
}

#[test]
fn faults_are_named() {
    let (image, array) = ("a.zarr/.zattrs", "a.zarr/full/.zarray");
    for (name, pointer, value, cause) in [
        (array, "/shape", json!([2, 1_000_000, 1_000_000]), "over the limit"),
        (array, "/chunks", json!([2, 1_000_000, 1_000_000]), "chunks are over the limit"),
        (array, "/chunks", json!([2, 0, 2]), "no regular grid"),
        (array, "/chunks", json!([2, 2, 3]), "a chunk cannot be decoded"),
        (array, "/dtype", json!("<c8"), "not real numbers"),
        (array, "/compressor", json!({"id": "squash"}), "squash"),
        (array, "", json!([]), "damaged: full"),
        ("a.zarr/half/.zarray", "/shape", json!([1, 1, 9]), "half is no smaller copy"),
        (image, "/multiscales/0/datasets/1/path", json!("../b.zarr"), "must lie inside"),
        (image, "/multiscales/0/datasets/1/path", json!("quarter"), "it lacks quarter"),
        (image, "/multiscales/0/axes", json!([]), "do not describe an image"),
        (image, "/multiscales/0/version", json!("0.2"), "OME-Zarr 0.2"),
        (image, "/multiscales", json!([{}, {}]), "2 images"),
        (
            image,
            "",
            json!({"plate": {"wells": [{"path": "B/3"}]}}),
            "a plate; give the path of one image",
        ),
        (image, "", json!({}), "without an OME image"),
    ] {
        let folder = Folder::new();
        let mut all = folder.json(name);
        *all.pointer_mut(pointer).unwrap() = value;
        folder.put(name, all.to_string());
        let message = Stack::read(folder.path("a.zarr")).expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}
