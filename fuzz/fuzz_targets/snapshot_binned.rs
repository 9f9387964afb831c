//! Saved binned tables, which are trained on and appended to.

#![no_main]

use trainyard_boost::Dataset;
use trainyard_fuzz::{Outcome, load, payload, table, training_set};
use trainyard_hist::BinnedTable;
use trainyard_io::snapshot::Kind;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [Vec<u8>; 1] {
    let (table, _, params) = training_set();
    [payload(&BinnedTable::fit(&table, None, &params.bins).unwrap())]
}

fn run(bytes: &[u8]) -> Outcome {
    let mut binned: BinnedTable = load(Kind::BINNED_DATA, bytes)?;
    // A user would need a label for each.
    if binned.rows() > 10_000 {
        return Ok(());
    }
    binned.append(&table(12, binned.mappers().len()))?;
    let labels: Vec<_> = (0..binned.rows()).map(|row| (row % 5) as f64).collect();
    training_set().2.fit(Dataset::new(&binned, &labels))?;
    Ok(())
}
