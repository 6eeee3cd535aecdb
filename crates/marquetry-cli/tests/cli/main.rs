//! Runs `marq` as a user would, on files that each test builds.

mod compat;
mod convert;
mod distrust;
mod encryption;
mod errors;
mod filters;
mod integrity;
mod reports;
mod rows;
mod sandbox;
mod values;
