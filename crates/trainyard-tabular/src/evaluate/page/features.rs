//! Charts of SHAP values.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use trainyard_base::report::{Axis, Chart, Cloud};
use trainyard_io::table::date_of;

use super::{Figure, HEIGHT, WIDTH, shortened};
use crate::evaluate::effects::{Effect, Kind, code_of};
use crate::evaluate::outcomes::central_range;

const SHAP: &str = "SHAP value";
/// The height of one feature in the summary, in pixels.
const BAND: u64 = 28;
const MOST_CATEGORIES: usize = 12;
/// Colours from a feature's lowest values to its highest.
const HEATS: usize = 5;

/// A SHAP value, and the heat of its dot.
type Spot = (f64, Option<u8>);

/// Each feature's values in a band, coloured by the feature's own.
pub(super) fn summary(effects: &[Effect]) -> Chart {
    let bands = effects.iter().map(|effect| (shortened(&effect.feature), spots(effect)));
    swarms("feature", bands.collect(), 2 * WIDTH, BAND * effects.len().max(2) as u64)
}

fn spots(effect: &Effect) -> Vec<Spot> {
    let values = effect.points.iter().map(|point| point[0]);
    let mut sorted: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    // Twice the middle rank of a value's ties.
    let rank = |value: f64| {
        sorted.partition_point(|&other| other < value)
            + sorted.partition_point(|&other| other <= value)
    };
    let [lowest, highest] =
        [sorted.first(), sorted.last()].map(|end| end.map_or(0, |&end| rank(end)));
    let heat = |value: f64| {
        let is_ordered = !value.is_nan() && !matches!(effect.kind, Kind::Categories(_));
        let step = || (rank(value) - lowest) * HEATS / (highest - lowest + 1);
        is_ordered.then(|| (step() * 100 / (HEATS - 1)) as u8)
    };
    effect.points.iter().map(|&[value, shap]| (shap, heat(value))).collect()
}

fn shap_range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let finite = values.filter(|value| value.is_finite());
    finite.fold([0.0; 2], |[low, high], value| [low.min(value), high.max(value)])
}

/// Named bands from the top down, each as thick as its dots are dense.
fn swarms(title: &str, bands: Vec<(String, Vec<Spot>)>, width: u64, height: u64) -> Chart {
    const COLUMN_PIXELS: f64 = 4.0;
    let ends = shap_range(bands.iter().flat_map(|(_, spots)| spots).map(|spot| spot.0));
    let names = bands.iter().rev().map(|(name, _)| name.clone()).collect();
    let mut chart = Chart::new(Axis::numbers(SHAP, ends, width), Axis::names(title, names, height));
    chart.add_line(chart.y.ends().map(|end| [0.0, end]), true);
    let reach = (0.36 * height as f64 / bands.len().max(1) as f64).min(20.0);
    let mut clouds = BTreeMap::<_, Vec<_>>::new();
    for (band, (_, spots)) in bands.iter().rev().enumerate() {
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        for &(shap, heat) in spots {
            let x = chart.x.at(shap);
            columns.entry((x / COLUMN_PIXELS) as u64).or_default().push((x, heat));
        }
        let fullest = columns.values().map(Vec::len).max().unwrap_or(1);
        let spacing = (2.0 * reach / fullest as f64).min(2.0);
        for column in columns.values_mut() {
            // Side by side, since a colour that is drawn later hides the others.
            column.sort_by_key(|&(_, heat)| heat);
            for (at, &(x, heat)) in column.iter().enumerate() {
                let offset = (at as f64 - (column.len() - 1) as f64 / 2.0) * spacing;
                clouds.entry(heat).or_default().push([x, chart.y.at(band as f64) + offset]);
            }
        }
    }
    chart.clouds.extend(clouds.into_iter().map(|(heat, points)| Cloud { points, heat }));
    chart
}

/// One feature's SHAP values against its own.
pub(super) fn dependence(effect: &Effect) -> Figure {
    let chart = match &effect.kind {
        Kind::Categories(names) => by_category(effect, names),
        _ => by_value(effect),
    };
    Figure::new(&effect.feature, chart)
}

