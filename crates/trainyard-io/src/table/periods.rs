//! pandas' periods, which are saved as integers that count months, days or the like since 1970.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Int64Type};
use arrow_array::{Array, ArrayRef, TimestampSecondArray};
use arrow_schema::Field;
use chrono::NaiveDate;

use super::dates::DAY_SECONDS;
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

    /// The date or time at which each period begins.
    pub fn starts(&self, array: &dyn Array) -> Result<ArrayRef, Fault> {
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
                Some(i64::from(date.to_epoch_days()) * DAY_SECONDS)
            }
            Length::Seconds(each, first) => count.checked_mul(each)?.checked_add(first),
        };
        let counts = array.as_primitive_opt::<Int64Type>().ok_or("its periods are no integers")?;
        let starts: TimestampSecondArray =
            counts.try_unary(|count| start(count).ok_or("a period lies outside the calendar"))?;
        Ok(match length {
            Length::Seconds(..DAY_SECONDS, _) => Arc::new(starts),
            _ => Arc::new(starts.unary::<_, Date32Type>(|start| (start / DAY_SECONDS) as i32)),
        })
    }
}
