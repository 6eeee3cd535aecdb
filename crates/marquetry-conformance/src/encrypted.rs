//! The checks on the encrypted files of parquet-testing, with the keys that its documentation lists.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use arrow_array::{ArrayRef, Float32Array, Float64Array, Int32Array, RecordBatch, StringArray};
use arrow_schema::TimeUnit;
use aws_lc_rs::aead::{AES_128_GCM, Aad, LessSafeKey, UnboundKey};
use base64::prelude::*;
use bytes::Bytes;
use marquetry::{
    Decryption, Encryption, EncryptionAlgorithm, Input, Key, KeyRequest, KeyRetriever, ParquetFile, ReadOptions,
    WriteOptions,
};
use marquetry_audit::{VerifyOptions, verify};
use parquet::encryption::decrypt::{self, FileDecryptionProperties};
use parquet::errors::ParquetError;
use serde_json::Value;

use crate::{Table, corpus, ours, peer};

const AAD_PREFIX: &str = "tester";

/// The `.encrypted` files anywhere under `folder/data`.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    corpus::with_extension(folder, "encrypted")
}

/// Checks one file. This changes the vector level of the whole process.
pub fn check(path: &Path) -> Result<()> {
    let (name, keys) = (path.file_name().unwrap_or_default().to_string_lossy(), Keys::of(path)?);
    let (mut for_us, mut for_peer) =
        (Decryption::new(keys.clone()), FileDecryptionProperties::with_key_retriever(Arc::new(keys.clone())));
    if name.contains("disable_aad_storage") {
        (for_us, for_peer) = (for_us.aad_prefix(AAD_PREFIX), for_peer.with_aad_prefix(AAD_PREFIX.into()));
    }
    let expected = match name.contains("bloom_filter") {
        true => counted_rows()?,
        false => peer::decrypt(&Bytes::from(std::fs::read(path)?), for_peer.build()?).context("no oracle")?,
    };

    let input = Input::open(path)?.with_keys(for_us.allow_unauthenticated_pages(name.contains("_ctr")));
    let file = ParquetFile::new(input.clone())?;
    ensure!((file.footer().algorithm() == Some(EncryptionAlgorithm::GcmCtr)) == name.contains("_ctr"), "the algorithm");
    // Their INT96 values lie some 6,700 years before 1970, out of the reach of nanoseconds.
    let read = |options: &ReadOptions| ours::read(&file, &options.clone().int96_unit(TimeUnit::Microsecond));
    corpus::each_way(|options| read(options)?.check(&expected))?;
    // This decrypts the indexes and bloom filters too, and holds them against the values.
    let faults = verify(&input, &VerifyOptions { deep: true, progress: None })?.faults;
    ensure!(faults.is_empty(), "verify finds {faults:?}");

    let key = b"a key for the rewrite, 256 bits.";
    let options = WriteOptions::new().like(&file).encryption(Encryption::new(Key::new(key)?));
    let rewritten = ours::write(&read(&ReadOptions::new())?, &options).context("rewriting")?;
    let back = peer::decrypt(&rewritten, FileDecryptionProperties::builder(key.into()).build()?);
    back.and_then(|table| table.check(&expected)).context("arrow-rs reading our rewrite")
}

/// The rows that parquet-java reads from the file with bloom filters. arrow-rs wrongly refuses its CRCs.
fn counted_rows() -> Result<Table> {
    let rows = || 0..2000i16;
    let columns: [(_, ArrayRef, _); 4] = [
        ("double_field", Arc::new(Float64Array::from_iter_values(rows().map(|row| f64::from(row) + 0.5))), false),
        ("float_field", Arc::new(Float32Array::from_iter_values(rows().map(|row| f32::from(row) + 0.25))), false),
        ("int32_field", Arc::new(Int32Array::from_iter_values(rows().map(i32::from))), true),
        ("name", Arc::new(StringArray::from_iter_values(rows().map(|row| format!("name_{row}")))), true),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(columns)?.into())
}

/// A retriever for both readers.
#[derive(Clone)]
struct Keys {
    is_256: bool,
    /// The file's external key material: a JSON text for each reference.
    material: Option<HashMap<String, String>>,
}

impl Keys {
    fn of(path: &Path) -> Result<Self> {
        let beside =
            path.with_file_name(format!("_KEY_MATERIAL_FOR_{}.json", path.file_name().unwrap_or_default().display()));
        let material = if beside.exists() { Some(serde_json::from_slice(&std::fs::read(beside)?)?) } else { None };
        Ok(Self { is_256: path.parent().is_some_and(|folder| folder.ends_with("aes256")), material })
    }

    fn named(&self, name: &str) -> Result<Vec<u8>> {
        let column = name.strip_prefix("kc").and_then(|number| number.parse::<u8>().ok());
        let text = match (name, column, self.is_256) {
            ("kf", _, false) => "0123456789012345".into(),
            ("kf", _, true) => "01234567890123456789012345678901".into(),
            (_, Some(number @ 1..=2), false) => format!("123456789012345{}", number - 1),
            (_, Some(number @ 1..=8), true) => format!("1234567890123456789012345678901{}", number + 1),
            _ => return Err(anyhow!("no key is called {name:?}")),
        };
        Ok(text.into_bytes())
    }

    /// External material has the data's key wrapped by a second key, and that by a named one.
    fn find(&self, metadata: &[u8]) -> Result<Vec<u8>> {
        let Some(material) = &self.material else { return self.named(str::from_utf8(metadata)?) };
        let field =
            |json: &Value, name: &str| json[name].as_str().map(String::from).with_context(|| format!("no {name}"));
        let reference = field(&serde_json::from_slice(metadata)?, "keyReference")?;
        let entry = serde_json::from_str(material.get(&reference).context("no such material")?)?;
        let (master, bytes) =
            (field(&entry, "masterKeyID")?, |name| anyhow::Ok(BASE64_STANDARD.decode(field(&entry, name)?)?));
        let second = unwrap(&self.named(&master)?, master.as_bytes(), bytes("wrappedKEK")?)?;
        unwrap(&second, &bytes("keyEncryptionKeyID")?, bytes("wrappedDEK")?)
    }
}

/// Opens a nonce, a ciphertext and a tag.
fn unwrap(key: &[u8], aad: &[u8], mut wrapped: Vec<u8>) -> Result<Vec<u8>> {
    let (nonce, rest) = wrapped.split_first_chunk_mut::<12>().context("a wrapped key is too short")?;
    let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, key)?);
    Ok(key.open_in_place((&*nonce).into(), Aad::from(aad), rest)?.into())
}

impl KeyRetriever for Keys {
    fn retrieve(&self, request: KeyRequest<'_>) -> marquetry::Result<Option<Key>> {
        Key::new(&self.find(request.metadata).map_err(|error| marquetry::Error::usage(error.to_string()))?).map(Some)
    }
}

impl decrypt::KeyRetriever for Keys {
    fn retrieve_key(&self, metadata: &[u8]) -> parquet::errors::Result<Vec<u8>> {
        self.find(metadata).map_err(|error| ParquetError::General(error.to_string()))
    }
}
