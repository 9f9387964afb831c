//! Leaf indices, SHAP values and interaction values, against their definitions.

use ndarray::{Array2, Array4, ArrayView1, ArrayView2, Axis, ShapeBuilder, s};
use trainyard_base::testing::{at_every_level, levels, pool_at};
use trainyard_boost::model::{Child, Error, Leaf, Model, Output, Schema, Tree};
use trainyard_boost::{Shape, Table};

use crate::support::{Source, at_most, goes_left, leaf, node, stump};

const THREE_CLASSES: Output = Output::Multiclass { classes: 3 };

fn root(tree: &Tree) -> Child {
    if tree.nodes().is_empty() { Child::Leaf(0) } else { Child::Node(0) }
}

pub fn rows_under(tree: &Tree, child: Child) -> u64 {
    match child {
        Child::Leaf(leaf) => tree.leaves()[leaf as usize].count,
        Child::Node(node) => {
            let node = &tree.nodes()[node as usize];
            rows_under(tree, node.left) + rows_under(tree, node.right)
        }
    }
}

/// The expected value when only the features whose bits are in `known` are.
fn expectation(tree: &Tree, child: Child, row: ArrayView1<f64>, known: usize) -> f64 {
    let node = match child {
        Child::Leaf(leaf) => return tree.leaves()[leaf as usize].value,
        Child::Node(node) => &tree.nodes()[node as usize],
    };
    if known >> node.feature & 1 == 1 {
        let way = if goes_left(&node.rule, row[node.feature]) { node.left } else { node.right };
        return expectation(tree, way, row, known);
    }
    let part = |way| rows_under(tree, way) as f64 * expectation(tree, way, row, known);
    (part(node.left) + part(node.right)) / rows_under(tree, child) as f64
}

/// Shapley's weight for joining the set `known`, among `players`.
fn weight(known: usize, players: usize) -> f64 {
    let factorial = |n: usize| (1..=n).map(|n| n as f64).product::<f64>();
    let size = known.count_ones() as usize;
    factorial(size) * factorial(players - size - 1) / factorial(players)
}

/// Values and interactions from every set of features.
fn brute_force(model: &Model, table: ArrayView2<f64>) -> (Array2<f64>, Array4<f64>) {
    let (width, (rows, features)) = (model.output().width(), table.dim());
    let mut values = Array2::zeros((rows, width * (features + 1)));
    let mut pairs = Array4::zeros((rows, width, features, features));
    for (row, output) in ndarray::indices((rows, width)) {
        let trees = || model.trees().iter().skip(output).step_by(width);
        let worth =
            |known| trees().map(|tree| expectation(tree, root(tree), table.row(row), known)).sum();
        let worth: Vec<f64> = (0..1 << features).map(worth).collect();
        let without = |bits: usize| (0..1 << features).filter(move |known| known & bits == 0);
        values[[row, output * (features + 1) + features]] = worth[0];
        for one in 0..features {
            let gain = |known: usize| worth[known | 1 << one] - worth[known];
            let value: f64 =
                without(1 << one).map(|known| weight(known, features) * gain(known)).sum();
            values[[row, output * (features + 1) + one]] = value;
            pairs[[row, output, one, one]] = value;
            for other in (0..features).filter(|&other| other != one) {
                let joint =
                    |known| weight(known, features - 1) * (gain(known | 1 << other) - gain(known));
                let half = without(1 << one | 1 << other).map(joint).sum::<f64>() / 2.0;
                pairs[[row, output, one, other]] = half;
                pairs[[row, output, one, one]] -= half;
            }
        }
    }
    (values, pairs)
}

#[track_caller]
pub fn assert_near<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert!(!found.is_empty() && found.len() == expected.len());
    for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "at {at}: {found}, not {expected}");
    }
}

fn check_sums(model: &Model, table: &Array2<f64>) {
    let shape = (table.nrows(), model.output().width(), table.ncols() + 1);
    let values = model.shap_values(.., table).unwrap().into_shape_with_order(shape).unwrap();
    assert_near(&values.sum_axis(Axis(2)), &model.predict_raw(table).unwrap(), 1e-11);
}

