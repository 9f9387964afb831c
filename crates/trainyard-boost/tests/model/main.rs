//! Models: prediction, LightGBM's format, serde and bad input.

mod cases;
mod data;
mod explain;
mod lightgbm;
mod predict;
mod real_explanations;
mod real_lightgbm;
mod structure;
mod support;
