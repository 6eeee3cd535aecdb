use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use marquetry_kernels::{load_padded, vectorized};

use super::table::{Input, Table};
use crate::view::keep;
use crate::{ByteArrays, View};

/// The longest value that a [`Digest`] holds whole.
const WHOLE: usize = 28;

/// A value's length and first bytes, padded with zeros. A longer value's last word is the hash of all its bytes.
#[derive(Clone, Copy, Default)]
struct Digest([u64; 4]);

impl Hash for Digest {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|word| state.write_u64(*word));
    }
}

/// Builds a dictionary of byte arrays.
#[derive(Default)]
pub struct BytesInterner {
    table: Table<Digest>,
    entries: Entries,
}

#[derive(Default)]
struct Entries {
    plain: Vec<u8>,
    views: Vec<View>,
}

/// Values of at most `MAX_LEN` bytes. Knowing that takes the unneeded cases out of the loop.
struct Values<'a, const MAX_LEN: usize> {
    values: ByteArrays<'a>,
    entries: &'a mut Entries,
    hasher: RandomState,
}

impl<const MAX_LEN: usize> Input<Digest> for Values<'_, MAX_LEN> {
    #[inline(always)]
    fn key(&self, index: usize) -> Digest {
        let view = self.values.views()[index];
        if MAX_LEN <= View::INLINE {
            return Digest([view.0[0], view.0[1], 0, 0]);
        }
        let (data, start) = self.values.locate(index);
        let rest: [u64; 3] = load_padded(data, start + 4);
        let keep = keep(view.len());
        let mut digest = [view.0[0], rest[0] & keep[1], rest[1] & keep[2], rest[2] & keep[3]];
        if MAX_LEN > WHOLE && view.len() > WHOLE {
            let mut hasher = self.hasher.build_hasher();
            hasher.write(&data[start + 20..start + view.len()]);
            digest[3] = hasher.finish();
        }
        Digest(digest)
    }

    #[inline(always)]
    fn matches(&self, index: usize, key: &Digest, entry: &Digest, code: usize) -> bool {
        // Equal lengths make the padding of short values equal.
        let words = if MAX_LEN <= View::INLINE { 2 } else { 4 };
        let same = (0..words).fold(0, |difference, word| difference | (key.0[word] ^ entry.0[word])) == 0;
        if MAX_LEN <= WHOLE || self.values.views()[index].len() <= WHOLE {
            return same;
        }
        let (value, start) = (self.values.get(index), (self.entries.views[code].0[1] >> 32) as usize);
        same && self.entries.plain[start..start + value.len()] == *value
    }

    #[inline(never)]
    fn added(&mut self, index: usize) {
        let (value, Entries { plain, views }) = (self.values.get(index), &mut *self.entries);
        plain.extend_from_slice(&(value.len() as u32).to_le_bytes());
        let mut view = self.values.views()[index];
        if value.len() > View::INLINE {
            view.0[1] = (plain.len() as u64) << 32;
        }
        views.push(view);
        plain.extend_from_slice(value);
    }
}

impl BytesInterner {
    /// The entries in the order of their codes, each after its length.
    pub fn plain(&self) -> &[u8] {
        &self.entries.plain
    }

    /// Views of the entries, whose buffer 0 is [`plain`](Self::plain).
    pub fn views(&self) -> &[View] {
        &self.entries.views
    }

    /// Writes the code of each value, adding entries as needed. The entries must stay under 4 GiB.
    pub fn intern(&mut self, values: ByteArrays<'_>, codes: &mut [u32]) {
        assert_eq!(values.views().len(), codes.len());
        match values.max_len() {
            len if len <= View::INLINE => self.intern_up_to::<{ View::INLINE }>(values, codes),
            ..=WHOLE => self.intern_up_to::<WHOLE>(values, codes),
            _ => self.intern_up_to::<{ usize::MAX }>(values, codes),
        }
    }

    fn intern_up_to<const MAX_LEN: usize>(&mut self, values: ByteArrays<'_>, codes: &mut [u32]) {
        let mut input = Values::<MAX_LEN> { values, entries: &mut self.entries, hasher: self.table.hasher.clone() };
        vectorized!(_ => self.table.intern(&mut input, codes));
    }
}
