//! A model's tables as they lie in memory, which is the payload of its snapshot.
//!
//! All numbers are little-endian. The layout is frozen: another needs a new version of the kind.
//!
//! | Bytes | Field |
//! |---|---|
//! | 8 | the order |
//! | 8, then as many | the words in UTF-8, each followed by a line feed |
//! | 8 a word | its probability and back-off |
//! | 8 | for each higher order: its groups of 16 slots, |
//! | 1 a slot | their tags, |
//! | 12 to 20 a slot | and their fields |

use std::io::{self, Read, Take, Write};

use bytemuck::Pod;
use memchr::{memchr_iter, memchr3};

use crate::arpa::LARGEST_BACKOFF;
use crate::model::Weights;
use crate::table::{self, BACKOFF, CONTEXT, GROUP, LOG10, SUFFIX, Table, WORD};
use crate::words::Words;
use crate::{Error, Model, Result, State, huge_pages, limits};

/// Groups that are read at a time, so that they are checked while still in the cache.
const PART_GROUPS: usize = 1 << 10;
const COUNT_BYTES: usize = size_of::<u64>();

impl Model {
    /// The length of what [`write_image`](Self::write_image) writes.
    pub fn image_bytes(&self) -> u64 {
        let words: usize = self.words().map(|word| word.len() + 1).sum();
        let table = |table: &Table| COUNT_BYTES + table.slots() + size_of_val(&table.fields[..]);
        let tables: usize = self.tables.iter().map(table).sum();
        (2 * COUNT_BYTES + words + size_of_val(&self.unigrams[..]) + tables) as u64
    }

    /// Writes the model in a form that loads without parsing. It has no version and no checksum;
    /// a snapshot adds those.
    pub fn write_image(&self, mut writer: impl Write) -> io::Result<()> {
        let count = |count: usize| (count as u64).to_le_bytes();
        let text = String::from_iter(self.words().flat_map(|word| [word, "\n"]));
        writer.write_all(&count(self.order()))?;
        writer.write_all(&count(text.len()))?;
        writer.write_all(text.as_bytes())?;
        let numbers = self.unigrams.iter().flat_map(|weights| [weights.log10, weights.backoff]);
        writer.write_all(Vec::from_iter(numbers.map(f32::to_le_bytes)).as_flattened())?;
        for table in &self.tables {
            writer.write_all(&count(table.tags.len()))?;
            writer.write_all(table.tags.as_flattened())?;
            for part in table.fields.chunks(PART_GROUPS * GROUP) {
                let part = Vec::from_iter(part.iter().map(|field| field.to_le_bytes()));
                writer.write_all(part.as_flattened())?;
            }
        }
        Ok(())
    }

    /// Reads the `length` bytes that [`write_image`](Self::write_image) wrote. Whatever they hold,
    /// a model that is returned can be used without a panic or a hang.
    pub fn read_image(reader: impl Read, length: u64) -> Result<Self> {
        let mut image = Image(reader.take(length));
        let order = image.count()?;
        require((1..=limits::ORDER).contains(&order), "its order is out of range")?;
        let mut model = image.unigram_model()?;
        for length in 2..=order {
            let table = image.table(&model, table::width(length, order))?;
            model.tables.push(table);
            model.number_nodes();
        }
        require(image.0.limit() == 0, "bytes are left over")?;
        Ok(model)
    }
}

fn invalid(cause: &str) -> Error {
    Error::malformed(format!("the snapshot holds no valid language model: {cause}"))
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(invalid(otherwise)) }
}

#[inline]
fn is_probability(log10: f32) -> bool {
    (f32::MIN..=0.0).contains(&log10)
}

#[inline]
fn is_backoff(backoff: f32) -> bool {
    (f32::MIN..=LARGEST_BACKOFF).contains(&backoff)
}

struct Image<R>(Take<R>);

impl<R: Read> Image<R> {
    /// Room for `count` values that are yet to be read. It costs nothing until it is written.
    fn room<T: Pod>(&self, count: usize) -> Result<Vec<T>> {
        let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
        require(bytes <= self.0.limit(), "it announces more data than it has")?;
        let mut values = bytemuck::try_zeroed_vec(count)
            .map_err(|()| Error::Io(io::ErrorKind::OutOfMemory.into()))?;
        huge_pages::ask_for(&mut values);
        Ok(values)
    }

