//! Lines of handwriting, joined from real digits, and the scoring of what a model reads in them.
//!
//! The 1,797 images of 8×8 pixels are from E. Alpaydin and C. Kaynak's "Optical Recognition of
//! Handwritten Digits" in the UCI repository.

use std::ops::Range;

use anyhow::Result;
use ndarray::{Array2, ArrayView2, ArrayView3, Axis};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use trainyard::cache::Segment;
use trainyard::ctc::score::{Aligner, Tally};
use trainyard::seq::{Cmvn, CmvnStats, Normalize, Ragged, Splice};

/// The class of a frame that shows no digit. It follows the ten digits.
pub const BLANK: usize = 10;
/// The digits and the blank.
pub const CLASSES: usize = 11;
const SIDE: usize = 8;

/// Some lines, each with its frames and its text.
#[derive(Debug, Default)]
pub struct Lines {
    /// One sequence a line, whose frames are its columns of pixels, from 0 to 16.
    pub pixels: Ragged<f32>,
    /// The same frames as the models see them.
    pub features: Ragged<f32>,
    /// Each frame's class: the digit in the middle of an image, and otherwise the blank.
    pub classes: Vec<Vec<usize>>,
    /// What each line says.
    pub digits: Vec<Vec<usize>>,
}

/// Lines for training and lines for testing, which share no image.
pub fn load() -> Result<(Lines, Lines)> {
    let set = smartcore::dataset::digits::load_dataset();
    let images = ArrayView3::from_shape((set.num_samples, SIDE, SIDE), &set.data)?;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (unseen, seen): (Vec<_>, Vec<_>) = (0..set.num_samples).partition(|image| image % 5 == 0);
    let mut join = |count, choice| Lines::join(count, choice, images, &set.target, &mut random);
    let (mut train, mut test) = (join(800, &seen)?, join(300, &unseen)?);

    // Normalise by the training lines alone, and give each column enough neighbours to see a digit.
    let cmvn = Cmvn::new(&CmvnStats::of(train.pixels.frames())?, Normalize::MeanAndVariance)?;
    for lines in [&mut train, &mut test] {
        lines.features = lines.pixels.transform(&cmvn)?.transform(&Splice { left: 4, right: 4 })?;
    }
    Ok((train, test))
}

impl Lines {
    /// Each line has three to seven images out of `choice`, with random gaps between them.
    fn join(
        count: usize,
        choice: &[usize],
        images: ArrayView3<f32>,
        labels: &[f32],
        random: &mut ChaCha8Rng,
    ) -> Result<Self> {
        let mut draw = |range: Range<usize>| range.start + random.next_u32() as usize % range.len();
        let mut lines = Self::default();
        for _ in 0..count {
            let (mut columns, mut classes, mut digits) = (Array2::zeros((0, SIDE)), vec![], vec![]);
            for _ in 0..draw(3..8) {
                let (gap, image) = (draw(0..4), choice[draw(0..choice.len())]);
                let digit = labels[image] as usize;
                columns.append(Axis(0), Array2::zeros((gap, SIDE)).view())?;
                columns.append(Axis(0), images.index_axis(Axis(0), image).t())?;
                classes.extend(vec![BLANK; gap]);
                classes.extend([BLANK, BLANK, BLANK, digit, digit, BLANK, BLANK, BLANK]);
                digits.push(digit);
            }
            lines.pixels.push(columns.view())?;
            lines.classes.push(classes);
            lines.digits.push(digits);
        }
        Ok(lines)
    }

    /// The lines as the cache takes them.
    pub fn segments(&self) -> Vec<Segment<'_, f32, usize>> {
        let lines = self.features.iter().zip(&self.digits);
        lines.map(|(frames, digits)| Segment::new(frames).with_targets(digits)).collect()
    }

    /// Lets a model read some of the lines, and counts its errors.
    pub fn score(
        &self,
        lines: impl Iterator<Item = usize>,
        read: impl Fn(ArrayView2<f32>) -> Result<Vec<usize>>,
    ) -> Result<Tally> {
        let (mut aligner, mut tally) = (Aligner::default(), Tally::default());
        for line in lines {
            let digits = read(self.features.get(line).expect("the line exists"))?;
            tally.record(aligner.align(&self.digits[line], &digits)?.counts());
        }
        Ok(tally)
    }
}
