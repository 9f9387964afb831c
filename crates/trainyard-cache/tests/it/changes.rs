//! Resuming from any rank's state, on any ranks and workers, with any batch size or budget.

use proptest::prelude::*;
use trainyard_cache::{
    Batches, Capacity, Context, Error, Params, Sampler, SequenceBatches, SequenceParams, Shard,
    State, Stream, Worker,
};

use crate::common::*;

/// One set of settings, and where a job stops under it.
#[derive(Clone, Copy, Debug)]
struct Stage {
    ranks: usize,
    workers: Option<usize>,
    size: usize,
    pool: usize,
    in_bytes: bool,
    steps: usize,
    saving_rank: usize,
}

#[derive(Clone, Debug)]
struct Job {
    corpus: Corpus,
    access: Access,
    by_frames: bool,
    shuffle: bool,
    seed: u64,
    context: usize,
    stages: Vec<Stage>,
}

/// The ids in each batch that a worker served, and its state after each number of them.
#[derive(Debug)]
struct Served {
    batches: Vec<Vec<u32>>,
    states: Vec<State>,
}

fn any_stage() -> impl Strategy<Value = Stage> {
    let ranks = prop_oneof![Just(1), 1..6usize];
    let workers = prop::option::weighted(0.3, 1..4usize);
    let pool = prop_oneof![1..8usize, 1..200usize];
    let stop = (prop_oneof![0..4usize, 0..90usize], 0..6usize);
    (ranks, workers, 1..12usize, pool, prop::bool::weighted(0.15), stop).prop_map(
        |(ranks, workers, size, pool, in_bytes, (steps, rank))| Stage {
            ranks,
            workers,
            size,
            pool,
            in_bytes,
            steps,
            saving_rank: rank % ranks,
        },
    )
}

fn any_job() -> impl Strategy<Value = Job> {
    let lengths = prop::collection::vec(prop_oneof![0..3usize, 0..30usize], 0..70);
    let unreadable = prop_oneof![2 => Just(vec![]), 1 => prop::collection::vec(0..40usize, 1..4)];
    let access = prop_oneof![Access::any(2), Access::any(1)];
    let stages = prop::collection::vec(any_stage(), 2..6);
    (lengths, unreadable, access, any::<(bool, bool, u64)>(), 0..3usize, stages).prop_map(
        |(lengths, unreadable, access, (by_frames, shuffle, seed), context, mut stages)| {
            for stage in &mut stages {
                if !matches!(access, Access::IndexedWithLengths) {
                    stage.workers = None;
                    stage.in_bytes &= unreadable.is_empty();
                }
                if matches!(access, Access::Indexed | Access::Stream) {
                    (stage.ranks, stage.saving_rank) = (1, 0);
                }
            }
            let mut segments = numbered(&lengths);
            if !by_frames {
                segments.retain(|segment| segment.frames() > 0);
            }
            let corpus = Corpus { segments, unreadable };
            Job { corpus, access, by_frames, shuffle, seed, context, stages }
        },
    )
}

macro_rules! serve {
    ($kind:ident, $source:expr, $params:expr, $from:expr, $worker:expr, $ids:expr) => {{
        let epoch = match ($from, $worker) {
            (None, None) => $kind::new($source, $params, 3),
            (None, Some(worker)) => $kind::for_worker($source, $params, 3, worker),
            (Some(state), None) => $kind::resume($source, $params, state),
            (Some(state), Some(worker)) => $kind::resume_worker($source, $params, state, worker),
        }?;
        let mut states = vec![epoch.state()];
        let seen = watch!(epoch);
        let after_batches = seen.iter().filter(|seen| matches!(seen.item, Some(Ok(_))));
        states.extend(after_batches.map(|seen| seen.state.clone()));
        Ok(Served { batches: batches_in(&seen).map($ids).collect(), states })
    }};
}

