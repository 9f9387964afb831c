//! A frame cache: segments in, shuffled minibatches out.
