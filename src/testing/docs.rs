//! Pages of the manual that end in generated text.

use std::path::Path;

/// Checks what follows the page's HTML comment, or with `MEMTOP_WRITE_DOCS` set, rewrites it.
pub fn assert_page_ends_with(page: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let text = std::fs::read_to_string(&path).unwrap();
    let (prose, end) = text.split_once("-->\n").unwrap();
    if std::env::var_os("MEMTOP_WRITE_DOCS").is_some() {
        std::fs::write(path, format!("{prose}-->\n{generated}")).unwrap();
    } else {
        assert!(end == generated, "{page} is stale: run MEMTOP_WRITE_DOCS=1 cargo test --lib");
    }
}
