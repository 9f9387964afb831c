//! Aligning texts that are not quite what was said.

use ndarray::{Array2, ShapeBuilder};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trainyard_ctc::{Error, Interrupt, Matching, Scores, TextAlignment, Vocabulary};

/// A vocabulary, and a recording in which each token has one frame, followed by a blank.
struct Recording {
    vocabulary: Vocabulary,
    /// What each frame spells.
    frames: Vec<String>,
    logits: Array2<f32>,
}

impl Recording {
    /// In `speech`, `_` is a quarter of a second of silence.
    fn english(speech: &str) -> Self {
        let speech = speech.replace(' ', "|").replace('_', "______");
        let letters = |text: &str| Vec::from_iter(text.chars().map(String::from)).join(" ");
        Self::new(&letters("|'abcdefghijklmnopqrstuvwxyz"), &letters(&speech))
    }

    /// Spaces part the tokens, and `_` is the blank.
    fn new(tokens: &str, speech: &str) -> Self {
        let tokens = Vec::from_iter(["<pad>"].into_iter().chain(tokens.split(' ')));
        let frames = Vec::from_iter(speech.split_whitespace().flat_map(|token| [token, "_"]));
        let logits = Array2::from_shape_fn((frames.len(), tokens.len()), |(frame, class)| {
            let is_peak = frames[frame] == if class == 0 { "_" } else { tokens[class] };
            if is_peak { 9.0 } else { ((frame * 7 + class * 13) % 11) as f32 / 8.0 }
        });
        let frames = frames.iter().map(|token| token.replace('_', "").replace('|', " ")).collect();
        Self { vocabulary: Vocabulary::new(tokens).unwrap(), frames, logits }
    }

    fn align(&self, text: &str, matching: Matching) -> Result<TextAlignment, Error> {
        self.vocabulary.align_text(Scores::logits(&self.logits), text, matching)
    }

    /// Each word, with what is heard at its time unless that is the word itself, and the gaps.
    fn describe(&self, text: &str) -> String {
        let found = self.align(text, Matching::Tolerant).unwrap();
        let words = found.words.iter().map(|word| match &word.time {
            None => format!("-{}", word.text),
            Some(time) => match self.frames[time.frames.clone()].concat() {
                heard if heard == word.text => heard,
                heard => format!("{}={heard}", word.text),
            },
        });
        let gaps = found.gaps.iter().map(|gap| format!("({})", self.frames[gap.clone()].concat()));
        Vec::from_iter(words.chain(gaps)).join(" ")
    }
}

#[track_caller]
fn check(speech: &str, text: &str, expected: &str) {
    assert_eq!(Recording::english(speech).describe(text), expected);
}

#[test]
fn speech_without_text_is_a_gap_wherever_it_is() {
    check(
        "the recording begins __the quick fox __well you know __jumps over __that is over",
        "the quick fox\njumps over",
        "the quick fox jumps over (the recording begins) (well you know) (that is over)",
    );
    check("nobody wrote this", "", "(nobody wrote this)");
}

#[test]
fn unspoken_text_has_no_time() {
    let text = "chapter one\nthe quick fox\nnobody said this\njumps over\nthe end";
    let expected = "-chapter -one the quick fox -nobody -said -this jumps over -the -end";
    check("the quick fox _jumps over", text, expected);
    check(
        "the quick fox jumps over",
        "the quick red fox jumps over",
        "the quick -red fox jumps over",
    );
    check("____", "hello there", "-hello -there");
    check("", "hello 10", "-hello -10");
}

#[test]
fn unspoken_text_does_not_borrow_a_gap() {
    let text = "the quick fox\nno\njumps over it";
    let speech = "the quick fox __no news is good news __jumps over it";
    check(speech, text, "the quick fox -no jumps over it (no news is good news)");
    let speech = "the quick fox __no __news is good news __jumps over it";
    check(speech, text, "the quick fox no jumps over it (news is good news)");
    check(
        "the quick fox __and now for the weather __jumps over it",
        "the quick fox\nyes\njumps over it",
        "the quick fox -yes jumps over it (and now for the weather)",
    );
    check(
        "it was raining and then the sun came out for a while",
        "buy more eggs and then pick up six quarts of milk",
        "-buy -more -eggs -and -then -pick -up -six -quarts -of -milk \
         (it was raining and then the sun came out for a while)",
    );
}

#[test]
fn a_word_that_was_misheard_keeps_its_time() {
    check(
        "the quack fux jumps",
        "The quick fox jumps.",
        "The=the quick=quack fox=fux jumps.=jumps",
    );
    let alone = Recording::english("_cod_");
    assert_eq!(alone.align("cat", Matching::Tolerant), alone.align("cat", Matching::Exact));
}

