//! A test of one column, and applying it to decoded values.

use std::cell::OnceCell;
use std::sync::Arc;

use arrow_buffer::i256;
use bytemuck::Pod;
use marquetry_column::read::{Batch, Dictionary, Form, Plan, Values};
use marquetry_encoding::{ByteArrays, View};
use marquetry_kernels::{Bitmap, gather, masks, vectorized};

use super::Set;
use super::domain::{Domain, Key, float_key};

/// Which rows of one column pass.
pub(crate) struct Test {
    /// The column's number in the file.
    pub column: usize,
    pub plan: Arc<Plan>,
    /// For a test of whether a struct or a list above the column is null, the optional nodes down to that.
    pub depth: Option<usize>,
    pub domain: Domain,
    /// The values that pass.
    pub values: Set<Key>,
    /// Whether nulls pass.
    pub nulls: bool,
}

/// Which entries of a dictionary pass, so that each is tested once.
pub(super) struct Verdicts {
    passing: Bitmap,
    /// The first few of their codes, each as a range.
    ranges: Vec<(u32, u32)>,
    /// The same as words, which can be gathered.
    words: OnceCell<Vec<u32>>,
}

impl Test {
    /// Becomes both itself and `other`, or else either.
    pub(super) fn combine(&mut self, other: Self, both: bool) {
        let own = std::mem::replace(&mut self.values, Set::all(false));
        self.values = if both { own.intersection(&other.values) } else { own.union(other.values) };
        self.nulls = if both { self.nulls && other.nulls } else { self.nulls || other.nulls };
    }

    /// Which of a batch's `rows` pass. `verdicts` is kept from one batch of a chunk to the next.
    pub(super) fn apply(&self, batch: Batch, rows: usize, verdicts: &mut Option<Verdicts>) -> Bitmap {
        let present = match self.depth {
            None => batch.present,
            Some(depth) => {
                let mut optional = batch.shapes.into_iter().zip(&self.plan.nesting).filter(|(_, nest)| nest.optional);
                depth.checked_sub(1).and_then(|depth| optional.nth(depth)?.0.validity)
            }
        };
        let passing = match (&batch.values, self.values.meets(None, None)) {
            (_, [inside, outside]) if inside != outside => Bitmap::filled(inside, rows),
            (Values::Bits(bits), _) => {
                let passes = |value: i32| Bitmap::filled(self.values.contains(&Key::Integer(value.into())), rows);
                passes(1).and(bits).or(&passes(0).and(&bits.not()))
            }
            (Values::Fixed(data), _) => self.fixed(data, rows),
            (Values::Views(views, buffers), _) => {
                self.byte_arrays(ByteArrays::new(views.typed(), &buffers.iter().map(AsRef::as_ref).collect::<Vec<_>>()))
            }
            (Values::Codes(codes, dictionary), _) => {
                verdicts.get_or_insert_with(|| self.verdicts(dictionary)).of(codes.typed())
            }
            (Values::Joined(..), _) => unreachable!("a test's plan does not join"),
        };
        match present {
            Some(present) if self.nulls => passing.or(&present.not()),
            Some(present) => passing.and(&present),
            None => passing,
        }
    }

    pub(super) fn verdicts(&self, dictionary: &Dictionary) -> Verdicts {
        let passing = match self.plan.form {
            Form::Views { .. } => {
                self.byte_arrays(ByteArrays::new(bytemuck::cast_slice(&dictionary.entries), &[&dictionary.data]))
            }
            _ => self.fixed(&dictionary.entries, dictionary.len),
        };
        let ranges = passing.ones().take(FEW_CODES + 1).map(|code| (code as u32, code as u32)).collect();
        Verdicts { passing, ranges, words: OnceCell::new() }
    }

    fn fixed(&self, data: &[u8], len: usize) -> Bitmap {
        match (self.domain, self.plan.form.width()) {
            (Domain::Signed, 1) => self.numbers(data, |value: i8| value),
            (Domain::Signed, 2) => self.numbers(data, |value: i16| value),
            (Domain::Signed, 4) => self.numbers(data, |value: i32| value),
            (Domain::Signed, 8) => self.numbers(data, |value: i64| value),
            (Domain::Signed, 16) => self.numbers(data, |value: i128| value),
            (Domain::Unsigned, 1) => self.numbers(data, |value: u8| value),
            (Domain::Unsigned, 2) => self.numbers(data, |value: u16| value),
            (Domain::Unsigned, 4) => self.numbers(data, |value: u32| value),
            (Domain::Unsigned, 8) => self.numbers(data, |value: u64| value),
            (Domain::Float, 4) => self.numbers(data, |bits: i32| float_key(bits.into(), 4) as i32),
            (Domain::Float, 8) => self.numbers(data, |bits: i64| float_key(bits, 8)),
            (_, width) => bitmap((0..len).map(|at| self.passes(&data[at * width..][..width]))),
        }
    }

