//! Marquetry's files read by arrow-rs, and the other way round.

mod alp;
mod arrays;
mod encryption;
mod metadata;
mod statistics;
mod values;

use anyhow::Result;
use arrow_schema::DataType;
use marquetry_conformance::Table;

/// Runs `check` on a table of each type, with and without nulls, and reports all failures together.
fn for_each_table(types: impl IntoIterator<Item = DataType>, mut check: impl FnMut(&Table) -> Result<()>) {
    let mut failures = Vec::new();
    for data_type in types {
        for nullable in [true, false] {
            if let Err(error) = check(&arrays::table(&data_type, nullable)) {
                failures.push(format!("{data_type}, nullable = {nullable}: {error:#}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