#[test]
fn words_that_a_poor_model_swallowed_keep_their_place() {
    let text = "the father of seven children went home early";
    let poor = Recording::english("th fathr ___ wnt hom erly");
    assert_eq!(poor.align(text, Matching::Tolerant), poor.align(text, Matching::Exact));
    check(
        "the father ___ went home early",
        text,
        "the father -of -seven -children went home early",
    );
}

#[test]
fn words_that_cannot_be_spelled_take_what_is_heard_there() {
    check(
        "prices rose ten percent today",
        "prices rose 10 % today",
        "prices rose 10=ten %=percent today",
    );
    check(
        "born in nineteen eighty four here",
        "born in 1984 here",
        "born in 1984=nineteen eighty four here",
    );
    check("_ten_", "10", "10=ten");
    check(
        "call forty one six thirty two nine four today",
        "call 41 6 32 9 4 today",
        "call 41=forty one 6=six 32=thirty two 9=nine 4=four today",
    );
    check("first page _second page", "first page\n17\nsecond page", "first page -17 second page");
    check(
        "a naive cafe owner",
        "a *naïve* <i>café</i> owner",
        "a *naïve*=naive <i>café</i>=cafe owner",
    );
}

#[test]
fn a_text_in_another_script_takes_no_speech() {
    let speech = "we went to the old mill today";
    check(
        speech,
        "мы пошли на старую мельницу",
        &format!("-мы -пошли -на -старую -мельницу ({speech})"),
    );
}

#[test]
fn a_number_beside_a_gap_takes_only_its_own_words() {
    let intro = "this is a recording for the public domain";
    let expected = format!("20=twenty years have passed ({intro})");
    check(&format!("{intro} __twenty years have passed"), "20 years have passed", &expected);
    let expected = format!("-20 years have passed ({intro})");
    check(&format!("{intro} __years have passed"), "20\nyears have passed", &expected);
}

#[test]
fn a_long_number_is_no_reason_to_doubt_the_word_beside_it() {
    let (opening, cut) = ("bread is dear this winter", "nobody ever spoke the words of this line");
    let number = "five five five __zero one two three";
    let ending = "555=five five five 0123=zero one two three if you see the ship";
    let unspoken = format!("{opening} -{}", cut.replace(' ', " -"));
    for verb in ["call ", ""] {
        check(
            &format!("{opening} __{verb}{number} if you see the ship"),
            &format!("{opening}\n{cut}\n{verb}555 0123 if you see the ship"),
            &format!("{unspoken} {verb}{ending}"),
        );
    }
}

#[test]
fn remarks_take_no_speech() {
    check(
        "good morning _well now _sit down",
        "good morning [door slams loudly] ♪ sit down",
        "good morning -[door -slams -loudly] -♪ sit down (well now)",
    );
    let noisy = Recording::new("| a b [noise]", "a b | [noise] | b a");
    assert_eq!(noisy.describe("ab [noise] ba"), "ab [noise] ba");
}

#[test]
fn a_repeated_line_is_timed_as_often_as_it_is_said() {
    let line = "row row row your boat";
    for (said, written) in [(3, 3), (2, 3), (3, 2)] {
        let recording = Recording::english(&format!("{line} __").repeat(said));
        let found =
            recording.align(&format!("{line}\n").repeat(written), Matching::Tolerant).unwrap();
        assert_eq!(found.spoken().count(), 5 * said.min(written));
        assert_eq!(found.gaps.len(), said.saturating_sub(written));
        for line in found.words.chunks(5) {
            assert!(line.iter().all(|word| word.time.is_some() == line[0].time.is_some()));
        }
    }
}

#[test]
fn each_character_of_a_script_without_spaces_has_a_time() {
    let chinese = Recording::new("你 好 世 界 十 个 人 o k", "你 好 世 界 十 个 人 o k");
    assert_eq!(
        chinese.describe("你好，「世界」10个人OK。"),
        "你 好，=好 「世=世 界」=界 10=十 个 人 OK。=ok"
    );
    let exact = chinese.align("你好世界十个人ok", Matching::Exact).unwrap();
    let starts = Vec::from_iter(exact.spoken().map(|(_, time)| time.frames.start));
    assert_eq!(starts, [0, 2, 4, 6, 8, 10, 12, 14]);

    assert_eq!(chinese.describe("你好人世界十个人ok"), "你 好 -人 世 界 十 个 人 ok");

    let thai = Recording::new("| น \u{e49} ำ ด \u{e35}", "น \u{e49} ำ ด \u{e35}");
    assert_eq!(thai.describe("น้ำดี"), "น้ ำ ดี");
    let pieces = Recording::new("▁ ▁今日 は 晴れ", "▁今日 は 晴れ");
    let found = pieces.align("今日は晴れ", Matching::Tolerant).unwrap();
    let frames = Vec::from_iter(found.spoken().map(|(_, time)| time.frames.clone()));
    assert_eq!(frames, [0..1, 1..2, 2..3, 4..5, 5..6]);
}

