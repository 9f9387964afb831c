//! Kaldi data folders.

use std::fs;
use std::path::Path;

use ndarray::{Array2, array};
use trainyard_cache::{Batches, Params, SequenceBatches, SequenceParams};
use trainyard_ctc::Vocabulary;
use trainyard_io::kaldi::{Encoding, Writer};
use trainyard_seq::{Normalize, SpecAugment};
use trainyard_speech::{Corpus, CorpusOptions, Error, Result, Statistics, Targets};

use crate::{Folder, assert_fails};

/// Ann's frames have the mean 3 and the variance 4, and Bob's 20 and 100.
fn folder() -> Folder {
    let folder = Folder::new();
    let (ark, scp) = (folder.path("feats.ark"), folder.path("feats.scp"));
    let mut writer = Writer::with_script(ark, scp, Encoding::Binary).unwrap();
    let utterances = [array![[1.0], [1.0]], array![[10.0], [30.0]], array![[5.0], [5.0]]];
    for (id, frames) in ["a1", "b1", "a2"].into_iter().zip(utterances) {
        writer.write_matrix::<f32>(id, frames.view()).unwrap();
    }
    writer.commit().unwrap();
    folder.write("text", "a2 x\nb1 y x\na1 <unk>\n");
    folder.write("utt2spk", "b1 bob\na1 ann\na2 ann\n");
    folder.write("utt2num_frames", "a1 2\na2 2\nb1 2\n");
    folder.write("ali.ark", "a1 0 1\na2 4 5\nb1 2 3\n");
    folder
}

fn open(folder: &Folder, targets: Targets) -> Result<Corpus> {
    Corpus::open(folder.path(""), targets, &CorpusOptions::default())
}

fn values(folder: &Folder, options: &CorpusOptions) -> Result<Vec<f32>> {
    let mut corpus = Corpus::open(folder.path(""), Targets::None, options)?;
    let all: Result<Vec<_>> = (0..corpus.len()).map(|index| corpus.features(index)).collect();
    Ok(all?.into_iter().flatten().collect())
}

#[test]
fn a_folder_gives_padded_batches_of_normalised_features_and_labels() {
    let folder = folder();
    let corpus = open(&folder, Targets::Characters).unwrap();
    assert_eq!(corpus.vocabulary().unwrap().tokens(), ["<blank>", "<space>", "<unk>", "x", "y"]);
    assert_eq!((corpus.id(1), corpus.speaker(1), corpus.width()), ("b1", "bob", 1));
    let params = SequenceParams { shuffle: false, ..SequenceParams::default() };
    let batch = SequenceBatches::new(corpus, &params, 0).unwrap().next().unwrap().unwrap().padded();
    assert_eq!(batch.features, array![[[-1.0], [-1.0]], [[-1.0], [1.0]], [[1.0], [1.0]]]);
    assert_eq!((batch.lengths, batch.targets), (vec![2; 3], vec![vec![2], vec![4, 1, 3], vec![3]]));
}

#[test]
fn alignments_give_batches_of_frames() {
    let folder = folder();
    let params = Params { shuffle: false, ..Params::default() };
    let corpus = open(&folder, Targets::Alignments).unwrap();
    let batch = Batches::new(corpus.clone(), &params, 0).unwrap().next().unwrap().unwrap();
    assert_eq!(batch.targets.to_vec(), [0, 1, 2, 3, 4, 5]);
    let mut plain = Batches::new(corpus.without_targets(), &params, 0).unwrap();
    assert_eq!(plain.next().unwrap().unwrap().features, batch.features);
    fs::rename(folder.path("ali.ark"), folder.path("other")).unwrap();
    assert_fails(open(&folder, Targets::Alignments), "no alignments under any of the names");
    assert!(open(&folder, Targets::AlignmentsIn(folder.path("other"))).is_ok());
}

#[test]
fn statistics_come_from_where_the_options_and_the_folder_say() {
    let (folder, base) = (folder(), CorpusOptions::default());
    let with = |normalize, statistics| {
        values(&folder, &CorpusOptions { normalize, statistics, ..base.clone() }).unwrap()
    };
    let (mean, by_utterance) = (Some(Normalize::Mean), [0.0, 0.0, -10.0, 10.0, 0.0, 0.0]);
    assert_eq!(with(None, Statistics::Speaker), [1.0, 1.0, 10.0, 30.0, 5.0, 5.0]);
    assert_eq!(with(mean, Statistics::Speaker), [-2.0, -2.0, -10.0, 10.0, 2.0, 2.0]);
    assert_eq!(with(mean, Statistics::Utterance), by_utterance);
    let global = Statistics::Global(folder.write("global", "[\n 2 2\n 9 0 ]\n"));
    assert_eq!(with(mean, global), [0.0, 0.0, 9.0, 29.0, 4.0, 4.0]);
    folder.write("cmvn.ark", "ann [\n 0 1\n 1 0 ]\nbob [\n 10 1\n 104 0 ]\neve [ ]\n");
    assert_eq!(values(&folder, &base).unwrap(), [1.0, 1.0, 0.0, 10.0, 5.0, 5.0]);
    for name in ["utt2spk", "utt2num_frames"] {
        fs::remove_file(folder.path(name)).unwrap();
    }
    assert_eq!(with(mean, Statistics::Speaker), by_utterance);
}

