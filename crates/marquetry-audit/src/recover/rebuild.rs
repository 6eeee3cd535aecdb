//! Rebuilding a footer from the pages and another file's schema.

use marquetry::{Level, ParquetFile, Result};
use marquetry_codec::Codec;
use marquetry_column::page::{Content, Layout};
use marquetry_compat::Writer;
use marquetry_format::thrift::{ColumnChunk, ColumnMetaData, CompressionCodec, Encoding, FileMetaData, RowGroup};

use super::pages::{self, After, Found};
use super::patched::Patched;
use super::solver::Solver;
use crate::verify::read_options;

/// Ends `file` with a footer for its row groups that are certain. Says whether those are all that it had.
pub(super) fn footer(file: &mut Patched, like: &ParquetFile) -> Result<bool> {
    let (source, plans) = (file.input().source(), like.read(&read_options())?.plans());
    let Some(pool) = plans.first().map(|plan| plan.pool.clone()) else {
        return Err(marquetry::Error::usage("the like file has no columns"));
    };
    let (pages, after) = pages::walk(&source, &pool, file.limits)?;
    let mut metadata = like.footer().to_metadata(&|_, _| true)?;
    // Level 2 has no index for a chunk of one page, and its writers end each page with a row.
    let ends_rows = like.footer().pages_level() > Level::ONE || pages_end_rows(&metadata, &pages);
    let mut solver = Solver::new(source, plans, &pages, after, ends_rows)?;
    let (habits, mut next) = (dictionary_habits(&metadata), 0);
    metadata.row_groups.clear();
    while let Some(group) = solver.row_group(next, habits.as_deref())? {
        next = group.chunks.last().map_or(next, |chunk| chunk.end);
        let columns = group.chunks.into_iter().enumerate().map(|(column, chunk)| describe(like, column, &pages[chunk]));
        metadata.row_groups.push(RowGroup {
            columns: columns.collect(),
            num_rows: group.rows as i64,
            ..RowGroup::default()
        });
    }
    metadata.num_rows = metadata.row_groups.iter().map(|group| group.num_rows).sum();
    let mut tail = Vec::new();
    marquetry_footer::write(&metadata, &mut tail)?;
    file.end_with(pages[..next].last().map_or(marquetry_footer::MAGIC.len() as u64, |it| it.page.body.end), tail);
    Ok(next == pages.len() && after == After::End)
}

fn writer_of<'a>(metadata: &FileMetaData<'a>) -> Option<Writer<'a>> {
    str::from_utf8(metadata.created_by?).ok().map(Writer::parse)
}

/// Whether no row goes on from one page to the next. An offset index forbids that. So do V2 pages, but old writers
/// split rows there too, so those count only from the releases of Arrow C++ that are known not to.
fn pages_end_rows(like: &FileMetaData, pages: &[Found]) -> bool {
    const ARROW: &str = "parquet-cpp-arrow";
    let mut chunks = like.row_groups.iter().flat_map(|group| &group.columns);
    let is_v2 = |Found { page, .. }: &Found| {
        matches!(page.content, Content::Dictionary { .. } | Content::Data { layout: Layout::V2 { .. }, .. })
    };
    chunks.any(|chunk| chunk.offset_index_offset.is_some_and(|at| at > 0))
        || writer_of(like).is_some_and(|it| it.application == ARROW && !it.predates(ARROW, [23, 0, 0]))
            && pages.iter().all(is_v2)
}

/// Which columns start with a dictionary page, if the writer is Arrow C++. Others decide that from the values.
fn dictionary_habits(like: &FileMetaData) -> Option<Vec<bool>> {
    let writer = writer_of(like)?;
    let group =
        like.row_groups.iter().find(|group| group.num_rows > 0 && writer.application.starts_with("parquet-cpp"))?;
    group
        .columns
        .iter()
        .map(|chunk| Some(chunk.meta_data.as_ref()?.dictionary_page_offset.is_some_and(|at| at > 0)))
        .collect()
}

fn describe(like: &ParquetFile, column: usize, pages: &[Found]) -> ColumnChunk<'static> {
    let (start, end) = (pages[0].page.offset as i64, pages[pages.len() - 1].page.body.end as i64);
    let mut metadata = ColumnMetaData {
        r#type: like.footer().schema().columns()[column].physical.thrift(),
        encodings: vec![Encoding::RLE],
        codec: CompressionCodec(pages.iter().find_map(|it| it.codec).unwrap_or(Codec::None).id()),
        total_compressed_size: end - start,
        data_page_offset: start,
        ..ColumnMetaData::default()
    };
    for Found { page, .. } in pages {
        let (Content::Dictionary { encoding, entries } | Content::Data { encoding, entries, .. }) = page.content else {
            continue;
        };
        metadata.num_values += if matches!(page.content, Content::Data { .. }) { entries as i64 } else { 0 };
        metadata.total_uncompressed_size += page.uncompressed_len as i64;
        metadata.encodings.extend(Some(encoding).filter(|it| !metadata.encodings.contains(it)));
    }
    ColumnChunk { meta_data: Some(metadata), ..ColumnChunk::default() }
}
