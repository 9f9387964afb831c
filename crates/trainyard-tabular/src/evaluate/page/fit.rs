//! Charts of predictions against labels.

use trainyard_base::report::{Axis, Bar, Chart, Cloud, Dot};
use trainyard_base::terminal::brief;

use super::{Figure, HEIGHT, WIDTH, percent};
use crate::evaluate::amounts::{Grades, Residuals};
use crate::evaluate::classes::{Cut, Separation};
use crate::evaluate::outcomes::{Outcome, central_range};

fn chart(x_title: &str, x: [f64; 2], y_title: &str, y: [f64; 2]) -> Chart {
    Chart::new(Axis::numbers(x_title, x, WIDTH), Axis::numbers(y_title, y, HEIGHT))
}

fn add_cloud(chart: &mut Chart, points: impl Iterator<Item = [f64; 2]>) {
    let points = points.map(|point| chart.place(point)).collect();
    chart.clouds.push(Cloud { points, heat: Some(0) });
}

/// A line through the groups' means, each of which names itself under the pointer.
fn add_means(chart: &mut Chart, means: &[Outcome], point: fn(&Outcome) -> [f64; 2]) {
    chart.add_line(means.iter().map(point), false);
    for mean in means {
        let [x, y] = chart.place(point(mean));
        let [prediction, label, weight] = [mean.prediction, mean.label, mean.weight].map(brief);
        let label = format!("prediction {prediction}; label {label}; weight {weight}");
        chart.dots.push(Dot { x, y, label });
    }
}

/// Predictions across and labels up, on the same scale, with the line on which they agree.
fn agreement(x_title: &str, y_title: &str, outcomes: &[Outcome]) -> Chart {
    let ends = central_range(outcomes.iter().flat_map(|one| [one.prediction, one.label]));
    let mut chart = chart(x_title, ends, y_title, ends);
    chart.add_line(chart.x.ends().map(|end| [end, end]), true);
    chart
}

fn calibration(x_title: &str, y_title: &str, means: &[Outcome]) -> Figure {
    let mut chart = agreement(x_title, y_title, means);
    add_means(&mut chart, means, |mean| [mean.prediction, mean.label]);
    Figure::new("Calibration", chart)
}

pub(super) fn of_separation(separation: &Separation) -> Vec<Figure> {
    const SHARES: [f64; 2] = [0.0, 1.0];
    let Separation { positives, negatives, curve, .. } = separation;
    let calibration =
        calibration("mean probability", "share of the class", &separation.calibration);
    if *positives == 0.0 || *negatives == 0.0 {
        return vec![calibration];
    }
    let recall = |cut: &Cut| cut.true_positives / positives;
    let mut roc = chart("false positive rate", SHARES, "true positive rate", SHARES);
    roc.add_line([[0.0, 0.0], [1.0, 1.0]], true);
    let points = curve.iter().map(|cut| [cut.false_positives / negatives, recall(cut)]);
    roc.add_line([[0.0, 0.0]].into_iter().chain(points), false);

    let mut precision = chart("recall", SHARES, "precision", SHARES);
    precision.add_line(SHARES.map(|recall| [recall, positives / (positives + negatives)]), true);
    // Steps, since precision does not run straight between two thresholds.
    let starts = [0.0].into_iter().chain(curve.iter().map(recall));
    let step =
        |(start, cut): (f64, &Cut)| [[start, cut.precision()], [recall(cut), cut.precision()]];
    precision.add_line(starts.zip(curve).flat_map(step), false);
    vec![Figure::new("ROC", roc), Figure::new("Precision and recall", precision), calibration]
}

pub(super) fn of_residuals(residuals: &Residuals) -> Vec<Figure> {
    let Residuals { range, histogram, sample, .. } = residuals;
    let mut labels = agreement("prediction", "label", sample);
    add_cloud(&mut labels, sample.iter().map(|one| [one.prediction, one.label]));

    let predictions = central_range(sample.iter().map(|one| one.prediction));
    let around_zero = [range[0].min(0.0), range[1].max(0.0)];
    let mut scatter = chart("prediction", predictions, "label less prediction", around_zero);
    scatter.add_line(scatter.x.ends().map(|end| [end, 0.0]), true);
    add_cloud(&mut scatter, sample.iter().map(|one| [one.prediction, one.label - one.prediction]));

    let highest = histogram.iter().copied().fold(0.0, f64::max);
    let mut bars = chart("label less prediction", *range, "share", [0.0, highest]);
    let step = (range[1] - range[0]) / histogram.len() as f64;
    for (bin, &share) in histogram.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        let low = range[0] + bin as f64 * step;
        let label = format!("{} to {}: {}", brief(low), brief(low + step), percent(share));
        let width = WIDTH as f64 / histogram.len() as f64 - 1.0;
        bars.bars.push(Bar { x: bars.x.at(low), width, height: bars.y.at(share).max(1.0), label });
    }
    vec![
        Figure::new("Labels", labels),
        Figure::new("Residuals", scatter),
        Figure::new("Spread of the residuals", bars),
        calibration("mean prediction", "mean label", &residuals.calibration),
    ]
}

pub(super) fn of_grades(Grades { means, sample }: &Grades) -> Vec<Figure> {
    const SPREAD: f64 = 0.4;
    let highest = means.last().map_or(0.0, |mean| mean.label);
    let scores = central_range(sample.iter().chain(means).map(|one| one.prediction));
    let mut chart = chart("relevance", [-0.5, highest + 0.5], "score", scores);
    let spread = |(at, one): (usize, &Outcome)| {
        [one.label + SPREAD * ((at % 21) as f64 / 20.0 - 0.5), one.prediction]
    };
    add_cloud(&mut chart, sample.iter().enumerate().map(spread));
    chart.clouds[0].heat = None;
    add_means(&mut chart, means, |mean| [mean.label, mean.prediction]);
    vec![Figure::new("Scores by relevance", chart)]
}
