//! A number while it is being read. It is kept in decimal, since it may have any length.

use std::iter::repeat_n;

use super::characters::digit;

#[derive(Default)]
pub(super) struct Value {
    /// Empty if no number has begun.
    pub text: String,
    /// Whether this is a whole number, to which words can add. Otherwise they only append digits.
    pub is_whole: bool,
}

impl Value {
    /// A numeral of any script, as a whole number if it is one.
    pub fn set_numeral(&mut self, numeral: &str) {
        self.text.replace_range(.., numeral);
        self.is_whole = false;
        self.shift_point(0);
    }

    /// Takes in a number below a hundred: `twenty` and `one` add up, `nineteen` and `ten` do not.
    pub fn push_small(&mut self, number: u8, may_add: bool) {
        let digits = [number / 10, number % 10].map(|digit| char::from(b'0' + digit));
        let digits = &digits[usize::from(number < 10)..];
        let room = &"00"[..digits.len()];
        if self.text.is_empty() || self.is_zero() {
            self.text.clear();
            self.is_whole = true;
        } else if may_add && self.text.ends_with(room) {
            self.text.truncate(self.text.len() - room.len());
        } else {
            self.is_whole = false;
        }
        self.text.extend(digits);
    }

    /// Appends a digit or a point. A whole zero is lost, as in `0 oh` or `0 point five`.
    pub fn append(&mut self, sign: char) {
        if self.is_zero() {
            self.text.clear();
        }
        self.text.push(sign);
        self.is_whole = false;
    }

    /// Multiplies by a power of ten, unless that gives no whole number.
    pub fn scale(&mut self, power: usize) -> bool {
        if self.text.is_empty() {
            self.text.push('1');
        } else if self.is_whole {
            self.scale_last_group(power);
            return true;
        }
        self.shift_point(power)
    }

    fn is_zero(&self) -> bool {
        self.is_whole && self.text == "0"
    }

    /// In `two million five hundred`, only the five is multiplied.
    fn scale_last_group(&mut self, power: usize) {
        let lowest_first = self.text.bytes().rev().map(|digit| digit - b'0');
        let mut digits: Vec<u8> = lowest_first.chain(repeat_n(0, power + 3)).collect();
        let group = [0, 1, 2].map(|place| std::mem::take(&mut digits[place]));
        let mut carry = 0;
        for (place, digit) in digits[power..].iter_mut().enumerate() {
            let sum = *digit + group.get(place).unwrap_or(&0) + carry;
            (*digit, carry) = (sum % 10, sum / 10);
        }
        self.set_whole(digits.into_iter().rev());
    }

    /// Moves the point to the right, if there is at most one and no fraction is left.
    fn shift_point(&mut self, places: usize) -> bool {
        let (whole, fraction) = self.text.split_once('.').unwrap_or((&self.text, ""));
        let is_zero = |letter| digit(letter) == Some(0);
        if fraction.contains('.') || !fraction.chars().skip(places).all(is_zero) {
            return false;
        }
        let fraction = fraction.chars().chain(repeat_n('0', places)).take(places);
        let digits: Vec<u8> = whole.chars().chain(fraction).filter_map(digit).collect();
        self.set_whole(digits.into_iter());
        true
    }

    fn set_whole(&mut self, digits: impl Iterator<Item = u8>) {
        self.text.clear();
        self.text
            .extend(digits.skip_while(|&digit| digit == 0).map(|digit| char::from(b'0' + digit)));
        if self.text.is_empty() {
            self.text.push('0');
        }
        self.is_whole = true;
    }
}