/// A chain of splits of the columns in turn, each of which sends zeros on.
pub fn chain(columns: usize, splits: usize) -> Model {
    let link = |at: usize| {
        let next = if at + 1 < splits { Child::Node } else { Child::Leaf };
        node(
            at % columns,
            at_most(1.0 + (splits - at) as f64 / splits as f64),
            next(at as u32 + 1),
            Child::Leaf(at as u32),
        )
    };
    let end = |at: usize| Leaf { count: 1 + at as u64 % 7, ..leaf((at * 37 % 11) as f64 - 5.0) };
    let tree = Tree::new((0..splits).map(link).collect(), (0..=splits).map(end).collect());
    let mut model = Model::new(Schema::new(columns), Output::SquaredError).unwrap();
    model.push_round(vec![tree.unwrap()]).unwrap();
    model
}

/// Rows that leave a [`chain`] at many depths.
pub fn chain_rows(rows: usize, columns: usize) -> Array2<f64> {
    let is_high = |row: usize, column: usize| (row * 31 + column * 17) % (2 + row * row) == 1;
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        f64::from(is_high(row, column)) * (1.5 + (row % 2) as f64)
    })
}

#[test]
fn values_and_interactions_equal_brute_force() {
    for (seed, columns) in (0..12).zip([1, 2, 4, 7].into_iter().cycle()) {
        let mut source = Source::new(seed, columns, 6);
        source.chains = seed % 5 == 4;
        let output = if seed % 3 == 0 { THREE_CLASSES } else { Output::SquaredError };
        let (model, table) = (source.model(output, &[1, 2, 3, 9, 30]), source.table(35));
        let (values, pairs) = brute_force(&model, table.view());
        assert_near(&model.shap_values(.., &table).unwrap(), &values, 1e-13);
        assert_near(&model.shap_interactions(.., &table).unwrap(), &pairs, 1e-13);
        let expected = values.slice(s![0, columns..;columns + 1]);
        assert_near(&model.expected_values(..).unwrap(), expected, 1e-13);
    }
}

#[test]
fn values_add_up_to_the_raw_score_in_large_deep_and_wide_models() {
    let mut source = Source::new(1, 40, 50);
    check_sums(&source.model(THREE_CLASSES, &[63, 1, 3000]), &source.table(70));
    let mut source = Source::new(2, 20_000, 9);
    check_sums(&source.model(Output::SquaredError, &[200; 10]), &source.table(40));
    for (columns, splits) in [(3, 5000), (60, 200), (700, 700)] {
        check_sums(&chain(columns, splits), &chain_rows(40, columns));
    }
}

/// Only the deepest leaf has a value, and all features are alike, so each gets an equal part.
#[test]
fn a_path_of_many_features_keeps_its_precision() {
    for depth in [17, 80, 200] {
        let nodes = chain(depth, depth).trees()[0].nodes().to_vec();
        // Each split sends 19 rows in 20 on.
        let rows = |at: usize| (1e18 * 0.95_f64.powi(at as i32)) as u64;
        let mut leaves: Vec<_> =
            (0..depth).map(|at| Leaf { count: rows(at) - rows(at + 1), ..leaf(0.0) }).collect();
        leaves.push(Leaf { count: rows(depth), ..leaf(1.0) });
        let mut model = Model::new(Schema::new(depth), Output::SquaredError).unwrap();
        model.push_round(vec![Tree::new(nodes, leaves).unwrap()]).unwrap();
        let values = model.shap_values(.., &Array2::<f64>::zeros((1, depth))).unwrap();
        let part = (1.0 - 0.95_f64.powi(depth as i32)) / depth as f64;
        assert_near(values.slice(s![0, ..depth]), &vec![part; depth], 1e-14);
    }
}

#[test]
fn interactions_do_not_depend_on_how_many_features_other_rounds_test() {
    let mut source = Source::new(3, 300, 9);
    let (wide, table) = (source.model(Output::SquaredError, &[40, 40, 900]), source.table(34));
    let mut narrow = wide.clone();
    narrow.truncate(2);
    let pairs = wide.shap_interactions(..2, &table).unwrap();
    assert!(pairs == narrow.shap_interactions(.., &table).unwrap());
    let values = narrow.shap_values(.., &table).unwrap();
    assert_near(&pairs.sum_axis(Axis(3)), values.slice(s![.., ..300]), 1e-13);
}

