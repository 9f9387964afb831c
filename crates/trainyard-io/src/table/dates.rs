//! Dates, times and durations as people write them.

use chrono::{Month, NaiveDate, Weekday};
use trainyard_base::spelling::{DateOrder, is_digits};

pub(super) const DAY_SECONDS: i64 = 86_400;
pub(super) const ORDERS: [DateOrder; 3] =
    [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
/// A longer text is no date or duration.
const MOST_BYTES: usize = 64;

/// An instant since the start of 1970, or a duration. Every spelling and unit passes through this,
/// so that equal times become numbers with equal bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Moment {
    pub seconds: i64,
    pub nanos: u32,
}

impl Moment {
    pub fn new(seconds: i64, nanos: u32) -> Self {
        Self { seconds, nanos }
    }

    /// Whole days fit `f32`, so a column of dates takes no more room than one of categories.
    pub fn as_days(self) -> f64 {
        let of_day = self.seconds.rem_euclid(DAY_SECONDS) * 1_000_000_000 + i64::from(self.nanos);
        self.seconds.div_euclid(DAY_SECONDS) as f64 + of_day as f64 / (DAY_SECONDS as f64 * 1e9)
    }

    pub fn as_seconds(self) -> f64 {
        self.seconds as f64 + f64::from(self.nanos) / 1e9
    }
}

/// The day of an instant that was read as a number, as in `2024-03-01`.
pub fn date_of(days: f64) -> String {
    let date = NaiveDate::from_epoch_days(days.floor() as i32);
    date.map_or_else(|| format!("day {days}"), |date| date.to_string())
}

/// The instants that a text may mean, in days.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Instant {
    Sure(f64),
    /// What it means in each of [`ORDERS`] in which it is a date.
    ByOrder([Option<f64>; 3]),
}

/// A date, perhaps with a time and an offset from UTC. Without an offset, it is taken as UTC.
/// `order` bears only on `24-Jan-02`, which has its day first unless the year is said to be.
pub(super) fn instant(text: &str, order: Option<DateOrder>) -> Option<Instant> {
    if text.len() > MOST_BYTES {
        return None;
    }
    if let Some(plain) = rearranged(text) {
        return instant(&plain, order);
    }
    let (date, time) = split_off_time(text)?;
    let at = |year: u32, month: u32, day: u32| {
        let days = i64::from(NaiveDate::from_ymd_opt(year as i32, month, day)?.to_epoch_days());
        Some(Moment::new(days * DAY_SECONDS + time.seconds, time.nanos).as_days())
    };
    let (parts, count, separator) = parts(date)?;
    use Part::{Named, Number};
    let sure = match parts[..count] {
        [Number(year, 4), Number(month, 1 | 2) | Named(month), Number(day, 1 | 2)] => {
            at(year, month, day)
        }
        [year @ Number(_, 2), Named(month), Number(day, 1 | 2)]
            if order == Some(DateOrder::YearFirst) =>
        {
            at(year.year()?, month, day)
        }
        [Number(day, 1 | 2), Named(month), year] | [Named(month), Number(day, 1 | 2), year] => {
            at(year.year()?, month, day)
        }
        [Named(month), Number(year, 4)] => at(year, month, 1),
        // A spreadsheet's `Jan-24`, where `Jan 24` is a day.
        [Named(month), year] if separator == Some('-') => at(year.year()?, month, 1),
        [Number(year @ 1900..2100, 4), Number(month, 2)]
        | [Number(month, 1 | 2), Number(year @ 1900..2100, 4)]
            if separator != Some('.') =>
        {
            at(year, month, 1)
        }
        [first @ Number(a, 1 | 2), Number(b, 1 | 2), last @ Number(c, digits)] => {
            let year = last.year()?;
            let year_first = first.year().filter(|_| digits == 2).and_then(|year| at(year, b, c));
            let readings = [at(year, b, a), at(year, a, b), year_first];
            return readings.iter().any(Option::is_some).then_some(Instant::ByOrder(readings));
        }
        _ => None,
    };
    sure.map(Instant::Sure)
}