impl Job {
    fn serve(
        &self,
        stage: Stage,
        rank: usize,
        worker: Option<Worker>,
        from: Option<&State>,
    ) -> Result<Served, Error> {
        let (shard, shuffle, seed) =
            (Shard { rank, world_size: stage.ranks }, self.shuffle, self.seed);
        if !self.by_frames {
            let (max_frames, pool_frames) = (26 + 4 * stage.size, stage.pool);
            let params =
                SequenceParams { max_frames, pool_frames, shuffle, seed, shard, queue: None };
            return with_source!(self.corpus, self.access, |source| {
                serve!(SequenceBatches, source, &params, from, worker, |batch| {
                    assert!(batch.len() * batch.lengths().max().unwrap_or(0) <= max_frames);
                    batch.targets.to_vec()
                })
            });
        }
        let capacity = match stage.in_bytes {
            true => Capacity::Bytes(10_000 + 20 * stage.pool),
            false => Capacity::Frames(stage.pool),
        };
        let context = Context { left: self.context, right: self.context };
        let params = Params { capacity, shuffle, seed, context, shard, ..shuffled(1, stage.size) };
        with_source!(self.corpus, self.access, |source| {
            serve!(Batches, source, &params, from, worker, |batch| {
                assert!(batch.len() <= stage.size);
                for (row, origin) in batch.features.rows().into_iter().zip(&batch.origins) {
                    let ids = self.corpus.segments[origin.segment].targets();
                    let near = origin.frame..=origin.frame + 2 * self.context;
                    let near =
                        near.map(|at| ids[at.saturating_sub(self.context).min(ids.len() - 1)]);
                    assert!(row.iter().step_by(2).copied().eq(near));
                }
                batch.targets.to_vec()
            })
        })
    }

    /// What each worker of each rank serves.
    fn serve_all(&self, stage: Stage, from: Option<&State>) -> Result<Vec<Vec<Served>>, Error> {
        let workers = |rank| {
            let worker = |index| stage.workers.map(|count| Worker { index, count });
            let all = 0..stage.workers.unwrap_or(1);
            all.map(|index| self.serve(stage, rank, worker(index), from)).collect()
        };
        (0..stage.ranks).map(workers).collect()
    }

    fn readable(&self) -> Vec<u32> {
        let all = self.corpus.segments.iter().enumerate();
        let sound = all.filter(|(index, _)| !self.corpus.unreadable.contains(index));
        sound.flat_map(|(_, segment)| segment.targets().to_vec()).collect()
    }
}

fn saved_and_loaded(state: &State) -> State {
    let text = serde_json::to_string(state).unwrap();
    assert!(text.len() < 2000);
    serde_json::from_str(&text).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, ..quick() })]

    #[test]
    fn every_frame_is_served_once_over_any_changes(job in any_job()) {
        let (mut served, mut state, mut steps) = (Vec::<u32>::new(), None, 0);
        for &stage in &job.stages {
            let ranks = match job.serve_all(stage, state.as_ref()) {
                Err(Error::Rejections) if !job.corpus.unreadable.is_empty() => return Ok(()),
                ranks => ranks.unwrap(),
            };
            let steps_of = |rank: &Vec<Served>| Vec::from_iter(rank.iter().map(|w| w.batches.len()));
            prop_assert!(ranks.iter().all(|rank| steps_of(rank) == steps_of(&ranks[0])));
            let rest = ranks.iter().flatten().flat_map(|worker| worker.batches.concat());
            prop_assert_eq!(sorted(served.iter().copied().chain(rest)), job.readable());

            let mut states = Vec::new();
            for (rank, workers) in ranks.iter().enumerate() {
                for (index, worker) in workers.iter().enumerate() {
                    let taken = (stage.steps + index % 2).min(worker.batches.len());
                    served.extend(worker.batches[..taken].concat());
                    if rank == stage.saving_rank {
                        states.push(saved_and_loaded(&worker.states[taken]));
                        steps += taken as u64;
                    }
                }
            }
            let joined = saved_and_loaded(&State::join(&states).unwrap());
            prop_assert_eq!(joined.steps(), steps);
            state = Some(joined);
        }
    }

    #[test]
    fn with_nothing_changed_any_ranks_state_gives_the_same_batches(job in any_job()) {
        let (first, second) = (Stage { workers: None, ..job.stages[0] }, job.stages[1]);
        let before = job.serve(first, first.saving_rank, None, None).unwrap();
        let change = &before.states[first.steps.min(before.batches.len())];
        for from in [None, Some(change)] {
            let ranks = match job.serve_all(second, from) {
                Err(Error::Rejections) if !job.corpus.unreadable.is_empty() => return Ok(()),
                ranks => ranks.unwrap(),
            };
            for (index, saver) in ranks[second.saving_rank].iter().enumerate() {
                let taken = second.steps.min(saver.batches.len());
                let state = saved_and_loaded(&saver.states[taken]);
                let worker = second.workers.map(|count| Worker { index, count });
                for (rank, whole) in ranks.iter().enumerate() {
                    let again = job.serve(second, rank, worker, Some(&state)).unwrap();
                    prop_assert_eq!(&again.batches[..], &whole[index].batches[taken..]);
                    if let Some(later) = again.states.get(1) {
                        let later = saved_and_loaded(later);
                        let once_more = job.serve(second, rank, worker, Some(&later)).unwrap();
                        prop_assert_eq!(&once_more.batches[..], &again.batches[1..]);
                    }
                }
            }
        }
    }
}