fn by_category(effect: &Effect, names: &[(u32, String)]) -> Chart {
    let (mut groups, mut missing) = (vec![Vec::new(); names.len()], Vec::new());
    for &[value, shap] in &effect.points {
        match code_of(value).and_then(|code| names.binary_search_by_key(&code, |name| name.0).ok())
        {
            Some(at) => groups[at].push((shap, Some(0))),
            None => missing.push((shap, None)),
        }
    }
    let mut bands: Vec<_> = names.iter().map(|(_, name)| shortened(name)).zip(groups).collect();
    bands.sort_by_key(|(_, spots)| Reverse(spots.len()));
    let rare = bands.split_off(bands.len().min(MOST_CATEGORIES));
    let mean = |spots: &[Spot]| spots.iter().map(|spot| spot.0).sum::<f64>() / spots.len() as f64;
    bands.sort_by(|a, b| mean(&b.1).total_cmp(&mean(&a.1)));
    let others = format!("({} more)", rare.len());
    bands.push((others, rare.into_iter().flat_map(|(_, spots)| spots).collect()));
    bands.push(("(missing)".into(), missing));
    bands.retain(|(_, spots)| !spots.is_empty());
    swarms(&shortened(&effect.feature), bands, WIDTH, HEIGHT)
}

fn by_value(effect: &Effect) -> Chart {
    /// Where missing values stand, in pixels, left of the axis proper.
    const MISSING_AT: f64 = 20.0;
    const MISSING_ROOM: f64 = 70.0;
    let ends = central_range(effect.points.iter().map(|point| point[0]));
    let title = shortened(&effect.feature);
    let (missing, present): (Vec<[f64; 2]>, Vec<_>) =
        effect.points.iter().partition(|point| point[0].is_nan());
    let room = if missing.is_empty() { 0.0 } else { MISSING_ROOM };
    let pixels = WIDTH - room as u64;
    let mut x = match effect.kind {
        Kind::Instant => dates(&title, ends, pixels),
        Kind::Duration => Axis::numbers(&format!("{title}, in seconds"), ends, pixels),
        _ => Axis::numbers(&title, ends, pixels),
    };
    if !missing.is_empty() {
        x.set_apart(room, MISSING_AT, "missing");
    }
    let shaps = shap_range(effect.points.iter().map(|point| point[1]));
    let mut chart = Chart::new(x, Axis::numbers(SHAP, shaps, HEIGHT));
    chart.add_line(chart.x.ends().map(|end| [end, 0.0]), true);
    let present = present.into_iter().map(|point| chart.place(point)).collect();
    let spread = |(at, [_, shap]): (usize, [f64; 2])| {
        [MISSING_AT + (at % 11) as f64 - 5.0, chart.y.at(shap)]
    };
    let missing = missing.into_iter().enumerate().map(spread).collect();
    chart.clouds =
        vec![Cloud { points: present, heat: Some(0) }, Cloud { points: missing, heat: None }];
    chart
}

/// Ticks on whole days, or on minutes where the instants span only a few.
fn dates(title: &str, [low, high]: [f64; 2], pixels: u64) -> Axis {
    const MINUTES: f64 = 24.0 * 60.0;
    const STEPS: u32 = 3;
    let [low, high] = if high > low { [low, high] } else { [low - 2.0, low + 2.0] };
    let shows_time = high - low < f64::from(STEPS + 1);
    let tick = |step: u32| {
        let share = f64::from(step) / f64::from(STEPS);
        if !shows_time {
            let day = (low.ceil() + share * (high.floor() - low.ceil())).round();
            return (day, date_of(day));
        }
        let minutes = ((low + share * (high - low)) * MINUTES).round();
        let (days, of_day) = (minutes / MINUTES, minutes.rem_euclid(MINUTES) as u32);
        (days, format!("{} {:02}:{:02}", date_of(days), of_day / 60, of_day % 60))
    };
    Axis::with_ticks(title, [low, high], pixels, (0..=STEPS).map(tick))
}
