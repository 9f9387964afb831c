//! Models: prediction, LightGBM's format, serde and bad input.

mod cases;
mod data;
mod lightgbm;
mod predict;
mod real_lightgbm;
mod structure;
mod support;