#[test]
fn pieces_need_not_be_cut_as_the_model_cuts_them() {
    let tokens = "▁un ▁unb ▁be believ eliev able ▁news ▁good ▁day ▁to ▁you ▁all ▁cut";
    let speech = "▁good ▁day ▁to ▁you ▁all _ _ _ _ _ _ ▁un believ able ▁news";
    let found = Recording::new(tokens, speech).describe("unbelievable news");
    assert_eq!(found, "unbelievable=▁unbelievable news=▁news (▁good▁day▁to▁you▁all)");
}

#[test]
fn the_words_of_a_line_add_up_to_it() {
    let line = "— « Hello », she said … ( 你好，世界 ) [a  b] !";
    let found = Recording::english("hello she said").align(line, Matching::Tolerant).unwrap();
    let joined = String::from_iter(found.words.iter().map(|word| word.in_line.as_str()));
    assert_eq!(joined, line.replace("  ", " "));
}

#[test]
fn the_kind_scale_and_layout_of_the_scores_change_no_time() {
    let recording = Recording::english("some other talk __the quack fox has ten cubs");
    let times = |scores: Scores<f32>| {
        let text = "never said\nthe quick fox has 10 cubs";
        let found = recording.vocabulary.align_text(scores, text, Matching::Tolerant).unwrap();
        let frames = found.words.into_iter().map(|word| word.time.map(|time| time.frames));
        (Vec::from_iter(frames), found.gaps)
    };
    let logits = &recording.logits;
    let expected = times(Scores::logits(logits));
    assert_eq!(expected.0.iter().flatten().count(), 6);
    let mut by_column = Array2::zeros(logits.dim().f());
    by_column.assign(logits);
    for other in [logits / 16.0, logits * 16.0, by_column] {
        assert_eq!(times(Scores::logits(&other)), expected);
    }
    assert_eq!(times(Scores::probabilities(&(logits - 9.0).exp())), expected);
    // Only the best class of each frame is left, so the strict search has no path.
    let pruned = times(Scores::probabilities(&logits.mapv(|logit| f32::from(logit == 9.0))));
    assert_eq!((pruned.0.iter().flatten().count(), pruned.1), (6, expected.1));
}

#[test]
fn bad_input_is_an_error() {
    let mut recording = Recording::english("ten");
    assert!(matches!(recording.align("10", Matching::Exact), Err(Error::Unspellable { .. })));
    let stopped = Scores::logits(&recording.logits).until(Interrupt(&|| true));
    let found = recording.vocabulary.align_text(stopped, "ten", Matching::Tolerant);
    assert_eq!(found, Err(Error::Interrupted));
    recording.logits[[3, 5]] = f32::NAN;
    let found = recording.align("ten", Matching::Tolerant);
    assert!(matches!(found, Err(Error::InvalidScore { frame: 3, class: 5, .. })));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, ..Default::default() })]

    #[test]
    fn an_exact_text_has_the_times_of_the_strict_search(text in "([a-e]{1,5} ){1,8}") {
        let recording = Recording::english(&text);
        let strict = recording.vocabulary.align(Scores::logits(&recording.logits), &text).unwrap();
        let found = recording.align(&text, Matching::Tolerant).unwrap();
        prop_assert_eq!(&found, &recording.align(&text, Matching::Exact).unwrap());
        let ours = found.spoken().map(|(word, time)| (&word.text, &time.frames, time.confidence));
        prop_assert!(ours.eq(strict.iter().map(|word| (&word.text, &word.frames, word.confidence))));
    }

    #[test]
    fn times_are_in_order_and_outside_the_gaps(
        speech in "([ab好|_] ){0,40}",
        text in "[ab好界é\u{301}1%*|▁ \n.,'(<>\\[\\]♪]{0,30}",
        tokens in prop::sample::select(vec!["| a b 好 *", "a b 好", "▁ a b 好 ▁a ▁好好", "a b ##a ##b 好"]),
    ) {
        let recording = Recording::new(tokens, &speech);
        let found = recording.align(&text, Matching::Tolerant).unwrap();
        let times = Vec::from_iter(found.spoken().map(|(_, time)| time.frames.clone()));
        prop_assert!(times.is_sorted_by(|a, b| a.end <= b.start || a == b), "{found:?}");
        for time in times {
            prop_assert!(!time.is_empty() && time.end <= found.frames);
            prop_assert!(found.gaps.iter().all(|gap| gap.end <= time.start || time.end <= gap.start));
        }
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let written = String::from_iter(found.words.iter().map(|word| word.text.as_str()));
        prop_assert_eq!(letters(&written), letters(&text));
    }
}
