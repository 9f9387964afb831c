//! A lack of memory is an error. Each test runs again in a process whose memory is capped.

use std::process::Command;

use ndarray::Array2;
use trainyard_boost::model::{self, Output, Schema};
use trainyard_boost::{CustomObjective, Dataset, Error, Model, Objective, Params, Training};

use crate::support::column;

fn under_cap(megabytes: usize, test: impl FnOnce()) {
    const CAPPED: &str = "TRAINYARD_TEST_IS_CAPPED";
    if std::env::var_os(CAPPED).is_some() {
        return test();
    }
    let script = format!("ulimit -v {} && exec \"$@\"", megabytes * 1000);
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh"]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(CAPPED, "");
    // Each thread's stack and heap would count against the cap.
    let run = command.env("RAYON_NUM_THREADS", "1").env("MALLOC_ARENA_MAX", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&run.stdout).contains("1 passed"), "{run:?}");
}

#[derive(Debug)]
struct Wide(usize);

impl CustomObjective for Wide {
    fn outputs(&self) -> usize {
        self.0
    }

    fn derivatives(&self, labels: &[f64], _: &[f64], gradients: &mut [f32], hessians: &mut [f32]) {
        gradients.iter_mut().zip(labels.iter().cycle()).for_each(|(to, &label)| *to = label as f32);
        hessians.fill(1.0);
    }

    fn loss(&self, _: f64, _: &[f64]) -> f64 {
        0.0
    }
}

#[test]
fn rows_times_classes() {
    under_cap(6000, || {
        let labels: Vec<f64> = (0..60_000).map(f64::from).collect();
        let (table, few) = (column(&labels), column(&labels[..2]));
        let (data, few) = (Dataset::new(&table, &labels), Dataset::new(&few, &labels[..2]));
        let objective = Objective::Multiclass { classes: 60_000 };
        let params = Params { objective, ..Params::default() };
        let what = "the scores of 60000 rows times 60000 outputs".into();
        let lack = model::Error::OutOfMemory { what, bytes: 28_800_000_000 };
        assert_eq!(params.fit(data), Err(lack.clone().into()));
        let validated = Training::new(&params).validation(data).fit(few);
        assert_eq!(validated, Err(Error::Validation(Box::new(lack.clone().into()))));
        let model = Model::new(Schema::new(1), Output::Multiclass { classes: 60_000 }).unwrap();
        assert_eq!(model.predict(&table), Err(lack));
    });
}

#[test]
fn the_derivatives_of_a_custom_objective() {
    under_cap(1000, || {
        let (table, labels) = (Array2::<f32>::zeros((10_000, 1)), vec![0.0; 10_000]);
        let params = Params::default();
        let training = Training::new(&params).custom_objective(&Wide(9000));
        let message = training.fit(Dataset::new(&table, &labels)).unwrap_err().to_string();
        assert!(message.contains("360 MB for the derivatives"), "{message}");
    });
}

#[test]
fn classes_times_rounds() {
    under_cap(120, || {
        let labels: Vec<f64> = (0..16).map(f64::from).collect();
        let mut params = Params { rounds: usize::MAX, ..Params::default() };
        (params.tree.split.min_rows, params.bins.min_rows_per_bin) = (1, 1);
        let training = Training::new(&params).custom_objective(&Wide(1000));
        let table = column(&labels);
        let message = training.fit(Dataset::new(&table, &labels)).unwrap_err().to_string();
        assert!(message.contains("for a model of more than"), "{message}");
    });
}
