//! A chunk's dictionary while it is being built.

use marquetry_encoding::dictionary::{BytesInterner, WordInterner};
use marquetry_encoding::{ByteArrays, bit_width};
use marquetry_format::schema::Physical;
use marquetry_kernels::{gather, masks};

use super::Values;

pub(super) struct Dictionary {
    interner: Interner,
    /// How many values have been interned, and their size as PLAIN.
    values: usize,
    plain_len: usize,
}

enum Interner {
    Words32(WordInterner<u32>),
    Words64(WordInterner<u64>),
    Bytes(BytesInterner),
}

impl Dictionary {
    /// `None` for types that no dictionary can shrink.
    pub fn new(physical: Physical) -> Option<Self> {
        let interner = match physical {
            Physical::Boolean | Physical::Fixed(0) => return None,
            Physical::Int32 | Physical::Float => Interner::Words32(WordInterner::default()),
            Physical::Int64 | Physical::Double => Interner::Words64(WordInterner::default()),
            Physical::Int96 | Physical::ByteArray | Physical::Fixed(_) => Interner::Bytes(BytesInterner::default()),
        };
        Some(Self { interner, values: 0, plain_len: 0 })
    }

    pub fn intern(&mut self, values: Values<'_>, codes: &mut [u32]) {
        self.values += codes.len();
        self.plain_len += values.plain_len();
        match (&mut self.interner, values) {
            (Interner::Words32(interner), Values::Words32(words)) => interner.intern(words, codes),
            (Interner::Words64(interner), Values::Words64(words)) => interner.intern(words, codes),
            (Interner::Bytes(interner), Values::Bytes(arrays)) => interner.intern(arrays, codes),
            (_, Values::Codes(given)) => codes.copy_from_slice(given),
            _ => panic!("the values are not of the column's type"),
        }
    }

    pub fn len(&self) -> usize {
        match &self.interner {
            Interner::Bytes(interner) => interner.views().len(),
            _ => self.with_entries(|entries| entries.len()),
        }
    }

    /// How many values have been interned.
    pub fn values(&self) -> usize {
        self.values
    }

    pub fn size(&self) -> usize {
        match &self.interner {
            Interner::Bytes(interner) => interner.plain().len(),
            _ => self.with_entries(|entries| entries.plain_len()),
        }
    }

    /// Whether entries and codes so far are smaller than PLAIN values would be.
    pub fn pays(&self) -> bool {
        self.size() + self.values * bit_width(self.len() as u64) / 8 < self.plain_len
    }

    /// Whether so few values have come twice that, if they come in random order, there are far too many for `limit`
    /// bytes. Among `n` draws from `k` values, about `n * n / 2k` are repeats.
    pub fn is_hopeless(&self, limit: usize) -> bool {
        let (draws, repeats) = (self.values as f64, self.values.saturating_sub(self.len()) as f64);
        let fitting = limit as f64 * self.len() as f64 / self.size().max(1) as f64;
        self.values >= 8192 && draws * draws > 2.0 * repeats * 2.0 * fitting
    }

    pub fn with_entries<R>(&self, then: impl FnOnce(Values<'_>) -> R) -> R {
        match &self.interner {
            Interner::Words32(interner) => then(Values::Words32(interner.entries())),
            Interner::Words64(interner) => then(Values::Words64(interner.entries())),
            Interner::Bytes(interner) => then(Values::Bytes(ByteArrays::new(interner.views(), &[interner.plain()]))),
        }
    }

    /// Gives the values that `codes` stand for.
    pub fn with_values<R>(&self, codes: &[u32], then: impl FnOnce(Values<'_>) -> R) -> R {
        fn look_up<T: bytemuck::Pod>(entries: &[T], codes: &[u32]) -> Vec<T> {
            let mut values = vec![T::zeroed(); codes.len()];
            gather(bytemuck::cast_slice(entries), size_of::<T>(), codes, bytemuck::cast_slice_mut(&mut values))
                .expect("the codes are this dictionary's");
            values
        }
        match &self.interner {
            Interner::Words32(interner) => then(Values::Words32(&look_up(interner.entries(), codes))),
            Interner::Words64(interner) => then(Values::Words64(&look_up(interner.entries(), codes))),
            Interner::Bytes(interner) => {
                then(Values::Bytes(ByteArrays::new(&look_up(interner.views(), codes), &[interner.plain()])))
            }
        }
    }

    /// Gives each value that `codes` use, once.
    pub fn with_used(&self, codes: &[u32], then: impl FnOnce(Values<'_>)) {
        let mut used = vec![0; self.len()];
        codes.iter().for_each(|code| used[*code as usize] = 1);
        self.with_values(&masks::between(&used, 1, 1).ones().map(|code| code as u32).collect::<Vec<_>>(), then);
    }
}