fn bits<D: ndarray::Dimension>(values: &ndarray::Array<f64, D>) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

type Answers = (Array2<u32>, Vec<u64>, Vec<u64>);

fn answers<T: trainyard_hist::Value>(model: &Model, table: Table<T>) -> Answers {
    let values = model.shap_values(.., table).unwrap();
    let pairs = model.shap_interactions(.., table).unwrap();
    (model.leaf_indices(.., table).unwrap(), bits(&values), bits(&pairs))
}

/// The offsets, indices and values of the rows' nonzero entries.
fn compress(table: ArrayView2<f32>) -> (Vec<usize>, Vec<u32>, Vec<f32>) {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in table.rows() {
        for (index, &value) in (0..).zip(row).filter(|(_, value)| **value != 0.0) {
            indices.push(index);
            values.push(value);
        }
        offsets.push(values.len());
    }
    (offsets, indices, values)
}

#[test]
fn the_bits_are_the_same_for_any_layout_vector_width_and_threads() {
    let mut source = Source::new(4, 9, 30);
    let model = source.model(THREE_CLASSES, &[20, 1, 300]);
    for rows in [0, 3, 290] {
        let table = source.table(rows).mapv(|value| value as f32);
        let expected = answers(&model, (&table.mapv(f64::from)).into());
        let shape = Shape { rows, columns: 9 };
        let by_column = Array2::from_shape_fn((rows, 9).f(), |at| table[at]);
        let columns: Vec<_> = table.columns().into_iter().map(|column| column.to_vec()).collect();
        let slices: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        let (csr, csc) = (compress(table.view()), compress(table.t()));
        for (layout, table) in [
            ("column-major", by_column.view().into()),
            ("columns", Table::from_columns(&slices).unwrap()),
            ("csr", Table::from_csr(shape, &csr.0, &csr.1, &csr.2).unwrap()),
            ("csc", Table::from_csc(shape, &csc.0, &csc.1, &csc.2).unwrap()),
        ] {
            assert!(answers(&model, table) == expected, "{layout}, {rows} rows");
        }
        for (level, threads) in levels().into_iter().zip([1, 2, 5, 3]) {
            let found = pool_at(level, threads).install(|| answers(&model, (&table).into()));
            assert!(found == expected, "{level:?}, {rows} rows");
        }
    }
}

#[test]
fn a_row_alone_has_the_bits_that_it_has_in_a_table() {
    let mut source = Source::new(5, 30, 30);
    let drawn = (source.model(THREE_CLASSES, &[63, 2, 1, 500]), source.table(40));
    for (model, table) in [drawn, (chain(45, 120), chain_rows(40, 45))] {
        let together = model.shap_values(.., &table).unwrap();
        at_every_level(|| {
            let mut alone = Array2::from_elem(together.dim(), f64::NAN);
            for (row, values) in table.rows().into_iter().zip(alone.rows_mut()) {
                model.shap_values_row(.., &row.to_vec(), values.into_slice().unwrap()).unwrap();
            }
            assert!(bits(&alone) == bits(&together));
        });
    }
}

#[test]
fn leaf_indices_name_the_leaves_that_rows_reach() {
    let mut source = Source::new(6, 8, 40);
    let model = source.model(THREE_CLASSES, &[31, 1, 2, 700, 31]);
    for rows in [1, 600] {
        let table = source.table(rows);
        let expected = Array2::from_shape_fn((rows, 15), |(row, tree)| {
            let (tree, row) = (&model.trees()[tree], table.row(row));
            let mut child = root(tree);
            loop {
                let node = match child {
                    Child::Leaf(leaf) => return leaf,
                    Child::Node(node) => &tree.nodes()[node as usize],
                };
                child =
                    if goes_left(&node.rule, row[node.feature]) { node.left } else { node.right };
            }
        });
        assert_eq!(model.leaf_indices(.., &table).unwrap(), expected);
        assert_eq!(model.leaf_indices(1..=3, &table).unwrap(), expected.slice(s![.., 3..12]));
        assert_eq!(model.leaf_indices(2..2, &table).unwrap().dim(), (rows, 0));
    }
}

