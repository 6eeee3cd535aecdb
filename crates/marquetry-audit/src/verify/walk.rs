//! Going through one chunk page by page, past any fault, to say which pages are at fault and which rows they hold.

use std::ops::Range;
use std::sync::Arc;

use marquetry::{ChecksumPolicy, Error, Result};
use marquetry_base::Pool;
use marquetry_checksum::seal::Seal;
use marquetry_column::page::{Content, Page, Pages};
use marquetry_column::read::{PageDecoder, Plan};
use marquetry_crypto::Cipher;
use marquetry_format::thrift::{OffsetIndex, PageLocation};

use crate::regions::{Aid, Subject};
use crate::{Fault, Part, finding};

/// A page, or what is left of a chunk after a header that cannot be read.
pub(super) struct Span {
    pub bytes: Range<u64>,
    pub error: Option<Error>,
    /// The rows of the row group that depend on it. Where that is not known exactly, some more.
    rows: Range<u64>,
    /// How many rows start in it, if that is known.
    starts: Option<u64>,
    /// Whether it may hold the end of a row that started before it.
    continues: bool,
    is_dictionary: bool,
}

pub(super) struct Walk<'a> {
    subject: &'a Subject,
    row_group: usize,
    column: usize,
    pub spans: Vec<Span>,
    /// A fault of the chunk as a whole.
    error: Option<Error>,
}

impl<'a> Walk<'a> {
    /// Checks each page's header against `seal`, and its body against its CRC, and decodes it by `plan`.
    pub fn new(
        subject: &'a Subject,
        (row_group, column): (usize, usize),
        plan: Option<&Arc<Plan>>,
        seal: Option<&Arc<Seal>>,
    ) -> Result<Self> {
        let mut walk = Self { subject, row_group, column, spans: Vec::new(), error: None };
        let locations = walk.locations();
        walk.error = finding(walk.add_pages(plan, seal, &locations))?.err();
        walk.assign_rows(&locations);
        Ok(walk)
    }

    /// The chunk's offset index, if it has one that looks sound.
    fn locations(&self) -> Vec<PageLocation> {
        let read = || {
            let pages =
                OffsetIndex::decode(&self.subject.open_aid(self.row_group, self.column, Aid::OffsetIndex).ok()??)
                    .ok()?
                    .0
                    .page_locations;
            let rises = pages.is_sorted_by(|a, b| a.offset < b.offset && a.first_row_index < b.first_row_index);
            let rows = self.subject.rows(self.row_group);
            let fits =
                pages.first()?.first_row_index == 0 && (pages.last()?.first_row_index as u64) < rows.end - rows.start;
            (rises && fits).then_some(pages)
        };
        read().unwrap_or_default()
    }

