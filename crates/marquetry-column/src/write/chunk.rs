//! Cutting rows into pages, and deciding whether they use a dictionary.

use marquetry_base::{Buffer, Error, Pool, Result};
use marquetry_crypto::{Cipher, Module};
use marquetry_encoding::{bit_width, dictionary, hybrid};
use marquetry_format::bloom;
use marquetry_format::schema::{Column, Physical};
use marquetry_format::thrift::{Encoding, PageType};

use super::dictionary::Dictionary;
use super::page::{Facts, Page, narrow, with_length};
use super::sizes::Sizes;
use super::values::PlainValues;
use super::{Chunk, PageVersion, Rows, Settings, Values, choice};
use crate::encodes;

/// Writes the chunks of one column, one after another. After an error it must not be used again.
pub struct ChunkWriter {
    column: Column,
    settings: Settings,
    pool: Pool,
    /// The page being filled. `definition` stays short for as long as each entry has a value.
    facts: Facts,
    repetition: Buffer,
    definition: Buffer,
    codes: Buffer,
    /// The bytes of the last page's codes.
    page_codes: usize,
    /// Whether the page's bounds are to be taken from its codes when it is cut.
    bounds_from_codes: bool,
    plain: PlainValues,
    /// The encoding of the pages that have no dictionary, once the first of them has been cut.
    direct: Option<Encoding>,
    dictionary: Option<Dictionary>,
    /// Pages that wait for the dictionary to pay for itself. If it never does, they become PLAIN.
    waiting: Vec<Waiting>,
    dictionary_has_paid: bool,
    /// The dictionary gets a short trial: the chunk before dropped its own, or the values are vectors of floats.
    /// Others get a full one, because values that come round in a long cycle look all distinct at first.
    doubtful: bool,
    /// For the bloom filter: of the values in the dictionary, once it is closed, and of those after it.
    hashes: Vec<u64>,
    sizes: Sizes,
    pages: Vec<Page>,
    packed: usize,
    data_pages: usize,
    cipher: Option<Cipher>,
}

struct Waiting {
    facts: Facts,
    levels: Buffer,
    codes: Buffer,
}

impl ChunkWriter {
    /// A writer, or a usage error if the settings do not suit the column.
    pub fn new(column: Column, settings: Settings, pool: Pool) -> Result<Self> {
        let (encoding, physical) = (settings.encoding, column.physical);
        settings.compression.validate()?;
        let suits = |encoding| {
            if let Some(custom) = settings.custom.filter(|_| encoding == settings.encoding) {
                return custom.suits(physical) && physical != Physical::Fixed(0);
            }
            let plain = matches!(encoding, Encoding::PLAIN | Encoding::RLE_DICTIONARY);
            encodes(encoding, physical)
                && encoding != Encoding::PLAIN_DICTIONARY
                && (plain || physical != Physical::Fixed(0))
        };
        if let Some(unsuited) = settings.alternatives.into_iter().flatten().chain([encoding]).find(|it| !suits(*it)) {
            return Err(Error::usage(format!("{physical} values cannot be written as {unsuited}")));
        }
        Ok(Self {
            facts: Facts::default(),
            repetition: pool.empty(),
            definition: pool.empty(),
            codes: pool.empty(),
            page_codes: 0,
            bounds_from_codes: false,
            plain: PlainValues::new(physical, &pool).encoded_by(settings.custom),
            direct: Some(encoding).filter(|encoding| *encoding != Encoding::RLE_DICTIONARY),
            dictionary: Dictionary::new(physical).filter(|_| encoding == Encoding::RLE_DICTIONARY),
            waiting: Vec::new(),
            dictionary_has_paid: false,
            doubtful: column.max_repetition > 0 && matches!(physical, Physical::Float | Physical::Double),
            hashes: Vec::new(),
            sizes: Sizes::new(&column),
            pages: Vec::new(),
            packed: 0,
            data_pages: 0,
            cipher: None,
            column,
            settings,
            pool,
        })
    }

