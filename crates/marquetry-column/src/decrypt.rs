//! Decrypting the page headers and pages of one chunk, each as the module that its position makes it.

use marquetry_base::{Bytes, Pool, Result};
use marquetry_checksum::Policy;
use marquetry_crypto::{Cipher, Module, first_module_len};

use crate::page::{Content, Layout, Page};

pub(crate) struct PageCipher {
    cipher: Cipher,
    /// Writers disagree on how the footer shows a dictionary, so this is learnt from the first header that opens.
    has_dictionary: Option<bool>,
}

impl PageCipher {
    pub fn new(cipher: Cipher) -> Self {
        Self { cipher, has_dictionary: None }
    }

    /// Notes that every page before the first data page has been seen.
    pub fn pass_dictionary(&mut self) {
        self.has_dictionary.get_or_insert(false);
    }

    /// Decrypts the header of the page with this position in the chunk.
    pub fn header(&mut self, index: usize, stored: &[u8]) -> Result<Vec<u8>> {
        let open = |has_dictionary| {
            self.cipher.decrypt(modules(index, has_dictionary)?[0], stored).map(|plain| (plain, has_dictionary))
        };
        let (plain, has_dictionary) = self.has_dictionary.map_or_else(|| open(true).or_else(|_| open(false)), open)?;
        self.has_dictionary = Some(has_dictionary);
        Ok(plain)
    }

    /// Decrypts a page. Its CRC is checked only where no tag covers the same bytes.
    pub fn body(&self, page: &Page, stored: &[u8], checksums: Policy, pool: &Pool) -> Result<Bytes> {
        let [_, module] = modules(page.index, self.has_dictionary == Some(true))?;
        let (levels, encrypted) = stored.split_at(clear_levels(page, stored));
        if !levels.is_empty() {
            self.cipher.admit_unauthenticated("the page's levels are not encrypted")?;
        }
        if !levels.is_empty() || !self.cipher.authenticates(module) {
            checksums.check(page.crc, stored)?;
        }
        let mut plain = pool.take(levels.len() + self.cipher.plain_len(module, encrypted)?)?;
        plain[..levels.len()].copy_from_slice(levels);
        self.cipher.decrypt_into(module, encrypted, &mut plain[levels.len()..])?;
        Ok(plain.freeze())
    }
}

fn modules(index: usize, has_dictionary: bool) -> Result<[Module; 2]> {
    index.checked_sub(has_dictionary.into()).map_or(Ok(Module::DICTIONARY), Module::data_page)
}

/// The bytes before a page's module. parquet-java leaves the levels of a V2 page there, and other writers nothing.
fn clear_levels(page: &Page, stored: &[u8]) -> usize {
    let Content::Data { layout: Layout::V2 { lengths, .. }, .. } = page.content else { return 0 };
    let starts_module = |at: &usize| stored.get(*at..).is_some_and(|it| first_module_len(it) == Some(it.len() as u64));
    [0, lengths[0] + lengths[1]].into_iter().find(starts_module).unwrap_or(0)
}
