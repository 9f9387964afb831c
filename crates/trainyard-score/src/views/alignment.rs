//! An alignment as three rows whose columns line up in a terminal.

use std::borrow::Cow;
use std::io::{self, Write};
use std::iter::repeat_n;

use trainyard_base::terminal::printable;
use unicode_width::UnicodeWidthStr;

use super::view::View;
use crate::{Counts, Op, Pair, Utterance};

const LABELS: [&str; 3] = ["REF:", "HYP:", "    "];
const RED: &str = "\x1b[31m";
const YELLOW: &str = "\x1b[33m";
const CYAN: &str = "\x1b[36m";
const NO_COLOUR: &str = "\x1b[0m";

pub struct Layout {
    columns: usize,
    coloured: bool,
    /// The reference, the hypothesis and the marks, up to the next line break.
    rows: [String; 3],
    used: usize,
}

impl Layout {
    pub fn new(&View { columns, coloured, .. }: &View) -> Self {
        Self { columns, coloured, rows: Default::default(), used: 0 }
    }

    pub fn write(&mut self, out: &mut impl Write, utterance: &Utterance) -> io::Result<()> {
        let counts @ Counts { substitutions, deletions, insertions, .. } =
            utterance.alignment.counts();
        let id = printable(utterance.id.unwrap_or_default());
        write!(out, "\n{id} [ {} / {}, ", counts.errors(), counts.reference_length())?;
        writeln!(out, "{insertions} ins, {deletions} del, {substitutions} sub ]")?;
        let mut pairs = utterance.alignment.pairs().peekable();
        while let Some(Pair { op, reference, hypothesis }) = pairs.next() {
            let mut tokens = [reference, hypothesis].map(|token| token.map(visible));
            // The words that the hypothesis joins into one share its column.
            let is_joined =
                |pair: &Pair<&str>| pair.op == Op::Compound && pair.hypothesis.is_none();
            while let Some(word) = pairs.next_if(is_joined).and_then(|pair| pair.reference) {
                tokens[0].get_or_insert_default().to_mut().extend([" ", &visible(word)]);
            }
            let widths = tokens.each_ref().map(|token| token.as_deref().map_or(0, str::width));
            let width = widths[0].max(widths[1]);
            if self.used > 0 && LABELS[0].len() + self.used + 1 + width > self.columns {
                self.break_line(out)?;
                writeln!(out)?;
            }
            let (mark, colour) = match op {
                Op::Match | Op::Omission | Op::Addition | Op::Compound => (" ", None),
                Op::Substitution => ("S", Some(YELLOW)),
                Op::Deletion => ("D", Some(RED)),
                Op::Insertion => ("I", Some(CYAN)),
            };
            for (row, token) in tokens.iter().enumerate() {
                match token {
                    Some(token) => self.push(row, token, width - widths[row], colour),
                    None => self.push(row, &"*".repeat(width), 0, None),
                }
            }
            self.push(2, mark, width - 1, colour);
            self.used += 1 + width;
        }
        self.break_line(out)
    }

    fn push(&mut self, row: usize, text: &str, padding: usize, colour: Option<&str>) {
        let row = &mut self.rows[row];
        row.push(' ');
        match colour.filter(|_| self.coloured) {
            Some(colour) => row.extend([colour, text, NO_COLOUR]),
            None => row.push_str(text),
        }
        row.extend(repeat_n(' ', padding));
    }

    fn break_line(&mut self, out: &mut impl Write) -> io::Result<()> {
        for (label, row) in LABELS.iter().zip(&mut self.rows) {
            let text = row.trim_end();
            if !text.is_empty() {
                writeln!(out, "{label}{text}")?;
            }
            row.clear();
        }
        self.used = 0;
        Ok(())
    }
}

/// A token that can be seen on its own: a space gets a sign, and a lone accent a circle to sit on.
pub fn visible(token: &str) -> Cow<'_, str> {
    match token {
        " " => "␣".into(),
        _ if token.contains(char::is_control) => printable(token).into(),
        _ if !token.is_ascii() && token.width() == 0 => format!("◌{token}").into(),
        _ => token.into(),
    }
}
