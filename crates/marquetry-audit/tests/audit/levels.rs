//! Moving a file between levels.

use marquetry::{Encoding, Feature, Key, KeyRing, Kind};
use marquetry_audit::{FooterSource, Verdict, change_level, seal};

use crate::*;

fn moved(bytes: &[u8], level: Level, allowed: &[Feature]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    change_level(&input(bytes), level, allowed, &mut out).map(|()| out)
}

#[test]
fn up_and_down_again_gives_the_same_file() {
    let options = options().bloom_filter("wood").encoding("id", Encoding::DeltaBinaryPacked).key_value("a", None);
    let original = write(&table(), &options);
    let up = moved(&original, Level::TWO, &[]).unwrap();
    assert_eq!(
        (read(&input(&up)).unwrap(), report(&input(&up)).verdict),
        (read(&input(&original)).unwrap(), Verdict::Intact)
    );
    let first_row_group = 4..whole(pages(&original, 0, 3).last().unwrap()).end;
    assert!(up.starts_with(b"PAR2") && up[first_row_group.clone()] == original[first_row_group]);
    // A copy puts bloom filters after all the pages.
    let mut resealed = Vec::new();
    seal(&input(&original), &mut resealed).unwrap();
    assert_eq!(moved(&up, Level::ONE, &[]).unwrap(), resealed);
}

#[test]
fn encodings_that_level_2_chose_go_down_only_if_allowed() {
    let table = RecordBatch::try_from_iter([("v", Arc::new(Int64Array::from_iter_values(0..9000)) as _)]).unwrap();
    let original = write(&table, &WriteOptions::new().level(Level::TWO));
    assert_eq!(moved(&original, Level::ONE, &[]).unwrap_err().kind(), Kind::Unsupported);
    let down = moved(&original, Level::ONE, &[Feature::DeltaBinaryPacked, Feature::ByteStreamSplitWider]).unwrap();
    assert!(down.ends_with(b"PAR1") && read(&input(&down)).unwrap() == table);
}

/// The false count is betrayed only by the deprecated bounds, which level 2 lacks.
#[test]
fn a_distrusted_statistic_does_not_come_up() {
    let original = edited(&summed(), &[], |footer| {
        let chunk = footer.row_groups[0].columns[1].meta_data.as_mut().unwrap();
        let statistics = chunk.statistics.as_mut().unwrap();
        (statistics.min, statistics.max) = (statistics.min_value.take(), statistics.max_value.take());
        statistics.null_count = Some(chunk.num_values);
    });
    let up = input(&moved(&original, Level::TWO, &[]).unwrap());
    let filter = || ReadOptions::new().filter(marquetry::col("wood").eq("oak"));
    assert_eq!(read_with(&up, filter()).unwrap(), read_with(&input(&sealed()), filter()).unwrap());
}

#[test]
fn a_level_2_file_cut_after_its_root_is_restored() {
    let [_, original] = of_each_level();
    let mut out = Vec::new();
    let recovery = recover(&input(&original[..original.len() - 20]), None, &mut out).unwrap();
    assert!(recovery.footer == FooterSource::Restored && recovery.unverified.is_empty() && out.ends_with(b"PAR2"));
    assert_eq!(read(&input(&out)).unwrap(), table());
}

/// A file that a release wrote stays readable and intact.
#[test]
fn the_first_revision_of_the_draft_is_read() {
    let key = |byte| Key::new(&[byte; 16]).unwrap();
    let keys = KeyRing::new().footer(key(1)).column("wood", key(2));
    let encrypted = input(include_bytes!("golden/level2-1-encrypted.parquet")).with_keys(keys);
    for file in [input(include_bytes!("golden/level2-1.parquet")), encrypted] {
        let deep = verify(&file, &VerifyOptions { deep: true, progress: None }).unwrap();
        assert_eq!((read(&file).unwrap(), deep.verdict), (table(), Verdict::Intact));
    }
}
