//! Telling a remote source what a read will ask of it. Nothing here changes a result, so faults are left for the read.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use marquetry_base::Source;
use marquetry_column::page::{PageStart, reach};
use marquetry_footer::{Aid, Footer};
use marquetry_format::thrift::{Encoding, PageType};

use super::Job;
use crate::ParquetFile;
use crate::filter::{Selection, Set, page_starts, pruning_reads};

/// Chunks are decoded side by side, so a large row group is announced in rounds of this size, with a piece of each.
const ROUND: u64 = 32 << 20;
const MOST_ROUNDS: u64 = 4096;
const LEAST_PIECE: u64 = 256 << 10;
/// Where more than one row in this many passes a filter, nearly every page has one.
const DENSE: u64 = 1000;

/// Announces what is known before any row group is planned: all of an unfiltered read, or else what pruning needs.
pub(super) fn announce_read<'a>(job: &Job, wanted: impl Iterator<Item = &'a (usize, Range<u64>)>) {
    let (footer, wanted) = (job.file.footer(), wanted.collect::<Vec<_>>());
    let rows_of = |parts: &[&(usize, Range<u64>)]| Set::of_ranges(parts.iter().map(|(_, rows)| rows.clone()));
    let groups: Vec<_> = wanted.chunk_by(|a, b| a.0 == b.0).map(|parts| (parts[0].0, rows_of(parts))).collect();
    let columns = read_columns(job);
    let mut aids = Vec::new();
    for (group, rows) in &groups {
        match &job.filter {
            Some(filter) => match pruning_reads((footer, &*job.source, *group), filter) {
                Some(ranges) => aids.extend(ranges),
                None => continue,
            },
            None if is_whole(footer, *group, rows) => continue,
            None => {}
        }
        let index =
            |column| footer.aid_range(&*job.source, &footer.chunk(*group, column).ok()?, Aid::OffsetIndex).ok()?;
        aids.extend(columns.iter().copied().filter_map(index));
    }
    aids.sort_by_key(|range| range.start);
    let seal = job.seal.as_ref().filter(|_| !aids.is_empty() || !columns.is_empty());
    aids.splice(..0, seal.map(|seal| seal.trailer().range()));
    job.source.expect(&aids);
    if job.filter.is_none() {
        job.source
            .expect(&groups.iter().flat_map(|(group, rows)| pages(job, *group, &columns, rows)).collect::<Vec<_>>());
    }
}

/// A row group whose columns are announced as its filter finds rows.
pub(super) struct Awaited {
    group: usize,
    candidates: Set<u64>,
    is_announced: AtomicBool,
}

impl Awaited {
    /// Announces the pages that pruning has left: of the tested columns, or of all if every row passes.
    pub fn new(job: &Job, group: usize, candidates: &Set<u64>, is_tested: bool) -> Option<Self> {
        let filter = job.filter.as_ref().filter(|_| job.source.is_remote())?;
        let columns = if is_tested { filter.tests.iter().map(|test| test.column).collect() } else { read_columns(job) };
        job.source.expect(&pages(job, group, &columns, candidates));
        Some(Self { group, candidates: candidates.clone(), is_announced: AtomicBool::new(false) })
    }

    /// Announces the pages of those of `rows` that have passed or, if they are many, the rest of the row group.
    pub fn announce(&self, job: &Job, rows: &Range<u64>, selection: &Selection) {
        let passed = selection.iter().map(|(_, selected)| selected.count_ones() as u64).sum::<u64>();
        let is_dense = passed >= 4 && passed * DENSE > rows.end - rows.start;
        if passed == 0 || self.is_announced.fetch_or(is_dense, Relaxed) {
            return;
        }
        // A reader stops at the first row of each batch on its way.
        let each = selection
            .iter()
            .flat_map(|(rows, selected)| [0].into_iter().chain(selected.ones()).map(|row| rows.start + row as u64));
        let wanted = match is_dense {
            true => self.candidates.intersection(&Set::range(Some(rows.start), None)),
            false => Set::of_ranges(each.map(|row| row..row + 1)),
        };
        job.source.expect(&pages(job, self.group, &read_columns(job), &wanted));
    }
}

impl ParquetFile {
    /// Its [`source`](Self::source), which is told that the chunks of these row groups and columns will be walked in
    /// turn. That holds for as long as the result is kept.
    #[must_use]
    pub fn expecting(&self, chunks: impl IntoIterator<Item = (usize, usize)>) -> Arc<dyn Source> {
        let source = self.source();
        if source.is_remote() {
            let ranges = chunks.into_iter().filter_map(|(group, column)| chunk_range(self.footer(), group, column));
            source.expect(&ranges.collect::<Vec<_>>());
        }
        source
    }
}

