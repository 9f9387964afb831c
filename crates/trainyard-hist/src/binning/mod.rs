//! From raw values to bins: sample the rows, summarise each column, fit its mapper, bin the table.

mod binned;
mod bounds;
mod fit;
mod grid;
mod lookup;
mod mapper;
mod params;
mod source;
mod summary;
mod survey;

pub use binned::BinnedTable;
pub use grid::Grid;
pub use mapper::BinMapper;
pub use params::BinParams;
pub use survey::Survey;
