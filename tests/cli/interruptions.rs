//! Runs that are killed or run out of space.

#![cfg(unix)]

use crate::folder::Folder;
use crate::support::asset;
use denoise_image::io::write_whole;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

const PROGRAM: &str = env!("CARGO_BIN_EXE_denoise-image");

#[test]
fn a_killed_run_resumes_to_the_bytes_of_an_undisturbed_one() {
    let folder = Folder::with_series(12);
    folder.succeed("raw -o calm --prior tv");
    let calm = folder.snapshot("calm");
    // The run cannot end before the signal, since nobody writes to its last input.
    assert!(Command::new("mkfifo").arg(folder.path("pipe.png")).status().unwrap().success());
    for signal in [2, 15, 9] {
        let out = format!("out{signal}");
        let mut run = Command::new(PROGRAM);
        run.args(["raw", "pipe.png", "-o", &out, "--prior", "tv", "--json"]);
        let run = run.current_dir(folder.path("")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = run.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.nth(1).unwrap().unwrap();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));

        let (left, logged) = (folder.files(&out), 2 + lines.count());
        let (partial, whole): (Vec<_>, Vec<_>) =
            left.iter().partition(|name| name.ends_with(".partial"));
        assert!(
            whole.iter().all(|&name| Some(folder.read(&format!("{out}/{name}"))) == calm[name])
        );
        assert!(signal == 9 || (partial.is_empty() && whole.len() == logged));
        let resumed = folder.succeed(&format!("raw -o {out} --prior tv --skip-existing --json"));
        assert_eq!(resumed.texts("status").iter().filter(|&s| s == "skipped").count(), whole.len());
        assert!(folder.snapshot(&out) == calm);
    }
}

#[test]
fn redoing_a_file_clears_its_own_leftover_and_no_other() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("out")).unwrap();
    folder.write("out/.noisy.png.partial", "left by a killed run");
    folder.write("out/.clean.png.partial", "being written by another shard");
    folder.succeed("noisy.png -o out --alpha 0");
    assert_eq!(folder.files("out"), [".clean.png.partial", "noisy.png"]);
}

#[test]
fn two_writers_of_one_file_do_not_mix() {
    let folder = Folder::new();
    let name = format!("{}.txt", "long".repeat(62));
    let first = write_whole(folder.path(&name), |file| {
        file.write_all(b"first")?;
        assert!(!folder.path(&name).exists());
        Ok(write_whole(folder.path(&name), |file| Ok(file.write_all(b"second")?))?)
    });
    assert!(first.unwrap_err().to_string().contains("another run"));
    assert_eq!((folder.read(&name), folder.files("").len()), (b"second".into(), 3));
}

/// A limit on file size fails a write midway, as a full disk does, and needs no privilege.
#[test]
fn a_full_disk_fails_the_file_and_keeps_what_was_there() {
    let folder = Folder::with_series(4);
    folder.save("raw/0/large.npy", &asset("coins.png"));
    folder.succeed("raw -o out --alpha 0");
    folder.write("out/0/large.npy", "an earlier result");
    let before = folder.snapshot("out");
    let mut run = Command::new("sh");
    run.args(["-c", r#"ulimit -f 32; exec "$0" raw -o out --alpha 0 --force"#, PROGRAM]);
    let run =
        run.env("MESA_SHADER_CACHE_DISABLE", "true").current_dir(folder.path("")).output().unwrap();
    let stderr = String::from_utf8_lossy(&run.stderr);
    assert!(
        stderr.contains("cannot write out/0/large.npy") && stderr.contains("4 restored"),
        "{stderr}"
    );
    assert!(run.status.code() == Some(1) && folder.snapshot("out") == before);
}
