//! Normalisers, spellings and units. The Python tests hold Whisper's to their oracle at length.

use proptest::prelude::*;
use trainyard_base::testing::at_every_level;
use trainyard_score::{Bootstrap, Error, Normalize, Options, Rules, Scorer, Syntax, Unit};

use crate::{counts, on_threads, seeded, split};

fn with(normalize: Normalize) -> Options {
    Options { normalize, ..Options::default() }
}

#[track_caller]
fn check(scorer: &Scorer, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(scorer.normalize(text), *expected, "{text}");
    }
}

#[test]
fn plain_folds_case_punctuation_and_quotes_and_nothing_else() {
    check(
        &Scorer::new(with(Normalize::Plain)),
        &[
            ("“Don’t,” she said—'twice'…", "don't she said twice"),
            ("A well-known dogs' home (really)!", "a well known dogs home really"),
            ("$3.50, -5 or −5, .5 at 10:30; 7%.", "$3.50 -5 or -5 .5 at 10:30 7%"),
            ("R&D in C++", "r&d in c++"),
            ("हिन्दी भाषा। क्या?", "हिन्दी भाषा क्या"),
            ("น้ำแข็ง ไม่ใช่", "น้ำแข็ง ไม่ใช่"),
            ("می\u{200c}خواهم، کتـاب؟\u{200f}", "می\u{200c}خواهم کتاب"),
            ("你好，世界！「ＯＫ」。", "你好世界ok"),
            ("İSTANBUL STRAẞE ΟΔΌΣ, οδός", "istanbul strasse οδόσ οδόσ"),
            ("¿Cafe\u{301}? Col·legi пʼять", "café col·legi п'ять"),
            ("צה״ל Ինչո՞ւ", "צה\"ל ինչու"),
            ("Oʻzbek o‘zbek o`zbek ʻāina", "o'zbek o'zbek o'zbek ʻāina"),
            ("ｶﾞｲﾄﾞを１杯｡", "ガイドを1杯"),
            (" ?! ", ""),
        ],
    );
}

/// The right sides are what `whisper-normalizer` 0.1.15 gives.
#[test]
fn whisper_keeps_its_oddities() {
    let scorer = Scorer::new(with(Normalize::Whisper));
    let cases = [
        ("Oh, no", "0 no"),
        ("John's book", "john is book"),
        ("it’s the cause of", "it s the because of"),
        (" Hello [noise] <unk> (laughs) () world. ", "hello world"),
        (
            "Mr. Smith won't pay $3.50, i.e. 1,000,000.00 50%, and he's gotta, um, go",
            "mister smith will not pay $3.50 i e 1000000 50% and he has got to go",
        ),
        ("one hundred and five dollars and two cents", "$105.02"),
        ("two and a half million", "2500000"),
        ("one oh one", "101"),
        ("nineth ninth sixes", "9th ninth 6s"),
        ("1.5 1st $0.50", "one.5 1st ¢50"),
        ("1,2,3,4", "12 34"),
        ("œ ß Ł é ℃ ㎒ ½", "oe ss l e C MHz one 2"),
        ("हिन्दी भाषा", "ह नद भ ष"),
        ("١٢ ١٢.٥", "12 12 5"),
    ];
    at_every_level(|| check(&scorer, &cases));
    let basic = [("John's Café (aside) ½!", "john s café 1 2"), ("हिन्दी भाषा", "ह न द भ ष")];
    check(&Scorer::new(with(Normalize::WhisperBasic)), &basic);
}

#[test]
fn a_reference_left_empty_still_counts_its_insertions() {
    let scorer = Scorer::new(with(Normalize::Whisper));
    let report = scorer.score(&["Um. [noise]", "Yes."], &["Thank you.", "yes"]).unwrap();
    assert_eq!(split(report.tally().counts()), [0, 0, 2]);
    assert_eq!((report.tally().utterances(), report.tally().error_rate()), (2, Some(2.0)));
}

#[test]
fn spellings_follow_the_normaliser_and_apply_once() {
    let pairs = [("O.K.", "Okay"), ("a", "b"), ("b", "c"), ("a b c", "d"), ("er", ""), ("A", "b")];
    let scorer = Scorer::new(with(Normalize::Plain)).with_spellings(pairs).unwrap();
    let cases =
        [("o.k., a b", "okay b c"), ("A, b, c!", "d"), ("er er x er y er", "x y"), ("Er.", "")];
    check(&scorer, &cases);
    assert_eq!(scorer.method().to_string(), "kaldi rules, words, plain normaliser, 6 spellings");

    let pairs = [("colour", "color"), ("mm", "hmm"), ("flyer / flier", "flier / flyer")];
    let scorer = Scorer::new(with(Normalize::Whisper)).with_spellings(pairs).unwrap();
    check(&scorer, &[("Mm, Colour 5mm flyer / flier", "color 5 hmm flyer flier")]);
}

