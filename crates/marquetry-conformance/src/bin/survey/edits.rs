//! What older, newer or encrypting writers do to a file whose odd field is an optional 32-bit integer.
#![allow(clippy::ptr_arg, reason = "edits of one kind share a signature")]

use marquetry_format::thrift::*;

use crate::file::seeds;
use crate::shape::{Form, word};
use crate::types;

/// A number that the format has not given to any encoding, codec, page type, field or version.
pub const UNASSIGNED: i16 = 99;

/// The nonce and the tag of AES-GCM.
const GCM_OVERHEAD: usize = 12 + 16;

pub fn odd_chunk<'a, 'b>(footer: &'a mut FileMetaData<'b>) -> &'a mut ColumnChunk<'b> {
    &mut footer.row_groups[0].columns[1]
}

pub fn odd_metadata<'a, 'b>(footer: &'a mut FileMetaData<'b>) -> &'a mut ColumnMetaData<'b> {
    odd_chunk(footer).meta_data.get_or_insert_default()
}

/// Stands for a transformation that no reader knows, so that taking the bytes as they are gives wrong values.
pub fn scramble(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte ^= 0x5a);
}

/// Where the definition levels of a V1 page end.
fn levels_end(body: &[u8]) -> usize {
    4 + u32::from_le_bytes(word(&body[..4])) as usize
}

/// Whether each row of the odd field has a value.
fn present() -> impl Iterator<Item = bool> {
    let odd = types::pair().optional();
    seeds().map(move |seed| odd.show(seed, Form::Stored) != "null")
}

pub fn old_names(header: &mut PageHeader, _: &mut Vec<u8>) {
    header.dictionary_page_header.iter_mut().for_each(|page| page.encoding = Encoding::PLAIN_DICTIONARY);
    let coded = header.data_page_header.iter_mut().filter(|page| page.encoding == Encoding::RLE_DICTIONARY);
    coded.for_each(|page| page.encoding = Encoding::PLAIN_DICTIONARY);
}

/// Levels of one bit, from the most significant bit of each byte.
pub fn bit_packed_levels(header: &mut PageHeader, body: &mut Vec<u8>) {
    let page = header.data_page_header.get_or_insert_default();
    let (mut levels, runs) = (vec![0_u8; page.num_values as usize], body[4..levels_end(body)].to_vec());
    let decoded = marquetry_encoding::hybrid::Decoder::new(runs.into(), 1).and_then(|mut it| it.read(&mut levels));
    decoded.expect("the writer's levels can be read");
    let pack = |byte: &[u8]| byte.iter().zip((0..8).rev()).map(|(level, bit)| level << bit).sum();
    body.splice(..levels_end(body), levels.chunks(8).map(pack));
    page.definition_level_encoding = Encoding::BIT_PACKED;
    header.uncompressed_page_size = body.len() as i32;
}

pub fn unknown_encoding(header: &mut PageHeader, body: &mut Vec<u8>) {
    header.data_page_header.get_or_insert_default().encoding = Encoding(UNASSIGNED.into());
    let values = levels_end(body);
    scramble(&mut body[values..]);
}

