//! The shape of the library's source.

use std::path::Path;

/// From the bottom up. A module may use only those before it.
const LAYERS: [&str; 16] = [
    "error", "raster", "metrics", "imaging", "io", "noise", "optics", "gpu", "prior", "select",
    "lanes", "operator", "solver", "restore", "linear", "learn",
];

/// The module, path and text of each file, without its comments and tests.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        let module = name.split(['/', '\\', '.']).next().unwrap().to_owned();
        let text = std::fs::read_to_string(&path).ok().filter(|_| !name.ends_with("tests.rs"))?;
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        let is_test_only = name.ends_with("portability.rs");
        (!is_test_only && module != "cli" && module != "main")
            .then(|| (module, name, code.join("\n")))
    };
    files.filter_map(read).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[test]
fn each_module_uses_only_the_layers_below_it() {
    let sources = sources();
    let root = &sources.iter().find(|source| source.0 == "lib").unwrap().2;
    let exports: Vec<_> =
        root.split("pub use ").skip(1).map(|rest| rest.split(';').next().unwrap()).collect();
    // Of a module, or of an item that the root exports from one.
    let layer = |name: &str| {
        let export = exports.iter().find(|export| words(export).any(|word| word == name));
        let module = export.and_then(|export| words(export).next()).unwrap_or(name);
        LAYERS.iter().position(|&layer| layer == module)
    };
    let mut uses = 0;
    for (module, file, code) in sources.iter().filter(|source| source.0 != "lib") {
        let own = layer(module).unwrap_or_else(|| panic!("{module} has no layer"));
        for path in code.split("crate::").skip(1) {
            let count = if path.starts_with('{') { usize::MAX } else { 1 };
            for name in words(path.split('}').next().unwrap()).take(count) {
                assert!(layer(name).is_none_or(|used| used <= own), "{file} uses {name}");
                uses += usize::from(layer(name).is_some());
            }
        }
    }
    assert!(uses > 500, "only {uses} uses were found");
}

#[test]
fn only_one_module_knows_wgpu_and_none_names_a_flag() {
    for (module, file, code) in sources() {
        assert!(module == "gpu" || !code.contains("wgpu::"), "{file} uses wgpu");
        let is_flag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
        assert!(!code.split("--").skip(1).any(is_flag), "{file} names a flag");
    }
}
