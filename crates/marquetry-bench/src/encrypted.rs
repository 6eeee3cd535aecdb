//! The encryption of `--encrypted`: AES-128-GCM, with one key for the footer and every column.

use std::fs;
use std::path::Path;

use anyhow::Result;
use marquetry::{Bytes, Key};

use crate::arrow_rs;
use crate::case::Case;

pub const KEY: [u8; 16] = *b"a benchmark key.";

pub fn our_key() -> Key {
    Key::new(&KEY).expect("the key has 16 bytes")
}

/// The same work on a copy in `scratch`. arrow-rs writes it, so that the work does not depend on the code under test.
pub fn copy(plain: Case, scratch: &Path) -> Result<Case> {
    let table = arrow_rs::table(&Case { columns: None, ..plain.clone() }, plain.forms[plain.forms.len() - 1])?;
    let case = Case { name: format!("{}, encrypted", plain.name), path: scratch.join("encrypted.parquet"), ..plain };
    let write = |case: &Case| arrow_rs::write(Vec::new(), &table, &arrow_rs::properties(case)?, false).map(Bytes::from);
    let case = Case { plain_twin: Some(write(&case)?), ..case };
    let bytes = write(&case)?;
    fs::write(&case.path, &bytes)?;
    let row_groups = case.rows.div_ceil(parquet::file::properties::DEFAULT_MAX_ROW_GROUP_ROW_COUNT);
    Ok(Case { bytes, row_groups, ..case })
}
