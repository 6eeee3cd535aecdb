//! The survey, with Marquetry and with made-up readers in the place of the peers.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, RecordBatch};
use marquetry::{Features, Input, ParquetFile, ReadOptions};
use marquetry_compat::Support;
use marquetry_conformance::{Table, ours};
use marquetry_format::thrift::Encoding;

use super::*;

fn read_ourselves(bytes: &[u8], field: &str) -> Result<Table, String> {
    let file = ParquetFile::from_bytes(bytes.to_vec());
    file.and_then(|file| ours::read(&file, &ReadOptions::new().columns([field]))).map_err(|error| error.to_string())
}

fn all_probes() -> impl Iterator<Item = (Feature, Probe)> {
    Feature::ALL.iter().flat_map(|&feature| probes::of(feature).into_iter().map(move |probe| (feature, probe)))
}

#[test]
fn the_manual_the_data_file_and_the_features_agree() {
    record::check().unwrap();
}

#[test]
fn readers_that_ran_have_an_outcome_for_every_feature_that_can_exist() {
    for &feature in Feature::ALL {
        assert!(!probes::of(feature).is_empty(), "{feature} has no probe");
        for reader in Reader::all().filter(|reader| reader.evidence() == Evidence::Run) {
            assert_ne!(reader.outcome(feature), Outcome::Unknown, "{reader} has not been run on {feature}");
        }
    }
}

#[test]
fn each_probe_has_its_feature() {
    // At level 1, bounds that are left out look like bounds that were not taken.
    for (feature, probe) in all_probes().filter(|(feature, _)| *feature != Feature::NoDeprecatedBounds) {
        let found = Features::of(Input::from_bytes(probe.bytes().unwrap())).unwrap();
        let odd: Vec<_> = found.columns.iter().flatten().skip(1).flat_map(|column| &column.features).collect();
        assert!(found.file.contains(&feature) || odd.contains(&&feature), "{feature} is not in {found:?}");
        assert_eq!(odd.contains(&&Feature::DictionaryFallback), probe.after_dictionary, "{feature}");
        let coded = odd.iter().any(|it| matches!(it, Feature::RleDictionary | Feature::PlainDictionary));
        assert_eq!(coded, probe.after_dictionary || probe.settings.encoding == Encoding::RLE_DICTIONARY, "{feature}");
    }
}

#[test]
fn marquetry_does_what_the_table_of_features_says() {
    for (feature, probe) in all_probes() {
        let bytes = probe.bytes().unwrap();
        let (outcome, reason) = judge::judge(&probe, |field| Ok(read_ourselves(&bytes, field))).unwrap();
        let expected: &[_] = match feature {
            Feature::LaterMagic | Feature::EncryptedFooter => &[Outcome::Refuses],
            // The survey gives no reader a key.
            Feature::Encryption => &[Outcome::LosesColumn],
            _ if feature.support() == Support::None => &[Outcome::LosesColumn],
            _ => &[Outcome::Reads, Outcome::FallsBack],
        };
        assert!(expected.contains(&outcome), "{feature}: {outcome}: {reason}");
    }
}

#[test]
fn wrong_values_and_missing_rows_are_misreadings() {
    let (probe, bytes) = (probes::control(), probes::control().bytes().unwrap());
    let right = read_ourselves(&bytes, "odd").unwrap().batches.remove(0).column(0).clone();
    let zeros: ArrayRef = Arc::new(Int32Array::from(vec![0; right.len()]));
    for (odd, words) in [(zeros, "row 0 is 0, not"), (right.slice(0, 9), "it gives 9 rows")] {
        let odd = RecordBatch::try_from_iter([("odd", odd)]).unwrap();
        let read =
            |field: &str| Ok(if field == "odd" { Ok(odd.clone().into()) } else { read_ourselves(&bytes, field) });
        let (outcome, reason) = judge::judge(&probe, read).unwrap();
        assert!(outcome == Outcome::Misreads && reason.contains(words), "{outcome}: {reason}");
    }
}

#[test]
fn a_reader_that_crashes_or_hangs_is_started_again() {
    let folder = tempfile::tempdir().unwrap();
    let script = "echo 1.0; while read -r file field output; do \
        case $field in crash) exit 1;; hang) read -r more;; *) echo $field;; esac; done";
    let mut driver =
        Driver::new(program("sh".into(), &["-c", script]), &folder.path().join("a"), Duration::MAX).unwrap();
    assert_eq!(driver.start().unwrap(), "1.0");
    let long = Duration::from_secs(600);
    for (field, patience, failure) in [
        ("crash", long, "it crashes"),
        ("hang", Duration::ZERO, "it hangs"),
        ("no", long, "no"),
        ("ok", long, "its output is bad"),
    ] {
        driver.patience = patience;
        assert!(driver.read(Path::new("probe"), field).unwrap().is_err_and(|it| it.starts_with(failure)), "{field}");
    }
}
