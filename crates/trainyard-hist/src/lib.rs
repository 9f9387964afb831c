//! Binning, integer histograms and split search for tree learners.
