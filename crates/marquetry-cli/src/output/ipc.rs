//! Rows as an Arrow IPC stream.

use std::io::Write;

use arrow_array::types::{BinaryViewType, ByteViewType, StringViewType};
use arrow_array::{Array, GenericByteViewArray, RecordBatch, RecordBatchOptions, make_array};
use arrow_data::ArrayData;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, DataType, SchemaRef};
use marquetry::{Error, Result};

/// A failed read leaves the stream without its end marker.
pub fn write(schema: &SchemaRef, batches: impl Iterator<Item = Result<RecordBatch>>, out: impl Write) -> Result<()> {
    let mut writer = StreamWriter::try_new(out, schema).map_err(classify)?;
    for batch in batches {
        compact_batch(schema, &batch?).and_then(|batch| writer.write(&batch)).map_err(classify)?;
    }
    writer.finish().map_err(classify)
}

fn classify(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, io) => io.into(),
        other => Error::unsupported(format!("the rows cannot be written as Arrow IPC: {other}")),
    }
}

fn compact_batch(schema: &SchemaRef, batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let columns = batch.columns().iter().map(|array| Ok(compact(&array.to_data())?.map_or(array.clone(), make_array)));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, ArrowError>>()?, &options)
}

/// Views point into whole pages, which IPC would send again with each batch. `None` if there is little to save.
fn compact(data: &ArrayData) -> Result<Option<ArrayData>, ArrowError> {
    match data.data_type() {
        DataType::Utf8View => return Ok(compact_views::<StringViewType>(data)),
        DataType::BinaryView => return Ok(compact_views::<BinaryViewType>(data)),
        _ => {}
    }
    let compacted = data.child_data().iter().map(compact).collect::<Result<Vec<_>, _>>()?;
    if compacted.iter().all(Option::is_none) {
        return Ok(None);
    }
    let children = compacted.into_iter().zip(data.child_data()).map(|(new, old)| new.unwrap_or_else(|| old.clone()));
    data.clone().into_builder().child_data(children.collect()).build().map(Some)
}

fn compact_views<T: ByteViewType>(data: &ArrayData) -> Option<ArrayData> {
    let array = GenericByteViewArray::<T>::from(data.clone());
    let held: usize = array.data_buffers().iter().map(|buffer| buffer.len()).sum();
    (array.total_buffer_bytes_used() < held / 4 * 3).then(|| array.gc().into_data())
}