#[test]
fn some_rounds_overwrite_a_buffer_of_any_order_as_a_model_of_them_would() {
    let mut source = Source::new(7, 5, 10);
    let (model, table) = (source.model(THREE_CLASSES, &[9, 20, 1, 12, 7]), source.table(50));
    let mut part = Model::new(model.schema().clone(), THREE_CLASSES).unwrap();
    for round in model.trees()[3..12].chunks(3) {
        // Explaining between rounds must not leave a stale plan behind.
        part.shap_values(.., &table).unwrap();
        part.push_round(round.to_vec()).unwrap();
    }
    let mut values = Array2::from_elem((50, 18).f(), f64::NAN);
    model.shap_values_into(1..4, &table, values.view_mut()).unwrap();
    assert_eq!(values, part.shap_values(.., &table).unwrap());
    let mut pairs = Array4::from_elem((50, 3, 5, 5).f(), f64::NAN);
    model.shap_interactions_into(1..4, &table, pairs.view_mut()).unwrap();
    assert_eq!(pairs, part.shap_interactions(.., &table).unwrap());
    let mut leaves = Array2::from_elem((50, 9).f(), u32::MAX);
    model.leaf_indices_into(1..4, &table, leaves.view_mut()).unwrap();
    assert_eq!(leaves, part.leaf_indices(.., &table).unwrap());
}

#[test]
fn memory_beyond_the_output_does_not_grow_with_the_rows() {
    let mut source = Source::new(8, 6, 10);
    let model = source.model(Output::SquaredError, &[15; 3]);
    let mut peak = |rows| {
        let (table, mut values) = (source.table(rows), Array2::zeros((rows, 7)));
        let explain = || model.shap_values_into(.., &table, values.view_mut()).unwrap();
        pool_at(levels()[0], 1).install(|| allocation_counter::measure(explain)).bytes_max
    };
    let [_building, few, many] = [2000, 2000, 20_000].map(&mut peak);
    assert!(few > 0 && many == few, "{few}, {many}");
}

#[test]
fn a_tree_without_row_counts_is_named() {
    let mut model = chain(1, 3);
    model.push_round(stump(Schema::new(1), 0, at_most(0.0)).trees().to_vec()).unwrap();
    let table = Array2::<f64>::zeros((9, 1));
    let error = model.shap_values(.., &table).unwrap_err();
    assert_eq!(error, Error::NoRowCounts { tree: 1, node: 0 });
    assert!(error.to_string().contains("`leaf_count`), but tree 1 records none"), "{error}");
    assert_eq!(model.shap_interactions(.., &table).unwrap_err(), error);
    assert_eq!(model.shap_values_row(.., &[0.0], &mut [0.0; 2]).unwrap_err(), error);
    assert!(model.shap_values(..1, &table).is_ok() && model.leaf_indices(.., &table).is_ok());
}

#[test]
fn wrong_sizes_are_errors() {
    let (model, table) = (chain(2, 3), Array2::<f32>::zeros((4, 2)));
    let narrow = table.slice(s![.., ..1]);
    let columns = Error::ColumnCount { found: 1, expected: 2 };
    assert_eq!(model.shap_values(.., narrow).unwrap_err(), columns);
    assert_eq!(model.shap_interactions(.., narrow).unwrap_err(), columns);
    assert_eq!(model.leaf_indices(.., narrow).unwrap_err(), columns);
    assert_eq!(model.shap_values_row(.., &[0.0], &mut [0.0; 3]).unwrap_err(), columns);
    assert_eq!(model.shap_values(..2, &table), Err(Error::RoundRange { range: 0..2, rounds: 1 }));
    for outcome in [
        model.shap_values_into(.., &table, Array2::zeros((4, 2)).view_mut()),
        model.shap_values_row(.., &[0.0, 0.0], &mut [0.0; 2]),
        model.shap_interactions_into(.., &table, Array4::zeros((4, 1, 3, 3)).view_mut()),
        model.leaf_indices_into(.., &table, Array2::zeros((3, 1)).view_mut()),
    ] {
        assert!(matches!(outcome, Err(Error::ResultShape { .. })), "{outcome:?}");
    }
}
