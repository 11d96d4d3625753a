//! Lists the tables in `platforms/`, so that adding a platform takes only its file.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=platforms");
    let mut names = Vec::new();
    for entry in fs::read_dir("platforms")? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".toml")));
    }
    names.sort_by_key(|name| (name.starts_with("generic-"), name.clone()));
    let entry =
        |name| format!(r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/platforms/", {name:?})))"#);
    let entries: Vec<_> = names.iter().map(entry).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo did not set OUT_DIR"))?);
    fs::write(out.join("platforms.rs"), format!("&[{}]", entries.join(",\n")))
}
