//! Rows as a table.

use std::io::Write;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use marquetry::Result;

use super::grid::Grid;
use crate::json;

/// How many rows are held as text, and measured, at once.
const PART_ROWS: usize = 1024;

pub fn write(schema: &Schema, batches: impl Iterator<Item = Result<RecordBatch>>, out: &mut impl Write) -> Result<()> {
    let mut grid = Grid::new(schema.fields().iter().map(|field| (&**field.name(), field.data_type().is_numeric())));
    let mut held = Vec::new();
    for batch in batches {
        let batch = match batch {
            Err(error) if held.is_empty() => return Err(error),
            Err(error) => {
                grid.write(held.into_iter(), out)?;
                return Err(error);
            }
            Ok(batch) => batch,
        };
        let columns = json::columns(batch.schema_ref().fields(), batch.columns())?;
        for row in 0..batch.num_rows() {
            let text = |column: &json::Encoder| {
                let mut value = Vec::new();
                column(row, &mut value);
                cell(&String::from_utf8_lossy(&value))
            };
            held.push(columns.iter().map(text).collect());
            if held.len() == PART_ROWS {
                grid.write(held.drain(..), out)?;
            }
        }
    }
    Ok(grid.write(held.into_iter(), out)?)
}

/// A JSON value, without its quotes unless they tell it from null, show its ends, or explain an escape.
pub fn cell(json: &str) -> String {
    let inner = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_plain = |text: &&str| !matches!(*text, "" | "null") && !text.contains('\\') && text.trim() == *text;
    inner.filter(is_plain).unwrap_or(json).into()
}
