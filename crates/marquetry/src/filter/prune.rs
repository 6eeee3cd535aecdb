//! Skipping row groups and pages that cannot have a row that passes. Only what `Trust` believes is used.

use std::ops::{AddAssign, Range};
use std::sync::Arc;

use marquetry_base::{Bytes, Kind, Result, Source};
use marquetry_column::page::{PageStart, reach};
use marquetry_column::read::ChunkReader;
use marquetry_compat::trust::{Part, Statistics};
use marquetry_footer::{Aid, Footer};
use marquetry_format::bloom::BloomFilter;
use marquetry_format::thrift::{ColumnChunk, ColumnIndex, ColumnMetaData, Encoding, OffsetIndex, PageType};

use super::domain::{Domain, Key, infinity};
use super::test::{Test, only_value};
use super::{Filter, Node, Set};

/// The most values that a bloom filter is asked for.
const MOST_PROBES: usize = 4096;

/// What a read skipped at each level, so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explain {
    /// The files of a dataset.
    pub files: u64,
    /// Those that were never opened, because of their partition values.
    pub files_by_partition: u64,
    /// Those whose statistics ruled out every row group.
    pub files_by_statistics: u64,
    /// The row groups that were considered.
    pub row_groups: u64,
    /// Those that their statistics ruled out.
    pub row_groups_by_statistics: u64,
    /// Those that a bloom filter ruled out.
    pub row_groups_by_bloom_filter: u64,
    /// Those that a dictionary ruled out.
    pub row_groups_by_dictionary: u64,
    /// The rows of the other row groups.
    pub rows: u64,
    /// Those that the page index ruled out.
    pub rows_by_page_index: u64,
    /// The rows that were given.
    pub rows_returned: u64,
}

impl AddAssign for Explain {
    fn add_assign(&mut self, other: Self) {
        macro_rules! add {
            ($($field:ident)*) => { $(self.$field += other.$field;)* };
        }
        add!(files files_by_partition files_by_statistics row_groups row_groups_by_statistics);
        add!(row_groups_by_bloom_filter row_groups_by_dictionary rows rows_by_page_index rows_returned);
    }
}

/// What is left of a filter in one row group.
pub(crate) struct Pruned {
    /// What must still be tested.
    pub node: Node,
    /// The rows that may pass.
    pub rows: Set<u64>,
}

/// Tries statistics, bloom filters, dictionaries and the page index, from the cheapest to the dearest.
pub(crate) fn prune(
    (footer, source, row_group): (&Footer, &dyn Source, usize),
    filter: &Filter,
    open: &dyn Fn(usize) -> Result<ChunkReader>,
    explain: &mut Explain,
) -> Result<Option<Pruned>> {
    let subject = |test: usize| {
        Subject::new(footer, source, row_group, filter.tests[test].column).map(|it| (it, &filter.tests[test]))
    };
    let mut node = filter.root.clone();
    explain.row_groups += 1;
    type Level<'a> = &'a dyn Fn(&Subject, &Test, usize) -> Result<Option<bool>>;
    let levels: [(Level, _); 3] = [
        (&|it, test, _| Ok(it.by_statistics(test)), &mut explain.row_groups_by_statistics),
        (&|it, test, _| Ok(it.by_bloom_filter(test)?.then_some(false)), &mut explain.row_groups_by_bloom_filter),
        (
            &|it, test, number| Ok(it.by_dictionary(test, || open(number))?.then_some(false)),
            &mut explain.row_groups_by_dictionary,
        ),
    ];
    for (level, skipped) in levels {
        node = node.simplified(&mut |number| {
            subject(number).map_or(Ok(None), |(it, test)| {
                level(&it, test, number).map_err(|error| error.in_column(&filter.names[number]))
            })
        })?;
        if node == Node::Constant(false) {
            *skipped += 1;
            return Ok(None);
        }
    }
    let rows = candidates(&node, &|number| subject(number).map_or(Ok(None), |(it, test)| it.by_page_index(test)))?;
    let total = footer.row_groups()[row_group].rows;
    explain.rows += total;
    explain.rows_by_page_index += total - rows.count_below(total);
    Ok(Some(Pruned { node, rows }))
}

