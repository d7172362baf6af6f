//! A temporary folder in which to run the command.

use assert_cmd::Command;
use denoise_image::linear::{Array, Reading};
use denoise_image::{Image, io};
use nalgebra::DMatrix;
use serde_json::Value;
use std::path::PathBuf;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Makes the folders on the way.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn save(&self, name: &str, table: &DMatrix<f64>) {
        Array::write(
            self.path(name),
            &[table.nrows(), table.ncols()],
            table.transpose().as_slice(),
        )
        .unwrap();
    }

    pub fn save_image(&self, name: &str, image: &Image) {
        io::write(self.path(name), image, &io::Metadata::default()).unwrap();
    }

    pub fn read(&self, name: &str) -> Array {
        Array::read(self.path(name), &Reading::default()).unwrap()
    }

    fn run(&self, args: &str) -> (Option<i32>, Vec<u8>, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_denoise-image"));
        let output = command.current_dir(self.0.path()).args(args.split(' ')).output().unwrap();
        (output.status.code(), output.stdout, String::from_utf8(output.stderr).unwrap())
    }

    /// Adds `--json`, and returns what that prints.
    #[track_caller]
    pub fn succeed(&self, args: &str) -> Value {
        let (status, stdout, stderr) = self.run(&format!("{args} --json"));
        assert_eq!(status, Some(0), "{args}: {stderr}");
        serde_json::from_slice(&stdout).unwrap()
    }

    /// Checks the status and the message, and that no file was made or changed.
    #[track_caller]
    pub fn fail(&self, args: &str, expected: i32, cause: &str) {
        let snapshot = || {
            let paths =
                std::fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
            paths
                .map(|path| (path.clone(), std::fs::read(path).ok()))
                .collect::<std::collections::BTreeMap<_, _>>()
        };
        let before = snapshot();
        let (status, _, stderr) = self.run(args);
        assert!(status == Some(expected) && stderr.contains(cause), "{args}: {status:?} {stderr}");
        assert!(before == snapshot(), "{args} changed the folder");
    }
}