    /// Encrypts the open chunk, which must have no pages yet. Each chunk needs its own cipher.
    pub fn encrypt_with(&mut self, cipher: Option<Cipher>) {
        assert!(self.pages.is_empty(), "a chunk is encrypted whole");
        self.cipher = cipher;
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// How many more rows the current page takes.
    pub fn room(&self) -> usize {
        self.settings.page_rows.saturating_sub(self.facts.rows).max(1)
    }

    /// About how many bytes of values one call of [`write`](Self::write) should bring.
    pub fn portion(&self) -> usize {
        let portion = self.settings.page_bytes / 4 + 1;
        // A dictionary that is going to be dropped should not have much put in it.
        if self.on_trial() { portion.min(32 << 10) } else { portion }
    }

    fn on_trial(&self) -> bool {
        self.dictionary.is_some() && self.doubtful && !self.dictionary_has_paid
    }

    /// About how many bytes the chunk holds so far.
    pub fn size(&self) -> usize {
        let pages: usize = self.pages.iter().map(Page::stored_len).sum();
        pages + self.plain.size() + self.codes.len() / 2 + self.dictionary.as_ref().map_or(0, Dictionary::size)
    }

    /// Whether the chunk's values still go into a dictionary.
    pub fn has_dictionary(&self) -> bool {
        self.dictionary.is_some()
    }

    /// Puts `entries` in the chunk's dictionary, in their order, and gives their codes. `None` if they may not fit.
    pub fn adopt(&mut self, entries: Values<'_>) -> Option<Vec<u32>> {
        let dictionary = self.dictionary.as_mut().filter(|_| entries.plain_len() <= self.settings.dictionary_bytes)?;
        let mut codes = vec![0; entries.len()];
        dictionary.intern(entries, &mut codes);
        self.dictionary_has_paid = true;
        Some(codes)
    }

    /// Adds rows. Pages are cut only between calls, so give no more than a page can take.
    pub fn write(&mut self, rows: Rows<'_>) -> Result<()> {
        let (values, entries) = (rows.values, rows.definition.len().max(rows.values.len()));
        self.repetition.append(rows.repetition)?;
        if !rows.definition.is_empty() {
            self.fill_definitions()?;
            self.definition.append(rows.definition)?;
        }
        self.facts.rows += rows.count;
        self.facts.entries += entries;
        self.facts.statistics.nulls += (entries - values.len()) as u64;
        narrow(self.facts.entries)?;
        match &mut self.dictionary {
            Some(dictionary) => {
                if self.codes.is_empty() {
                    self.codes = self.pool.reserve(self.page_codes + self.page_codes / 32)?;
                }
                dictionary.intern(values, bytemuck::cast_slice_mut(self.codes.extend(values.len() * 4)?));
            }
            None => self.plain.push(values)?,
        }
        if self.settings.bloom_filter && self.dictionary.is_none() {
            values.add_hashes(&mut self.hashes);
        }
        self.sizes.include(&rows, entries);
        // Comparing byte arrays is slow, so with a dictionary each is compared once for a page, when it is cut.
        if self.dictionary.is_some() && matches!(values, Values::Bytes(_) | Values::Codes(_)) {
            self.bounds_from_codes = true;
        } else if self.settings.statistics {
            self.facts.statistics.include(&self.column, values);
        }
        let (limit, on_trial) = (self.settings.dictionary_bytes, self.on_trial());
        let fails = |dictionary: &Dictionary| {
            dictionary.size() > limit || (on_trial && !dictionary.pays() && dictionary.is_hopeless(limit))
        };
        let size = self.plain.size().max(self.codes.len()).max(self.facts.entries);
        if self.dictionary.as_ref().is_some_and(fails) {
            self.flush()?;
        } else if self.facts.rows >= self.settings.page_rows || size >= self.settings.page_bytes {
            self.cut_page()?;
        }
        Ok(())
    }

    /// The pages cut since the last call, for the caller to [pack](Page::pack) where it likes.
    pub fn new_pages(&mut self) -> &mut [Page] {
        let first = std::mem::replace(&mut self.packed, self.pages.len());
        &mut self.pages[first..]
    }

    /// Cuts the current page and the dictionary page. Any later rows are written without a dictionary.
    pub fn flush(&mut self) -> Result<()> {
        self.cut_page()?;
        self.close_dictionary()
    }

    /// Ends the chunk, packing any page that the caller has not, and starts the next.
    pub fn finish(&mut self) -> Result<Chunk> {
        self.flush()?;
        self.pages.iter_mut().try_for_each(Page::pack)?;
        let next = Self::new(self.column.clone(), self.settings, self.pool.clone())?;
        let done = std::mem::replace(self, Self { doubtful: !self.dictionary_has_paid, ..next });
        let has_filter = done.settings.bloom_filter && done.column.physical != Physical::Boolean;
        let mut chunk = Chunk::new(done.column, done.settings, done.pages, done.sizes.finish());
        chunk.bloom_filter = has_filter.then(|| bloom::encode(done.hashes));
        Ok(chunk)
    }

    fn fill_definitions(&mut self) -> Result<()> {
        self.definition.extend(self.facts.entries - self.definition.len())?.fill(self.column.max_definition);
        Ok(())
    }

    fn cut_page(&mut self) -> Result<()> {
        if self.facts.rows == 0 {
            return Ok(());
        }
        let levels = self.encode_levels()?;
        let mut facts = std::mem::take(&mut self.facts);
        let Some(dictionary) = &self.dictionary else { return self.push_plain_page(facts, &levels) };
        let codes = std::mem::replace(&mut self.codes, self.pool.empty());
        if std::mem::take(&mut self.bounds_from_codes) && self.settings.statistics {
            facts.statistics.nans = 0;
            dictionary.with_used(codes.typed(), |used| facts.statistics.include(&self.column, used));
            if facts.statistics.nans > 0 {
                facts.statistics.nans = 0;
                dictionary.with_values(codes.typed(), |all| facts.statistics.include(&self.column, all));
            }
        }
        self.page_codes = codes.len();
        let begins_to_pay = !self.dictionary_has_paid && dictionary.pays();
        let is_contested = begins_to_pay && self.settings.contests_dictionary;
        let rival = is_contested
            .then(|| choice::rival(dictionary, codes.typed(), self.column.physical, &self.settings, &self.pool));
        self.waiting.push(Waiting { facts, levels, codes });
        if let Some(rival) = rival.transpose()?.flatten() {
            self.direct = Some(rival);
            return self.close_dictionary();
        }
        self.dictionary_has_paid |= begins_to_pay;
        if self.dictionary_has_paid {
            let entries = dictionary.len();
            for Waiting { facts, mut levels, codes } in std::mem::take(&mut self.waiting) {
                dictionary::encode(codes.typed(), entries, &mut levels)?;
                self.push(Page::data(Encoding::RLE_DICTIONARY, facts, levels, self.settings, self.pool.clone()))?;
            }
        }
        Ok(())
    }

    fn encode_levels(&mut self) -> Result<Buffer> {
        if !self.definition.is_empty() {
            self.fill_definitions()?;
        }
        let mut out = self.pool.empty();
        let kinds =
            [(&mut self.repetition, self.column.max_repetition), (&mut self.definition, self.column.max_definition)];
        for ((levels, max), length) in kinds.into_iter().zip(&mut self.facts.level_lengths) {
            let (start, width) = (out.len(), bit_width(max.into()));
            let encode = |out: &mut Buffer| match levels.len() {
                0 => hybrid::encode_repeated(max.into(), self.facts.entries, width, out),
                _ => hybrid::encode(levels, width, out),
            };
            match self.settings.page_version {
                _ if max == 0 => {}
                PageVersion::V1 => with_length(&mut out, encode)?,
                PageVersion::V2 => encode(&mut out)?,
            }
            *length = out.len() - start;
            levels.truncate(0);
        }
        Ok(out)
    }

    fn push_plain_page(&mut self, facts: Facts, levels: &[u8]) -> Result<()> {
        if self.direct.is_none() && self.plain.size() > 0 && self.settings.alternatives != [None; 2] {
            self.direct = Some(choice::cheapest(&self.plain, &self.settings, &self.pool)?.1);
        }
        let encoding = self.direct.unwrap_or(Encoding::PLAIN);
        let body = self.plain.drain(levels, encoding)?;
        self.push(Page::data(encoding, facts, body, self.settings, self.pool.clone()))
    }

    fn push(&mut self, mut page: Page) -> Result<()> {
        let is_data = page.kind != PageType::DICTIONARY_PAGE;
        if let Some(cipher) = self.cipher.clone() {
            page.cipher =
                Some((cipher, if is_data { Module::data_page(self.data_pages)? } else { Module::DICTIONARY }));
        }
        self.data_pages += usize::from(is_data);
        self.pages.push(page);
        Ok(())
    }

    /// Writes the dictionary page, or the waiting pages without it. Later pages have none.
    fn close_dictionary(&mut self) -> Result<()> {
        let Some(dictionary) = self.dictionary.take() else { return Ok(()) };
        self.codes = self.pool.empty();
        if self.settings.bloom_filter {
            dictionary.with_entries(|entries| entries.add_hashes(&mut self.hashes));
        }
        if self.dictionary_has_paid {
            let mut entries = PlainValues::new(self.column.physical, &self.pool);
            dictionary.with_entries(|values| entries.push(values))?;
            let body = entries.drain(&[], Encoding::PLAIN)?;
            self.push(Page::dictionary(dictionary.len(), body, self.settings, self.pool.clone()))?;
        }
        for Waiting { facts, levels, codes } in std::mem::take(&mut self.waiting) {
            dictionary.with_values(codes.typed(), |values| self.plain.push(values))?;
            self.push_plain_page(facts, &levels)?;
        }
        Ok(())
    }
}
