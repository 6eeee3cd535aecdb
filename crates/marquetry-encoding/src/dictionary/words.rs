use marquetry_kernels::{Lane, min_max, vectorized};

use super::table::{EMPTY, Input, Table};

/// The widest range of values that is indexed directly.
const DIRECT_LIMIT: u64 = 1 << 18;

/// Builds a dictionary of 32-bit or 64-bit patterns. Floats are interned by their bits, so NaNs and zeros stay exact.
#[derive(Default)]
pub struct WordInterner<T> {
    table: Table<T>,
    mode: Mode,
    seen: usize,
}

#[derive(Clone, Copy, Default)]
enum Mode {
    #[default]
    Empty,
    /// The values, as signed numbers, span less than the table, so their low bits are a slot of their own.
    Direct(i64, i64),
    Hashed,
}

impl<T: Lane> Input<T> for &[T] {
    #[inline(always)]
    fn key(&self, index: usize) -> T {
        self[index]
    }

    #[inline(always)]
    fn matches(&self, _: usize, key: &T, entry: &T, _: usize) -> bool {
        key == entry
    }
}

impl<T: Lane> WordInterner<T> {
    /// The entries, in the order of their codes.
    pub fn entries(&self) -> &[T] {
        &self.table.keys
    }

    /// Writes the code of each value, adding entries as needed.
    pub fn intern(&mut self, values: &[T], codes: &mut [u32]) {
        assert_eq!(values.len(), codes.len());
        self.seen += values.len();
        self.choose_mode(values);
        match self.mode {
            Mode::Empty => {}
            Mode::Direct(..) => self.intern_directly(values, codes),
            Mode::Hashed => vectorized!(_ => self.table.intern(&mut &*values, codes)),
        }
    }

    fn choose_mode(&mut self, values: &[T]) {
        let (old_min, old_max) = match self.mode {
            Mode::Empty => (i64::MAX, i64::MIN),
            Mode::Direct(min, max) => (min, max),
            Mode::Hashed => return,
        };
        let sign = T::truncate(1 << (T::BITS - 1));
        let Some((min, max)) = min_max(values, |value| (value ^ sign, value ^ sign)) else { return };
        let signed = |biased: T| biased.into().wrapping_sub(sign.into()) as i64;
        let (min, max) = (old_min.min(signed(min)), old_max.max(signed(max)));
        let Table { keys, slots, .. } = &mut self.table;
        // Clearing a table must not cost more than hashing the values would.
        if max.abs_diff(min) >= DIRECT_LIMIT.min(self.seen as u64 * 64).max(slots.len() as u64) {
            slots.clear();
            self.mode = Mode::Hashed;
            return;
        }
        self.mode = Mode::Direct(min, max);
        let size = (max.abs_diff(min) as usize + 1).next_power_of_two();
        if size > slots.len() {
            slots.clear();
            slots.resize(size, EMPTY);
            keys.iter().zip(0..).for_each(|(key, code)| slots[(*key).into() as usize & (size - 1)] = code);
        }
    }

    fn intern_directly(&mut self, values: &[T], codes: &mut [u32]) {
        let (keys, slots) = (&mut self.table.keys, &mut self.table.slots[..]);
        let mask = slots.len().checked_sub(1).expect("the table has been sized");
        for (values, codes) in values.chunks(64).zip(codes.chunks_mut(64)) {
            let mut all = 0;
            for (&value, code) in values.iter().zip(codes.iter_mut()) {
                *code = slots[value.into() as usize & mask];
                all |= *code;
            }
            if all != EMPTY {
                continue;
            }
            for (&value, code) in values.iter().zip(codes).filter(|(_, code)| **code == EMPTY) {
                let slot = &mut slots[value.into() as usize & mask];
                if *slot == EMPTY {
                    *slot = keys.len() as u32;
                    keys.push(value);
                }
                *code = *slot;
            }
        }
    }
}
