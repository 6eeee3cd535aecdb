//! Fetching, checking and decrypting modules. Each is an extent of the seal, whose table is thus their directory.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use marquetry_base::{Bytes, Error, Result, Source};
use marquetry_checksum::seal::Seal;
use marquetry_crypto::{Cipher, Module};

/// A file's last bytes, and a way to the others if they may be needed.
pub(crate) struct Held {
    pub last: Bytes,
    pub size: u64,
    pub rest: Option<Arc<dyn Source>>,
}

impl Source for Held {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let start = self.size - self.last.len() as u64;
        match &self.rest {
            _ if range.start >= start => self.last.read(range.start - start..range.end.saturating_sub(start)),
            Some(rest) => rest.read(range),
            None => Err(Error::damaged("a module lies among the pages").at_offset(range.start)),
        }
    }
}

/// Modules of one kind that follow each other.
pub(super) struct Section {
    name: &'static str,
    numbers: Range<u64>,
    /// All its bytes and their offset, if it is fetched at once.
    whole: Option<OnceLock<(Bytes, u64)>>,
}

impl Section {
    /// With `at_once`, the first module that is needed brings the others: one large read beats many small ones.
    pub fn new(name: &'static str, first: i64, count: usize, at_once: bool) -> Self {
        let first = first.cast_unsigned();
        Self { name, numbers: first..first.saturating_add(count as u64), whole: at_once.then(OnceLock::new) }
    }

    pub fn single(name: &'static str, number: i64) -> Self {
        Self::new(name, number, 1, false)
    }
}

pub(super) struct Store {
    pub source: Held,
    pub seal: Arc<Seal>,
}

/// What binds an encrypted module to its number.
pub(super) fn identity(number: u64) -> Module {
    Module::other(10, [number as u32, 0])
}

impl Store {
    /// Decodes a section's module at `index`.
    pub fn open<T>(
        &self,
        section: &Section,
        index: usize,
        cipher: Option<&Cipher>,
        decode: impl FnOnce(&Bytes) -> Result<T>,
    ) -> Result<T> {
        let number = section.numbers.start.saturating_add(index as u64);
        let within = |error: Error| error.context(format_args!("in the footer's {}", section.name));
        let range = self.range(number).map_err(within)?;
        let open = || {
            let stored = self.fetch(section, range.clone())?;
            self.seal.check_other(&self.source, range.start, &stored)?;
            decode(&cipher.map_or(Ok(stored.clone()), |it| it.decrypt(identity(number), &stored).map(Bytes::from))?)
        };
        open().map_err(|error| within(error).at_offset(range.start))
    }

    pub fn range(&self, number: u64) -> Result<Range<u64>> {
        let missing = || Error::damaged(format!("there is no module {number}"));
        self.seal.extent(&self.source, number)?.map(|extent| extent.range()).ok_or_else(missing)
    }

    fn fetch(&self, section: &Section, range: Range<u64>) -> Result<Bytes> {
        let Some(whole) = &section.whole else { return self.source.read(range) };
        let (bytes, start) = match whole.get() {
            Some(fetched) => fetched,
            None => {
                let (start, end) = (self.range(section.numbers.start)?.start, self.range(section.numbers.end - 1)?.end);
                self.source.read(start..end.max(start)).map(|bytes| whole.get_or_init(|| (bytes, start)))?
            }
        };
        bytes.read(range.start.wrapping_sub(*start)..range.end.wrapping_sub(*start))
    }
}
