//! Our side of `compare/archives.toml`: what Kaldi's `feat-to-len` and `copy-feats` do, and
//! an epoch from a data folder, for which `peers/archives.py` is the other side.

use std::fs::File;
use std::hint::black_box;
use std::io::{Read, Write};

use anyhow::{Result, bail};
use ndarray::Array2;
use trainyard_benches::{inputs, measure, uniform};
use trainyard_cache::{SequenceBatches, SequenceParams};
use trainyard_io::Output;
use trainyard_io::kaldi::{Compression, Encoding, Reader, Writer};
use trainyard_seq::{CmvnStats, SpecAugment};
use trainyard_speech::{Corpus, CorpusOptions, Targets};

const SPEAKERS: usize = 40;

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
    prepare_folder()
}

/// A Kaldi data folder of the same utterances.
fn prepare_folder() -> Result<()> {
    let folder = std::path::absolute(inputs().join("archives/corpus"))?;
    if folder.join("cmvn.ark").exists() {
        return Ok(());
    }
    std::fs::create_dir_all(&folder)?;
    let encoding = Encoding::Compressed(Compression::Auto);
    let mut features =
        Writer::with_script(folder.join("feats.ark"), folder.join("feats.scp"), encoding)?;
    let create = |name| File::create(folder.join(name));
    let (mut text, mut speakers, mut lengths) =
        (create("text")?, create("utt2spk")?, create("utt2num_frames")?);
    let mut stats = vec![CmvnStats::new(); SPEAKERS];
    for (index, entry) in Reader::open(inputs().join("archives/plain.ark"))?.matrices().enumerate()
    {
        let ((key, matrix), speaker) = (entry?, index % SPEAKERS);
        features.write_matrix(&key, matrix.view())?;
        stats[speaker].accumulate(matrix.view())?;
        writeln!(text, "{key}{}", " word".repeat(matrix.nrows() / 35))?;
        writeln!(speakers, "{key} speaker-{speaker}")?;
        writeln!(lengths, "{key} {}", matrix.nrows())?;
    }
    features.commit()?;
    let mut cmvn = Writer::create(folder.join("cmvn.ark"), Encoding::Binary)?;
    for (speaker, stats) in stats.iter().enumerate() {
        cmvn.write_matrix(&format!("speaker-{speaker}"), stats.to_kaldi().view())?;
    }
    Ok(cmvn.commit()?)
}

fn feed() -> Result<()> {
    let folder = inputs().join("archives/corpus");
    let corpus = Corpus::open(folder, Targets::Characters, &CorpusOptions::default())?;
    let epoch = |consume: &mut dyn FnMut(&[f32])| {
        let source = corpus.clone().masked(SpecAugment::default());
        for batch in SequenceBatches::new(source, &SequenceParams::default(), 0)? {
            consume(black_box(batch?.padded()).features.as_slice().unwrap_or_default());
        }
        anyhow::Ok(())
    };
    let (result, cost) = measure(|| epoch(&mut |_| ()));
    result?;
    let mut squares = 0.0;
    epoch(&mut |values| squares += values.iter().map(|&v| f64::from(v * v)).sum::<f64>())?;
    cost.report("epoch", squares);
    Ok(())
}

fn bare(archive: &str) -> Result<()> {
    let (mut file, mut buffer) = (File::open(archive)?, vec![0; 128 << 10]);
    while file.read(black_box(&mut buffer))? > 0 {}
    Ok(())
}

fn lengths(archive: &str) -> Result<()> {
    let mut out = Output::create("-")?;
    Reader::open(archive)?.for_each_matrix(|key, matrix| {
        anyhow::Ok(writeln!(out, "{key} {}", black_box(matrix).nrows())?)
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
        ["bare", archive] => bare(archive),
        ["corpus", "trainyard"] => feed(),
        _ => bail!(
            "give `prepare`, `corpus trainyard`, or `lengths`, `copy` or `bare` and an archive"
        ),
    }
}
