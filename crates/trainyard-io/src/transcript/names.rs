//! The usual names of JSON fields and header cells. Letter case does not count.

/// The preferred come first.
pub(super) const ID: &[&str] = &[
    "id",
    "utt_id",
    "utterance_id",
    "uttid",
    "utt",
    "uid",
    "segment_id",
    "sample_id",
    "audio_id",
    "key",
    "audio_filepath",
    "audio_path",
    "audio",
    "wav",
    "path",
    "file",
    "file_name",
    "filename",
    "utterance",
];
/// How the name of an id that is not listed ends.
const ID_ENDINGS: &[&str] = &["id", "path", "file"];
pub(super) const TEXT: &[&str] = &["text", "transcript", "transcription", "sentence", "txt"];
pub(super) const REFERENCE: &[&str] = &["reference", "ref"];
pub(super) const HYPOTHESIS: &[&str] = &[
    "hypothesis",
    "hyp",
    "pred_text",
    "prediction",
    "pred",
    "predicted_text",
    "predicted",
    "hyp_text",
    "asr_text",
    "asr",
    "recognized",
    "decoded",
    "output",
];
pub(super) const SPEAKER: &[&str] = &["speaker", "speaker_id"];
pub(super) const LANGUAGE: &[&str] = &["lang", "language"];
/// Where in its recording a segment begins.
pub(super) const OFFSET: &[&str] = &["offset", "start", "start_time"];

pub(super) fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

pub(super) fn is_text(name: &str) -> bool {
    [TEXT, REFERENCE, HYPOTHESIS].iter().any(|names| is_among(names, name))
}

/// Whether a name that is not listed may be an id's.
pub(super) fn is_like_id(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ID_ENDINGS.iter().any(|end| name.ends_with(end)) && !is_among(SPEAKER, &name)
}
