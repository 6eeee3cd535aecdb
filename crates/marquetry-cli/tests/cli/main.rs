//! Runs `marq` as a user would, on files that each test builds.

mod convert;
mod errors;
mod reports;
mod rows;
mod sandbox;
mod values;
