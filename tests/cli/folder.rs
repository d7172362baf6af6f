//! A temporary folder in which to run the command.

use crate::support::{asset, draw, sampler};
use assert_cmd::Command;
use denoise_image::{Image, Layout, SampleType, add_noise, io};
use serde_json::Value;
use std::path::PathBuf;
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Folder {
    /// Holds `clean.png`, and `noisy.png` with σ = 20.
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let at = sampler(&asset("coins.png"));
        let clean = draw((96, 80), Layout::Grey, SampleType::U8, at);
        folder.save("noisy.png", &add_noise(&clean, 20.0, 1).unwrap());
        folder.save("clean.png", &clean);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, image: &Image) {
        io::write(self.path(name), image, &io::Metadata::default()).unwrap();
    }

    pub fn image(&self, name: &str) -> Image {
        io::read(self.path(name)).unwrap().0
    }

    pub fn planes(&self, name: &str) -> Vec<Image> {
        io::Stack::read(self.path(name))
            .unwrap()
            .planes
            .into_iter()
            .map(|plane| plane.image)
            .collect()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// The name and content of everything in the folder.
    fn snapshot(&self) -> std::collections::BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = std::fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_denoise-image"));
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        let output = self.command().args(args.split(' ')).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn succeed(&self, args: &str) -> Outcome {
        let outcome = self.run(args);
        assert_eq!(outcome.status, 0, "{args}: {}", outcome.stderr);
        outcome
    }

    /// Checks the status and the message, and that no file was made or changed.
    #[track_caller]
    pub fn fail(&self, args: &str, status: i32, cause: &str) -> Outcome {
        let before = self.snapshot();
        let outcome = self.run(args);
        assert!(
            outcome.status == status && outcome.stderr.contains(cause),
            "{args}: {}",
            outcome.stderr
        );
        assert!(before == self.snapshot(), "{args} changed the folder");
        outcome
    }
}
