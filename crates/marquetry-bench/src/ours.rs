//! How Marquetry does the work.

use std::io::Write;

use anyhow::Result;
use arrow_array::RecordBatch;
use marquetry::{Encryption, Input, KeyRing, PageVersion, ReadOptions, Strings, WriteOptions, Writer};

use crate::case::{Case, Form};
use crate::{encrypted, level2};

/// Its name in reports.
pub const ENGINE: &str = "Marquetry";
/// The name of its run on one thread, in a race with several.
pub const ON_ONE_THREAD: &str = "Marquetry on one thread";

/// The case's file, from its path or else from memory.
pub fn input(case: &Case, from_path: bool) -> marquetry::Result<Input> {
    let (path, bytes) = case.level_2.as_ref().map_or((&case.path, &case.bytes), |copy| (&copy.path, &copy.bytes));
    let input = if from_path { Input::open(path)? } else { Input::from_bytes(bytes.clone()) };
    let keys = case.plain_twin.iter().map(|_| KeyRing::new().footer(encrypted::our_key()));
    Ok(keys.fold(input, Input::with_keys))
}

/// The defaults, for all columns.
pub fn read_all(form: Form, threads: usize) -> ReadOptions {
    ReadOptions::new().threads(threads).strings(match form {
        Form::NoStrings => Strings::AsWritten,
        Form::Views => Strings::Views,
        Form::Offsets => Strings::Offsets,
    })
}

/// The defaults, for the columns that the case asks for.
pub fn read_columns(case: &Case, form: Form, threads: usize) -> ReadOptions {
    case.columns.iter().fold(read_all(form, threads), ReadOptions::columns)
}

/// The defaults, for the columns and rows that the case asks for.
pub fn read_options(case: &Case, form: Form, threads: usize) -> ReadOptions {
    case.filter.iter().map(|(_, filter)| filter.clone()).fold(read_columns(case, form, threads), ReadOptions::filter)
}

/// The defaults, but for what the case asks for.
pub fn write_options(case: &Case, threads: usize) -> WriteOptions {
    if case.level_2.is_some() {
        return level2::defaults().threads(threads);
    }
    let version = if case.v2_pages { PageVersion::V2 } else { PageVersion::V1 };
    let options = WriteOptions::new().threads(threads).compression(case.compression).page_version(version);
    let options = options.encryption(case.plain_twin.as_ref().map(|_| Encryption::new(encrypted::our_key())));
    case.encodings.iter().fold(options, |options, (column, encoding)| options.encoding(column, *encoding))
}

/// Writes a whole table.
pub fn write<W: Write + Send>(mut writer: Writer<W>, batches: &[RecordBatch]) -> Result<W> {
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    Ok(writer.finish()?)
}
