//! Estimates how a fit would spread over more cores than the machine has: `cores WORKLOAD THREADS`.
//!
//! It fits a tree workload on one thread with the work cut as for `THREADS`, and times every task.
//! What threads lose to handing work over and to sharing memory is not in the estimate.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rayon::ThreadPoolBuilder;
use trainyard_benches::trees::{Part, Settings};
use trainyard_benches::{arguments, inputs};
use trainyard_boost::Dataset;
use trainyard_hist::parallel::stretches::{Stretch, record};

/// Fits of each kind. Every time is the least of so many, which removes interruptions.
const RUNS: usize = 3;

/// When the last task ends, if each goes to the first free thread.
fn duration(stretch: &Stretch) -> Duration {
    let mut ends = vec![Duration::ZERO; stretch.threads];
    for &task in &stretch.tasks {
        *ends.iter_mut().min().expect("a stretch has threads") += task;
    }
    ends.into_iter().max().unwrap_or_default()
}

fn main() -> Result<()> {
    let (workload, threads) = arguments().context("give a workload and a number of threads")?;
    let threads: usize = threads.parse().context("the number of threads")?;
    ensure!(threads > 1, "give at least two threads");
    let folder = inputs().join("trees").join(&workload);
    let settings = Settings::load(&folder)?;
    ensure!(!settings.is_double && !settings.is_weighted, "give a workload of unweighted f32");
    let (params, train) =
        (settings.params()?, Part::<f32>::load(&folder, "train", settings.columns)?);
    let fit_as_for = |threads| {
        ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
            let (data, start) = (Dataset::new(train.table()?, &train.labels), Instant::now());
            let (model, stretches) = record(|| params.fit(data));
            anyhow::Ok((start.elapsed(), model.map(|_| stretches)?))
        })
    };

    let (mut alone, mut serial, mut least) = (Duration::MAX, Duration::MAX, None);
    for _ in 0..RUNS {
        alone = alone.min(fit_as_for(1)?.0);
        let (whole, stretches) = fit_as_for(threads)?;
        serial = serial.min(whole - stretches.iter().flat_map(|all| &all.tasks).sum());
        let least: &mut Vec<Stretch> = least.get_or_insert_with(|| stretches.clone());
        for (least, stretch) in least.iter_mut().zip(stretches) {
            least.tasks.iter_mut().zip(stretch.tasks).for_each(|(a, b)| *a = b.min(*a));
        }
    }
    let stretches = least.unwrap_or_default();
    let longest: Duration = stretches.iter().filter_map(|all| all.tasks.iter().max()).sum();
    let spread = serial + stretches.iter().map(duration).sum();

    let share = |time: Duration| 100.0 * time.div_duration_f64(alone);
    let even = 100.0 / threads as f64;
    println!("{workload}: {alone:.3?} on one thread, and {} parallel steps", stretches.len());
    println!("serial stretches: {:.1}%", share(serial));
    println!("with the longest task of each step: {:.1}%", share(serial + longest));
    println!("on {threads} threads: {:.1}%, where an even spread gives {even:.1}%", share(spread));
    println!("speed-up: {:.1}", alone.div_duration_f64(spread));
    // Amdahl's law, solved for the serial share.
    println!("share that is not spread: {:.1}%", 100.0 * (share(spread) - even) / (100.0 - even));
    Ok(())
}
