//! One logical table gives one model and the same predictions, however it is held.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use chrono::{DateTime, NaiveDateTime, NaiveTime};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trainyard_boost::Params;
use trainyard_io::table::EmptyRows;
use trainyard_tabular::{Predictor, Roles, Source, Value, fit};

use crate::support::{array, parquet, text, with_options};

#[derive(Clone, Copy, Debug)]
enum Kind {
    Real,
    Whole,
    Truth,
    Word,
    /// Whole numbers that are named as categories.
    Code,
    Date,
    Instant,
    Clock,
    Duration,
}

const KINDS: [Kind; 9] = {
    use Kind::*;
    [Real, Whole, Truth, Word, Code, Date, Instant, Clock, Duration]
};
const WORDS: [&str; 7] = ["red", "Köln", "a,b", "say \"x\"", "two words", "東京", "x;y"];
const FIRST_DAY: i64 = 19_700;

/// Each cell is a small number that stands for a value of the column's kind.
#[derive(Clone, Debug)]
struct Column {
    kind: Kind,
    cells: Vec<Option<i64>>,
}

fn real(cell: i64) -> f64 {
    (cell - 20) as f64 / 8.0
}

fn word(cell: i64) -> &'static str {
    WORDS[cell as usize % WORDS.len()]
}

fn code(cell: i64) -> i64 {
    cell % 5 * 30
}

fn seconds(cell: i64) -> i64 {
    FIRST_DAY * 86_400 + cell * 40_321
}

fn instant(seconds: i64) -> NaiveDateTime {
    DateTime::from_timestamp(seconds, 0).unwrap().naive_utc()
}

fn clock(seconds: i64) -> NaiveTime {
    instant(seconds).time()
}

impl Column {
    /// `style` picks among the ways to write the same value.
    fn text(&self, row: usize, style: usize) -> Option<String> {
        let cell = self.cells[row]?;
        let date_formats = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %-d, %Y"];
        let time_formats = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%d %b %Y %I:%M:%S %p"];
        Some(match self.kind {
            Kind::Real => real(cell).to_string(),
            Kind::Whole => (cell * 1_000_003).to_string(),
            Kind::Truth => {
                [["false", "true"], ["False", "True"]][style % 2][cell as usize % 2].into()
            }
            Kind::Word => word(cell).into(),
            Kind::Code => format!("{}{}", code(cell), ["", ".0"][style % 2]),
            Kind::Date => {
                instant((FIRST_DAY + cell) * 86_400).format(date_formats[style % 4]).to_string()
            }
            Kind::Instant if style % 4 == 3 => format!("{}+05:30", instant(seconds(cell) + 19_800)),
            Kind::Instant => instant(seconds(cell)).format(time_formats[style % 4]).to_string(),
            Kind::Clock => clock(cell * 1500).to_string(),
            Kind::Duration => format!("{} days {}", cell * 7001 / 86_400, clock(cell * 7001)),
        })
    }

    fn array(&self, style: usize) -> ArrayRef {
        fn of<A: Array + FromIterator<Option<T>> + 'static, T>(
            column: &Column,
            value: impl Fn(i64) -> T,
        ) -> ArrayRef {
            array(column.cells.iter().map(|cell| cell.map(&value)).collect::<A>())
        }
        match (self.kind, style % 4) {
            (Kind::Real, 0 | 1) => of::<Float64Array, _>(self, real),
            (Kind::Real, 2) => of::<Float32Array, _>(self, |cell| real(cell) as f32),
            (Kind::Real, _) => {
                let digits =
                    self.cells.iter().map(|cell| cell.map(|cell| (real(cell) * 1e3) as i128));
                array(digits.collect::<Decimal128Array>().with_precision_and_scale(9, 3).unwrap())
            }
            (Kind::Whole, 0 | 1) => of::<Int64Array, _>(self, |cell| cell * 1_000_003),
            (Kind::Whole, _) => of::<UInt32Array, _>(self, |cell| cell as u32 * 1_000_003),
            (Kind::Truth, _) => of::<BooleanArray, _>(self, |cell| cell % 2 == 1),
            (Kind::Word, 0) => of::<StringArray, _>(self, word),
            (Kind::Word, 1) => of::<LargeStringArray, _>(self, word),
            (Kind::Word, 2) => of::<StringViewArray, _>(self, word),
            (Kind::Word, _) => of::<DictionaryArray<Int8Type>, _>(self, word),
            (Kind::Code, 0) => of::<Int16Array, _>(self, |cell| code(cell) as i16),
            (Kind::Code, 1) => of::<Float64Array, _>(self, |cell| code(cell) as f64),
            (Kind::Code, _) => {
                let keys = self.cells.iter().map(|cell| cell.map(|cell| cell as i32 % 5)).collect();
                let codes = Arc::new(Int64Array::from_iter_values((0..5).map(code)));
                array(DictionaryArray::<Int32Type>::new(keys, codes))
            }
            (Kind::Date, 0 | 1) => of::<Date32Array, _>(self, |cell| (FIRST_DAY + cell) as i32),
            (Kind::Date, 2) => of::<Date64Array, _>(self, |cell| (FIRST_DAY + cell) * 86_400_000),
            (Kind::Date, _) => {
                of::<TimestampSecondArray, _>(self, |cell| (FIRST_DAY + cell) * 86_400)
            }
            (Kind::Instant, 0) => of::<TimestampSecondArray, _>(self, seconds),
            (Kind::Instant, 1) => {
                of::<TimestampNanosecondArray, _>(self, |cell| seconds(cell) * 1_000_000_000)
            }
            (Kind::Instant, 2) => {
                of::<TimestampMillisecondArray, _>(self, |cell| seconds(cell) * 1000)
            }
            (Kind::Instant, _) => {
                let micros =
                    self.cells.iter().map(|cell| cell.map(|cell| seconds(cell) * 1_000_000));
                array(micros.collect::<TimestampMicrosecondArray>().with_timezone("+02:00"))
            }
            (Kind::Clock, 0 | 1) => {
                of::<Time32MillisecondArray, _>(self, |cell| cell as i32 * 1_500_000)
            }
            (Kind::Clock, _) => {
                of::<Time64NanosecondArray, _>(self, |cell| cell * 1_500_000_000_000)
            }
            (Kind::Duration, 0 | 1) => of::<DurationSecondArray, _>(self, |cell| cell * 7001),
            (Kind::Duration, _) => {
                of::<DurationMicrosecondArray, _>(self, |cell| cell * 7_001_000_000)
            }
        }
    }
}

