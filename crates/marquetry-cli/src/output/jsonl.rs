//! Rows as JSON Lines.

use std::io::Write;

use arrow_array::RecordBatch;
use marquetry::Result;
use rayon::prelude::*;

use crate::json;

/// The rows that one thread formats at a time.
const PART_ROWS: usize = 512;

pub fn write(batches: impl Iterator<Item = Result<RecordBatch>>, out: &mut impl Write) -> Result<()> {
    let mut parts: Vec<Vec<u8>> = Vec::new();
    for batch in batches {
        let batch = batch?;
        let object = json::object(batch.schema_ref().fields(), batch.columns())?;
        parts.resize_with(batch.num_rows().div_ceil(PART_ROWS), Vec::new);
        parts.par_iter_mut().enumerate().for_each(|(index, part)| {
            // Neighbouring vectors share a cache line, so the thread works on a local one.
            let mut text = std::mem::take(part);
            text.clear();
            for row in (index * PART_ROWS..batch.num_rows()).take(PART_ROWS) {
                object(row, &mut text);
                text.push(b'\n');
            }
            *part = text;
        });
        parts.iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}
