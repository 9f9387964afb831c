//! LightGBM's text models.

#![no_main]

use trainyard_boost::Model;
use trainyard_fuzz::{Outcome, model, use_model};

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [String; 2] {
    let text = model().to_lightgbm().unwrap();
    let inferred = text.replace("trainyard:", "parameters:\n[categorical_feature: 1]\n");
    let inferred = inferred.replace("pandas", "end of parameters\npandas");
    [text, inferred.replace("regression", "binary sigmoid:1")]
}

fn run(bytes: &[u8]) -> Outcome {
    use_model(&Model::from_lightgbm(str::from_utf8(bytes)?)?)
}
