//! Writing the footer of an encrypted file.

use marquetry_base::Result;
use marquetry_crypto::{Algorithm, Encryptor, Module, Protection, Scheme};
use marquetry_format::thrift::{
    AesGcmCtrV1, AesGcmV1, ColumnChunk, ColumnCryptoMetaData, ColumnMetaData, EncryptionAlgorithm,
    EncryptionWithColumnKey, EncryptionWithFooterKey, FileCryptoMetaData, FileMetaData,
};

use crate::{ENCRYPTED_MAGIC, MAGIC};

/// The first and the last four bytes of a file that is written with this encryption.
pub fn magic(encryptor: Option<&Encryptor>) -> [u8; 4] {
    if encryptor.is_none_or(Encryptor::has_plaintext_footer) { MAGIC } else { ENCRYPTED_MAGIC }
}

/// Appends a footer, encrypted or signed. `metadata` is as for a plain file.
pub(crate) fn encode(metadata: FileMetaData, encryptor: &Encryptor, out: &mut Vec<u8>) -> Result<()> {
    let mut modules = Vec::new();
    for (row_group, group) in metadata.row_groups.iter().enumerate() {
        for (column, chunk) in group.columns.iter().enumerate() {
            modules.push(hidden_metadata(chunk, row_group, column, encryptor)?);
        }
    }
    // Rebound, so that it can borrow from the modules.
    let mut metadata = metadata;
    let chunks = metadata.row_groups.iter_mut().flat_map(|group| group.columns.iter_mut().enumerate());
    chunks.zip(&modules).for_each(|((column, chunk), module)| mark(chunk, module.as_deref(), column, encryptor));

    let mut plain = Vec::new();
    if encryptor.has_plaintext_footer() {
        (metadata.encryption_algorithm, metadata.footer_signing_key_metadata) =
            (Some(algorithm(encryptor.scheme())), encryptor.footer_key_metadata());
        metadata.encode(&mut plain);
        out.extend(&plain);
        out.extend(encryptor.footer().sign(Module::FOOTER, &plain)?);
    } else {
        metadata.encode(&mut plain);
        out.extend(enclose(&plain, encryptor)?);
    }
    Ok(())
}

/// An encrypted footer, after what a reader needs to decrypt it.
pub(crate) fn enclose(plain: &[u8], encryptor: &Encryptor) -> Result<Vec<u8>> {
    let (encryption_algorithm, key_metadata) = (algorithm(encryptor.scheme()), encryptor.footer_key_metadata());
    let mut out = Vec::new();
    FileCryptoMetaData { encryption_algorithm, key_metadata }.encode(&mut out);
    out.extend(encryptor.footer().encrypt(Module::FOOTER, plain)?);
    Ok(out)
}

/// A chunk's metadata as a module of its own, if the footer would show it to someone who lacks the column's key.
fn hidden_metadata(
    chunk: &ColumnChunk,
    row_group: usize,
    column: usize,
    encryptor: &Encryptor,
) -> Result<Option<Vec<u8>>> {
    let is_shown = encryptor.has_plaintext_footer() || matches!(encryptor.protection(column), Protection::Key(_));
    let (Some(cipher), Some(metadata), true) = (encryptor.chunk(row_group, column)?, &chunk.meta_data, is_shown) else {
        return Ok(None);
    };
    let mut plain = Vec::new();
    metadata.encode(&mut plain);
    cipher.encrypt(Module::COLUMN_METADATA, &plain).map(Some)
}

/// Names a chunk's key, and puts `module` in the place of its metadata.
fn mark<'a>(chunk: &mut ColumnChunk<'a>, module: Option<&'a [u8]>, column: usize, encryptor: &'a Encryptor) {
    chunk.crypto_metadata = match encryptor.protection(column) {
        Protection::Plaintext => None,
        Protection::FooterKey => Some(ColumnCryptoMetaData::EncryptionWithFooterKey(EncryptionWithFooterKey)),
        Protection::Key(key) => Some(ColumnCryptoMetaData::EncryptionWithColumnKey(EncryptionWithColumnKey {
            path_in_schema: chunk.meta_data.iter().flat_map(|it| it.path_in_schema.clone()).collect(),
            key_metadata: key.metadata(),
        })),
    };
    if module.is_some() {
        chunk.encrypted_column_metadata = module;
        chunk.meta_data = chunk.meta_data.take().filter(|_| encryptor.has_plaintext_footer()).map(placement);
    }
}

/// Only what readers without keys need to step over a chunk. A field that is added later stays hidden.
fn placement(metadata: ColumnMetaData) -> ColumnMetaData {
    ColumnMetaData {
        r#type: metadata.r#type,
        encodings: metadata.encodings,
        path_in_schema: metadata.path_in_schema,
        codec: metadata.codec,
        num_values: metadata.num_values,
        total_uncompressed_size: metadata.total_uncompressed_size,
        total_compressed_size: metadata.total_compressed_size,
        data_page_offset: metadata.data_page_offset,
        dictionary_page_offset: metadata.dictionary_page_offset,
        ..ColumnMetaData::default()
    }
}

fn algorithm(scheme: Scheme<'_>) -> EncryptionAlgorithm<'_> {
    let (aad_prefix, aad_file_unique) = (scheme.aad_prefix, Some(scheme.file_id));
    let supply_aad_prefix = Some(scheme.needs_aad_prefix);
    match scheme.algorithm {
        Algorithm::Gcm => EncryptionAlgorithm::AesGcmV1(AesGcmV1 { aad_prefix, aad_file_unique, supply_aad_prefix }),
        Algorithm::GcmCtr => {
            EncryptionAlgorithm::AesGcmCtrV1(AesGcmCtrV1 { aad_prefix, aad_file_unique, supply_aad_prefix })
        }
    }
}
