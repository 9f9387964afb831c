//! Estimates how a fit would spread over more cores than the machine has: `cores WORKLOAD THREADS`.
//!
//! It fits a tree workload on one thread with the work cut as for `THREADS`, and times every task.
//! What threads lose to handing work over and to sharing memory is not in the estimate.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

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

/// The least of each time, over runs that all have the same steps.
fn least(mut run: impl FnMut() -> Result<Vec<Stretch>>) -> Result<Vec<Stretch>> {
    let mut least = run()?;
    for _ in 1..RUNS {
        for (least, stretch) in least.iter_mut().zip(run()?) {
            least.serial = least.serial.min(stretch.serial);
            least.tasks.iter_mut().zip(stretch.tasks).for_each(|(a, b)| *a = b.min(*a));
        }
    }
    Ok(least)
}

/// Prints the serial work before each place in the source, and the work and the waiting in it.
fn print_places(stretches: &[Stretch], threads: usize) {
    let mut places = BTreeMap::<_, (usize, [Duration; 3])>::new();
    for stretch in stretches {
        let (steps, [serial, work, waiting]) = places.entry(stretch.place).or_default();
        let tasks: Duration = stretch.tasks.iter().sum();
        *steps += 1;
        *serial += stretch.serial;
        *work += tasks;
        *waiting += duration(stretch).saturating_sub(tasks / threads as u32);
    }
    let mut places = Vec::from_iter(places);
    places.sort_by_key(|&(_, (_, [serial, _, waiting]))| Reverse(serial + waiting));
    println!("\n   steps  serial before       work    waiting  place");
    for (place, (steps, [serial, work, waiting])) in places {
        println!("{steps:8} {serial:14.1?} {work:10.1?} {waiting:10.1?}  {place}");
    }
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
            let data = Dataset::new(train.table()?, &train.labels);
            let (model, stretches) = record(|| params.fit(data));
            anyhow::Ok(model.map(|_| stretches)?)
        })
    };
    let alone: Duration = least(|| fit_as_for(1))?.iter().map(|whole| whole.serial).sum();
    let stretches = least(|| fit_as_for(threads))?;
    let serial: Duration = stretches.iter().map(|stretch| stretch.serial).sum();
    let work: Duration = stretches.iter().flat_map(|stretch| &stretch.tasks).sum();
    let spread = serial + stretches.iter().map(duration).sum();

    let share = |time: Duration| 100.0 * time.div_duration_f64(alone);
    let even = 100.0 / threads as f64;
    println!("{workload}: {alone:.3?} on one thread, and {} parallel steps", stretches.len() - 1);
    println!("all work, when cut for {threads} threads: {:.1}%", share(serial + work));
    println!("serial stretches: {:.1}%", share(serial));
    println!("on {threads} threads: {:.1}%, where an even spread gives {even:.1}%", share(spread));
    println!("speed-up: {:.1}", alone.div_duration_f64(spread));
    // Amdahl's law, solved for the serial share.
    println!("share that is not spread: {:.1}%", 100.0 * (share(spread) - even) / (100.0 - even));
    print_places(&stretches, threads);
    Ok(())
}
