//! LibSVM, up to a trained model and its predictions.

#![no_main]

use trainyard_fuzz::use_table as run;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 2] {
    ["+1 1:0.5 7:2\n-1 0:1e3 # note\n1\n", "0.5 qid:1 3:1 2:nan\r\n\r\n2:1\r\n"]
}
