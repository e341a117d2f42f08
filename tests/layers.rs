//! Each folder imports only what `docs/architecture.md` allows.

use std::path::{Path, PathBuf};

use regex::Regex;

fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn data_flows_one_way() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = Regex::new(r"\bcrate::(\w+)|\b(ratatui|crossterm)::").unwrap();
    for (layer, allowed) in [
        ("text.rs", ""),
        ("value", "text value"),
        ("record", "text value record"),
        ("source", "text value record source"),
        ("run", "text value record run"),
        ("describe.rs", "text value record run"),
        ("live.rs", "text value record source run"),
        ("shared", "text value record source run shared"),
        ("screen", "text value record source run describe live samples screen ratatui crossterm"),
        ("commands", "text value record source run describe live shared samples screen commands"),
    ] {
        for file in files_under(&src.join(layer)) {
            for found in import.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
                let name = found.get(1).or(found.get(2)).unwrap().as_str();
                assert!(allowed.split(' ').any(|known| known == name), "{} imports {name}", file.display());
            }
        }
    }
}