fn skewed(count: usize) -> Vec<usize> {
    (0..count).map(|index| 100 + (index * 7919 % 1009).pow(2) / 350).collect()
}

fn on_rank(rank: usize, world_size: usize) -> SequenceParams {
    SequenceParams { shard: Shard { rank, world_size }, ..SequenceParams::default() }
}

#[test]
fn ranks_get_like_work_in_each_step_and_pad_no_more_than_one_rank() {
    let lengths = skewed(30_001);
    let shapes = |rank, ranks| {
        let batches = Sampler::new(&lengths, &on_rank(rank, ranks), 0).unwrap();
        Vec::from_iter(batches.map(|batch| (batch.len(), lengths[batch[0]])))
    };
    let ranks = Vec::from_iter((0..8).map(|rank| shapes(rank, 8)));
    let work = |step: usize| ranks.iter().map(move |rank| rank[step].0 * rank[step].1.pow(2));
    let slowest: usize = (0..ranks[0].len()).map(|step| work(step).max().unwrap()).sum();
    let all: usize = (0..ranks[0].len()).flat_map(work).sum();
    assert!(slowest * 8 * 100 < all * 102);
    let padded = |shapes: Vec<(usize, usize)>| shapes.iter().map(|(n, t)| n * t).sum::<usize>();
    assert!(padded(ranks.concat()) * 100 < padded(shapes(0, 1)) * 101);
}

#[test]
fn a_sampler_gives_the_indices_of_the_batches() {
    let (lengths, params) = (skewed(60), SequenceParams { max_frames: 4000, ..on_rank(1, 3) });
    let segments = numbered(&lengths);
    let batches = SequenceBatches::new(&segments, &params, 2).unwrap();
    let sampler = Sampler::new(&lengths, &params, 2).unwrap();
    assert!(sampler.eq(batches.map(|batch| batch.unwrap().segments)));
    let narrow = SequenceParams { max_frames: 100, ..params };
    assert!(message(Sampler::new(&lengths, &narrow, 0)).starts_with("segment 1 has"));
}

#[test]
fn a_state_stays_small_over_forty_changes() {
    let (lengths, mut served) = (skewed(3000), Vec::new());
    let mut state = Sampler::new(&lengths, &on_rank(0, 1), 0).unwrap().state();
    for change in 0..=40 {
        let (ranks, from) = (2 + change % 3, state.clone());
        for rank in 0..ranks {
            let mut sampler = Sampler::resume(&lengths, &on_rank(rank, ranks), &from).unwrap();
            served.extend(sampler.by_ref().take(if change < 40 { 1 } else { 3000 }).flatten());
            state = sampler.state();
        }
    }
    assert_eq!(sorted(served), Vec::from_iter(0..3000));
    assert!(serde_json::to_string(&state).unwrap().len() < 4000);
}

#[test]
fn what_one_worker_cannot_know_is_refused() {
    let (segments, params) = (numbered(&[9; 9]), shuffled(10, 3));
    let worker = |index| Worker { index, count: 2 };
    let state = |index| Batches::for_worker(&segments, &params, 0, worker(index)).unwrap().state();
    assert!(message(Batches::resume(&segments, &params, &state(1))).contains("worker 1 of 2"));
    for states in [vec![], vec![state(0)], vec![state(1), state(1)]] {
        assert!(matches!(State::join(&states), Err(Error::NotAllWorkers)));
    }
    let stream = Stream::with_lengths([9; 9], &segments);
    assert!(matches!(Batches::for_worker(stream, &params, 0, worker(0)), Err(Error::NeedsIndex)));
    assert!(message(Batches::for_worker(&segments, &params, 0, worker(2))).contains("worker is 2"));
}
