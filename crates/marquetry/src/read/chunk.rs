//! From a chunk's metadata to what a reader of its pages needs.

use std::sync::Arc;

use marquetry_base::{Error, Result, Source};
use marquetry_codec::Codec;
use marquetry_column::read::Chunk;
use marquetry_compat::Feature;

use crate::ParquetFile;

/// A column's chunk, and its size after decompression.
pub(crate) fn find_chunk(
    file: &ParquetFile,
    source: &Arc<dyn Source>,
    row_group: usize,
    column: usize,
) -> Result<(Chunk, u64)> {
    let footer = file.footer();
    let chunk = footer.placement(row_group, column)?;
    let cipher = footer.cipher(row_group, column, &chunk)?;
    if chunk.file_path.is_some_and(|path| !path.is_empty()) {
        return Err(Error::unsupported("the chunk lies in another file, as in a dataset's summary file"));
    }
    let damaged = |message: String| Error::damaged(message).at_offset(footer.offset());
    let metadata = chunk.meta_data.ok_or_else(|| damaged("the chunk has no metadata".into()))?;
    let physical = footer.schema().columns()[column].physical;
    if metadata.r#type != physical.thrift() {
        return Err(damaged(format!("the chunk has the type {}, but the schema says {physical}", metadata.r#type)));
    }
    let entries = u64::try_from(metadata.num_values)
        .map_err(|_| damaged(format!("the chunk has {} values", metadata.num_values)))?;
    let (range, rows) = (footer.chunk_range(row_group, column, &metadata)?, footer.row_groups()[row_group].rows);
    let codec = file.experiments.codec(metadata.codec).unwrap_or_else(|| {
        if let Some(feature) = Feature::of_codec(metadata.codec) {
            feature.admit(format_args!("the pages have the codec {}", metadata.codec))?;
        }
        Codec::from_id(metadata.codec.0)
    })?;
    let chunk = Chunk { source: source.clone(), range, codec, entries, rows, cipher };
    Ok((chunk, metadata.total_uncompressed_size.max(0) as u64))
}
