use ndarray::Array2;
use trainyard_ctc::{
    Error, Scores, Vocabulary, VocabularyOptions, WordBoundary, WordSpan, greedy_tokens,
};

fn vocabulary(tokens: &str) -> Result<Vocabulary, Error> {
    Vocabulary::new(tokens.split(','))
}

/// Probabilities that give each frame's class the stated share.
fn frames(classes: usize, path: &[(usize, f64)]) -> Array2<f64> {
    Array2::from_shape_fn((path.len(), classes), |(frame, class)| match path[frame] {
        (best, share) if best == class => share,
        (_, share) => (1.0 - share) / (classes - 1) as f64,
    })
}

#[test]
fn finds_a_plain_blank_and_asks_for_any_other() {
    for (tokens, blank) in [
        ("<pad>,<s>,a", 0),
        ("a,[UNK],[PAD]", 2),
        ("<pad>,<BLK>,a", 1),
        ("a,,b", 1),
        ("<pad>,a,_,b", 0),
        (", ,a,'", 0),
        ("_,<blk>,a", 1),
    ] {
        assert_eq!(vocabulary(tokens).unwrap().blank(), blank, "{tokens}");
    }
    for tokens in [
        "_,a,b",
        "<eps>,a",
        "<blank>,<blk>",
        "<pad>,[PAD]",
        "_,<pad>,a",
        "<pad>,a,_",
        "<eps>,<pad>,a",
        "<b>,<pad>,a",
        "blank,<pad>,a",
        ",a,_",
        "-,,a",
    ] {
        assert!(matches!(vocabulary(tokens), Err(Error::UnclearBlank { .. })), "{tokens}");
    }
    assert_eq!(
        vocabulary("<s>,<pad>,</s>,a").unwrap_err().to_string(),
        r#"the blank must be named, since it could be 0 ("<s>") or 1 ("<pad>")"#
    );
    let given = |blank, boundary| {
        Vocabulary::with_options(["a", "_"], VocabularyOptions { blank: Some(blank), boundary })
    };
    assert_eq!(given(2, None).unwrap_err(), Error::BlankOutOfRange { blank: 2, classes: 2 });
    for separator in [1, 2] {
        let error = given(1, Some(WordBoundary::Separator(separator))).unwrap_err();
        assert_eq!(error, Error::InvalidSeparator { separator, classes: 2 });
    }
}

#[test]
fn each_kind_of_vocabulary_turns_text_into_labels_and_back() {
    use WordBoundary::*;
    let cases: [(_, _, _, &[usize]); 9] = [
        ("<blank>,,a,b", Separator(1), "a b", &[2, 1, 3]),
        ("[PAD],play,##ing,##s,s", WordPieces, "plays s playing", &[1, 3, 4, 1, 2]),
        ("<pad>,|,A,B,<unk>", Separator(1), "AB <unk> A", &[2, 3, 1, 4, 1, 2]),
        ("<blk>,|, ,a", Separator(2), "a a", &[3, 2, 3]),
        ("<blank>,<space>,ch,c,h", Separator(1), "chc h", &[2, 3, 1, 4]),
        ("<blk>,▁,▁a,▁ab,bcd,c,d,|", Pieces, "abcd c|", &[2, 4, 1, 5, 7]),
        ("<blk>,<0x61>,<0xC3>,<0xA9>,▁,a", Pieces, "aé", &[4, 5, 2, 3]),
        ("<blk>,AH,B,CH", EveryToken, "B AH AH", &[2, 1, 1]),
        ("<blk>,你,好", Unmarked, "你好你", &[1, 2, 1]),
    ];
    for (tokens, boundary, text, labels) in cases {
        let vocabulary = vocabulary(tokens).unwrap();
        assert_eq!(vocabulary.boundary(), boundary, "{tokens}");
        assert_eq!(vocabulary.labels(text).unwrap(), labels);
        assert_eq!(vocabulary.text(labels).unwrap(), text);
    }
    for tokens in ["<blk>,a@@,b@@,c", "<blk>,Ġa,Ġb,c"] {
        assert!(matches!(vocabulary(tokens), Err(Error::UnknownPieces { .. })));
    }
    for tokens in ["<blk>, ,<space>", "<blk>,,|,a"] {
        assert!(matches!(vocabulary(tokens), Err(Error::UnclearSeparator { .. })));
    }
}

