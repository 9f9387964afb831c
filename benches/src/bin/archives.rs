//! Our side of `compare/archives.toml`: what Kaldi's `feat-to-len` and `copy-feats` do.

use std::io::Write;

use anyhow::{Result, bail};
use ndarray::Array2;
use trainyard_benches::{inputs, uniform};
use trainyard_io::Output;
use trainyard_io::kaldi::{Compression, Encoding, Reader, Writer};

/// About seven hours of 40 filterbank values a frame, in utterances of 1 to 15 seconds.
fn prepare() -> Result<()> {
    let folder = inputs().join("archives");
    std::fs::create_dir_all(&folder)?;
    let compressed = Encoding::Compressed(Compression::Auto);
    for (name, encoding) in [("plain.ark", Encoding::Binary), ("compressed.ark", compressed)] {
        if folder.join(name).exists() {
            continue;
        }
        let (mut writer, mut draws) = (Writer::create(folder.join(name), encoding)?, uniform(1));
        let mut draw = || draws.next().unwrap_or_default();
        for utterance in 0..3200 {
            let frames = 100 + (1400.0 * draw()) as usize;
            let matrix = Array2::from_shape_simple_fn((frames, 40), || 20.0 * draw() - 10.0);
            writer.write_matrix(&format!("utterance-{utterance}"), matrix.view())?;
        }
        writer.commit()?;
    }
    Ok(())
}

fn lengths(archive: &str) -> Result<()> {
    let mut out = Output::create("-")?;
    Reader::open(archive)?.for_each_matrix(|key, matrix| {
        anyhow::Ok(writeln!(out, "{key} {}", std::hint::black_box(matrix).nrows())?)
    })?;
    Ok(out.commit()?)
}

fn copy(archive: &str) -> Result<()> {
    let mut writer = Writer::create("/dev/null", Encoding::Binary)?;
    Reader::open(archive)?.for_each_matrix(|key, matrix| writer.write_matrix(key, matrix))?;
    Ok(writer.commit()?)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["prepare"] => prepare(),
        ["lengths", archive] => lengths(archive),
        ["copy", archive] => copy(archive),
        _ => bail!("give `prepare`, `lengths ARCHIVE` or `copy ARCHIVE`"),
    }
}
