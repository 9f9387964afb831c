//! Kaldi scripts: their lines, and the offsets and ranges of their entries.

#![no_main]

use std::sync::LazyLock;

use trainyard_fuzz::{Outcome, input};
use trainyard_io::kaldi::Script;

trainyard_fuzz::target!(seeds, run);

static ARCHIVE: LazyLock<String> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/kaldi_script.ark");
    std::fs::write(path, "a [\n 1 2 3\n 4 5 6 ]\nb [ 1 2 ]\n").unwrap();
    path.into()
});

fn seeds() -> [&'static str; 3] {
    ["2\n22\n", "2[0:1,1:2]\n2[:,0:0]\n2[1:3]", "a feats.ark:2[0:1]\nb matrix.txt\n"]
}

fn run(bytes: &[u8]) -> Outcome {
    // No input may name a file outside this folder.
    let text = str::from_utf8(bytes)?.replace(['/', '\\'], "");
    let _ = Script::open(input(text.as_bytes())?).map(|script| script.keys().count());
    let entries = text.split(['\n', '\r']).filter(|end| !end.is_empty()).enumerate();
    let lines: String = entries.map(|(key, end)| format!("{key} {}:{end}\n", *ARCHIVE)).collect();
    let mut script = Script::open(input(lines.as_bytes())?)?;
    let count = script.keys().len();
    for index in 0..count {
        let _ = script.read(index).map(|object| object.into_matrix::<f32>());
    }
    Ok(())
}
