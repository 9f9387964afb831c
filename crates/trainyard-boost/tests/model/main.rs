//! Models: prediction, LightGBM's format, serde and bad input.

mod cases;
mod data;
mod explain;
mod lightgbm;
mod predict;
mod real_lightgbm;
mod real_lightgbm_explanations;
mod structure;
mod support;
