//! Files of spellings.

use trainyard_ctc::score::Scorer;
use trainyard_io::Input;
use trainyard_speech::SpellingsFile;

fn scorer(text: &str) -> trainyard_speech::Result<Scorer> {
    SpellingsFile::read(Input::from_bytes("pairs", text)?)?.apply(Scorer::default())
}

#[test]
fn json_and_lines_say_the_same() {
    for text in [
        r#"{"colour": "color", "all right": "alright", "er": ""}"#,
        "\u{feff}# British\r\ncolour   color\r\n\r\nall right\t\talright\t\r\ner\t\r\n",
        "\"colour\" \"color\"\n\"all right\"\t\"alright\"\n\"er\"\t\"\"\n",
    ] {
        let scorer = scorer(text).unwrap();
        assert_eq!(scorer.normalize("er the colour is all right"), "the color is alright");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    for (text, expected) in [
        ("a b\n\nc\n", "pairs, line 3: expected two words"),
        ("a b\nall right alright\n", "pairs, line 2: expected two words"),
        ("a\tb\tc\n", "pairs, line 1: expected two words"),
        ("colour color\t\n", "pairs, line 1: nothing follows the tab"),
        ("# x\na b\na c\n", "pairs, line 3: the spelling \"a\" cannot become \"c\""),
        ("{\n\"a\": \"b\",\n\"a\": \"c\"\n}", "pairs, line 3: the spelling \"a\" cannot become"),
        ("{\n\"a\": \"b\",\n\"\": \"c\"\n}", "pairs, line 3: the spelling \"\" is empty"),
        ("{\n\"a\": 1\n}", "pairs, line 2: invalid type: integer"),
        ("{\"a\": \"b\",\n\"c\"", "pairs, line 2: EOF"),
        ("[\"a\", \"b\"]", "pairs, line 1: invalid type: sequence, expected an object"),
        ("\n", "pairs: it is empty"),
    ] {
        let message = scorer(text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
