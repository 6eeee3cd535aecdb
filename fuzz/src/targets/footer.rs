//! Opening never panics, chunks and indexes lie inside the file, and what is decoded lazily or in part is what a decode
//! of the whole footer says. An input is a file's [parts](crate::parts).

use std::sync::Arc;

use marquetry::{Bytes, Level, Source};
use marquetry_footer::{Aid, Footer, Opening};
use marquetry_format::thrift::FileMetaData;

use crate::{parts, samples};

/// Files of level 1, in parts and whole.
pub fn level1_seeds() -> Vec<Vec<u8>> {
    seeds(samples::varied().iter().filter(|file| file.ends_with(&Level::ONE.magic())))
}

/// Files of level 2, in parts and whole.
pub fn level2_seeds() -> Vec<Vec<u8>> {
    seeds(samples::varied().iter().filter(|file| file.ends_with(&Level::TWO.magic())))
}

/// Files with an encrypted or a signed footer, in parts and whole.
pub fn encrypted_seeds() -> Vec<Vec<u8>> {
    seeds(samples::ENCRYPTED.iter())
}

fn seeds<'a>(files: impl Iterator<Item = &'a Bytes> + Clone) -> Vec<Vec<u8>> {
    files.clone().map(parts::split).chain(files.take(3).map(|file| file.to_vec())).collect()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    check(&parts::assemble(data), &Opening::default());
}

/// Checks one input with its keys, and without.
pub fn run_with_keys(data: &[u8]) {
    let (file, keys) = (parts::assemble(data), samples::keys());
    check(&file, &Opening { keys: Some(&keys), ..Opening::default() });
    check(&file, &Opening::default());
}

/// Checks one input, and that a field which is looked up by its name is the one in the whole schema.
pub fn run_level2(data: &[u8]) {
    let file = parts::assemble(data);
    let Some(whole) = check(&file, &Opening::default()) else { return };
    let Some(last) = whole.schema().fields().last() else { return };
    if let Some(part) = check(&file, &Opening { columns: Some(&[&last.name]), ..Opening::default() }) {
        assert!(part.schema().fields().iter().all(|field| whole.schema().fields().contains(field)));
        assert_eq!(part.rows(), whole.rows());
    }
}

fn check(file: &Bytes, opening: &Opening) -> Option<Footer> {
    let source: Arc<dyn Source> = Arc::new(file.clone());
    let (footer, _) = Footer::inspect_with(&source, opening).ok()?;
    // An eager decode can fail on a chunk that opening only skipped.
    let eager = match footer.level() {
        Level::ONE => FileMetaData::decode(footer.bytes()).ok().map(|(eager, _)| eager),
        _ => footer.to_metadata(&|_, _| true).ok(),
    };
    for group in 0..footer.row_groups().len() {
        for column in 0..footer.schema().columns().len() {
            let Ok(chunk) = footer.chunk(group, column) else { continue };
            if let Some(Ok(range)) = chunk.meta_data.as_ref().map(|it| footer.chunk_range(group, column, it)) {
                assert!(range.start <= range.end && range.end <= footer.offset(), "{range:?} is outside the data");
            }
            for aid in Aid::ALL {
                if let Ok(Some(bytes)) = footer.open_aid(file, (group, column), &chunk, aid) {
                    assert!(bytes.len() as u64 <= footer.offset());
                }
            }
            if let (Some(eager), Level::ONE) = (&eager, footer.level()) {
                let (stored, wanted) = (footer.stored_chunk(group, column).unwrap(), &eager.row_groups[group].columns);
                // A NaN in a bounding box is unequal to itself, but prints the same.
                assert!(stored == wanted[column] || format!("{stored:?}") == format!("{:?}", wanted[column]));
            }
        }
    }
    if let Some(eager) = eager {
        let rows = footer.row_groups().iter().map(|group| i128::from(group.rows));
        assert!(rows.eq(eager.row_groups.iter().map(|group| i128::from(group.num_rows))));
        let pairs = footer.key_values().iter().map(|(key, value)| (&key[..], value.as_deref()));
        assert!(pairs.eq(eager.key_value_metadata.iter().flatten().map(|pair| (pair.key, pair.value))));
    }
    Some(footer)
}
