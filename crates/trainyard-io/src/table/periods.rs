//! pandas' periods, which are saved as integers that count months, days or the like since 1970.

use arrow_array::Array;
use arrow_schema::Field;
use chrono::NaiveDate;

use super::dates::{DAY_SECONDS, Moment};
use super::{Numbers, arrays};
use crate::error::Fault;

#[derive(Clone, Debug, serde::Deserialize)]
pub(super) struct Period {
    freq: String,
}

enum Length {
    Months(i64),
    /// And the start of period 0.
    Seconds(i64, i64),
}

impl Period {
    pub fn of(field: &Field) -> Option<Self> {
        field.extension_type_name().filter(|&name| name == "pandas.period")?;
        serde_json::from_str(field.extension_type_metadata()?).ok()
    }

    /// The instant at which each period begins, in days.
    pub fn starts(&self, array: &dyn Array) -> Result<Vec<f64>, Fault> {
        let length = match self.freq.as_str() {
            "Y-DEC" | "A-DEC" => Length::Months(12),
            "Q-DEC" => Length::Months(3),
            "M" => Length::Months(1),
            "W-SUN" => Length::Seconds(7 * DAY_SECONDS, -10 * DAY_SECONDS),
            "D" => Length::Seconds(DAY_SECONDS, 0),
            "h" | "H" => Length::Seconds(3600, 0),
            "min" | "T" => Length::Seconds(60, 0),
            "s" | "S" => Length::Seconds(1, 0),
            other => return Err(format!("save periods of {other:?} as timestamps").into()),
        };
        let start = |count: i64| match length {
            Length::Months(each) => {
                let months = count.checked_mul(each)?;
                let year = i32::try_from(1970 + months.div_euclid(12)).ok()?;
                let date = NaiveDate::from_ymd_opt(year, months.rem_euclid(12) as u32 + 1, 1)?;
                Some(date.to_epoch_days().into())
            }
            Length::Seconds(each, first) => {
                Some(Moment::new(count.checked_mul(each)?.checked_add(first)?, 0).as_days())
            }
        };
        let mut counts = Numbers::default();
        arrays::extend_numbers(array, &mut counts);
        let starts = counts.into_f64().into_iter();
        let starts =
            starts.map(|count| if count.is_nan() { Some(count) } else { start(count as i64) });
        starts.collect::<Option<_>>().ok_or_else(|| "a period lies outside the calendar".into())
    }
}
