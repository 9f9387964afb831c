//! N-dimensional sequence buffers, scans, ragged batches and frame transforms.
