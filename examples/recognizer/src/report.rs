//! Shows how well a model reads.

use anyhow::Result;
use ndarray::ArrayView2;
use trainyard::ctc::score::{Counts, Tally};

use crate::lines::Lines;

/// Prints a few lines beside what `read` makes of them, and then its errors on all.
pub fn test(lines: &Lines, read: impl Fn(ArrayView2<f32>) -> Result<Vec<usize>>) -> Result<Tally> {
    let shown = lines.pixels.iter().zip(lines.features.iter()).zip(&lines.digits).take(3);
    for ((pixels, frames), digits) in shown {
        println!();
        draw(pixels, [("written", digits), ("read", &read(frames)?)]);
    }
    let tally = lines.score(0..lines.digits.len(), read)?;
    let Counts { substitutions, deletions, insertions, .. } = tally.counts();
    let digits = tally.counts().reference_length();
    let [errors, wrong] =
        [tally.error_rate(), tally.sentence_error_rate()].map(|rate| 100.0 * rate.unwrap_or(0.0));
    println!("\ndigits  substituted  deleted  inserted  digit errors  wrong lines");
    print!("{digits:>6} {substitutions:>12} {deletions:>8} {insertions:>9}");
    println!(" {errors:>12.1}% {wrong:>11.1}%");
    Ok(tally)
}

/// Prints a line, two rows of pixels to a row of text, beside its readings.
fn draw(pixels: ArrayView2<f32>, readings: [(&str, &Vec<usize>); 2]) {
    for row in 0..pixels.ncols() / 2 {
        let block = |x: usize| match [0, 1].map(|y| pixels[[x, 2 * row + y]] >= 8.0) {
            [true, true] => '█',
            [true, false] => '▀',
            [false, true] => '▄',
            [false, false] => ' ',
        };
        let ink: String = (0..pixels.nrows()).map(block).collect();
        match readings.get(row) {
            Some((name, digits)) => {
                let text: String = digits.iter().map(usize::to_string).collect();
                println!("{name:<7} {text:<9}{ink}");
            }
            None => println!("{:17}{ink}", ""),
        }
    }
}
