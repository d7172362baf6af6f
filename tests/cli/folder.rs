//! A temporary folder in which to run the command.

use crate::support::{asset, draw, sampler};
use assert_cmd::Command;
use denoise_image::{Image, Layout, SampleType, add_noise, io};
use serde_json::Value;
use std::collections::BTreeMap;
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

    /// One key's text in each line, sorted.
    pub fn texts(&self, key: &str) -> Vec<String> {
        let mut texts: Vec<_> =
            self.json().iter().map(|line| line[key].as_str().unwrap().into()).collect();
        texts.sort();
        texts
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
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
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

    /// The relative path of everything in a subfolder, and the content of the files.
    pub fn snapshot(&self, name: &str) -> BTreeMap<String, Option<Vec<u8>>> {
        let root = self.path(name);
        let entries = walkdir::WalkDir::new(&root).min_depth(1).into_iter().map(Result::unwrap);
        let pair = |entry: walkdir::DirEntry| {
            let name =
                entry.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
            (name, std::fs::read(entry.path()).ok())
        };
        entries.map(pair).collect()
    }

    pub fn files(&self, name: &str) -> Vec<String> {
        self.snapshot(name)
            .into_iter()
            .filter_map(|(name, content)| content.and(Some(name)))
            .collect()
    }

    /// Fills `raw/` and its subfolders with small noisy files of several formats and sizes.
    pub fn with_series(count: usize) -> Self {
        let (folder, at) = (Self::new(), sampler(&asset("coins.png")));
        for index in 0..count {
            let (size, extension) =
                ((40 + index % 5, 36), ["png", "tif", "fits", "npy"][index % 4]);
            let clean =
                draw(size, Layout::Grey, SampleType::U8, |x, y, c| at(x + index, y + 40, c));
            let noisy = add_noise(&clean, 10.0 + (index % 7) as f64, index as u64).unwrap();
            folder.save(&format!("raw/{}/{index:02}.{extension}", index % 3), &noisy);
        }
        folder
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
        let before = self.snapshot("");
        let outcome = self.run(args);
        assert!(
            outcome.status == status && outcome.stderr.contains(cause),
            "{args}: {}",
            outcome.stderr
        );
        assert!(before == self.snapshot(""), "{args} changed the folder");
        outcome
    }
}