    fn add_pages(
        &mut self,
        plan: Option<&Arc<Plan>>,
        seal: Option<&Arc<Seal>>,
        locations: &[PageLocation],
    ) -> Result<()> {
        let Subject { file, source, .. } = self.subject;
        let chunk = file.chunk(source, self.row_group, self.column)?;
        chunk.cipher.iter().try_for_each(Cipher::admit_pages)?;
        let is_flat = file.footer().schema().columns()[self.column].max_repetition == 0;
        let mut pages = Pages::new(source.clone(), chunk.range.clone())
            .sealed_by(seal.cloned())
            .decrypted_by(chunk.cipher)
            .within(file.input().limits());
        let pool = plan.map_or_else(Pool::default, |plan| plan.pool.clone());
        let mut decoder = plan.map(|plan| PageDecoder::new(plan.clone(), chunk.codec));
        let (mut entries, mut offset) = (0, chunk.range.start);
        while entries < chunk.entries {
            let mut span = Span {
                bytes: offset..offset,
                error: None,
                rows: 0..0,
                starts: None,
                continues: !is_flat,
                is_dictionary: false,
            };
            match finding(pages.next_page())? {
                Ok(None) => break,
                Ok(Some(page)) => {
                    let count = if let Content::Data { entries, .. } = page.content { entries as u64 } else { 0 };
                    entries += count;
                    (span.bytes.end, span.starts) = (page.body.end, (is_flat || count == 0).then_some(count));
                    span.is_dictionary = matches!(page.content, Content::Dictionary { .. });
                    span.error = finding(check(&mut pages, &page, &pool, &mut decoder, &mut span))?.err();
                }
                Err(error) => {
                    let by_seal =
                        seal.and_then(|seal| seal.extent_at(&**source, offset).ok()?).map(|it| it.range().end);
                    let by_index = locations.get(locations.partition_point(|page| page.offset <= offset as i64));
                    span.bytes.end =
                        by_seal.or(by_index.map(|page| page.offset as u64)).unwrap_or(u64::MAX).min(chunk.range.end);
                    let first_data = locations.first().map(|page| page.offset as u64);
                    span.is_dictionary = self.spans.is_empty() && first_data != Some(offset);
                    span.error = Some(error);
                    pages.resume_at(span.bytes.end);
                }
            }
            // Without its dictionary the other pages cannot be decoded, through no fault of theirs.
            decoder.take_if(|_| span.is_dictionary && span.error.is_some());
            offset = span.bytes.end;
            self.spans.push(span);
        }
        if self.spans.iter().any(|span| span.error.is_some()) {
            return Ok(());
        }
        match self.spans.iter().map(|span| span.starts).sum::<Option<u64>>() {
            _ if entries != chunk.entries => {
                Err(Error::damaged(format!("the pages have {entries} values, not {}", chunk.entries)))
            }
            Some(rows) if rows != chunk.rows => {
                Err(Error::damaged(format!("the pages have {rows} rows, not {}", chunk.rows)))
            }
            _ => Ok(()),
        }
    }

    /// Counts rows from both ends of the chunk, for as far as each page's are known.
    fn assign_rows(&mut self, locations: &[PageLocation]) {
        let group = self.subject.rows(self.row_group);
        let total = group.end - group.start;
        let indexed = |offset: u64| {
            let found = locations.binary_search_by_key(&(offset as i64), |page| page.offset);
            found.ok().map(|at| locations[at].first_row_index as u64)
        };
        let (mut before, mut after) = (0, 0u64);
        for span in &mut self.spans {
            before = indexed(span.bytes.start).unwrap_or(before).min(total - 1);
            let continues = span.continues && indexed(span.bytes.start).is_none();
            span.rows.start = before.saturating_sub(continues.into());
            before += span.starts.unwrap_or(0);
        }
        for span in self.spans.iter_mut().rev() {
            span.rows.end = indexed(span.bytes.end).unwrap_or(total.saturating_sub(after)).max(span.rows.start + 1);
            after = total - span.rows.end + span.starts.unwrap_or(0);
            if span.is_dictionary {
                span.rows = 0..total;
            }
        }
    }

    /// Places a fault in one of the pages.
    pub fn in_page(&self, page: usize, fault: Fault) -> Fault {
        let (span, first) = (&self.spans[page], self.subject.rows(self.row_group).start);
        let (bytes, rows) = (fault.bytes.or(Some(span.bytes.clone())), first + span.rows.start..first + span.rows.end);
        self.subject.in_chunk(Fault { page: Some(page), bytes, rows: Some(rows), ..fault }, self.row_group, self.column)
    }

    pub fn faults(&self) -> impl Iterator<Item = Fault> {
        let in_page = |(page, span): (usize, &Span)| {
            Some(self.in_page(page, Fault::new(Part::Pages, span.error.as_ref()?, None)))
        };
        let whole = self.error.iter().map(|error| {
            let fault = Fault::new(Part::Pages, error, self.subject.pages(self.row_group, self.column));
            self.subject.in_chunk(fault, self.row_group, self.column)
        });
        self.spans.iter().enumerate().filter_map(in_page).chain(whole)
    }
}

fn check(
    pages: &mut Pages,
    page: &Page,
    pool: &Pool,
    decoder: &mut Option<PageDecoder>,
    span: &mut Span,
) -> Result<()> {
    let stored = pages.contents(page, ChecksumPolicy::VerifyPresent, pool)?;
    if let Some(decoder) = decoder {
        let tally = decoder.decode(page, stored, |_, _| ())?;
        (span.starts, span.continues) = (Some(tally.rows), tally.continues);
    }
    Ok(())
}