/// The bytes that [`prune`] is likely to read, or `None` if statistics alone rule the row group out.
pub(crate) fn pruning_reads(
    (footer, source, row_group): (&Footer, &dyn Source, usize),
    filter: &Filter,
) -> Option<Vec<Range<u64>>> {
    let mut ranges = Vec::new();
    let node = filter.root.clone().simplified(&mut |number| {
        let test = &filter.tests[number];
        let Some(it) = Subject::new(footer, source, row_group, test.column) else { return Ok(None) };
        let verdict = it.by_statistics(test);
        ranges.extend(verdict.is_none().then(|| it.reads(test)).into_iter().flatten());
        Ok(verdict)
    });
    (node.ok()? != Node::Constant(false)).then_some(ranges)
}

fn candidates(node: &Node, of_test: &dyn Fn(usize) -> Result<Option<Set<u64>>>) -> Result<Set<u64>> {
    match node {
        Node::Constant(outcome) => Ok(Set::all(*outcome)),
        Node::Test(test) => Ok(of_test(*test)?.unwrap_or(Set::all(true))),
        Node::All(parts) => {
            parts.iter().try_fold(Set::all(true), |rows, part| Ok(rows.intersection(&candidates(part, of_test)?)))
        }
        Node::Any(parts) => {
            parts.iter().try_fold(Set::all(false), |rows, part| Ok(rows.union(candidates(part, of_test)?)))
        }
    }
}

/// Where a chunk's data pages start, if it has an offset index that can be believed.
pub(crate) fn page_starts(
    footer: &Footer,
    source: &dyn Source,
    row_group: usize,
    column: usize,
) -> Result<Option<Arc<[PageStart]>>> {
    let index = Subject::new(footer, source, row_group, column).map_or(Ok(None), |it| it.offset_index())?;
    let start = |page: &marquetry_format::thrift::PageLocation| PageStart {
        offset: page.offset as u64,
        row: page.first_row_index as u64,
    };
    Ok(index.map(|index| index.page_locations.iter().map(start).collect()))
}

/// One chunk. Whatever is wrong with its metadata is left for the read to report.
struct Subject<'a> {
    footer: &'a Footer,
    source: &'a dyn Source,
    row_group: usize,
    column: usize,
    chunk: ColumnChunk<'a>,
    metadata: ColumnMetaData<'a>,
}

impl<'a> Subject<'a> {
    fn new(footer: &'a Footer, source: &'a dyn Source, row_group: usize, column: usize) -> Option<Self> {
        let chunk = footer.chunk(row_group, column).ok()?;
        Some(Self { footer, source, row_group, column, metadata: chunk.meta_data.clone()?, chunk })
    }

    fn rows(&self) -> u64 {
        self.footer.row_groups()[self.row_group].rows
    }

    /// One that is damaged is passed over, and the data is scanned.
    fn aid(&self, aid: Aid, part: Part) -> Result<Option<Bytes>> {
        if self.footer.trust(self.column).allows(part, &self.metadata).is_err() {
            return Ok(None);
        }
        self.footer
            .open_aid(self.source, (self.row_group, self.column), &self.chunk, aid)
            .or_else(|error| if error.kind() == Kind::Io { Err(error) } else { Ok(None) })
    }

    fn by_statistics(&self, test: &Test) -> Option<bool> {
        let [may_pass, may_fail] = judge(test, &self.footer.trust(self.column).statistics(&self.metadata));
        (may_pass != may_fail).then_some(may_pass)
    }

    /// Whether the bloom filter denies every value that passes.
    fn by_bloom_filter(&self, test: &Test) -> Result<bool> {
        let Some(probes) = self.metadata.bloom_filter_offset.and_then(|_| probes(test)) else { return Ok(false) };
        let bytes = self.aid(Aid::BloomFilter, Part::BloomFilter)?;
        let filter = bytes.as_ref().and_then(|bytes| BloomFilter::decode(bytes).ok()?);
        Ok(filter.is_some_and(|filter| !probes.iter().any(|value| filter.may_contain(value))))
    }

    /// Whether every page is coded, and no entry of the dictionary passes.
    fn by_dictionary(&self, test: &Test, open: impl FnOnce() -> Result<ChunkReader>) -> Result<bool> {
        Ok(self.asks_dictionary(test) && open()?.dictionary()?.is_some_and(|it| !test.verdicts(&it).any()))
    }

