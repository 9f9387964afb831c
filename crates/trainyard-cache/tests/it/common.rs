//! Corpora whose frames carry their own ids.

use ndarray::{Array1, Array2};
use proptest::sample::select;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed};
use trainyard_cache::{Account, Batch, Capacity, Error, Params, Segment, State};

pub type Numbered = Segment<'static, u32, u32>;

/// Segments of these lengths. Frame `id`, counted across them, is `[id, !id]` with target `id`.
pub fn numbered(lengths: &[usize]) -> Vec<Numbered> {
    let mut next = 0;
    let segment = |&frames: &usize| {
        let ids = Array1::from_iter(next..next + frames as u32);
        next += frames as u32;
        let features =
            Array2::from_shape_fn((frames, 2), |(row, side)| [ids[row], !ids[row]][side]);
        Segment::new(features).with_targets(ids)
    };
    lengths.iter().map(segment).collect()
}

/// The ids in a batch without context, whose features must have stayed with their targets.
pub fn ids(batch: &Batch<u32, u32>) -> Vec<u32> {
    let expected: Vec<u32> = batch.targets.iter().flat_map(|&id| [id, !id]).collect();
    assert_eq!(batch.features.as_slice(), Some(&expected[..]));
    batch.targets.to_vec()
}

pub fn shuffled(capacity: usize, batch_size: usize) -> Params {
    Params { capacity: Capacity::Frames(capacity), batch_size, ..Params::default() }
}

pub fn in_order(capacity: usize, batch_size: usize) -> Params {
    Params { shuffle: false, ..shuffled(capacity, batch_size) }
}

pub fn sorted<V: Ord>(values: impl IntoIterator<Item = V>) -> Vec<V> {
    let mut values = Vec::from_iter(values);
    values.sort();
    values
}

pub fn quick() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The four ways to give one corpus.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    Indexed,
    IndexedWithLengths,
    Stream,
    StreamWithLengths,
}

impl Access {
    /// Any that can serve a world of this size.
    pub fn any(world_size: usize) -> impl Strategy<Value = Self> {
        let all = [Self::IndexedWithLengths, Self::StreamWithLengths, Self::Indexed, Self::Stream];
        select(all[..if world_size > 1 { 2 } else { 4 }].to_vec())
    }
}

/// Segments, some of which cannot be read.
#[derive(Clone, Debug)]
pub struct Corpus {
    pub segments: Vec<Numbered>,
    pub unreadable: Vec<usize>,
}

impl Corpus {
    pub fn new(segments: Vec<Numbered>) -> Self {
        Self { segments, unreadable: Vec::new() }
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.segments.iter().map(Segment::frames).collect()
    }

    /// Every third segment is handed over, and the others are lent.
    pub fn read(&self, index: usize) -> Result<Segment<'_, u32, u32>, &'static str> {
        if self.unreadable.contains(&index) {
            return Err("bad disk");
        }
        let segment = &self.segments[index];
        Ok(if index.is_multiple_of(3) { segment.view().into_owned() } else { segment.view() })
    }
}

/// Evaluates the body with the corpus as a source of the type that `access` names.
macro_rules! with_source {
    ($corpus:expr, $access:expr, |$source:ident| $body:expr) => {{
        use trainyard_cache::{Indexed, Stream};
        use $crate::common::Access;
        let (count, lengths) = ($corpus.segments.len(), $corpus.lengths());
        let read = |index| $corpus.read(index);
        if let Access::Indexed | Access::IndexedWithLengths = $access {
            let $source = match $access {
                Access::Indexed => Indexed::new(count, read),
                _ => Indexed::with_lengths(lengths, read),
            };
            $body
        } else {
            let $source = match $access {
                Access::Stream => Stream::new((0..count).map(read)),
                _ => Stream::with_lengths(lengths, (0..count).map(read)),
            };
            $body
        }
    }};
}
pub(crate) use with_source;

/// All that a caller can see of one item.
#[derive(Debug, PartialEq)]
pub struct Seen<B> {
    pub item: Option<Result<B, String>>,
    pub state: State,
    pub account: Account,
}

/// Everything seen in an epoch, its end included.
macro_rules! watch {
    ($epoch:expr) => {{
        let (mut epoch, mut seen) = ($epoch, Vec::new());
        loop {
            let item = epoch.next().map(|item| item.map_err(|error| error.to_string()));
            let (state, account, ended) = (epoch.state(), epoch.account(), item.is_none());
            assert!(account.adds_up(), "{account}");
            if let Some(Ok(batch)) = &item {
                assert_eq!(state.account(), account);
                epoch.recycle(Clone::clone(batch));
            }
            seen.push($crate::common::Seen { item, state, account });
            if ended {
                assert!(account.held == 0 && epoch.next().is_none());
                break seen;
            }
        }
    }};
}
pub(crate) use watch;

pub fn batches_in<B>(seen: &[Seen<B>]) -> impl Iterator<Item = &B> {
    seen.iter().filter_map(|seen| seen.item.as_ref()?.as_ref().ok())
}

/// The state after each batch, as a new process would load it, with what was seen after it.
pub fn stops<B>(seen: &[Seen<B>]) -> impl Iterator<Item = (State, &[Seen<B>])> {
    let after_batch = (0..seen.len()).filter(|&at| matches!(seen[at].item, Some(Ok(_))));
    after_batch.map(|at| (reloaded(&seen[at].state), &seen[at + 1..]))
}

pub fn reloaded(state: &State) -> State {
    let text = serde_json::to_string(state).unwrap();
    assert!(text.len() < 1000);
    serde_json::from_str(&text).unwrap()
}

/// The ids that are left in an epoch, in order.
pub fn order(epoch: impl Iterator<Item = Result<Batch<u32, u32>, Error>>) -> Vec<u32> {
    epoch.flat_map(|batch| ids(&batch.unwrap())).collect()
}

pub fn message<V>(result: Result<V, Error>) -> String {
    result.err().expect("an error").to_string()
}

/// Checks the counts of the 120 orders of five things in 6,000 draws.
pub fn assert_uniform_over_120(counts: impl ExactSizeIterator<Item = f64>) {
    assert_eq!(counts.len(), 120);
    let chi_squared: f64 = counts.map(|count| (count - 50.0).powi(2) / 50.0).sum();
    // With 119 degrees of freedom, chance exceeds 185 once in 10,000 times.
    assert!(chi_squared < 185.0, "{chi_squared}");
}
