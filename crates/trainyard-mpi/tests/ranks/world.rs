//! Sums, gathers, error counts and the cache's shards.

use ndarray::Array2;
use trainyard_cache::{Batches, Params, Segment};
use trainyard_ctc::score::{Aligner, Tally};
use trainyard_mpi::{Cluster, Error, Traffic, World};

use crate::launch::{Outcome, on_one_to_four_ranks};

#[test]
fn ranks_add_up_to_one_process() {
    on_one_to_four_ranks(|world| {
        messages_of_any_length_arrive(world);
        floats_sum_exactly(world)?;
        error_counts_reduce(world)?;
        the_cache_serves_each_frame_once(world)
    });
}

fn messages_of_any_length_arrive(world: &World) {
    // The long ones take several calls to MPI.
    let of =
        |rank: usize| (0..[17_000_001, 0, 5, 9_000_000][rank]).map(move |at: u32| (at % 251) as u8);
    let ours: Vec<u8> = of(world.rank()).collect();
    let all = world.gather(&ours);
    assert_eq!(all.len(), world.size());
    assert!(all.into_iter().enumerate().all(|(rank, bytes)| bytes.into_iter().eq(of(rank))));
    assert_eq!(world.traffic(), Traffic { calls: 1, bytes: ours.len() as u64 });

    let (rank, size) = (world.rank() as i64, world.size() as i64);
    let mut values: Vec<i64> = (0..2_200_000).map(|at| (at << 32) - rank).collect();
    world.sum(&mut values);
    assert!((0..).zip(values).all(|(at, sum)| sum == (at << 32) * size - size * (size - 1) / 2));
    world.sum(&mut []);
    assert_eq!(world.gather(&[]), vec![Vec::<u8>::new(); world.size()]);
}

fn floats_sum_exactly(world: &World) -> Outcome {
    // Added as floats in rank order, the first column would lose its ones.
    let rows = [[1e8, 0.25, 0.0], [1.0, -3.0, 0.0], [-1e8, 0.5, 0.0], [1.0, 7.0, 0.0f32]];
    for scale in [1.0, 0.0, 2f32.powi(100), 2f32.powi(-120)] {
        let mut ours = rows[world.rank()].map(|value| value * scale);
        world.sum_floats(&mut ours)?;
        let exact =
            |at: usize| rows[..world.size()].iter().map(|row| f64::from(row[at])).sum::<f64>();
        assert_eq!(ours, [0, 1, 2].map(|at| exact(at) as f32 * scale));
    }
    let rank = world.size() - 1;
    let mut values = [if world.rank() == rank { f32::NAN } else { 1.0 }];
    assert_eq!(world.sum_floats(&mut values), Err(Error::NotFinite { rank }));
    let uneven = world.sum_floats(&mut vec![1.0; world.rank()]);
    assert_eq!(
        uneven.err(),
        (rank > 0).then_some(Error::Length { rank: 1, expected: 0, found: 1 })
    );
    Ok(())
}

fn error_counts_reduce(world: &World) -> Outcome {
    let score = |utterance: usize| {
        let tokens = |length, step| (0..length).map(|at| at * step % 4).collect::<Vec<usize>>();
        let (reference, hypothesis) = (tokens(utterance % 11, 1), tokens(utterance % 7, utterance));
        Tally::from(Aligner::default().align(&reference, &hypothesis).unwrap().counts())
    };
    let ours: Tally = (world.rank()..200).step_by(world.size()).map(score).sum();
    let whole: Tally = (0..200).map(score).sum();
    assert!(whole.counts().errors() > 0);
    assert_eq!(world.total(&ours)?, whole);
    Ok(())
}

fn the_cache_serves_each_frame_once(world: &World) -> Outcome {
    let segments = [0..10, 10..20, 20..70, 70..71].map(|frames| {
        Segment::new(Array2::from_shape_fn((frames.len(), 1), |(row, _)| frames.start + row))
    });
    let params = Params { batch_size: 10, shard: world.cache_shard(), ..Params::default() };
    let (mut batches, mut served) = (Batches::new(&segments, &params, 0)?, Vec::new());
    for batch in &mut batches {
        // A rank with a step more than the others would wait here for ever.
        served.extend(world.exchange(&batch?.features.column(0).to_vec())?.concat());
    }
    served.sort_unstable();
    assert_eq!(served, (0..71).collect::<Vec<usize>>());
    assert_eq!(world.total(&batches.account())?.served, 71);
    Ok(())
}
