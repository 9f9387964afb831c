use trainyard_io::Error;
use trainyard_io::vocabulary::{Listing, read};

use crate::{assert_fails, input, named, utf16};

#[test]
fn every_layout_gives_tokens_by_id() {
    for text in [
        "{\"a\": 2, \" \": 1,\n \"[PAD]\": 0}",
        "[\"[PAD]\", \" \", \"a\"]",
        "[PAD]\n \na\n\n",
        "[PAD] \r\n \r\na",
        "a 2\n\n[PAD]\t0\n  1\n",
        "a,2\r\n\"[PAD]\",\"0\"\r\n,\r\n ,1\r\n",
        "a,2,\n[PAD],0,\n ,1,\n",
        "a;2\n[PAD];0\n\" \";1\n",
        "0,[PAD]\n2,a\n1, \n",
        "[PAD]: 0\n : 1\na: 2\n",
        "{\"tur\": {\"a\": 2, \" \": 1, \"[PAD]\": 0}}",
        "\"a\"\t\"2\"\n[PAD]\t0\n\" \"\t1\n",
        "id\ttoken\n0\t[PAD]\n1\t\" \"\n2\ta\n",
        "0 [PAD]\n1  \n2 a\n",
        "Token,ID\n[PAD],0\n ,1\na,2\n",
        "[PAD]:0\n :1\na:2\n",
        "[PAD]\t0\n \t0\na\t-2\n",
        "[PAD]\t0\n \t-1.5\na\t-2\n",
    ] {
        assert_eq!(read(input(text)).unwrap(), ["[PAD]", " ", "a"], "{text:?}");
        assert_eq!(read(input(utf16(text))).unwrap(), ["[PAD]", " ", "a"], "{text:?}");
    }
}

#[test]
fn odd_tokens_keep_their_ids() {
    assert_eq!(read(input("\na\n")).unwrap(), ["", "a"]);
    assert_eq!(read(input(", 0\n; 1\na 2\n")).unwrap(), [",", ";", "a"]);
    assert_eq!(read(input("1\n0\n")).unwrap(), ["1", "0"]);
    assert_eq!(read(input("1 \n0 \n")).unwrap(), ["1", "0"]);
    assert_eq!(read(input("_ \n1 \n0 \n")).unwrap(), ["_", "1", "0"]);
    assert_eq!(read(input("0,_\n1,0\n2,1\n3,,\n")).unwrap(), ["_", "0", "1", ","]);
    assert_eq!(read(input("a: 0\ne: 1\nb 2\n")).unwrap(), ["a:", "e:", "b"]);
    assert_eq!(read(input("{\n}\n")).unwrap(), ["{", "}"]);
    assert_eq!(read(input("[\n\"\n]\n")).unwrap(), ["[", "\"", "]"]);
}

#[test]
fn a_language_is_chosen_by_name() {
    let both = r#"{"eng": {"<pad>": 0, "i": 1}, "tur": {"ı": 1, "<pad>": 0}}"#;
    assert_eq!(Listing::read(input(both), Some("tur")).unwrap().tokens, ["<pad>", "ı"]);
    for language in [None, Some("deu")] {
        let Err(Error::UnclearLanguage { languages, .. }) = Listing::read(input(both), language)
        else {
            panic!("{language:?} is none of the languages");
        };
        assert_eq!(languages, ["eng", "tur"]);
    }
    for plain in ["[\"a\"]", "a\n"] {
        assert_fails(Listing::read(input(plain), Some("tur")), "names none");
    }
    assert_fails(read(input(r#"{"a": 0, "tur": {"b": 1}}"#)), "\"tur\" has no id");
}

#[test]
fn counts_are_a_fairseq_dictionary() {
    for (name, text) in [
        ("letters", "| 900\nE 500\nT 500\n"),
        ("letters", "| 1\nE 1\nT 1\n"),
        ("letters", "| 900\nE 500\nT 0\n"),
        ("dict.ltr.txt", "| 7\nE 500\nT 40\n"),
    ] {
        let listing = Listing::read(named(name, text), None).unwrap();
        assert_eq!(listing.tokens, ["<s>", "<pad>", "</s>", "<unk>", "|", "E", "T"]);
        assert_eq!(listing.blank, Some(0));
    }
    assert_eq!(read(named("dict.ltr.txt", "c 2\nb 1\na 0\n")).unwrap(), ["a", "b", "c"]);
    assert_fails(read(input("a 1\nb 2\n")), "no token has id 0");
}

#[test]
fn lines_of_an_unknown_layout_never_pass_for_tokens() {
    for text in [
        "a=0\nb=1\n",
        "'a' => 0\n'b' => 1\n",
        "a,0.0\nb,1.0\n",
        "a,,0\nb,,1\n",
        "0,a,\n1,b,\n",
        "'a',\n'b'\n",
        "\"a\"\n\"b\"\n",
        "'a': 0\n'b': 1\n",
    ] {
        assert_fails(read(input(text)), "line 1");
    }
}

#[test]
fn bad_ids_are_named() {
    assert_fails(read(input("a 0\nb 2\n")), "line 2: no token has id 1");
    assert_fails(read(input("a 0\nb 0\n")), "both have id 0");
    assert_fails(read(input("a 0\nb\nc 2\n")), "line 2: expected a token and its id");
    assert_fails(read(input("0,a,0\n1,b,1\n")), "line 1");
    assert_fails(read(input("a|0\nb|1\n")), "further fields");
    assert_fails(read(input("{\"a\": -1}")), "not a JSON map");
    assert_fails(read(input("")), "empty");
}
