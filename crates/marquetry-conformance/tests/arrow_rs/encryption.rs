//! Encrypted files in both directions, with each key size, algorithm, kind of footer and page version.

use anyhow::{Context, Result};
use arrow_schema::DataType;
use marquetry::{
    Decryption, Encryption, EncryptionAlgorithm, Input, Key, KeyRing, PageVersion, ParquetFile, Protection,
    ReadOptions, WriteOptions,
};
use marquetry_conformance::{Table, ours, peer};
use parquet::encryption::decrypt::FileDecryptionProperties;
use parquet::encryption::encrypt::{FileEncryptionProperties, ParquetCipher};
use parquet::file::properties::{WriterProperties, WriterVersion};

const PREFIX: &str = "a table";

fn exchange(table: &Table, case: usize) -> Result<()> {
    let [signed, ctr, v2, own_key, stores_prefix] = [0, 1, 2, 3, 4].map(|bit| case >> bit & 1 == 1);
    let [footer_key, column_key] = [1, 2].map(|byte| vec![byte; 16 + case % 3 * 8]);
    let column = table.schema.field(0).name();

    let protection = if own_key { Protection::Key(Key::new(&column_key)?) } else { Protection::FooterKey };
    let encryption = (Encryption::new(Key::new(&footer_key)?).column(column, protection))
        .algorithm(if ctr { EncryptionAlgorithm::GcmCtr } else { EncryptionAlgorithm::Gcm })
        .plaintext_footer(signed)
        .aad_prefix(PREFIX)
        .store_aad_prefix(stores_prefix);
    // With its `crc` feature, arrow-rs holds the CRC of an encrypted page against the plaintext. Only CTR pages have one.
    let options = WriteOptions::new().checksums(!ctr).row_group_rows(150).page_rows(40).encryption(encryption);
    let written = ours::write(table, &options.page_version(if v2 { PageVersion::V2 } else { PageVersion::V1 }))?;
    let mut decryption = FileDecryptionProperties::builder(footer_key.clone()).with_aad_prefix(PREFIX.into());
    let mut encryption = (FileEncryptionProperties::builder(footer_key.clone()))
        .with_algorithm(if ctr { ParquetCipher::AesGcmCtrV1 } else { ParquetCipher::AesGcmV1 })
        .with_plaintext_footer(signed)
        .with_aad_prefix(PREFIX.into())
        .with_aad_prefix_storage(stores_prefix);
    if own_key {
        decryption = decryption.with_column_key(column, column_key.clone());
        encryption = encryption.with_column_key(column, column_key.clone());
    }
    peer::decrypt(&written, decryption.build()?).and_then(|back| back.check(table)).context("arrow-rs reading ours")?;

    let properties = (WriterProperties::builder().with_file_encryption_properties(encryption.build()?))
        .set_writer_version(if v2 { WriterVersion::PARQUET_2_0 } else { WriterVersion::PARQUET_1_0 })
        .set_max_row_group_row_count(Some(150))
        .set_write_batch_size(40)
        .set_data_page_row_count_limit(40);
    let ring = KeyRing::new().footer(Key::new(&footer_key)?).column(column, Key::new(&column_key)?);
    let keys = Decryption::new(ring).aad_prefix(PREFIX).allow_unauthenticated_pages(ctr);
    let file = ParquetFile::new(Input::from_bytes(peer::write(table, properties.build())?).with_keys(keys))?;
    ours::read(&file, &ReadOptions::new())?.check(table).context("reading arrow-rs's")
}

#[test]
fn each_reads_what_the_other_encrypts() {
    crate::for_each_table([DataType::Int64, DataType::Utf8], |table| {
        (0..32).try_for_each(|case| exchange(table, case).with_context(|| format!("case {case:05b}")))
    });
}
