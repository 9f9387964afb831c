use trainyard_lm::{Bounds, Error, Model, Note, Perplexity};

pub const PLAIN: &str = "\
\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.75\tx\t-0.25
-1.5\ty\t0.125

\\2-grams:
-0.5\t<s> x\t-0.0625
-0.25\tx y\t-1
-0.375\ty </s>

\\3-grams:
-0.125\t<s> x y

\\end\\
";

fn read(text: &str) -> Result<(Model, Vec<Note>), Error> {
    Model::read_arpa(text.as_bytes())
}

fn changed(from: &str, to: &str) -> String {
    assert!(PLAIN.contains(from), "{from:?}");
    PLAIN.replace(from, to)
}

fn scores(model: &Model) -> [Vec<f32>; 2] {
    ["x y", "y z x"].map(|text| model.score_words(text, Bounds::SENTENCE))
}

#[test]
fn every_spelling_means_the_same() {
    let spellings = [
        PLAIN.to_owned(),
        format!("\u{feff}{PLAIN}"),
        format!("Some prose about \\data\\ here.\n\n{PLAIN}and more after it"),
        PLAIN.trim_end().to_owned(),
        changed("\n", "\r\n"),
        changed("\n", " \n\n# a comment\n  "),
        changed("\t", "  "),
        changed("ngram 1=5", "ngram  1 =    5"),
        changed("<unk>", "<UNK>"),
        changed("-99", "-inf"),
        changed("-0.125", "-1.25E-01"),
        changed("<s> x y", "<s> x y\t-7"),
    ];
    for text in spellings {
        let (model, notes) = read(&text).unwrap();
        assert_eq!(scores(&model), [vec![-0.5, -0.125, -1.375], vec![-2.0, -1.875, -0.75, -1.25]]);
        assert_eq!((model.counts(), notes), (vec![5, 3, 1], vec![]), "{text}");
    }
}

#[test]
fn oddities_are_noted() {
    let count = |order, announced, found| Note::WrongCount { order, announced, found };
    let (model, notes) = read(&changed("-2\t<unk>\n", "")).unwrap();
    assert_eq!((scores(&model)[1][1], notes), (-99.875, vec![count(1, 5, 4), Note::NoUnknown]));

    let (model, notes) = read(&changed("</s>", "w")).unwrap();
    assert_eq!((scores(&model)[0][2], notes), (0.0, vec![Note::NoEnd]));

    let (model, notes) = read(&changed("-0.5\t<s> x\t-0.0625\n", "")).unwrap();
    assert_eq!(scores(&model)[0], [-1.25, -0.125, -1.375]);
    assert_eq!(notes, [count(2, 3, 2), Note::PrunedContexts { count: 1 }]);

    let (model, notes) = read(&changed("-0.125\t", "0.000001\t<s> x y\n0\t")).unwrap();
    assert_eq!((scores(&model)[0][1], notes), (0.0, vec![count(3, 1, 2)]));
}

#[test]
fn contradictions_are_refused_with_their_line() {
    let cases = [
        ("ngram 2=3", "ngram 4=3", "line 3: expected `ngram 2=`"),
        ("ngram 3=1\n", "", "line 17: expected `\\end\\`, as the order is 2"),
        ("\\2-grams:", "\\3-grams:", "line 13: expected `\\2-grams:`"),
        ("\\3-grams:\n-0.125\t<s> x y\n", "", "line 19: expected `\\3-grams:`"),
        ("-1.5\ty", "-1.5\tx", "line 11: this n-gram was listed before"),
        ("y </s>", "x y", "line 16: this n-gram was listed before"),
        ("y </s>", "y z", "line 16: \"z\" is not among the 1-grams"),
        ("y </s>", "y", "line 16: this line has too few words"),
        ("y </s>", "y x x", "line 16: \"x\" follows a 2-gram"),
        ("y </s>", "y x -1 -1", "line 16: \"-1\" follows the back-off"),
        ("y </s>", "y x inf", "line 16: \"inf\" is too large"),
        ("-0.375", "0.375", "line 16: \"0.375\" is above 0"),
        ("-0.375", "nan", "line 16: \"nan\" is not a number"),
        ("-0.375", "-0,375", "line 16: \"-0,375\" is not a number"),
        ("\\end\\\n", "\\end\\\n\\data\\\n", "line 22: a second model"),
        ("\\data\\", "data", "this is not an ARPA model"),
        ("\\data\\", "mmap lm http", "this is a KenLM binary file"),
    ];
    for (from, to, expected) in cases {
        let message = read(&changed(from, to)).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{expected:?} does not begin: {message}");
    }
    let latin1 = PLAIN.bytes().map(|byte| if byte == b'y' { 0xe9 } else { byte });
    let message = Model::read_arpa(&Vec::from_iter(latin1)[..]).unwrap_err().to_string();
    assert!(message.starts_with("line 11") && message.contains("not UTF-8"), "{message}");
}

#[test]
fn a_cut_at_any_byte_is_called_one() {
    for end in "\\data\\".len()..PLAIN.trim_end().len() {
        let message = read(&PLAIN[..end]).unwrap_err().to_string();
        let line = PLAIN[..end].lines().count();
        assert!(message.starts_with(&format!("line {line}: the file is cut short")), "{message}");
    }
}

#[test]
fn perplexity_counts_ends_and_sets_unknown_words_apart() {
    let (model, mut sum) = (read(PLAIN).unwrap().0, Perplexity::default());
    assert!(matches!(sum.checked(), Err(Error::NoText)));
    for sentence in ["<s> x y </s>", " ", "y z x"] {
        sum.add(&model, sentence).unwrap();
    }
    assert!(sum.add(&model, "x </s> <s> y").is_err());
    assert_eq!((sum.sentences, sum.words, sum.unknown_words, sum.log10()), (2, 5, 1, -7.875));
    assert!((sum.with_unknown().log10() - 7.875 / 7.0).abs() < 1e-12);
    assert!((sum.without_unknown().log10() - 6.0 / 6.0).abs() < 1e-12);
}
