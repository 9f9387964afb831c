//! Trained models: trees, prediction and the LightGBM text format.
