//! Plots how well batches mix against the cache's capacity, for a file of frame labels.
//!
//! ```sh
//! cargo run --release --example mixing -- labels.ark mixing.svg
//! ```

use std::fmt::Write;

use anyhow::{Context, Result, bail};
use ndarray::Array2;
use trainyard::cache::{Batches, Capacity, Mixing, Params, Segment, Source, Stream};

const SMALLEST: usize = 256;
const EPOCHS: u64 = 5;
const CURVES: [(&str, &str); 2] =
    [("indexed source: segments shuffled too", "#1f6fb2"), ("stream: file order", "#c8551b")];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [labels, plot] = &arguments[..] else { bail!("usage: mixing LABELS PLOT.svg") };
    let mut segments = Vec::new();
    for entry in trainyard::io::sequences::int_vectors(labels)? {
        let labels = ndarray::Array1::from(entry?.1);
        // The order does not depend on the features, so frames need none.
        segments.push(Segment::new(Array2::<f32>::zeros((labels.len(), 0))).with_targets(labels));
    }
    let frames: usize = segments.iter().map(Segment::frames).sum();

    println!("| Capacity | Indexed | Stream |\n|---:|---:|---:|");
    let mut scores = Vec::new();
    for doublings in 0..=frames.div_ceil(SMALLEST).next_power_of_two().ilog2().max(1) {
        let capacity = SMALLEST << doublings;
        let indexed = score(|| &segments, capacity)?;
        let stream = score(|| Stream::new(&segments), capacity)?;
        println!("| {capacity} | {indexed:.3} | {stream:.3} |");
        scores.push([indexed, stream]);
    }
    Ok(trainyard::io::write_file(plot, draw(&scores)?)?)
}

fn score<'a, S: Source<'a, Target = i32>>(source: impl Fn() -> S, capacity: usize) -> Result<f64> {
    let params = Params { capacity: Capacity::Frames(capacity), ..Params::default() };
    let mut mixing = Mixing::default();
    for epoch in 0..EPOCHS {
        for batch in Batches::new(source(), &params, epoch)? {
            mixing.add_batch(batch?.targets);
        }
    }
    mixing.score().context("the file needs at least two different labels")
}

/// Draws one point for each doubling of the capacity.
fn draw(scores: &[[f64; 2]]) -> Result<String> {
    let x = |doublings: usize| 70.0 + 530.0 * doublings as f64 / (scores.len() - 1) as f64;
    let y = |score: f64| 300.0 - 250.0 * score;
    let mut svg = String::from(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 360" width="640"
font-family="sans-serif" font-size="12" text-anchor="middle">
<title>Mixing score against capacity</title>
<rect width="640" height="360" fill="#fff"/>
<text x="335" y="346">capacity in frames</text>
<text transform="translate(22 175) rotate(-90)">mixing score (1 is a full shuffle)</text>
"##,
    );
    for score in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let y = y(score);
        writeln!(svg, r##"<path d="M70 {y}H600" stroke="#ddd"/>"##)?;
        writeln!(svg, r#"<text x="48" y="{y}" dy="4">{score:.2}</text>"#)?;
    }
    for at in 0..scores.len() {
        writeln!(svg, r#"<text x="{:.1}" y="322">{}</text>"#, x(at), SMALLEST << at)?;
    }
    for (curve, (name, colour)) in CURVES.into_iter().enumerate() {
        writeln!(
            svg,
            r#"<g fill="{colour}"><text x="{}" y="26">{name}</text>"#,
            220 + 240 * curve
        )?;
        let mut line = String::new();
        for (at, point) in scores.iter().enumerate() {
            let (x, y) = (x(at), y(point[curve]));
            write!(line, "{x:.1},{y:.1} ")?;
            writeln!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5"/>"#)?;
        }
        let style = format!(r#"fill="none" stroke="{colour}" stroke-width="2""#);
        writeln!(svg, r#"<polyline points="{}" {style}/></g>"#, line.trim_end())?;
    }
    Ok(svg + "</svg>\n")
}
