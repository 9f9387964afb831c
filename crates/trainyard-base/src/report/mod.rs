//! What the HTML reports share: their style and their charts.

mod axis;

use std::collections::BTreeSet;
use std::fmt::Write;

use askama::Template;

use self::axis::LETTER;
pub use self::axis::{Axis, round_step};

/// The style sheet that a page's own adds to.
pub const STYLE: &str = include_str!("../../templates/page.css");

/// Two axes and their marks, which display as SVG with all text escaped. Places are in pixels from
/// the bottom left corner, as [`Axis::at`] gives them.
#[derive(Debug, Template)]
#[template(path = "chart.svg", escape = "html")]
#[allow(missing_docs, reason = "the fields' types say what they are")]
pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub bars: Vec<Bar>,
    pub lines: Vec<Line>,
    pub clouds: Vec<Cloud>,
    pub dots: Vec<Dot>,
}

/// A bar that stands on the bottom edge. Its label shows under the pointer.
#[derive(Debug)]
#[allow(missing_docs, reason = "they are pixels")]
pub struct Bar {
    pub x: f64,
    pub width: f64,
    pub height: f64,
    pub label: String,
}

/// A dot whose label shows under the pointer.
#[derive(Debug)]
#[allow(missing_docs, reason = "they are pixels")]
pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub label: String,
}

/// Straight lines from point to point.
#[derive(Debug)]
pub struct Line {
    /// In pixels.
    pub points: Vec<[f64; 2]>,
    /// Whether it is only there to compare with, and so dashed.
    pub is_guide: bool,
}

/// Many dots of one colour and without labels, at about ten bytes each.
#[derive(Debug)]
pub struct Cloud {
    /// In pixels.
    pub points: Vec<[f64; 2]>,
    /// From 0 (blue) to 100 (red), or grey.
    pub heat: Option<u8>,
}

impl Chart {
    /// A chart without marks.
    pub fn new(mut x: Axis, y: Axis) -> Self {
        x.thin_ticks();
        let (bars, lines, clouds, dots) = Default::default();
        Self { x, y, bars, lines, clouds, dots }
    }

    /// The pixels of a point that is given in the axes' units.
    pub fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x.at(x), self.y.at(y)]
    }

    /// Adds a line through points that are given in the axes' units.
    pub fn add_line(&mut self, points: impl IntoIterator<Item = [f64; 2]>, is_guide: bool) {
        let points = points.into_iter().map(|point| self.place(point)).collect();
        self.lines.push(Line { points, is_guide });
    }

    /// The room left of the axes, for the longest tick and the title.
    fn margin(&self) -> f64 {
        let longest = self.y.ticks.iter().map(|(_, text)| text.chars().count()).max();
        (LETTER * longest.unwrap_or(0) + 28).max(70) as f64
    }

    /// SVG counts downwards.
    fn down(&self, y: &f64) -> f64 {
        rounded(&(self.y.pixels - y))
    }

    fn path_of_line(&self, line: &Line) -> String {
        let points = line.points.iter().map(|[x, y]| format!("{},{}", rounded(x), self.down(y)));
        points.collect::<Vec<_>>().join(" ")
    }

    /// A stroke of no length is a dot. Those on one pixel are drawn once.
    fn path_of_cloud(&self, cloud: &Cloud) -> String {
        let pixel = |[x, y]: &[f64; 2]| [*x, self.down(y)].map(|place| place.round() as i64);
        let mut path = String::new();
        for [x, y] in cloud.points.iter().map(pixel).collect::<BTreeSet<_>>() {
            write!(path, "M{x} {y}h0").expect("a string takes any text");
        }
        path
    }
}

fn rounded(pixels: &f64) -> f64 {
    (pixels * 10.0).round() / 10.0 + 0.0
}
