//! Files as inputs that survive mutation.
//!
//! An input lists a file's extents and then its footer in the clear, with a separator between them. All that follows
//! from those is made anew for each run: page CRCs, the seal, `seal_crc`, the footer's encryption or signature, its
//! length, and level 2's tail. An input with no separator is a file as it stands.

use marquetry_base::{Bytes, Result};
use marquetry_checksum::page_crc;
use marquetry_checksum::seal::{Entry, Sealer};
use marquetry_compat::Level;
use marquetry_crypto::{Algorithm, Cipher, Decryptor, Module, Scheme};
use marquetry_format::thrift::level2::Root;
use marquetry_format::thrift::{EncryptionAlgorithm, FileCryptoMetaData, FileMetaData, PageHeader, Reader};

use crate::samples;

const SEPARATOR: &[u8] = b"\xfe|\xfd|";

/// The input that stands for a sealed file from the writer.
pub fn split(file: &Bytes) -> Vec<u8> {
    let opened = samples::open(file.clone()).unwrap();
    let (footer, mut parts) = (opened.footer(), Vec::new());
    let seal = footer.seal().expect("the file is sealed");
    for extent in (0..).map_while(|number| seal.extent(file, number).unwrap()) {
        parts.push(file[extent.range().start as usize..extent.range().end as usize].to_vec());
    }
    let stored = &file[footer.offset() as usize + usize::from(footer.level() == Level::TWO)..];
    let clear = match FileCryptoMetaData::decode(stored) {
        Ok((_, len)) => [&stored[..len], footer.bytes()].concat(),
        Err(_) => footer.bytes().to_vec(),
    };
    parts.push(clear);
    parts.join(SEPARATOR)
}

/// The file that an input stands for.
pub fn assemble(input: &[u8]) -> Bytes {
    let (mut file, mut sealer, mut start) = (Vec::new(), Sealer::default(), 0);
    for end in memchr::memmem::find_iter(input, SEPARATOR) {
        let at = file.len();
        file.extend(&input[start..end]);
        sealer.add(mend_page(&mut file[at..]).unwrap_or_else(|| Entry::other(&file[at..])));
        start = end + SEPARATOR.len();
    }
    match file.first_chunk().map(|magic| tail(*magic, &input[start..], sealer.root_crc32())) {
        Some(Ok(tail)) => [file, sealer.finish(&tail).unwrap(), tail].concat().into(),
        _ => Bytes::copy_from_slice(input),
    }
}

/// Gives a page the CRC of its body, without moving a byte. `None` if the extent is no page.
fn mend_page(extent: &mut [u8]) -> Option<Entry> {
    let (_, len) = PageHeader::decode(extent).ok()?;
    let (header, body) = extent.split_at_mut(len);
    let (mut reader, mut previous) = (Reader::new(header), 0);
    while let Some((id, wire)) = reader.field(previous).ok()? {
        let start = reader.position();
        reader.skip(wire).ok()?;
        if id == 4 {
            let (end, crc) = (reader.position(), page_crc(body) as i32);
            // A varint can be padded. One that is too short stays wrong, as few do.
            let zigzag = ((crc << 1) ^ (crc >> 31)) as u32;
            for (index, byte) in header[start..end].iter_mut().enumerate() {
                *byte = *byte & 0x80 | zigzag.unbounded_shr(7 * index as u32) as u8 & 0x7f;
            }
            break;
        }
        previous = id;
    }
    Some(Entry::page(header, body))
}

/// All that follows the seal.
fn tail(magic: [u8; 4], footer: &[u8], seal_crc: u32) -> Result<Vec<u8>> {
    let crypto = FileCryptoMetaData::decode(footer).ok();
    let (prefix, mut clear) = footer.split_at(crypto.as_ref().map_or(0, |(_, len)| *len));
    let (is_modular, mut root) = (magic == Level::TWO.magic(), Vec::new());
    if is_modular && let Ok((decoded, _)) = Root::decode(clear) {
        Root { seal_crc: seal_crc as i32, ..decoded }.encode(&mut root);
        clear = &root;
    }
    let stored = if let Some((crypto, _)) = &crypto {
        [prefix, &cipher(&crypto.encryption_algorithm)?.encrypt(Module::FOOTER, clear)?].concat()
    } else if let Ok((FileMetaData { encryption_algorithm: Some(algorithm), .. }, len)) = FileMetaData::decode(clear) {
        [&clear[..len], &cipher(&algorithm)?.sign(Module::FOOTER, &clear[..len])?].concat()
    } else {
        clear.to_vec()
    };
    let length = |more: usize| ((stored.len() + more) as u32).to_le_bytes();
    if !is_modular {
        return Ok([&stored[..], &length(0), &magic].concat());
    }
    let [flags, revision] = [crypto.is_some().into(), 1].map(u32::to_le_bytes);
    let before = [&[0][..], &stored, &flags, &revision, b"MARQDRFT"].concat();
    let after = [length(21), magic].concat();
    let crc = page_crc(&[&before[..], &after].concat());
    Ok([&before[..], &crc.to_le_bytes(), &after].concat())
}

fn cipher(algorithm: &EncryptionAlgorithm) -> Result<Cipher> {
    let (aad_prefix, file_id) = match algorithm {
        EncryptionAlgorithm::AesGcmV1(it) => (it.aad_prefix, it.aad_file_unique),
        EncryptionAlgorithm::AesGcmCtrV1(it) => (it.aad_prefix, it.aad_file_unique),
        _ => (None, None),
    };
    let file_id = file_id.unwrap_or_default();
    let scheme = Scheme { algorithm: Algorithm::Gcm, aad_prefix, needs_aad_prefix: false, file_id };
    Decryptor::new(samples::keys(), scheme, &[])?.footer()
}