fn read_columns(job: &Job) -> Vec<usize> {
    job.binding.columns.iter().map(|column| column.index).collect()
}

fn is_whole(footer: &Footer, group: usize, rows: &Set<u64>) -> bool {
    let total = footer.row_groups()[group].rows;
    rows.count_below(total) == total
}

fn chunk_range(footer: &Footer, group: usize, column: usize) -> Option<Range<u64>> {
    footer.chunk_range(group, column, &footer.chunk(group, column).ok()?.meta_data?).ok()
}

/// The bytes that hold `rows` of some columns, in about the order in which they are needed.
fn pages(job: &Job, group: usize, columns: &[usize], rows: &Set<u64>) -> Vec<Range<u64>> {
    let with_range = |&column: &usize| Some((column, chunk_range(job.file.footer(), group, column)?));
    let chunks: Vec<_> = columns.iter().filter_map(with_range).filter(|(_, chunk)| !chunk.is_empty()).collect();
    let total = chunks.iter().fold(0u64, |total, (_, chunk)| total.saturating_add(chunk.end - chunk.start));
    // The chunks of a damaged file may overlap, and claim more than it has.
    if total / 4 > job.source.size() {
        return Vec::new();
    }
    let mut pieces = Vec::new();
    for (column, chunk) in chunks {
        let share = (chunk.end - chunk.start).div_ceil(total.div_ceil(ROUND).min(MOST_ROUNDS));
        for Range { mut start, end } in of_chunk(job, (group, column), chunk.clone(), rows) {
            while start < end {
                let next = end.min(start + share.max(LEAST_PIECE));
                pieces.push(((start - chunk.start) / share, start, next));
                start = next;
            }
        }
    }
    pieces.sort_unstable();
    pieces.into_iter().map(|(_, start, end)| start..end).collect()
}

fn of_chunk(job: &Job, (group, column): (usize, usize), chunk: Range<u64>, rows: &Set<u64>) -> Vec<Range<u64>> {
    let (footer, total) = (job.file.footer(), job.file.footer().row_groups()[group].rows);
    if is_whole(footer, group, rows) {
        return vec![chunk];
    }
    let Ok(Some(starts)) = page_starts(footer, &*job.source, group, column) else {
        // The reader walks from the start, and the last row is about as far into the bytes as into the rows.
        let last = rows.ranges().last().map_or(0, |(_, end)| end.map_or(total, |end| total.min(*end)));
        let len = (chunk.end - chunk.start) as f64 * last as f64 / total as f64;
        return Vec::from_iter((last > 0).then(|| chunk.start..chunk.end.min(chunk.start + len as u64 + (2 << 20))));
    };
    let start = |page: usize| starts.get(page).copied().unwrap_or(PageStart { offset: chunk.end, row: total });
    // The end of a repeated column's row shows only in the entry after it.
    let before = usize::from(footer.schema().columns()[column].max_repetition > 0);
    let has_rows =
        |page: &usize| rows.first_within(start(page.saturating_sub(before)).row..start(page + 1).row).is_some();
    let wanted: Vec<usize> = (0..starts.len()).filter(has_rows).collect();
    // A page that is past those which use the dictionary needs only the dictionary's header.
    let dictionary = wanted.first().filter(|_| chunk.start < start(0).offset).map(|first| {
        let is_used = coded_pages(footer, group, column).is_none_or(|coded| *first < coded);
        chunk.start..if is_used { start(0).offset } else { chunk.start }
    });
    let pages = dictionary.into_iter().chain(wanted.iter().map(|page| start(*page).offset..start(page + 1).offset));
    pages.map(|page| page.start.max(chunk.start)..reach(page).min(chunk.end)).collect()
}

/// How many data pages use the dictionary. Writers put those first.
fn coded_pages(footer: &Footer, group: usize, column: usize) -> Option<usize> {
    let counts = footer.chunk(group, column).ok()?.meta_data?.encoding_stats?;
    let is_coded = |encoding| matches!(encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
    let coded = counts.iter().filter(|it| it.page_type != PageType::DICTIONARY_PAGE && is_coded(it.encoding));
    Some(coded.map(|it| it.count.max(0) as usize).sum())
}
