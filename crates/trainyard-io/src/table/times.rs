//! A column of instants whose order of day and month may not be known yet.

use trainyard_base::spelling::DateOrder;

use super::dates::{Instant, ORDERS};

pub(super) struct Times {
    values: Vec<f64>,
    /// Which of [`ORDERS`] fit every date so far.
    possible: [bool; 3],
    /// Whether some date's spelling has an order.
    is_ordered: bool,
    /// The rows whose value waits for the order, and their readings.
    waiting: Vec<(usize, [Option<f64>; 3])>,
    /// The text of the first of them.
    example: String,
}

impl Times {
    pub fn new(order: Option<DateOrder>) -> Self {
        let possible = ORDERS.map(|each| order.is_none_or(|order| order == each));
        let (values, waiting, example) = Default::default();
        Self { values, possible, is_ordered: false, waiting, example }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn extend(&mut self, values: &[f64]) {
        self.values.extend_from_slice(values);
    }

    /// Returns false, and adds nothing, if the cell is no date in any order that is still possible.
    pub fn push(&mut self, instant: Instant, text: &str) -> bool {
        let readings = match instant {
            Instant::Sure(value) => {
                self.values.push(value);
                return true;
            }
            Instant::ByOrder(readings) => readings,
        };
        let readings = std::array::from_fn(|at| readings[at].filter(|_| self.possible[at]));
        let Some(&first) = readings.iter().flatten().next() else { return false };
        // A slip such as `31/04/24` fits only with the year first, which must not settle it.
        if matches!(readings, [None, None, _]) && self.possible != [false, false, true] {
            return false;
        }
        (self.possible, self.is_ordered) = (readings.map(|value| value.is_some()), true);
        if readings.iter().flatten().any(|&other| other != first) {
            if self.waiting.is_empty() {
                self.example = text.to_owned();
            }
            self.waiting.push((self.values.len(), readings));
        }
        self.values.push(first);
        true
    }

    /// The one order that the dates allow.
    pub fn order(&self) -> Option<DateOrder> {
        let mut possible = ORDERS.into_iter().zip(self.possible).filter(|(_, is)| *is);
        let (order, _) = possible.next()?;
        (self.is_ordered && possible.next().is_none()).then_some(order)
    }

    /// Hands over the values so far, in the `likely` order where the dates allow it and
    /// another. Later dates must keep to it. Fails with a row in doubt and its text.
    pub fn take(&mut self, likely: Option<DateOrder>) -> Result<Vec<f64>, (usize, &str)> {
        if let Some(&(first_row, _)) = self.waiting.first() {
            let fits = |order: &DateOrder| self.possible[position(*order)];
            let Some(order) = self.order().or(likely.filter(fits)) else {
                return Err((first_row, &self.example));
            };
            self.possible = ORDERS.map(|each| each == order);
            for (row, readings) in self.waiting.drain(..) {
                self.values[row] = readings[position(order)].unwrap_or(f64::NAN);
            }
        }
        Ok(std::mem::take(&mut self.values))
    }
}

fn position(order: DateOrder) -> usize {
    ORDERS.iter().take_while(|&&each| each != order).count()
}