pub fn unknown_page_type(header: &mut PageHeader, _: &mut Vec<u8>) {
    (header.r#type, header.data_page_header) = (PageType(UNASSIGNED.into()), None);
}

pub fn hadoop_frame(header: &mut PageHeader, body: &mut Vec<u8>) {
    let sizes = [header.uncompressed_page_size, body.len() as i32];
    body.splice(..0, sizes.into_iter().flat_map(i32::to_be_bytes));
}

/// An LZO1X stream of one long run of literals.
pub fn lzo(header: &mut PageHeader, body: &mut Vec<u8>) {
    let beyond = body.len() - 19;
    *body = [&vec![0; 1 + beyond / 255][..], &[(beyond % 255 + 1) as u8], body, &[0x11, 0, 0]].concat();
    hadoop_frame(header, body);
}

/// A filter with every bit set, which is true of any values.
pub fn bloom_filter(footer: &mut FileMetaData, file: &mut Vec<u8>) {
    let (start, bits) = (file.len(), [0xff; 32]);
    let header = BloomFilterHeader {
        num_bytes: bits.len() as i32,
        algorithm: BloomFilterAlgorithm::Block(SplitBlockAlgorithm),
        hash: BloomFilterHash::Xxhash(XxHash),
        compression: BloomFilterCompression::Uncompressed(Uncompressed),
    };
    header.encode(file);
    file.extend(bits);
    let chunk = odd_metadata(footer);
    (chunk.bloom_filter_offset, chunk.bloom_filter_length) = (Some(start as i64), Some((file.len() - start) as i32));
}

pub fn size_statistics(footer: &mut FileMetaData, _: &mut Vec<u8>) {
    let counts = [false, true].map(|level| present().filter(|present| *present == level).count() as i64);
    let sizes = SizeStatistics { definition_level_histogram: Some(counts.into()), ..SizeStatistics::default() };
    odd_metadata(footer).size_statistics = Some(sizes);
}

pub fn order(footer: &mut FileMetaData, order: ColumnOrder) {
    footer.column_orders.get_or_insert_default()[1] = order;
}

pub fn remove_converted_types(footer: &mut FileMetaData, _: &mut Vec<u8>) {
    footer.schema.iter_mut().for_each(|element| element.converted_type = None);
}

/// Changes the footer's bytes, and puts its length right.
fn edit_footer_bytes(file: &mut Vec<u8>, edit: impl FnOnce(&mut Vec<u8>)) {
    let trailer = file.split_off(file.len() - 8);
    let mut footer = file.split_off(file.len() - u32::from_le_bytes(word(&trailer[..4])) as usize);
    edit(&mut footer);
    file.extend([&footer[..], &(footer.len() as u32).to_le_bytes(), &trailer[4..]].concat());
}

/// An i32 field with an unassigned id, before the footer's last byte.
pub fn unknown_field(file: &mut Vec<u8>) {
    edit_footer_bytes(file, |footer| drop(footer.splice(footer.len() - 1.., [0x05, 0xc6, 0x01, 0x0e, 0])));
}

/// Cuts out field 3 of the odd chunk's metadata, so that the id of the codec after it is a step of two.
pub fn remove_path(file: &mut Vec<u8>) {
    edit_footer_bytes(file, |footer| {
        let field = b"\x19\x18\x03odd\x15";
        let start = footer.windows(field.len()).position(|bytes| bytes == field).expect("the chunk has a path");
        footer.splice(start..start + field.len(), [0x25]);
    });
}

pub fn to_level_2(file: &mut Vec<u8>) {
    let input = marquetry::Input::from_bytes(std::mem::take(file));
    marquetry_audit::change_level(&input, marquetry::Level::TWO, &[], file).expect("the probe is sound");
}

pub fn magic(file: &mut [u8], magic: &[u8; 4]) {
    let last = file.len() - 4;
    file[..4].copy_from_slice(magic);
    file[last..].copy_from_slice(magic);
}

/// To a reader with no key, an encrypted module is a length and then noise.
fn disguise(module: &mut [u8]) {
    let length = module.len() as u32 - 4;
    scramble(module);
    module[..4].copy_from_slice(&length.to_le_bytes());
}

fn algorithm() -> EncryptionAlgorithm<'static> {
    EncryptionAlgorithm::AesGcmV1(AesGcmV1 { aad_file_unique: Some(b"a survey"), ..AesGcmV1::default() })
}

pub fn encrypt_odd(footer: &mut FileMetaData, file: &mut Vec<u8>) {
    (footer.encryption_algorithm, footer.footer_signing_key_metadata) = (Some(algorithm()), Some(&b"footer"[..]));
    footer.row_groups[0].ordinal = Some(0);
    let key = EncryptionWithColumnKey { path_in_schema: vec![b"odd"], key_metadata: Some(b"odd") };
    let chunk = odd_chunk(footer);
    chunk.crypto_metadata = Some(ColumnCryptoMetaData::EncryptionWithColumnKey(key));
    chunk.encrypted_column_metadata = Some(b"\x20\0\0\0thirty-two bytes that need a key");
    let metadata = odd_metadata(footer);
    metadata.statistics = None;
    disguise(&mut file[metadata.data_page_offset as usize..]);
}

pub fn sign(file: &mut Vec<u8>) {
    edit_footer_bytes(file, |footer| footer.extend([0x5a; GCM_OVERHEAD]));
}

pub fn encrypt_footer(file: &mut Vec<u8>) {
    edit_footer_bytes(file, |footer| {
        disguise(footer);
        let mut head = Vec::new();
        FileCryptoMetaData { encryption_algorithm: algorithm(), key_metadata: Some(b"footer") }.encode(&mut head);
        footer.splice(..0, head);
    });
    magic(file, b"PARE");
}
