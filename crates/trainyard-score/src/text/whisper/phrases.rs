//! Asides, fillers, contractions and titles, in text that is in lower case.

use std::sync::LazyLock;

use memchr::{memchr, memchr_iter, memchr2};

use super::characters::{ends_word, for_each_word, is_in_word, is_space};
use super::edit::Edit;
use super::lexicon::Lexicon;

static FILLERS: LazyLock<Lexicon<()>> =
    LazyLock::new(|| Lexicon::new(["hmm", "mhm", "mm", "mmm", "uh", "um"].map(|word| (word, ()))));

/// A title ends in a space, which parts it from a stop or an apostrophe after it.
static WORDS: LazyLock<Lexicon<&str>> = LazyLock::new(|| {
    Lexicon::new([
        ("ain't", "aint"),
        ("ald", "alderman "),
        ("asst", "assistant "),
        ("can't", "can not"),
        ("capt", "captain "),
        ("cause", "because"),
        ("col", "colonel "),
        ("coulda", "could have"),
        ("dr", "doctor "),
        ("dunno", "do not know"),
        ("esq", "esquire "),
        ("gen", "general "),
        ("gonna", "going to"),
        ("gotta", "got to"),
        ("gov", "governor "),
        ("hon", "honorable "),
        ("i'ma", "i am going to"),
        ("imma", "i am going to"),
        ("jr", "junior "),
        ("kinda", "kind of"),
        ("let's", "let us"),
        ("lt", "lieutenant "),
        ("ma'am", "madam"),
        ("mr", "mister "),
        ("mrs", "missus "),
        ("pres", "president "),
        ("prof", "professor "),
        ("rep", "representative "),
        ("rev", "reverend "),
        ("sen", "senator "),
        ("shoulda", "should have"),
        ("sorta", "sort of"),
        ("sr", "senior "),
        ("st", "saint "),
        ("wanna", "want to"),
        ("won't", "will not"),
        ("woulda", "would have"),
        ("y'all", "you all"),
    ])
});

/// Drops `<unk>` and `[noise]`. Either kind of bracket closes either kind.
pub(crate) fn drop_tags(text: &str) -> Option<String> {
    let (bytes, mut edit) = (text.as_bytes(), Edit::new(text));
    while let Some(start) = memchr2(b'<', b'[', &bytes[edit.done..]).map(|at| edit.done + at)
        && let Some(length) = memchr2(b'>', b']', &bytes[start..])
    {
        edit.replace(start..start + length + 1, "");
    }
    edit.finish()
}

/// Drops `(laughs)`, but not `()`.
pub(super) fn drop_parentheses(text: &str) -> Option<String> {
    let (bytes, mut edit, mut next) = (text.as_bytes(), Edit::new(text), 0);
    while let Some(start) = memchr(b'(', &bytes[next..]).map(|at| next + at)
        && let Some(length) = memchr(b')', &bytes[start..])
    {
        next = start + length + 1;
        if length > 1 {
            edit.replace(start..next, "");
        }
    }
    edit.finish()
}

pub(super) fn drop_fillers(text: &str) -> Option<String> {
    let (fillers, mut edit) = (&*FILLERS, Edit::new(text));
    for_each_word(
        text,
        #[inline(always)]
        |word| {
            if fillers.get(&text[word.clone()]).is_some() {
                edit.replace(word, "");
            }
        },
    );
    edit.finish()
}

pub(super) fn attach_apostrophes(text: &str) -> Option<String> {
    let mut edit = Edit::new(text);
    for at in memchr_iter(b'\'', text.as_bytes()) {
        let start = text[..at].trim_end_matches(is_space).len();
        if start < at {
            edit.replace(start..at, "");
        }
    }
    edit.finish()
}

pub(super) fn expand_words(text: &str) -> Option<String> {
    let (words, mut edit) = (&*WORDS, Edit::new(text));
    for_each_word(
        text,
        #[inline(always)]
        |mut word| {
            let mut found = words.get(&text[word.clone()]);
            if found.is_none() && text.as_bytes().get(word.end) == Some(&b'\'') {
                word.end = text.len() - text[word.end + 1..].trim_start_matches(is_in_word).len();
                found = words.get(&text[word.clone()]);
            }
            if let Some(long) = found.filter(|_| word.start >= edit.done) {
                edit.replace(word, long);
            }
        },
    );
    edit.finish()
}

pub(super) fn expand_perfects(text: &str) -> Option<String> {
    let perfects = [
        ("'d been", " had been"),
        ("'d done", " had done"),
        ("'d gone", " had gone"),
        ("'s been", " has been"),
        ("'s gone", " has gone"),
        ("'s got", " has got"),
    ];
    expand(text, 0, &perfects)
}

pub(super) fn expand_negations(text: &str) -> Option<String> {
    expand(text, 1, &[("n't", " not")])
}

/// Every `'s` is taken for `is`, a possessive's too.
pub(super) fn expand_endings(text: &str) -> Option<String> {
    let endings = [
        ("'s", " is"),
        ("'d", " would"),
        ("'ll", " will"),
        ("'m", " am"),
        ("'re", " are"),
        ("'t", " not"),
        ("'ve", " have"),
    ];
    expand(text, 0, &endings)
}

/// Replaces the endings of words, each of which has `lead` bytes before its apostrophe.
#[inline(always)]
fn expand(text: &str, lead: usize, endings: &[(&str, &str)]) -> Option<String> {
    let mut edit = Edit::new(text);
    for start in memchr_iter(b'\'', text.as_bytes()).filter_map(|at| at.checked_sub(lead)) {
        let Some(rest) = text.get(start..) else { continue };
        let stands_here = |(short, _): &&(&str, _)| rest.strip_prefix(short).is_some_and(ends_word);
        if let Some((short, long)) = endings.iter().find(stands_here) {
            edit.replace(start..start + short.len(), long);
        }
    }
    edit.finish()
}