/// The last column is the label.
#[derive(Clone, Debug)]
struct Table(Vec<Column>);

impl Table {
    fn rows(&self) -> usize {
        self.0[0].cells.len()
    }

    fn name(&self, column: usize) -> String {
        if column + 1 == self.0.len() { "y".into() } else { format!("c{column}") }
    }

    /// As CSV, Parquet, one batch and several, each in a style of its own.
    fn sources(&self, style: usize) -> [Source; 4] {
        let line = |cells: Vec<String>| cells.join([",", "\t"][style % 2]) + "\n";
        let cell = |column: &Column, row| match column.text(row, style) {
            Some(text) if text.contains([',', '"']) => format!("\"{}\"", text.replace('"', "\"\"")),
            text => text.unwrap_or(["", "NA"][style / 2 % 2].into()),
        };
        let mut csv = line((0..self.0.len()).map(|column| self.name(column)).collect());
        csv.extend(
            (0..self.rows())
                .map(|row| line(self.0.iter().map(|column| cell(column, row)).collect())),
        );

        let batch = |style| {
            let columns =
                self.0.iter().enumerate().map(|(at, column)| (self.name(at), column.array(style)));
            RecordBatch::try_from_iter(columns).unwrap()
        };
        let whole = batch(style + 3);
        let slices = [0..1, 1..1, 1..37, 37..self.rows()]
            .map(|rows| Ok(whole.slice(rows.start, rows.len())));
        let several = Source::batches(RecordBatchIterator::new(slices, whole.schema()));
        [text(csv), parquet(&batch(style + 1)), batch(style + 2).into(), several]
    }

    fn roles(&self) -> Roles {
        let codes = (0..self.0.len() - 1).filter(|&at| matches!(self.0[at].kind, Kind::Code));
        Roles { categorical: codes.map(|at| self.name(at)).collect(), ..Roles::label("y") }
    }
}

fn tables() -> impl Strategy<Value = Table> {
    let column = |rows| {
        let cells = prop::collection::vec(prop::option::weighted(0.85, 0..48_i64), rows);
        (prop::sample::select(&KINDS[..]), cells).prop_map(|(kind, cells)| Column { kind, cells })
    };
    let features =
        (60..160_usize).prop_flat_map(move |rows| prop::collection::vec(column(rows), 1..6));
    (features, prop::sample::select(&[Kind::Real, Kind::Word][..])).prop_map(
        |(mut columns, kind)| {
            let label = |row: usize| {
                let sum: i64 = columns
                    .iter()
                    .map(|column| column.cells[row].map_or(9, |cell| cell % 5 + cell / 9))
                    .sum();
                Some(sum % 3 + row as i64 % 2)
            };
            let cells = (0..columns[0].cells.len()).map(label).collect();
            columns.push(Column { kind, cells });
            Table(columns)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_gives_the_same_model_and_predictions(table in tables(), style in 0..4_usize) {
        let mut params = Params { rounds: 3, ..Params::default() };
        params.tree.split.min_rows = 3;
        params.tree.split.min_category_group = 3;
        let train = |source| fit(source, &table.roles(), &params).unwrap().trained.model;
        let [first, others @ ..] = table.sources(style).map(train);
        prop_assert!(!first.trees()[0].nodes().is_empty());
        for other in others {
            prop_assert_eq!(&other, &first);
        }

        // The models are equal, so one of them stands for each side of every pairing.
        let predictor = Predictor::new(first);
        let request = with_options(|options| options.empty_rows = EmptyRows::Keep);
        let predict = |source| predictor.predict_with(source, &request).unwrap();
        let all: Vec<_> = (0..4).flat_map(|style| table.sources(style)).map(predict).collect();
        for predictions in &all {
            prop_assert_eq!(&predictions.values, &all[0].values);
            prop_assert!(predictions.notes.is_empty());
        }
        for (row, expected) in all[0].values.rows().into_iter().enumerate() {
            let texts: Vec<_> = table.0.iter().map(|column| column.text(row, style)).collect();
            let cells = texts.iter().enumerate().map(|(at, text)| (table.name(at), Value::from(text.as_ref())));
            prop_assert_eq!(predictor.predict_row(cells).unwrap(), expected.to_vec());
        }
    }
}
