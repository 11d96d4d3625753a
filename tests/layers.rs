//! Imports flow one way: a module uses only those that `src/lib.rs` lists above it.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")].into_iter().filter(|file| file.is_file()).collect(),
    }
}

#[test]
fn no_module_imports_from_one_below_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let list = fs::read_to_string(src.join("lib.rs")).unwrap();
    let modules: Vec<_> = list.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(modules.len() > 20);
    for (at, module) in modules.iter().enumerate() {
        let is_test = |file: &PathBuf| file.strip_prefix(&src).unwrap().to_string_lossy().contains("tests");
        for file in sources(&src.join(module)).iter().filter(|file| !is_test(file)) {
            let text = fs::read_to_string(file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let used = code.split("crate::").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphabetic()).next());
            let upward: Vec<_> = used.filter(|name| modules[at + 1..].contains(name)).collect();
            assert!(upward.is_empty(), "{} imports {upward:?}", file.display());
        }
    }
}
