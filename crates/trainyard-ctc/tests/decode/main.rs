//! Decoding, loss and forced alignment through the public interface.

mod beam;
mod cases;
mod data;
mod greedy;
mod lattice;
mod oracle;
mod same_bits;
mod stream;
mod torch;
mod vocabulary;
mod word_search;