#[test]
fn bad_spellings_are_refused_by_position() {
    let long = "a ".repeat(33);
    for second in [("Grey", "silver"), (" ", "x"), (&long, "x")] {
        let refused =
            Scorer::new(with(Normalize::Plain)).with_spellings([("grey", "gray"), second]);
        assert!(matches!(refused, Err(Error::Spelling { index: 1, .. })), "{second:?}");
    }
}

#[test]
fn spellings_reach_every_thread_and_decide_what_can_be_paired() {
    let spelled = |new| Scorer::default().with_spellings([("colour", new)]).unwrap();
    let texts = ["colour ", "color "].map(|word| vec![word.repeat(100); 900]);
    let score = || spelled("color").score(&texts[0], &texts[1]).unwrap().tally().error_rate();
    assert_eq!(on_threads(3, score), Some(0.0));

    let [first, second] = ["color", "hue"].map(|new| spelled(new).score(&["a"], &["b"]).unwrap());
    assert_eq!(first.compare(&second, Bootstrap::default()), Err(Error::NotPaired("options")));
    assert_eq!(first.method(), spelled("color").with_syntax(Syntax::Plain, Syntax::Trn).method());
}

#[test]
fn mixed_counts_han_characters_and_other_words() {
    let mixed = Options { unit: Unit::Mixed, ..Options::default() };
    let cases = [
        ("我用Python3写code，好", "我 用 Python3 写 code ， 好"),
        ("葛\u{e0100}です 한국어", "葛\u{e0100} で す 한국어"),
    ];
    check(&Scorer::new(mixed), &cases);
    let found = counts(mixed, "我喜欢 machine learning", "我 喜 爱machine learn");
    assert_eq!((split(found), found.reference_length()), ([2, 0, 0], 5));
}

#[test]
fn ignored_spaces_are_no_characters() {
    let options = Options { unit: Unit::Char, ignore_spaces: true, ..Options::default() };
    let found = counts(options, "ab c\u{3000}d", "a bcx");
    assert_eq!((split(found), found.reference_length()), ([1, 0, 0], 4));
    let marked = Options { reference_syntax: Syntax::Trn, optional_words: true, ..options };
    let alignment = Scorer::new(marked).align("a { b c / x } (uh) d", "abc d").unwrap();
    assert_eq!((alignment.reference(), alignment.counts().errors()), ("abcuhd", 0));
}

#[test]
fn marks_are_read_before_the_normaliser_drops_them() {
    let options =
        Options { reference_syntax: Syntax::Trn, optional_words: true, ..with(Normalize::Whisper) };
    let reference = "{ Twenty one / XXI } { um / er } (well) we're here";
    let alignment = Scorer::new(options).align(reference, "21. We are here!").unwrap();
    assert_eq!((alignment.reference(), alignment.counts().errors()), ("21 well we are here", 0));
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let merging = Options { merge_compounds: true, ..Options::default() };
    for options in [
        Options { ignore_spaces: true, ..Options::default() },
        Options { unit: Unit::Char, ..merging },
        Options { optional_words: true, ..merging },
    ] {
        assert!(matches!(Scorer::new(options).align("a", "a"), Err(Error::Conflict(_))));
    }
    let mut scorer = Scorer::new(Options { reference_syntax: Syntax::Trn, ..merging });
    assert!(matches!(scorer.align("{ a b / c }", "ab"), Err(Error::Alternatives { .. })));
    assert_eq!(scorer.align("a @ b", "ab").unwrap().counts().hits, 2);
}

#[test]
fn a_method_names_all_that_decides_the_counts() {
    let options =
        Options { rules: Rules::SCLITE, merge_compounds: true, ..with(Normalize::Whisper) };
    let method = Scorer::new(options).method();
    let line = "sclite rules, words, whisper normaliser, no spellings, compounds merged";
    assert_eq!(method.to_string(), line);
    let expected = serde_json::json!({
        "rules": "sclite", "costs": [4, 3, 3], "unit": "word", "normalize": "whisper",
        "spellings": null, "ignore_case": false, "optional_words": false, "merge_compounds": true,
        "ignore_spaces": false,
    });
    assert_eq!(serde_json::to_value(method).unwrap(), expected);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_text_comes_out_singly_spaced(text in "(\\PC|[ \t.,'$%(<>)1a]|one |and a half){0,30}") {
        for normalize in Normalize::ALL {
            let scorer = Scorer::new(Options { unit: Unit::Mixed, ..with(normalize) });
            let text = scorer.normalize(&text);
            prop_assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), text);
        }
    }

    #[test]
    fn brief_texts_have_their_words_counted(text in "[aaaaaa!~  \té]{6,34}", at in 0..34usize) {
        let found = counts(Options::default(), &text, &text);
        prop_assert_eq!(found.hits, text.split_whitespace().count() as u64);
        if text.get(at..=at) == Some("a") {
            let other = [&text[..at], "b", &text[at + 1..]].concat();
            prop_assert_eq!(split(counts(Options::default(), &text, &other)), [1, 0, 0]);
        }
    }
}
