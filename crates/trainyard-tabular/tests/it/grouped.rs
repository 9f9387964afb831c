//! Offsets and groups, in one process and on several ranks.

use std::ops::Range;
use std::sync::{Barrier, Mutex};

use trainyard_boost::{Objective, Params, Scheme};
use trainyard_hist::{Alone, Cluster};
use trainyard_tabular::{Fit, Options, Predictor, Roles, Source, Unlabelled, Value};

use crate::support::{csv, text};

fn searches(rows: Range<usize>) -> Source {
    let line =
        |row: usize| format!("q{},{},{},{}", row / 10, row * 7 % 10, row % 3, row * 7 % 10 / 3);
    csv("query,x,prior,grade", rows.len(), |row| line(rows.start + row))
}

fn roles() -> Roles {
    Roles { offset: Some("prior".into()), group: Some("query".into()), ..Roles::label("grade") }
}

fn ranking() -> Params {
    Params { objective: Objective::LambdaRank, rounds: 5, ..Params::default() }
}

#[test]
fn a_row_needs_its_offset_as_a_table_does() {
    let model = Fit::new(&roles(), &ranking()).fit(searches(0..300)).unwrap().trained.model;
    let predictor = Predictor::new(model);
    let of_table = predictor.predict(text("x,prior\n9,0\n9,2.5\n")).unwrap().values;
    assert_eq!(of_table[[0, 0]] + 2.5, of_table[[1, 0]]);
    let row = [("x", "9"), ("Prior", "2.5")];
    assert_eq!(predictor.predict_row(row).unwrap(), [of_table[[1, 0]]]);
    let explained: f64 = predictor.shap_values_row(row).unwrap().iter().sum();
    assert!((explained - of_table[[1, 0]]).abs() < 1e-9);
    assert!(predictor.predict_row([("x", 9)]).unwrap_err().to_string().contains("\"prior\""));
    let missing = predictor.predict_row([("x", Value::Integer(9)), ("prior", Value::Missing)]);
    assert!(missing.unwrap_err().to_string().contains("offset is missing"));
}

#[test]
fn a_table_without_roles_gives_its_queries() {
    let queries = |lines: &str| {
        Unlabelled::read(text(lines), &Options::default(), &Roles::default()).unwrap().queries()
    };
    assert_eq!(queries("1 qid:7 1:1\n0 qid:7 1:2\n0 qid:3 1:2\n").unwrap(), Some(vec![2, 1]));
    assert_eq!(queries("1 1:1\n").unwrap(), None);
    assert!(queries("1 1:1\n0 qid:7 1:2\n").is_err());
}

/// One of two threads.
#[derive(Debug)]
struct Rank<'a>(usize, &'a (Barrier, Mutex<[Vec<u8>; 2]>));

impl Cluster for Rank<'_> {
    fn rank(&self) -> usize {
        self.0
    }

    fn size(&self) -> usize {
        2
    }

    fn sum(&self, values: &mut [i64]) {
        let all = (self as &dyn Cluster).gather_values(values);
        values.iter_mut().enumerate().for_each(|(at, value)| *value = all[0][at] + all[1][at]);
    }

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let (barrier, posted) = self.1;
        posted.lock().unwrap()[self.0] = bytes.to_vec();
        barrier.wait();
        let all = posted.lock().unwrap().to_vec();
        barrier.wait();
        all
    }
}

fn on_two_ranks<R: Send>(task: impl Fn(&Rank) -> R + Sync) -> [R; 2] {
    let shared = (Barrier::new(2), Mutex::default());
    let run = |rank| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build()
            .unwrap()
            .install(|| task(&Rank(rank, &shared)))
    };
    std::thread::scope(|scope| {
        [0, 1].map(|rank| scope.spawn(move || run(rank))).map(|thread| thread.join().unwrap())
    })
}

#[test]
fn ranks_hold_out_and_validate_as_one_process_does() {
    let (roles, params) = (roles(), ranking());
    let fit = |rows, cluster: &dyn Cluster| {
        let fit = Fit::new(&roles, &params).cluster(cluster).hold_out(Scheme::Folds(3));
        let fit = if cluster.rank() == 0 {
            fit.validation(searches(0..50))
        } else {
            fit.validation_elsewhere()
        };
        let fitted = fit.training_metrics().fit(searches(rows)).unwrap();
        (fitted.trained, fitted.held_out.unwrap().found.history)
    };
    let alone = fit(0..300, &Alone);
    assert_eq!(
        on_two_ranks(|rank| fit([0..20, 20..300][rank.0].clone(), rank)),
        [alone.clone(), alone]
    );
}

#[test]
fn a_query_on_two_ranks_is_refused_by_both() {
    let (roles, params) = (roles(), ranking());
    let refusal = |rank: &Rank| {
        let part = searches([0..25, 25..300][rank.0].clone());
        Fit::new(&roles, &params).cluster(rank).fit(part).unwrap_err().to_string()
    };
    for message in on_two_ranks(refusal) {
        assert!(message.contains("line 2") && message.contains("earlier rank"), "{message}");
    }
}
