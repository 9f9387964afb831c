//! What plain text holds: each column's type, and the table's decimal mark.

use trainyard_base::spelling::{DecimalMark, is_truth, trim};

use super::cell::{self, Mark, Meaning, Spelling};
use super::stream::Sample;
use super::{Column, Kind, Options, Type};

/// A column's type is voted on by its first so many cells that are not missing.
pub(super) const VOTERS: usize = 100;

const KINDS: [Kind; 4] = [Kind::Text, Kind::Duration, Kind::Instant, Kind::Number];

/// How many cells are of each of [`KINDS`].
#[derive(Clone, Copy, Default)]
pub(super) struct Votes([usize; 4]);

impl Votes {
    pub fn add(&mut self, kind: Kind, count: usize) {
        if let Some(at) = KINDS.iter().position(|&each| each == kind) {
            self.0[at] += count;
        }
    }

    pub fn total(self) -> usize {
        self.0.iter().sum()
    }

    /// The commonest kind. A tie goes against text, where a stray cell would pass unseen.
    pub fn winner(self) -> Kind {
        let counts = KINDS.into_iter().zip(self.0).filter(|&(_, count)| count > 0);
        counts.max_by_key(|&(_, count)| count).map_or(Kind::Empty, |(kind, _)| kind)
    }
}

/// What a cell counts as when its column's type is voted on.
pub(super) fn ballot(cell: &str, spelling: &Spelling, wanted: Type) -> Kind {
    let cell = trim(cell);
    match spelling.meaning(cell) {
        _ if wanted.is_label() && is_truth(cell.as_bytes()) => Kind::Text,
        Meaning::Missing => Kind::Empty,
        Meaning::Number(_) | Meaning::Ambiguous | Meaning::Dressed => Kind::Number,
        Meaning::Instant(_) | Meaning::Duration(_) if wanted == Type::Class => Kind::Text,
        Meaning::Instant(_) => Kind::Instant,
        Meaning::Duration(_) => Kind::Duration,
        Meaning::Word => Kind::Text,
    }
}

impl Column {
    /// For plain text that was read as categories, the numbers or times among which its words are
    /// only strays, if they are. `counts` has the rows of each category.
    ///
    /// Words at the top of a sorted file must not hide a column of numbers, and neither must a few
    /// words that stand in for many of them.
    pub fn hidden_kind(&self, counts: &[usize], spelling: &Spelling, wanted: Type) -> Option<Kind> {
        /// With this many different values for each different word, the words are not their like.
        const VALUES_PER_WORD: usize = 10;
        let (mut cells, mut different) = (Votes::default(), Votes::default());
        for (text, &count) in self.categories.iter().flatten().zip(counts) {
            let kind = ballot(text, spelling, wanted);
            cells.add(kind, count);
            // Ranges such as "5 kg" and "10 kg" may well be categories.
            let is_value = kind != Kind::Number || spelling.value(text, Type::Number).is_some();
            different.add(kind, is_value.into());
        }
        let enough = VALUES_PER_WORD * different.0[0].max(2);
        let is_varied = different.0[1..].iter().any(|&values| values >= enough);
        let kind = if is_varied { different.winner() } else { cells.winner() };
        (kind != Kind::Text && kind != Kind::Empty).then_some(kind)
    }
}

/// Settles the decimal mark by the cells that are numbers under only one mark. Only the `wanted`
/// columns of numbers have a say.
pub(super) fn settle_mark(
    spelling: &mut Spelling,
    sample: &Sample,
    wanted: &[(usize, Type)],
    options: &Options,
) {
    const ENOUGH: i32 = 100;
    let column = |at: usize| sample.rows.iter().filter_map(move |row| row.get(at));
    let holds_numbers = |&&(at, wanted): &&(usize, Type)| match wanted {
        Type::Auto | Type::Label | Type::Class => {
            let mut votes = Votes::default();
            column(at).take(VOTERS).for_each(|cell| votes.add(ballot(cell, spelling, wanted), 1));
            votes.winner() != Kind::Text
        }
        _ => wanted == Type::Number,
    };
    let cells = wanted.iter().filter(holds_numbers).flat_map(|&(at, _)| column(at));
    let (mut lead, mut has_comma) = (0_i32, false);
    for cell in cells.filter(|cell| cell.contains(['.', ','])) {
        let [point, comma] = cell::readings(cell);
        lead += i32::from(point.is_some()) - i32::from(comma.is_some());
        has_comma |= cell.contains(',') && point.or(comma).is_some();
        if lead.abs() == ENOUGH {
            break;
        }
    }
    let shown =
        (lead != 0).then_some(if lead > 0 { DecimalMark::Point } else { DecimalMark::Comma });

    // Another separator is a sign of another program, or of other settings.
    let separator = char::from(sample.separator);
    let is_one_column = sample.rows.iter().all(|row| row.len() == 1);
    let earlier = options.known.as_ref().and_then(|known| known.conventions.decimal_mark);
    let earlier = earlier.filter(|&(theirs, _)| theirs == separator || is_one_column);
    let mark = options.decimal_mark.or(shown).or(earlier.map(|(_, mark)| mark));

    let unsettled = if separator == ';' { Mark::Unknown } else { Mark::LikelyPoint };
    spelling.mark = mark.map_or(unsettled, Mark::Known);
    let goes_without_saying =
        mark == Some(DecimalMark::Point) && unsettled == Mark::LikelyPoint && !has_comma;
    spelling.conventions.decimal_mark =
        mark.filter(|_| !goes_without_saying).map(|mark| (separator, mark));
}
