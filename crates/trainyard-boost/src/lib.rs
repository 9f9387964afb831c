//! Gradient-boosted trees that read and write LightGBM models.

pub mod model;
