//! One number for each row group, stored as differences. A column's chunks are much alike, so most are small or absent.

use std::ops::Range;

use marquetry_base::{Error, Result};

/// The stored form of a series.
pub(super) type Stored = Option<Vec<i64>>;

/// A decoded series. It stays as short as it was stored.
#[derive(Default)]
pub(super) struct Series(Vec<i64>);

impl Series {
    pub fn encode(numbers: impl Iterator<Item = i64>) -> Stored {
        let mut differences: Vec<_> =
            numbers.scan(0, |last, number| Some(number.wrapping_sub(std::mem::replace(last, number)))).collect();
        differences.truncate(differences.iter().rposition(|difference| *difference != 0)? + 1);
        Some(differences)
    }

    /// A negative number has no stored form, and no meaning in any of these series.
    pub fn encode_optional(numbers: impl Iterator<Item = Option<i64>>) -> Stored {
        Self::encode(numbers.map(|number| number.map_or(0, |number| number.saturating_add(1).max(0))))
    }

    pub fn decode(stored: Stored) -> Self {
        let (mut numbers, mut last) = (stored.unwrap_or_default(), 0_i64);
        for number in &mut numbers {
            last = last.wrapping_add(*number);
            *number = last;
        }
        Self(numbers)
    }

    pub fn get(&self, row_group: usize) -> i64 {
        self.0.get(row_group).or(self.0.last()).copied().unwrap_or(0)
    }

    pub fn optional(&self, row_group: usize) -> Option<i64> {
        Some(self.get(row_group)).filter(|number| *number > 0).map(|number| number - 1)
    }
}

/// Which part of a list each row group has, if any.
#[derive(Default)]
pub(super) struct Parts(Vec<Option<Range<usize>>>);

impl Parts {
    /// The lengths of `parts` as an optional series, and the parts back to back. `None` if there is no part.
    pub fn encode<'a, T: Copy + 'a>(parts: impl Iterator<Item = Option<&'a [T]>> + Clone) -> Option<(Stored, Vec<T>)> {
        let lengths = Series::encode_optional(parts.clone().map(|part| Some(part?.len() as i64)))?;
        Some((Some(lengths), parts.flatten().flatten().copied().collect()))
    }

    /// Cuts up a list of `len` items.
    pub fn decode(lengths: Stored, len: usize, row_groups: usize) -> Result<Self> {
        let (lengths, mut end) = (Series::decode(lengths), 0_usize);
        let part = |row_group| {
            let (start, length) = (end, usize::try_from(lengths.optional(row_group)?).unwrap_or(usize::MAX));
            end = start.saturating_add(length);
            Some(start..end)
        };
        let parts = (0..row_groups).map(part).collect();
        if end == len { Ok(Self(parts)) } else { Err(Error::damaged(format!("lengths add up to {end}, not {len}"))) }
    }

    pub fn get(&self, row_group: usize) -> Option<Range<usize>> {
        self.0.get(row_group).cloned().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_comes_back_and_stops_at_its_last_change() {
        for (numbers, stored) in [([0; 4], 0), ([7; 4], 1), ([i64::MIN, i64::MAX, 3, 3], 3), ([1, 1, 1, 0], 4)] {
            let encoded = Series::encode(numbers.into_iter());
            assert_eq!(encoded.as_ref().map_or(0, Vec::len), stored);
            let series = Series::decode(encoded);
            assert_eq!([0, 1, 2, 3].map(|row_group| series.get(row_group)), numbers);
        }
    }

    #[test]
    fn an_empty_part_is_not_an_absent_one() {
        let parts = [Some(&b"ab"[..]), None, Some(b""), Some(b"c")];
        let (lengths, bytes) = Parts::encode(parts.into_iter()).unwrap();
        assert!(Parts::decode(lengths.clone(), 2, 4).is_err());
        let ranges = Parts::decode(lengths, bytes.len(), 4).unwrap();
        assert_eq!([0, 1, 2, 3].map(|row_group| ranges.get(row_group).map(|range| &bytes[range])), parts);
    }
}
