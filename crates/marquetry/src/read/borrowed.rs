//! Early parquet-mr let the first DELTA_BYTE_ARRAY value of a chunk borrow its prefix from the row group before.

use std::collections::HashMap;
use std::sync::Arc;

use marquetry_base::Bytes;
use marquetry_column::read::Plan;
use marquetry_format::thrift::Encoding;

use super::{Job, find_chunk};

/// For each column that needs it, a row group and the last value before it.
#[derive(Default)]
pub(super) struct Borrowed(HashMap<usize, (usize, Bytes)>);

impl Borrowed {
    /// The value that a chunk may borrow from, found by going through the chunks before it. Empty for other writers.
    pub fn before(&mut self, job: &Job, row_group: usize, column: usize, plan: &Arc<Plan>) -> Bytes {
        let footer = job.file.footer();
        let has_prefixes = || {
            let metadata = footer.chunk(row_group, column).ok().and_then(|chunk| chunk.meta_data);
            metadata.is_some_and(|metadata| metadata.encodings.contains(&Encoding::DELTA_BYTE_ARRAY))
        };
        if !footer.quirks().delta_prefix_crosses_pages || !has_prefixes() {
            return Bytes::new();
        }
        let (reached, mut previous) = self.0.remove(&column).filter(|it| it.0 <= row_group).unwrap_or_default();
        for earlier in reached..row_group {
            let chunk = find_chunk(&job.file, &job.source, earlier, column);
            let reader = chunk.and_then(|(chunk, _)| job.chunk_reader(plan, chunk));
            // A fault there matters only if a prefix is in fact borrowed, and that then fails by itself.
            previous = reader.and_then(|reader| reader.after(previous).last_value()).unwrap_or_default();
        }
        self.0.insert(column, (row_group, previous.clone()));
        previous
    }
}
