//! From bytes that do not match a checksum to the pages, indexes and rows that they belong to.

use std::ops::Range;

use marquetry::Result;

use super::Checker;
use super::walk::Walk;
use crate::regions::Aid;
use crate::{Fault, Part, overlap};

impl Checker<'_> {
    /// A fault for each page and index that `damaged` touches, and for those of its ranges that touch none. The ranges
    /// are in order. Where a page's own checksums point to it, its neighbours in the same range are not blamed.
    pub(super) fn locate(&self, damaged: &[Range<u64>], reason: &str, otherwise: Part) -> Result<Vec<Fault>> {
        // For each range, the faults that it may stand for, and whether each has been confirmed.
        let mut found: Vec<Vec<(Fault, bool)>> = vec![Vec::new(); damaged.len()];
        let touching = |bytes: Range<u64>| {
            (damaged.partition_point(|range| range.end <= bytes.start)..damaged.len())
                .take_while(move |at| overlap(&damaged[*at], &bytes))
        };
        let within =
            |at: usize, bytes: &Range<u64>| Some(damaged[at].start.max(bytes.start)..damaged[at].end.min(bytes.end));
        for (group, column) in self.subject.chunks().filter(|_| !damaged.is_empty()) {
            if let Some(pages) = self.subject.pages(group, column).filter(|it| touching(it.clone()).next().is_some()) {
                let walk = self.walk(group, column)?;
                // Without its key, say, a chunk's pages cannot be told apart.
                for at in touching(pages.clone()).filter(|_| walk.spans.is_empty()) {
                    let fault = Fault::damage(Part::Pages, reason, within(at, &pages));
                    found[at].push((self.subject.in_chunk(fault, group, column), false));
                }
                for (page, span) in walk.spans.iter().enumerate() {
                    for at in touching(span.bytes.clone()) {
                        let fault = Fault::damage(Part::Pages, reason, within(at, &span.bytes));
                        found[at].push((walk.in_page(page, fault), span.error.is_some()));
                    }
                }
            }
            let Ok(chunk) = self.subject.file.footer().chunk(group, column) else { continue };
            for (aid, bytes) in Aid::ALL.into_iter().filter_map(|aid| Some((aid, self.subject.aid(&chunk, aid).ok()??)))
            {
                for at in touching(bytes.clone()) {
                    let fault =
                        Fault::damage(Part::Index, format!("in the {}, {reason}", aid.name()), within(at, &bytes));
                    found[at].push((self.subject.in_chunk(fault, group, column), false));
                }
            }
        }
        let footer = self.subject.file.footer().offset()..self.subject.source.size();
        for at in touching(footer.clone()) {
            found[at]
                .push((Fault::damage(Part::Footer, format!("in the footer, {reason}"), within(at, &footer)), false));
        }
        let mut faults = Vec::new();
        for (range, mut found) in damaged.iter().zip(found) {
            // In a longer range there may well be damage besides that which has been confirmed.
            if range.end - range.start <= 4096 && found.iter().any(|(_, confirmed)| *confirmed) {
                found.retain(|(_, confirmed)| *confirmed);
            }
            faults.extend(found.is_empty().then(|| Fault::damage(otherwise, reason, Some(range.clone()))));
            faults.extend(found.into_iter().map(|(fault, _)| fault));
        }
        Ok(faults)
    }

    pub(super) fn walk(&self, row_group: usize, column: usize) -> Result<Walk<'_>> {
        Walk::new(self.subject, (row_group, column), self.plans().get(column), self.seal)
    }
}
