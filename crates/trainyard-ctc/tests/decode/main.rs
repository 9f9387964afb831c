//! Decoding, loss and forced alignment through the public interface.

mod greedy;
mod lattice;
mod oracle;
