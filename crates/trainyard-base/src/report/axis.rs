//! An axis with ticks at round values.

/// About how many steps an axis has.
const STEPS: u64 = 6;

/// About the width of a tick's letter, in pixels.
pub(super) const LETTER: usize = 7;

/// Turns values into pixels.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) title: String,
    pub(super) pixels: f64,
    /// Each with its place in pixels.
    pub(super) ticks: Vec<(f64, String)>,
    ends: [f64; 2],
    /// The pixels before the least value.
    lead: f64,
}

impl Axis {
    /// Whole numbers from zero to at least `highest`.
    pub fn counts(title: &str, highest: u64, pixels: u64) -> Self {
        let step = round_step(highest, STEPS);
        let end = highest.max(1).next_multiple_of(step);
        let ticks =
            (0..=end / step).map(|index| ((index * step) as f64, (index * step).to_string()));
        Self::with_ticks(title, [0.0, end as f64], pixels, ticks)
    }

    /// Numbers from `low` to `high`, which are finite.
    pub fn numbers(title: &str, ends: [f64; 2], pixels: u64) -> Self {
        let [low, high] = widened(ends);
        let (digit, power) = real_step((high / 2.0 - low / 2.0) / STEPS as f64 * 2.0);
        // Through text, so that a tick is the very number that it shows.
        let multiple = |times: i64| format!("{}e{power}", times * digit).parse().unwrap_or(0.0);
        let step: f64 = multiple(1);
        let times = (low / step).floor() as i64..=(high / step).ceil() as i64;
        let values = times.map(multiple).filter(|value| (low..=high).contains(value));
        let is_plain = (-6..7).contains(&power);
        let text = |value: f64| {
            if is_plain || value == 0.0 { value.to_string() } else { format!("{value:e}") }
        };
        Self::with_ticks(title, [low, high], pixels, values.map(|value| (value, text(value))))
    }

    /// One equal band for each name. Band `n` has its middle at the value `n`.
    pub fn names(title: &str, names: Vec<String>, pixels: u64) -> Self {
        let ends = [-0.5, names.len().max(1) as f64 - 0.5];
        Self::with_ticks(title, ends, pixels, (0_u32..).map(f64::from).zip(names))
    }

    /// An axis with ticks at these values. Its ends must differ.
    pub fn with_ticks(
        title: &str,
        ends: [f64; 2],
        pixels: u64,
        ticks: impl IntoIterator<Item = (f64, String)>,
    ) -> Self {
        let mut axis =
            Self { title: title.into(), pixels: pixels as f64, ticks: Vec::new(), ends, lead: 0.0 };
        axis.ticks = ticks.into_iter().map(|(value, text)| (axis.at(value), text)).collect();
        axis
    }

    /// The least and the greatest value.
    pub fn ends(&self) -> [f64; 2] {
        self.ends
    }

    /// A value's distance from the start in pixels. Values beyond an end are drawn at it.
    pub fn at(&self, value: f64) -> f64 {
        // Halves, since the difference of two finite numbers need not be finite.
        let [low, high] = self.ends.map(|end| end / 2.0);
        let share = ((value / 2.0 - low) / (high - low)).clamp(0.0, 1.0);
        self.lead + share * (self.pixels - self.lead)
    }

    /// Lengthens the axis by some `room` before its start, with one tick `at` a place in there.
    pub fn set_apart(&mut self, room: f64, at: f64, text: &str) {
        self.lead += room;
        self.pixels += room;
        self.shift_ticks(room);
        self.ticks.insert(0, (at, text.into()));
    }

    /// Drops each tick whose text, written along the axis, would run into the one before.
    pub(super) fn thin_ticks(&mut self) {
        let mut free_from = f64::MIN;
        self.ticks.retain(|(at, text)| {
            let reach = (LETTER * (text.chars().count() + 1)) as f64 / 2.0;
            let fits = at - reach >= free_from;
            if fits {
                free_from = at + reach;
            }
            fits
        });
    }

    /// Moves the ticks, so that they can stand under the middle of their bars.
    pub fn shift_ticks(&mut self, pixels: f64) {
        self.ticks.iter_mut().for_each(|(at, _)| *at += pixels);
        self.ticks.retain(|&(at, _)| at <= self.pixels);
    }
}

/// Ends that are far enough apart for their ticks to differ.
fn widened([low, high]: [f64; 2]) -> [f64; 2] {
    let size = low.abs().max(high.abs());
    if high - low > (size * 1e-12).max(1e-300) {
        return [low, high];
    }
    let room = if size > 1e-290 { size / 10.0 } else { 1.0 };
    [(low - room).max(f64::MIN), (high + room).min(f64::MAX)]
}

/// The least step of 1, 2, 5 or 10 times a power of ten that is at least `least`.
fn real_step(least: f64) -> (i64, i32) {
    let text = format!("{least:.9e}");
    let (mantissa, power) = text.split_once('e').unwrap_or(("1", "0"));
    let mantissa: f64 = mantissa.parse().unwrap_or(1.0);
    let digit = [1, 2, 5].into_iter().find(|&digit| digit as f64 >= mantissa);
    (digit.unwrap_or(10), power.parse().unwrap_or(0))
}

/// The least of 1, 2, 5, 10, 20 and so on, of which `count` reach `highest`.
pub fn round_step(highest: u64, count: u64) -> u64 {
    let mut steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    steps.find(|step| step * count >= highest).unwrap_or(highest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(ends: [f64; 2]) -> Vec<String> {
        Axis::numbers("", ends, 100).ticks.into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn ticks_are_round_and_inside() {
        assert_eq!(texts([0.0, 1.0]), ["0", "0.2", "0.4", "0.6", "0.8", "1"]);
        assert_eq!(texts([-0.13, 0.31]), ["-0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(texts([0.0, 2.5e20]), ["0", "5e19", "1e20", "1.5e20", "2e20", "2.5e20"]);
    }

    #[test]
    fn any_finite_ends_give_a_few_ticks_and_finite_places() {
        let next = 1e9_f64.next_up();
        for ends in
            [[0.0; 2], [7.0; 2], [1e9, next], [f64::MIN, f64::MAX], [f64::MAX; 2], [0.0, 5e-324]]
        {
            let axis = Axis::numbers("", ends, 100);
            assert!((1..=7).contains(&axis.ticks.len()), "{axis:?}");
            assert!(ends.iter().all(|&end| (0.0..=100.0).contains(&axis.at(end))), "{axis:?}");
        }
    }
}
