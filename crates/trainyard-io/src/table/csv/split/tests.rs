//! Holds the splitter to one that reads a field at a time, a byte at a time.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use trainyard_base::testing::at_every_level;

use super::*;

#[derive(Debug, Default, PartialEq)]
struct Found {
    /// Each record's line, and its fields.
    records: Vec<(u32, Vec<Range<usize>>)>,
    bytes: usize,
    lines: u32,
}

/// With the line to blame.
#[derive(Debug, PartialEq)]
enum Refusal {
    StrayQuote(u32),
    OpenQuote(u32),
}

fn split(text: &[u8], separator: u8, is_last: bool) -> Result<Found, Refusal> {
    let split = Split::new(text, separator, is_last).map_err(|(line, fault)| {
        let is_open = format!("{fault:?}").contains("never closed");
        if is_open { Refusal::OpenQuote(line) } else { Refusal::StrayQuote(line) }
    })?;
    let spans = |record: Record| {
        (0..record.width as usize).map(|column| split.span(record, column)).collect()
    };
    let records = split.records.iter().map(|&record| (record.line, spans(record))).collect();
    Ok(Found { records, bytes: split.bytes, lines: split.lines })
}

fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The line ends that are whole before `end`. Up to two CRs belong to the LF after them.
fn lines_before(text: &[u8], end: usize) -> u32 {
    let leads_to_feed = |rest: &[u8]| rest.starts_with(b"\r\n") || rest.starts_with(b"\r\r\n");
    (0..end).filter(|&at| is_break(text[at]) && !leads_to_feed(&text[at..])).count() as u32
}

/// Where the field at `start` ends, or `None` if the text ends inside its quotes.
fn field_end(text: &[u8], start: usize, separator: u8) -> Result<Option<usize>, Refusal> {
    let is_padding = |at| separator != b' ' && text.get(at) == Some(&b' ');
    let after_padding = |from| (from..=text.len()).find(|&at| !is_padding(at)).unwrap();
    let is_end = |at: usize| at == text.len() || text[at] == separator || is_break(text[at]);
    let is_quote = |at| text.get(at) == Some(&b'"');
    let opening = after_padding(start);
    let mut at = opening;
    // A doubled quote closes one quoted stretch and opens the next.
    while is_quote(at) {
        let Some(closing) = (at + 1..text.len()).find(|&at| is_quote(at)) else { return Ok(None) };
        let spans_lines = text[opening..closing].iter().any(|&byte| is_break(byte));
        let next = after_padding(closing + 1);
        if spans_lines && !is_end(next) && !is_quote(next) {
            return Err(Refusal::StrayQuote(lines_before(text, opening)));
        }
        at = closing + 1;
    }
    Ok((at..).find(|&at| is_end(at)))
}

fn split_plainly(text: &[u8], separator: u8, is_last: bool) -> Result<Found, Refusal> {
    let (mut found, mut fields, mut start) = (Found::default(), Vec::new(), 0);
    while start < text.len() + usize::from(is_last) {
        let Some(end) = field_end(text, start, separator)? else {
            return if is_last { Err(Refusal::OpenQuote(found.lines)) } else { Ok(found) };
        };
        fields.push(start..end);
        start = end + 1;
        if text.get(end) == Some(&separator) {
            continue;
        }
        let fields = std::mem::take(&mut fields);
        if end > found.bytes {
            found.records.push((found.lines, fields));
        }
        found.bytes = start.min(text.len());
        // The end of the last block ends a line too.
        found.lines = lines_before(text, found.bytes) + u32::from(end == text.len());
    }
    Ok(found)
}

/// Text of several words of 64 bytes, with commas for separators.
fn texts() -> impl Strategy<Value = String> {
    let run = |pieces: &'static [&'static str], most| {
        vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
    };
    let bare = run(&["1.5", "é", "a\"b", " ", "\0", "a longer stretch of text"], 4);
    let inside = run(&["a", ",", "\"\"", "\n", "\r\n", " ", "a longer stretch of text"], 12);
    let quoted = (run(&[" "], 3), inside, run(&[" "], 3))
        .prop_map(|(before, inside, after)| format!("{before}\"{inside}\"{after}"));
    let end = select(&[",", ",", ",", ",", "\n", "\r\n", "\r", "\r\r\n", "\n\n"][..]);
    let field = (prop_oneof![bare, quoted], end).prop_map(|(field, end)| field + end);
    prop_oneof![
        vec(field, 0..30).prop_map(|fields| fields.concat()),
        run(&["a", "bc", ",", ",", "\"", " ", "\n", "\r"], 150),
        run(&[",", ",", ",", ",", "\n"], 200),
    ]
}

#[test]
fn every_vector_level_splits_as_the_plain_splitter_does() {
    at_every_level(|| {
        let rng_seed = RngSeed::Fixed(1);
        let config =
            Config { cases: 2000, rng_seed, failure_persistence: None, ..Config::default() };
        let cases = (texts(), select(&b",\t; "[..]), any::<bool>(), 0..8_usize);
        let outcome = TestRunner::new(config).run(&cases, |(text, separator, is_last, cut)| {
            let mut text = text.replace(',', &char::from(separator).to_string()).into_bytes();
            text.truncate(text.len().saturating_sub(cut));
            if !is_last {
                text.push(b'\n');
            }
            let expected = split_plainly(&text, separator, is_last);
            prop_assert_eq!(split(&text, separator, is_last), expected);
            Ok(())
        });
        outcome.unwrap();
    });
}

#[test]
fn quotes_hold_separators_and_line_ends_and_bad_ones_name_their_line() {
    for split in [split, split_plainly] {
        let records = vec![(0, vec![0..1, 2..8]), (3, vec![11..14, 15..15])];
        let found = Found { records, bytes: 16, lines: 4 };
        assert_eq!(split(b"a,\"b,\nc\"\r\n\nd\"e,\n\"f\n", b',', false), Ok(found));
        assert_eq!(split(b"a\nb,\"c\n", b',', true), Err(Refusal::OpenQuote(1)));
        assert_eq!(split(b"a\n\"b\nc,\"d\"\n", b',', true), Err(Refusal::StrayQuote(1)));
    }
}
