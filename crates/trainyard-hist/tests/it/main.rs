//! Tests of the public interface.

mod bad_input;
mod binning;
mod histograms;
mod search;
mod support;
mod vectors;
