//! Checks Marquetry against independent readers and writers. `docs/testing.md` says how to run the checks.
#![forbid(unsafe_code)]

pub mod corpus;
pub mod encrypted;
mod geospatial;
mod oracle;
pub mod ours;
pub mod peer;
mod table;
mod value;
pub mod variant;

pub use table::Table;
pub use value::Value;
