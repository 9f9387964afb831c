//! Kaldi archives (ark) and script files (scp).
//!
//! [`Reader`] streams either kind, [`Script`] reads the entries of an scp in any order, and
//! [`Writer`] writes an ark and, on request, its scp.

mod compressed;
mod object;
mod parse;
mod reader;
mod script;
mod writer;

pub use object::Object;
pub use reader::{Reader, read_object};
pub use script::Script;
pub use writer::{Compression, Encoding, Writer};
