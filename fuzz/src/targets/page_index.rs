//! An offset index that is believed tiles its chunk and its rows, and a column index that is believed has an entry for
//! each page.
//!
//! An input is a schema element, a chunk's metadata, its offset index and its column index.

use marquetry::{Bytes, ParquetFile, Result};
use marquetry_compat::Quirks;
use marquetry_compat::trust::Trust;
use marquetry_footer::Aid;
use marquetry_format::schema::Schema;
use marquetry_format::thrift::*;

use crate::samples;

/// The indexes of each flat column's first chunk.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |bytes: Bytes| {
        let (file, mut seed) = (ParquetFile::from_bytes(bytes.clone()).unwrap(), Vec::new());
        let (footer, chunk) = (file.footer(), file.footer().chunk(0, 0).unwrap());
        footer.schema().fields()[0].physical()?;
        footer.schema().to_elements()[1].encode(&mut seed);
        chunk.meta_data.as_ref()?.encode(&mut seed);
        for aid in [Aid::OffsetIndex, Aid::ColumnIndex] {
            seed.extend(footer.read_aid(&bytes, &chunk, aid).unwrap()?);
        }
        Some(seed)
    };
    samples::varied().into_iter().filter_map(seed).collect()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    check(data).ok();
}

fn check(data: &[u8]) -> Result<()> {
    let mut reader = Reader::new(data);
    let root = SchemaElement { num_children: Some(1), ..Default::default() };
    let schema = Schema::from_elements(&[root, next(&mut reader)?])?;
    let (chunk, offsets): (ColumnMetaData, OffsetIndex) = (next(&mut reader)?, next(&mut reader)?);
    let start = chunk.dictionary_page_offset.unwrap_or(chunk.data_page_offset);
    let end = start.saturating_add(chunk.total_compressed_size);
    // The footer has refused any other.
    let ([column], true) = (schema.columns(), 0 <= start && start <= end && chunk.num_values >= 0) else {
        return Ok(());
    };
    let (rows, order) = (chunk.num_values, ColumnOrder::TypeOrder(TypeDefinedOrder));
    let trust = Trust::new(Some("marquetry version 0.1.0"), column, Some(&order), Quirks::default());
    if trust.check_offset_index(&chunk, &offsets, start as u64..end as u64, rows as u64).is_err() {
        return Ok(());
    }

    let pages = &offsets.page_locations;
    let end_of = |page: &PageLocation| page.offset + i64::from(page.compressed_page_size);
    assert!(pages.first().is_none_or(|first| first.first_row_index == 0 && first.offset >= start));
    assert!(pages.iter().all(|page| page.offset < end_of(page) && end_of(page) <= end && page.first_row_index <= rows));
    assert!(pages.array_windows().all(|[a, b]| end_of(a) <= b.offset && a.first_row_index <= b.first_row_index));
    if let Ok(statistics) = trust.pages(&chunk, &next(&mut reader)?, &offsets, rows as u64) {
        assert_eq!(statistics.len(), pages.len());
    }
    Ok(())
}

fn next<'a, T: Decode<'a>>(reader: &mut Reader<'a>) -> Result<T> {
    let mut value = T::default();
    value.read(reader).map(|()| value)
}
