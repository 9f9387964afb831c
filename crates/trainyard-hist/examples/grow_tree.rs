//! Grows one regression tree, depth first, with nothing but this crate, and prints it.

use ndarray::Array2;
use trainyard_hist::{BinParams, BinnedTable, Error, Leaves, Subset, Test, TreeParams};

fn main() -> Result<(), Error> {
    let table =
        Array2::from_shape_fn((1000, 2), |(row, column)| [row % 40, row / 40][column] as f32);
    let label = |x: ndarray::ArrayView1<f32>| if x[0] < 10.0 { 1.0 } else { x[1] / 5.0 };
    // Of the squared error at a prediction of zero.
    let gradients: Vec<f32> = table.rows().into_iter().map(|x| -label(x)).collect();

    let binned = BinnedTable::fit(&table, None, &BinParams::default())?;
    let mut leaves =
        Leaves::new(&binned, &TreeParams { max_depth: Some(3), ..TreeParams::default() })?;
    leaves.start(&gradients, None, Subset::default())?;
    grow(&mut leaves, &binned, 0, "")
}

fn grow(leaves: &mut Leaves, binned: &BinnedTable, leaf: usize, indent: &str) -> Result<(), Error> {
    let Some(split) = leaves.best_split(leaf).cloned() else {
        println!("{indent}{:.2} ({} rows)", leaves.value(leaf)?, leaves.totals(leaf)?.count);
        return Ok(());
    };
    let feature = split.rule.feature;
    match &split.rule.test {
        Test::AtMost { bin, .. } => {
            println!(
                "{indent}if x{feature} <= {}",
                binned.mappers()[feature].bounds()[*bin as usize]
            );
        }
        Test::OneOf(bins) => println!("{indent}if x{feature} is in the bins {bins:?}"),
    }
    let right = leaves.split(leaf, &split.rule)?;
    grow(leaves, binned, leaf, &format!("{indent}  "))?;
    println!("{indent}else");
    grow(leaves, binned, right, &format!("{indent}  "))
}
