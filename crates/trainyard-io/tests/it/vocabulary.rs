use trainyard_io::vocabulary::read;

use crate::{assert_fails, input, utf16};

#[test]
fn every_layout_gives_tokens_by_id() {
    for text in [
        "{\"a\": 2, \" \": 1,\n \"[PAD]\": 0}",
        "[\"[PAD]\", \" \", \"a\"]",
        "[PAD]\n \na\n\n",
        "[PAD] \r\n \r\na",
        "a 2\n\n[PAD]\t0\n  1\n",
        "a,2\r\n\"[PAD]\";\"0\"\r\n ,1\r\n",
        "a,2.0,\n,,\n[PAD],0E+00,\n ,1,\n",
        "\"a\"\t\"2\"\n[PAD]\t0\n\" \"\t1\n",
        "[PAD],,0\n ,,1\na,,2\n",
        "0\t\t[PAD]\n1\t\t \n2\t\ta\n",
        "0,[PAD]\n2,a,\n1, \n",
        "id\ttoken\n0\t[PAD]\n1\t\" \"\n2\ta\n",
        "0 [PAD]\n1  \n2 a\n",
        "0: '[PAD]'\n1: ' '\n2: 'a'\n",
        "Token,ID\n[PAD],0\n ,1\na,2\n",
        "[PAD]:0\n :1\na:2\n",
        "'[PAD]': 0,\n' ': 1,\n'a': 2\n",
        "'a' => 2\n'[PAD]' => 0\n' ' => 1\n",
        "'[PAD]',\n' ',\n\"a\"\n",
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
    assert_eq!(read(input("0,_\n1,0\n2,1\n3,,\n")).unwrap(), ["_", "0", "1", ","]);
    assert_eq!(read(input("a: 0\ne: 1\nb 2\n")).unwrap(), ["a:", "e:", "b"]);
    assert_eq!(read(input("{\n}\n")).unwrap(), ["{", "}"]);
    assert_eq!(read(input("[\n\"\n]\n")).unwrap(), ["[", "\"", "]"]);
}

#[test]
fn bad_ids_are_named() {
    assert_fails(read(input("a 0\nb 2\n")), "line 2: no token has id 1");
    assert_fails(read(input("a 0\nb 0\n")), "both have id 0");
    assert_fails(read(input("a 0\nb\nc 2\n")), "line 2: expected a token and its id");
    assert_fails(read(input("0,a,0\n1,b,1\n")), "line 1: \"0,a\" looks like several fields");
    assert_fails(read(input("a|0\nb|1\n")), "several fields");
    assert_fails(read(input("{\"a\": -1}")), "not a JSON map");
    assert_fails(read(input("")), "empty");
}