fn split_off_time(text: &str) -> Option<(&str, Moment)> {
    let Some(colon) = text.find(':') else { return Some((text, Moment::default())) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    Some((date.trim_end_matches(['T', ' ', ',', '_']), time_in_utc(&text[date.len()..])?))
}

/// Whether a text has a day, a month and a year from 1900 to 2099 in full. Other spellings of a
/// date may mean something else: `2009-10` a season, and `1.2.10` a version.
pub(super) fn is_whole_date(text: &str) -> bool {
    if instant(text, None).is_none() {
        return false;
    }
    let plain = rearranged(text).filter(|_| !text.contains('Q'));
    let found = split_off_time(plain.as_deref().unwrap_or(text)).and_then(|(date, _)| parts(date));
    let is_year = |part: &Part| matches!(part, Part::Number(1900..2100, 4));
    found.is_some_and(|(parts, count, _)| count == parts.len() && parts.iter().any(is_year))
}

/// A date of eight digits, which is a number unless its column is known to hold dates.
pub(super) fn compact_date(text: &str) -> Option<Instant> {
    let digits = Some(text).filter(|text| text.len() == 8 && is_digits(text))?;
    instant(&format!("{}-{}-{}", &digits[..4], &digits[4..6], &digits[6..]), None)
}

/// The spellings that are not a date and then a time, as ones that are.
fn rearranged(text: &str) -> Option<String> {
    let is_year = |digits: &str| digits.len() == 4 && is_digits(digits);
    // `2024Q1`
    if let Some((year, quarter @ ("1" | "2" | "3" | "4"))) = text.split_once('Q') {
        let (year, month) =
            (year.trim_end_matches(['-', ' ']), 3 * quarter.parse::<u8>().ok()? - 2);
        return is_year(year).then(|| format!("{year}-{month}-1"));
    }
    // `20240313T180000Z`
    if let Some((date, rest)) =
        text.split_once('T').filter(|(date, _)| date.len() == 8 && is_digits(date))
    {
        let time = rest.get(..6).filter(|time| is_digits(time))?;
        let date = [&date[..4], &date[4..6], &date[6..]].join("-");
        return Some(format!("{date} {}:{}:{}", &time[..2], &time[2..4], &rest[4..]));
    }
    let (before, after) = text.split_once(':')?;
    // `13Mar2024:18:00:00`
    if before.get(before.len().checked_sub(4)?..).is_some_and(is_year) {
        return Some(format!("{before} {after}"));
    }
    // `Wed Mar 13 18:00:00 2024`
    let ((date, hour), (time, year)) = (before.rsplit_once(' ')?, after.rsplit_once(' ')?);
    is_year(year).then(|| format!("{date} {year} {hour}:{time}"))
}

/// A duration or a time of day, in seconds: `12:30`, `1:05:09.5 PM` or `-2 days +22:07:51`.
pub(super) fn duration(text: &str) -> Option<f64> {
    if text.len() > MOST_BYTES {
        return None;
    }
    let (days, rest) = match text.split_once(" day") {
        Some((days, rest)) => {
            let rest = rest.strip_prefix('s').unwrap_or(rest).trim_start_matches([',', ' ', '+']);
            (days.parse::<i32>().ok()?, if rest.is_empty() { "0:00" } else { rest })
        }
        None => (0, text),
    };
    let (sign, rest) = rest.strip_prefix('-').map_or((1.0, rest), |rest| (-1.0, rest));
    let (time, "") = clock(rest)? else { return None };
    let seconds = i64::from(days) * DAY_SECONDS + time.seconds;
    Some(sign * Moment::new(seconds, time.nanos).as_seconds())
}

#[derive(Clone, Copy)]
enum Part {
    /// With its count of digits.
    Number(u32, usize),
    /// A month.
    Named(u32),
}

impl Part {
    /// Two digits are a year from 1969 to 2068, as in POSIX.
    fn year(self) -> Option<u32> {
        match self {
            Self::Number(year, 4) => Some(year),
            Self::Number(year @ 69.., 2) => Some(1900 + year),
            Self::Number(year, 2) => Some(2000 + year),
            _ => None,
        }
    }
}

/// A date's up to three parts, their count, and the mark between them if all are numbers.
fn parts(mut text: &str) -> Option<([Part; 3], usize, Option<char>)> {
    let (mut parts, mut count) = ([Part::Named(0); 3], 0);
    let (mut mark, mut is_uniform, mut has_name) = (None, true, false);
    while !text.is_empty() {
        let (digits, word) =
            (leading(text, u8::is_ascii_digit), leading(text, u8::is_ascii_alphabetic));
        text = &text[digits.len() + word.len()..];
        let part = if (1..=4).contains(&digits.len()) {
            Some(Part::Number(digits.parse().ok()?, digits.len()))
        } else if let Some(month) = month(word) {
            has_name = true;
            Some(Part::Named(month))
        } else if word.parse::<Weekday>().is_ok() || matches!(word, "st" | "nd" | "rd" | "th") {
            None
        } else {
            return None;
        };
        if let Some(part) = part {
            *parts.get_mut(count)? = part;
            count += 1;
        }
        let rest = text.trim_start_matches([' ', '-', '/', '.', ',', '年', '月', '日']);
        if part.is_some() && !rest.is_empty() {
            let gap = text.chars().next().map(|c| if c.is_ascii() { c } else { '/' });
            is_uniform &= matches!(gap, Some('-' | '/' | '.')) && (mark.is_none() || mark == gap);
            mark = gap;
        }
        text = rest;
    }
    (has_name || is_uniform).then_some((parts, count, mark))
}

fn month(word: &str) -> Option<u32> {
    let word = if word.eq_ignore_ascii_case("sept") { &word[..3] } else { word };
    word.parse::<Month>().ok().map(|month| month.number_from_month())
}

fn leading(text: &str, is_wanted: fn(&u8) -> bool) -> &str {
    &text[..text.bytes().take_while(is_wanted).count()]
}

/// A number of as many digits as `lengths` allows, and the text after it.
fn number(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<(i64, &str)> {
    let digits = Some(leading(text, u8::is_ascii_digit)).filter(|d| lengths.contains(&d.len()))?;
    Some((digits.parse().ok()?, &text[digits.len()..]))
}

/// `H:MM`, perhaps with seconds, their fraction and `AM` or `PM`; and the text after it.
fn clock(text: &str) -> Option<(Moment, &str)> {
    let sixtieths = |text| number(text, 2..=2).filter(|&(value, _)| value <= 60);
    let (mut hours, rest) = number(text, 1..=4)?;
    let (minutes, mut rest) = sixtieths(rest.strip_prefix(':')?)?;
    let (mut seconds, mut nanos) = (0, 0);
    if let Some(more) = rest.strip_prefix(':') {
        (seconds, rest) = sixtieths(more)?;
        if let Some(more) = rest.strip_prefix(['.', ',']) {
            (nanos, rest) = number(more, 1..=9)?;
            nanos *= 10_i64.pow(9 - (more.len() - rest.len()) as u32);
        }
    }
    let rest = rest.trim_start();
    let half = ["am", "pm"].iter().position(|half| {
        rest.get(..2).is_some_and(|letters| letters.eq_ignore_ascii_case(half)) && hours <= 12
    });
    if let Some(half) = half {
        hours = hours % 12 + 12 * half as i64;
    }
    let rest = if half.is_some() { rest[2..].trim_start() } else { rest };
    Some((Moment::new((hours * 60 + minutes) * 60 + seconds, nanos as u32), rest))
}

/// A time of day with any offset, as the time since that day's midnight in UTC.
fn time_in_utc(text: &str) -> Option<Moment> {
    let (time, zone) = clock(text).filter(|(time, _)| time.seconds <= DAY_SECONDS)?;
    let zone = ["Z", "UTC", "GMT"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone);
    let zone = zone.strip_suffix(" UTC").unwrap_or(zone);
    if zone.is_empty() {
        return Some(time);
    }
    let size = zone.strip_prefix(['+', '-'])?;
    let minutes = match number(size, 1..=4)? {
        (packed, "") if size.len() > 2 => packed / 100 * 60 + packed % 100,
        (hours, "") => hours * 60,
        _ => clock(size).filter(|(_, rest)| rest.is_empty())?.0.seconds / 60,
    };
    let offset = if zone.starts_with('-') { -60 * minutes } else { 60 * minutes };
    Some(Moment::new(time.seconds - offset, time.nanos))
}