#[test]
fn files_that_disagree_are_refused_by_the_utterance() {
    for (name, content, id, cause) in [
        ("text", "a1 x\na2 x\n", "b1", "text lacks this utterance"),
        ("text", "a1 x\na2 x\nb1 x\nc1 x\n", "c1", "feats.scp lacks this utterance"),
        ("text", "a1 x\na2 x\nb1 x\na2 y\n", "a2", "already used"),
        ("utt2spk", "a1 ann\nb1 bob\n", "a2", "utt2spk lacks this utterance"),
        ("utt2spk", "a1 ann\na2\nb1 bob\n", "a2", "one word"),
        ("utt2num_frames", "a1 2\na2 3\nb1 2\n", "a2", "it has 2 frames, but utt2num_frames"),
        ("utt2num_frames", "a1 2\na2 -2\nb1 2\n", "a2", "negative"),
        ("utt2num_frames", "a1 2\na2 2\nb1 2\nb1 2\n", "b1", "same id"),
        ("ali.ark", "a1 0 1\na2 4\nb1 2 3\n", "a2", "it has 2 frames, but 1 targets"),
        ("ali.ark", "a1 0 1\na2 4 -1\nb1 2 3\n", "a2", "-1 is negative"),
        ("cmvn.ark", "ann [\n 0 1\n 1 0 ]\n", "b1", "no statistics for its speaker \"bob\""),
        ("cmvn.ark", "ann [\n 0 0 1\n 1 1 0 ]\n", "ann", "expected 1 values a frame, found 2"),
        ("cmvn.ark", "ann 1 2\n", "ann", "shape"),
        ("feats.scp", "a1 feats.ark:3\na1 feats.ark:3\n", "a1", "same id"),
        ("feats.scp", "a1 feats.ark:3\nb1 ali.ark:3\na2 feats.ark:3\n", "b1", "found integers"),
    ] {
        let folder = folder();
        folder.write(name, content);
        let targets = if name == "ali.ark" { Targets::Alignments } else { Targets::Characters };
        let message = open(&folder, targets).unwrap_err().to_string();
        assert!(message.contains(&format!("{id:?}")) && message.contains(cause), "{message}");
    }
    let vocabulary = Box::new(Vocabulary::new(["<blank>", "|", "<unk>", "x"]).unwrap());
    assert_fails(open(&folder(), Targets::Text(vocabulary)), "\"b1\"");
    assert_fails(open(&Folder::new(), Targets::None), "feats.scp");
}

#[test]
fn utterances_are_skipped_only_on_request_and_then_listed() {
    let (folder, options) = (folder(), CorpusOptions { skip_missing: true, ..<_>::default() });
    let open = || Corpus::open(folder.path(""), Targets::Characters, &options);
    folder.write("text", "a1 x\nb1 y\nc1 z\n");
    folder.write("utt2spk", "a1 ann\na2 ann\n");
    let corpus = open().unwrap();
    assert_eq!((corpus.len(), corpus.vocabulary().unwrap().tokens().len()), (1, 3));
    let skipped = [("b1", "utt2spk"), ("a2", "text"), ("c1", "feats.scp")];
    assert_eq!(corpus.skipped(), skipped.map(|(id, name)| (id.into(), folder.path(name))));
    folder.write("text", "c1 z\n");
    assert_fails(open(), "no utterance is in all the files");
}

#[test]
fn files_from_other_systems_give_the_same_corpus() {
    let folder = folder();
    let expected = values(&folder, &CorpusOptions::default()).unwrap();
    for name in ["feats.scp", "text", "utt2spk", "utt2num_frames"] {
        let text = fs::read_to_string(folder.path(name)).unwrap().replace(' ', "\t");
        folder.write(name, format!("\u{feff}{}", text.replace('\n', " \r\n\r\n")));
    }
    assert_eq!(values(&folder, &CorpusOptions::default()).unwrap(), expected);
    assert!(open(&folder, Targets::Characters).unwrap().targets(1).eq([4, 1, 3]));
}

#[test]
fn parts_keep_the_statistics_of_the_whole_and_opening_can_be_stopped() {
    let folder = folder();
    let (mut first, second) = open(&folder, Targets::None).unwrap().partition(|_, id| id == "a2");
    assert_eq!((first.len(), second.id(0), second.id(1)), (1, "a1", "b1"));
    assert_eq!(first.features(0).unwrap(), Array2::<f32>::ones((2, 1)));
    let stopped = Corpus::open_until(&folder.path(""), Targets::None, &<_>::default(), &|| true);
    assert!(matches!(stopped, Err(Error::Stopped)));
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn masked_digits_are_the_same_on_any_threads_with_prefetching_and_after_resuming() {
    let data = std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA names the data folder");
    let (digits, params) = (Path::new(&data).join("features/fsdd"), SequenceParams::default());
    let source = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let corpus = pool.install(|| Corpus::open(&digits, Targets::Characters, &<_>::default()));
        corpus.unwrap().masked(SpecAugment::default())
    };
    let whole: Vec<_> = SequenceBatches::new(source(1), &params, 3).unwrap().flatten().collect();
    assert_eq!(whole.iter().map(|batch| batch.features.nrows()).sum::<usize>(), 125_237);
    let masked = whole[0].features.iter().filter(|&&value| value == 0.0).count();
    assert!(masked > whole[0].features.len() / 5);

    let mut stopped = SequenceBatches::new(source(3), &params, 3).unwrap().prefetch().unwrap();
    assert!(stopped.by_ref().take(4).flatten().eq(whole[..4].iter().cloned()));
    let resumed = SequenceBatches::resume(source(2), &params, &stopped.state()).unwrap();
    assert!(resumed.flatten().eq(whole[4..].iter().cloned()));
}