    fn numbers<T: Pod + Ord + TryFrom<i128> + Bounded>(&self, data: &[u8], key: impl Fn(T) -> T) -> Bitmap {
        let clamped = |edge: Option<&Key>, open: i256, less: i256| match edge {
            Some(Key::Integer(edge)) => edge.checked_sub(less).unwrap_or(*edge),
            _ => open,
        };
        let [min, max] = T::RANGE.map(i256::from_i128);
        let closed = self
            .values
            .ranges()
            .map(|(start, end)| [clamped(start, min, i256::ZERO).max(min), clamped(end, max, i256::ONE).min(max)]);
        let narrow = |edge: i256| T::try_from(edge.as_i128()).ok();
        let ranges: Vec<_> = closed
            .filter(|[first, last]| first <= last)
            .filter_map(|[first, last]| narrow(first).zip(narrow(last)))
            .collect();
        within(data, key, &ranges)
    }

    /// Most values are ruled out by their first bytes or their length, which a view holds.
    fn byte_arrays(&self, arrays: ByteArrays<'_>) -> Bitmap {
        let (views, ranges): (_, Vec<_>) = (arrays.views(), self.values.ranges().take(FEW_RANGES + 1).collect());
        let prefix = |edge: Option<&Key>, open| match edge {
            Some(Key::Bytes(edge)) => View::new(edge, 0, edge.len().min(4), 0).prefix(),
            _ => open,
        };
        let (mut flags, is_few) = (vec![0; views.len()], ranges.len() <= FEW_RANGES);
        for &(start, end) in if is_few { &ranges[..] } else { &[(None, None)] } {
            let (first, last) = (prefix(start, 0), prefix(end, u32::MAX));
            let lengths = only_value(start, end).map_or(0..=usize::MAX, |only| only.len()..=only.len());
            let may_pass = |view: &View| (first..=last).contains(&view.prefix()) & lengths.contains(&view.len());
            vectorized!(_ => flags.iter_mut().zip(views).for_each(|(flag, view)| *flag |= u8::from(may_pass(view))));
        }
        masks::between(&flags, 1, 1).ones().for_each(|at| flags[at] = self.passes(arrays.get(at)).into());
        masks::between(&flags, 1, 1)
    }

    fn passes(&self, value: &[u8]) -> bool {
        match self.domain {
            Domain::Bytes => self.values.contains_by(|edge| matches!(edge, Key::Bytes(edge) if **edge <= *value)),
            domain => domain.key(value).is_some_and(|key| self.values.contains(&key)),
        }
    }
}

impl Verdicts {
    pub fn any(&self) -> bool {
        !self.ranges.is_empty()
    }

    fn of(&self, codes: &[u32]) -> Bitmap {
        if self.ranges.len() <= FEW_CODES {
            return within(bytemuck::cast_slice(codes), |code| code, &self.ranges);
        }
        let entries =
            self.words.get_or_init(|| (0..self.passing.len()).map(|code| self.passing.get(code).into()).collect());
        let mut words = vec![0; size_of_val(codes)];
        gather(bytemuck::cast_slice(entries), 4, codes, &mut words).expect("the codes were checked");
        within(&words, |word: u32| word, &[(1, 1)])
    }
}

/// The one value in a range of byte arrays, if it has no other.
pub(super) fn only_value<'a>(start: Option<&'a Key>, end: Option<&Key>) -> Option<&'a [u8]> {
    let (Key::Bytes(start), Key::Bytes(end)) = start.zip(end)? else { return None };
    (end.strip_suffix(&[0]) == Some(start)).then_some(start)
}

/// Up to this many ranges take a vector pass each, and more take a search for each value.
const FEW_RANGES: usize = 6;
/// Up to this many codes are compared faster than all are looked up.
const FEW_CODES: usize = 4;

/// Which values have a key in one of the closed `ranges`, which are in order.
fn within<T: Pod + Ord>(data: &[u8], key: impl Fn(T) -> T, ranges: &[(T, T)]) -> Bitmap {
    let keys = || data.chunks_exact(size_of::<T>()).map(|value| key(bytemuck::pod_read_unaligned(value)));
    if ranges.len() > FEW_RANGES {
        return bitmap(
            keys().map(|key| {
                ranges.get(ranges.partition_point(|range| range.1 < key)).is_some_and(|range| range.0 <= key)
            }),
        );
    }
    let mut flags = vec![0; data.len() / size_of::<T>()];
    for &(first, last) in ranges {
        vectorized!(_ => flags.iter_mut().zip(keys()).for_each(|(flag, key)| *flag |= u8::from((first <= key) & (key <= last))));
    }
    masks::between(&flags, 1, 1)
}

fn bitmap(flags: impl Iterator<Item = bool>) -> Bitmap {
    masks::between(&flags.map(u8::from).collect::<Vec<_>>(), 1, 1)
}

trait Bounded {
    const RANGE: [i128; 2];
}

macro_rules! bounded {
    ($($type:ty)*) => {$(
        impl Bounded for $type {
            const RANGE: [i128; 2] = [Self::MIN as i128, Self::MAX as i128];
        }
    )*};
}
bounded!(i8 i16 i32 i64 i128 u8 u16 u32 u64);
