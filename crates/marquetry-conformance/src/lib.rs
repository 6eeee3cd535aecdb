//! Checks Marquetry against independent readers and writers. `docs/testing.md` says how to run the checks.
#![forbid(unsafe_code)]

pub mod corpus;
mod oracle;
pub mod ours;
pub mod peer;
mod table;
mod value;

pub use table::Table;
pub use value::Value;