#[test]
fn text_as_people_type_it_gets_the_same_labels() {
    let upper = vocabulary("<pad>,|,É,T,</s>").unwrap();
    for text in ["ÉT T", " ét\u{a0}t\r\n", "e\u{301}t \t T"] {
        assert_eq!(upper.labels(text).unwrap(), [2, 3, 1, 3]);
    }
    assert_eq!(vocabulary("<pad>,|,e,\u{301}").unwrap().labels("É").unwrap(), [2, 3]);
    assert_eq!(upper.text(&[1, 2, 0, 3, 3, 1, 1, 3, 4, 1]).unwrap(), "ÉTT T");

    let error = upper.labels("t ét,t").unwrap_err();
    assert_eq!(error.to_string(), r#"the vocabulary cannot spell "ét,t" from ',' on"#);
    assert!(vocabulary("<pad>,a,B").unwrap().labels("b").is_err());
    assert_eq!(
        upper.text(&[2, 5]),
        Err(Error::LabelOutOfRange { position: 1, label: 5, classes: 5 })
    );
}

#[test]
fn a_bar_and_a_space_both_end_a_word_unless_one_is_named() {
    let tokens = ["<pad>", "|", " ", "a", "b"];
    let both = Vocabulary::new(tokens).unwrap();
    assert_eq!(both.text(&[3, 1, 4, 2, 3]).unwrap(), "a b a");
    for separator in [1, 2] {
        // Forced onto the wrong separator, the path would rather give up the unsure `a`.
        let mut values = frames(5, &[(3, 0.9), (3, 0.4), (separator, 0.99), (4, 0.9)]);
        values[[2, 4]] = 0.009;
        values[[2, 3 - separator]] = 1e-9;
        let words = both.align(Scores::probabilities(&values), "a b").unwrap();
        assert_eq!([&words[0].frames, &words[1].frames], [&(0..2), &(3..4)]);
    }
    let options = VocabularyOptions { blank: None, boundary: Some(WordBoundary::Separator(2)) };
    let named = Vocabulary::with_options(tokens, options).unwrap();
    assert_eq!(named.text(&[3, 1, 4, 2, 3]).unwrap(), "a|b a");
}

#[test]
fn letter_case_follows_the_language_where_the_usual_rule_cannot_spell() {
    for (tokens, text, spelled) in [
        ("<pad>,|,i,ı,z", "İz", "iz"),
        ("<pad>,|,i,ı,z", "I\u{307}z", "iz"),
        ("<pad>,|,i,ı,z", "İzI", "izı"),
        ("<pad>,|,i,z", "İzI", "izi"),
        ("<pad>,|,i,\u{307},z", "İz", "i\u{307}z"),
        ("<pad>,|,ı,z", "Iz", "ız"),
        ("<pad>,|,İ,Z", "iz", "İZ"),
        ("<pad>,|,ω,σ", "ΩΣ ως", "ωσ ωσ"),
    ] {
        let vocabulary = vocabulary(tokens).unwrap();
        assert_eq!(vocabulary.text(&vocabulary.labels(text).unwrap()).unwrap(), spelled);
    }
}

#[test]
fn words_span_their_tokens_and_not_the_gaps_around_them() {
    let word = |text: &str, frames, confidence| (text.to_owned(), frames, confidence);
    let plain = |words: Vec<WordSpan>| {
        Vec::from_iter(words.into_iter().map(|word| (word.text, word.frames, word.confidence)))
    };
    let path = [
        (0, 1.0),
        (2, 1.0),
        (2, 0.5),
        (0, 1.0),
        (3, 0.75),
        (1, 0.5),
        (0, 1.0),
        (3, 0.875),
        (0, 1.0),
    ];
    let values = frames(4, &path);
    let scores = Scores::probabilities(&values);
    for tokens in ["<pad>,|,a,b", "<blk>,▁,▁a,b"] {
        let vocabulary = vocabulary(tokens).unwrap();
        let decoded = vocabulary.words(&greedy_tokens(scores, 0).unwrap()).unwrap();
        assert_eq!(plain(decoded), [word("ab", 1..5, 0.75), word("b", 7..8, 0.875)]);
        let aligned = vocabulary.align(scores, "Ab B").unwrap();
        assert_eq!(plain(aligned), [word("Ab", 1..5, 0.75), word("B", 7..8, 0.875)]);
        let typeset = vocabulary.align(scores, "“A’b,” — b!").unwrap();
        assert_eq!(plain(typeset), [word("“A’b,”", 1..5, 0.75), word("b!", 7..8, 0.875)]);
        let joined = vocabulary.align(scores, "ab-b").unwrap();
        assert_eq!(plain(joined), [word("ab-b", 1..8, 0.78125)]);
        let error = vocabulary.align(scores, "ab b%.").unwrap_err();
        assert_eq!(error, Error::Unspellable { word: "b%.".into(), character: '%' });
    }
    let unmarked = vocabulary("<blk>,你,好,吗").unwrap().align(scores, "好吗 你吗").unwrap();
    assert_eq!(plain(unmarked), [word("好吗", 1..5, 0.75), word("你吗", 5..8, 0.6875)]);
}
