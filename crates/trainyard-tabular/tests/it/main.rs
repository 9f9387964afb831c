//! Whole jobs on tables.

mod dates;
mod evaluate;
mod explain;
mod following;
mod grouped;
mod imported;
mod law;
mod plain_text;
mod rows;
mod support;
mod typed;
