//! The worked examples of the manual run as written.

use std::path::Path;
use std::process::Command;

#[test]
fn the_shell_examples_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let programs = Path::new(env!("CARGO_BIN_EXE_denoise-image")).parent().unwrap();
    for page in ["docs/solve.md", "docs/learn.md"] {
        let (text, folder) =
            (std::fs::read_to_string(root.join(page)).unwrap(), tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(root.join("assets"), folder.path().join("assets")).unwrap();
        let script: String =
            text.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
        assert!(script.contains("denoise-image solve"));
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let output = Command::new("sh")
            .args(["-ec", &script])
            .env("PATH", path)
            .current_dir(&folder)
            .output()
            .unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !messages.contains("warning"), "{page}: {messages}");
    }
}