    /// Bounds say nearly as much of a numeric range.
    fn asks_dictionary(&self, test: &Test) -> bool {
        let is_coded = |encoding| matches!(encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
        let is_all_coded = self.metadata.encoding_stats.as_ref().is_some_and(|counts| {
            let mut data = counts.iter().filter(|count| count.page_type != PageType::DICTIONARY_PAGE).peekable();
            data.peek().is_some() && data.all(|count| is_coded(count.encoding))
        });
        let is_narrow = test.domain == Domain::Bytes || probes(test).is_some();
        is_all_coded
            && is_narrow
            && !test.nulls
            && test.depth.is_none()
            && test.plan.column.physical != marquetry_format::schema::Physical::Boolean
    }

    /// The page index, and the bloom filter or else the dictionary. A bloom filter of no stated length is left out.
    fn reads(&self, test: &Test) -> impl Iterator<Item = Range<u64>> {
        let has_bloom = self.metadata.bloom_filter_length.is_some() && probes(test).is_some();
        let aids = Aid::ALL.into_iter().filter(move |aid| has_bloom || *aid != Aid::BloomFilter);
        let chunk = self.footer.chunk_range(self.row_group, self.column, &self.metadata).ok();
        let dictionary = chunk
            .filter(|_| !has_bloom && self.asks_dictionary(test))
            .map(|chunk| chunk.start..chunk.end.min(reach(chunk.start..self.metadata.data_page_offset.max(0) as u64)));
        aids.filter_map(|aid| self.footer.aid_range(self.source, &self.chunk, aid).ok()?).chain(dictionary)
    }

    fn offset_index(&self) -> Result<Option<OffsetIndex>> {
        let index =
            self.aid(Aid::OffsetIndex, Part::OffsetIndex)?.and_then(|bytes| Some(OffsetIndex::decode(&bytes).ok()?.0));
        let Ok(bytes) = self.footer.chunk_range(self.row_group, self.column, &self.metadata) else { return Ok(None) };
        let trust = self.footer.trust(self.column);
        Ok(index.filter(|index| trust.check_offset_index(&self.metadata, index, bytes, self.rows()).is_ok()))
    }

    fn by_page_index(&self, test: &Test) -> Result<Option<Set<u64>>> {
        let Some(bytes) = self.aid(Aid::ColumnIndex, Part::ColumnIndex)? else { return Ok(None) };
        let (Ok((index, _)), Some(offsets)) = (ColumnIndex::decode(&bytes), self.offset_index()?) else {
            return Ok(None);
        };
        let Ok(pages) = self.footer.trust(self.column).pages(&self.metadata, &index, &offsets, self.rows()) else {
            return Ok(None);
        };
        let start = |page: usize| offsets.page_locations.get(page).map_or(self.rows(), |it| it.first_row_index as u64);
        let kept = pages.iter().enumerate().filter(|(_, page)| judge(test, page)[0]);
        Ok(Some(Set::of_ranges(kept.map(|(page, _)| start(page)..start(page + 1)))))
    }
}

/// Whether some row may pass the test, and whether some may fail it.
fn judge(test: &Test, statistics: &Statistics) -> [bool; 2] {
    if test.depth.is_some() {
        return [true; 2];
    }
    let [min, max] =
        [statistics.min, statistics.max].map(|bound| test.domain.key_of_stored(&test.plan, bound.get()?.bytes));
    let mut possible = if statistics.all_null { [false; 2] } else { test.values.meets(min.as_ref(), max.as_ref()) };
    if test.domain == Domain::Float && !statistics.all_null && statistics.nans.get() != Some(0) {
        let nan = Key::Integer((infinity(test.plan.form.width()) + 1).into());
        possible[usize::from(!test.values.contains(&nan))] = true;
    }
    if test.plan.column.max_definition > 0 && statistics.nulls.get() != Some(0) {
        possible[usize::from(!test.nulls)] = true;
    }
    possible
}

/// The values that pass, as they are stored, if they are few and no null passes. A zero is both zeros, and NaN is many.
fn probes(test: &Test) -> Option<Vec<Vec<u8>>> {
    let mut keys = Vec::new();
    for range in test.values.ranges().take(MOST_PROBES + 1) {
        match range {
            (Some(&Key::Integer(start)), Some(&Key::Integer(end))) => {
                let count = end.checked_sub(start)?.to_i128().filter(|count| *count <= 8)?;
                keys.extend((0..count).map(|step| Key::Integer(start + arrow_buffer::i256::from_i128(step))));
            }
            (start, end) => keys.push(Key::Bytes(only_value(start, end)?.into())),
        }
    }
    let is_few = keys.len() <= MOST_PROBES && !test.nulls && test.depth.is_none();
    is_few.then(|| keys.iter().map(|key| test.domain.stored(&test.plan, key)).collect())?
}