    fn values<T: Pod>(&mut self, count: usize) -> Result<Vec<T>> {
        let mut values = self.room(count)?;
        self.0.read_exact(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    fn count(&mut self) -> Result<usize> {
        let count = u64::from_le_bytes(self.values(1)?[0]);
        Ok(count.try_into().unwrap_or(usize::MAX))
    }

    fn unigram_model(&mut self) -> Result<Model> {
        let text_bytes = self.count()?;
        let text = String::from_utf8(self.values(text_bytes)?);
        let text = text.map_err(|_| invalid("a word is not UTF-8"))?;
        let has_gap = memchr3(b' ', b'\t', b'\r', text.as_bytes()).is_some();
        require(text.ends_with('\n') && !has_gap, "the words are not one to a line")?;
        let numbers: Vec<[[u8; 4]; 2]> =
            self.values(memchr_iter(b'\n', text.as_bytes()).count())?;
        let mut words = Words::with_capacity(numbers.len());
        for word in text.split_terminator('\n') {
            let is_new = !word.is_empty() && words.find(word.as_bytes()).is_none();
            require(is_new, "a word is empty or repeated")?;
            words.push(word)?;
        }
        let mut unigrams = Vec::with_capacity(numbers.len());
        for pair in numbers {
            let [log10, backoff] = pair.map(f32::from_le_bytes);
            require(is_probability(log10) && is_backoff(backoff), "a unigram is out of range")?;
            unigrams.push(Weights { log10, backoff });
        }
        let unknown = words.unknown().ok_or_else(|| invalid("it has no <unk>"))?;
        Ok(Model::new(words, unigrams, unknown))
    }

    /// The table that follows those of `model`.
    fn table(&mut self, model: &Model, width: usize) -> Result<Table> {
        let groups = self.count()?;
        let nodes =
            (model.nodes() as u64).saturating_add((groups as u64).saturating_mul(GROUP as u64));
        require(nodes < State::EMPTY.0.into(), "it has too many slots")?;
        let tags: Vec<[u8; GROUP]> = self.values(groups)?;
        let len = table::count_in_use(&tags);
        require(len < groups * GROUP, "a table has no free slot")?;
        let mut fields: Vec<u32> = self.room((groups * GROUP).saturating_mul(width))?;
        let are_valid = match width {
            3 => are_valid::<3>,
            4 => are_valid::<4>,
            _ => are_valid::<5>,
        };
        let parts = fields.chunks_mut(PART_GROUPS * GROUP * width).zip(tags.chunks(PART_GROUPS));
        for (part, tags) in parts {
            self.0.read_exact(bytemuck::cast_slice_mut(part))?;
            part.iter_mut().for_each(|field| *field = u32::from_le(*field));
            require(are_valid(part, tags.as_flattened(), model), "an n-gram is out of range")?;
        }
        Ok(Table { tags, fields, width, len, first_node: 0 })
    }
}

/// Whether these slots point only at what `shorter` has. A free slot's zeros pass as numbers.
fn are_valid<const WIDTH: usize>(fields: &[u32], tags: &[u8], shorter: &Model) -> bool {
    let (words, nodes) = (shorter.unigrams.len() as u32, shorter.nodes() as u32);
    let mut valid = true;
    for (slot, &tag) in fields.chunks_exact(WIDTH).zip(tags) {
        valid &= match shorter.tables.last() {
            Some(contexts) => contexts.is_in_use(slot[CONTEXT]) | (tag == 0),
            None => slot[CONTEXT] < words,
        };
        valid &= (slot[WORD] < words) & is_probability(f32::from_bits(slot[LOG10]));
        valid &= slot.get(BACKOFF).is_none_or(|&bits| is_backoff(f32::from_bits(bits)));
        valid &= slot.get(SUFFIX).is_none_or(|&suffix| suffix < nodes);
    }
    valid
}
