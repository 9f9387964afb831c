//! Bad input gets an error that names its cause.

use ndarray::{Array2, array};
use trainyard_boost::model::Schema;
use trainyard_boost::{Dataset, Error, Metric, Monotone, Objective, Params, Training};
use trainyard_hist::BinnedTable;

use crate::support::from_text;

#[track_caller]
fn fails<T>(result: Result<T, Error>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn labels_and_weights() {
    let table = array![[1.0], [2.0]];
    let fit = |objective, labels: &[f64]| {
        Params { objective, ..Params::default() }.fit(Dataset::new(&table, labels))
    };
    fails(fit(Objective::SquaredError, &[0.0]), "expected 2 labels, found 1");
    fails(fit(Objective::SquaredError, &[0.0, f64::NAN]), "label of row 1 is NaN");
    fails(fit(Objective::AbsoluteError, &[f64::INFINITY, 0.0]), "label of row 0 is inf");
    fails(fit(Objective::SquaredError, &[0.0, 1e-40]), "scale them");
    fails(fit(Objective::Binary, &[1.0, -1.0]), "row 1 is -1, but must be 0 or 1");
    fails(fit(Objective::Binary, &[0.5, 1.0]), "row 0 is 0.5");
    fails(fit(Objective::Multiclass { classes: 3 }, &[0.0, 3.0]), "from 0 to 2");
    fails(fit(Objective::Multiclass { classes: usize::MAX }, &[0.0, 3.0]), "outputs");
    fails(fit(Objective::Poisson, &[1.0, -1.0]), "row 1 is -1");
    fails(fit(Objective::Poisson, &[0.0, 0.0]), "every label is zero");
    let weighted = |weights: &[f64]| {
        Params::default().fit(Dataset::new(&table, &[0.0, 1.0]).weighted(weights))
    };
    fails(weighted(&[1.0, -2.0]), "weight of row 1 is -2");
    fails(weighted(&[0.0, 0.0]), "every weight is zero");
    fails(weighted(&[1.0]), "expected 2 weights");
    fails(Params::default().fit(Dataset::new(&Array2::<f32>::zeros((0, 2)), &[])), "no rows");
}

#[test]
fn offsets_queries_and_the_newer_losses() {
    let table = array![[1.0], [2.0]];
    let rows = |labels| Dataset::new(&table, labels);
    let fit = |text, data| {
        from_text(text).and_then(|params| Training::new(&params).validation(data).fit(data))
    };
    let plain = rows(&[0.0, 1.0]);
    fails(fit("objective=gamma", plain), "row 0 is 0, but must be above 0");
    fails(fit("objective=tweedie", rows(&[1.0, -1.0])), "row 1 is -1");
    fails(
        fit("objective=cross_entropy", rows(&[0.5, 1.5])),
        "row 1 is 1.5, but must be from 0 to 1",
    );
    fails(fit("objective=lambdarank", plain), "lambdarank needs queries");
    fails(fit("metrics=map", plain), "map needs queries");
    fails(fit("row_fraction=0.5 bags_by_query=true", plain), "by query needs queries");
    fails(fit("objective=xendcg", rows(&[31.0, 0.0]).with_queries(&[2])), "row 0 is 31");
    fails(fit("metrics=ndcg", rows(&[0.0, 0.5]).with_queries(&[2])), "row 1 is 0.5");
    fails(fit("objective=lambdarank label_gains=0", plain.with_queries(&[2])), "row 1 is 1");
    fails(fit("objective=lambdarank", plain.with_queries(&[1, usize::MAX])), "but there are 2");
    fails(fit("objective=l2", plain.with_offsets(&[0.0, f64::NAN])), "offset of row 1 is NaN");
    fails(fit("objective=multiclass", plain.with_offsets(&[0.0; 2])), "expected 4 offsets");
    fails(fit("objective=binary class_weights=1,2,3", plain), "expected 2 class weights");
    fails(fit("objective=binary class_weights=0,0", plain), "every weight is zero");
    fails(fit("class_weights=balanced", plain), "l2 cannot be used with class weights");
    fails(fit("objective=quantile alpha=0.5,0.1", plain), "in rising order");
    fails(fit("interactions=[0],[1]", plain), "interacting column 1 is out of range");
    fails(fit("boosting=rf", plain), "needs randomness");
    fails(fit("boosting=dart early_stopping=2", plain), "DART cannot be used with early stopping");
    fails(fit("boosting=goss row_fraction=0.5", plain), "GOSS cannot be used with bagging");
    let params = Params::default();
    let second = Training::new(&params).validation(plain).validation(rows(&[f64::NAN, 0.0]));
    fails(second.fit(plain), "validation set 2: the label of row 0");
}

#[test]
fn parameters() {
    let table = array![[1.0], [2.0]];
    let with = |change: fn(&mut Params)| {
        let mut params = Params::default();
        change(&mut params);
        params.fit(Dataset::new(&table, &[0.0, 1.0]))
    };
    fails(with(|params| params.rounds = 0), "rounds must be");
    fails(with(|params| params.learning_rate = f64::NAN), "learning_rate must be");
    fails(with(|params| params.row_fraction = 0.0), "row_fraction must be");
    fails(with(|params| params.feature_fraction = 1.5), "feature_fraction must be");
    fails(with(|params| params.objective = Objective::Quantile { alpha: 1.0 }), "alpha must be");
    fails(
        with(|params| params.objective = Objective::Multiclass { classes: 0 }),
        "classes must be",
    );
    fails(with(|params| params.early_stopping = Some(3)), "needs a validation set");
    fails(
        with(|params| (params.metrics, params.early_stopping) = (vec![], Some(3))),
        "number of metrics",
    );
    fails(
        with(|params| params.metrics = vec![Metric::AucMu]),
        "auc_mu does not suit the objective l2",
    );
    let (amounts, params) = (
        Dataset::new(&table, &[0.0, 2.5]),
        Params { metrics: vec![Metric::Auc], ..Params::default() },
    );
    fails(
        Training::new(&params).validation(amounts).fit(amounts),
        "auc does not suit the objective l2",
    );
    fails(with(|params| params.bins.categorical = vec![1]), "column 1");
    fails(with(|params| params.tree.split.l1 = -1.0), "l1 must be");
    let constrained_median = |params: &mut Params| {
        params.objective = Objective::AbsoluteError;
        params.tree.split.monotone = vec![(0, Monotone::Increasing)];
    };
    fails(with(constrained_median), "l1 cannot be used with monotone constraints");
}

#[test]
fn validation_sets_schemas_and_earlier_models() {
    let (table, wide, params) = (array![[1.0], [2.0]], array![[1.0, 2.0]], Params::default());
    let (data, new) = (Dataset::new(&table, &[0.0, 1.0]), || Training::new(&params));
    fails(
        new().validation(Dataset::new(&wide, &[0.0])).fit(data),
        "validation set: expected 1 columns, found 2",
    );
    fails(
        new().validation(Dataset::new(&table, &[0.0, f64::NAN])).fit(data),
        "validation set: the label of row 1",
    );
    let binned = BinnedTable::fit(&array![[5.0], [9.0]], None, &params.bins).unwrap();
    let binned = Dataset::new(&binned, &[0.0, 1.0]);
    fails(new().validation(binned).fit(data), "other mappers");
    fails(new().schema(Schema::new(2)).fit(data), "expected 2 columns, found 1");
    let model = params.fit(data).unwrap();
    fails(
        new().continue_from(model.clone()).fit(Dataset::new(&wide, &[0.0])),
        "expected 1 columns, found 2",
    );
    fails(new().continue_from(model.clone()).fit(binned), "need raw values");
    let binary = Params { objective: Objective::Binary, ..Params::default() };
    fails(Training::new(&binary).continue_from(model).fit(data), "its objective is `regression`");
}
