//! Damage of every kind, all over a small file. These take a seeded sample, or every case with `MARQUETRY_EXHAUSTIVE=1`.

use fastrand::Rng;
use marquetry_audit::{Fault, Verdict};

use crate::*;

pub fn sample(cases: usize, wanted: usize) -> Vec<usize> {
    let is_exhaustive = std::env::var_os("MARQUETRY_EXHAUSTIVE").is_some();
    let chosen = Rng::with_seed(5).choose_multiple(0..cases, if is_exhaustive { cases } else { wanted });
    println!("{} of {cases} cases", chosen.len());
    chosen
}

/// No read differs without an error, `verify` finds it, and `recover` gives exactly the rows that it does not list.
#[track_caller]
fn is_caught(damaged: &Input, like: &[u8], case: impl std::fmt::Debug) -> Option<Recovery> {
    let table = table();
    for columns in [&[0, 1, 2, 3][..], &[2], &[3, 1]] {
        let expected = table.project(columns).unwrap();
        let options = ReadOptions::new().columns(expected.schema().fields().iter().map(|field| field.name()));
        assert!(read_with(damaged, options).ok().is_none_or(|found| found == expected), "{case:?}");
    }
    let filter =
        marquetry::col("wood").eq("yew") & marquetry::col("price").gt(100) & !marquetry::col("marks").is_null();
    let kept = BooleanArray::from_iter((0..table.num_rows()).map(|row| Some(row % 3 == 1 && row % 7 > 0)));
    let (filtered, expected) = (
        read_with(damaged, ReadOptions::new().filter(filter)),
        arrow_select::filter::filter_record_batch(&table, &kept),
    );
    assert!(filtered.ok().is_none_or(|found| found == expected.unwrap()), "{case:?}");
    assert!(read(damaged).ok().is_none_or(|found| found == table), "{case:?}");
    // A level 2 file that has lost its draft's name and its seal is like one of another draft.
    let (report, names_draft) =
        (report(damaged), |fault: &Fault| fault.to_error().message().contains("Marquetry's draft"));
    assert!(report.verdict == Verdict::Damaged || report.faults.iter().any(names_draft), "{case:?}: {report:?}");
    let (recovery, rows) = recovered(damaged, Some(like)).ok()?;
    assert_eq!(rows, saved_rows(&table, &recovery), "{case:?}: {recovery:?}");
    Some(recovery)
}

fn flips(original: &[u8], damaged: impl Fn(&[u8]) -> Input) {
    // The first and last bytes are few, and each has a rule of its own.
    let (bits, footer) = (original.len() * 8, footer_offset(original) * 8);
    let edges = (0..32).chain(footer - 384..footer).step_by(5).chain(bits - 64..bits);
    for bit in sample(bits, 500).into_iter().chain(edges) {
        let recovery = is_caught(&damaged(&flipped(original, bit)), original, bit).expect("one bit can be repaired");
        let repairs: Vec<_> = recovery.repairs.iter().map(|it| it.offset as usize * 8 + usize::from(it.bit)).collect();
        assert!(recovery.is_complete() && recovery.unverified.is_empty() && repairs == [bit], "{bit}: {recovery:?}");
    }
}

#[test]
fn a_flipped_bit_in_a_sealed_file_is_caught_and_repaired() {
    of_each_level().iter().for_each(|original| flips(original, input));
}

#[test]
fn a_flipped_bit_beside_a_sidecar_is_caught_and_repaired() {
    let original = bare();
    flips(&original, |bytes| with_sidecar(bytes, &original));
}

#[test]
fn zeroed_blocks_and_bursts_are_caught() {
    of_each_level().into_iter().for_each(bursts);
}

fn bursts(original: Vec<u8>) {
    let (rng, lengths) = (&mut Rng::with_seed(6), [2, 5, 16, 64, 512]);
    for case in sample(original.len() * lengths.len() * 2, 600) {
        let (start, len, zeroes) = (case / 2 / lengths.len(), lengths[case / 2 % lengths.len()], case % 2 == 0);
        let mut damaged = original.clone();
        damaged.iter_mut().skip(start).take(len).for_each(|byte| *byte = if zeroes { 0 } else { rng.u8(..) });
        if damaged != original {
            is_caught(&input(&damaged), &original, (start, len, zeroes));
        }
    }
}

#[test]
fn every_truncation_is_caught_and_keeps_its_whole_row_groups() {
    of_each_level().into_iter().for_each(truncations);
}

fn truncations(original: Vec<u8>) {
    let ends: Vec<usize> = (0..3).map(|group| whole(pages(&original, group, 3).last().unwrap()).end).collect();
    for len in sample(original.len(), 300).into_iter().chain(original.len() - 12..original.len()) {
        let rows = is_caught(&input(&original[..len]), &original, len).map_or(0, |recovery| recovery.rows);
        // The last column is a list, so its end is certain only once what follows it can be recognised.
        let certain = ends.iter().filter(|end| *end + 200 <= len).count();
        assert!(rows >= (certain * GROUP_ROWS) as u64, "{len}: {rows}");
    }
}

#[test]
fn swapped_pages_are_caught() {
    of_each_level().into_iter().for_each(swaps);
}

fn swaps(original: Vec<u8>) {
    let all: Vec<_> =
        (0..12).flat_map(|chunk| pages(&original, chunk / 4, chunk % 4)).map(|page| whole(&page)).collect();
    let pairs = all.iter().enumerate().flat_map(|(at, a)| all[..at].iter().map(move |b| (a, b)));
    let differing: Vec<_> =
        pairs.filter(|(a, b)| a.len() == b.len() && original[(*a).clone()] != original[(*b).clone()]).collect();
    assert!(differing.len() > 20);
    for (a, b) in differing {
        let mut damaged = original.clone();
        damaged[a.clone()].copy_from_slice(&original[b.clone()]);
        damaged[b.clone()].copy_from_slice(&original[a.clone()]);
        is_caught(&input(&damaged), &original, (a, b));
    }
}

/// Without checksums a read may be wrong, but nothing may panic, and what is saved must be owned up to.
#[test]
fn damage_that_no_checksum_covers_is_never_called_verified() {
    let original = bare();
    for bit in sample(original.len() * 8, 400) {
        let damaged = input(&flipped(&original, bit));
        assert_ne!(report(&damaged).verdict, Verdict::Intact);
        if let Ok(recovery) = recover(&damaged, None, &mut Vec::new()) {
            assert_eq!(recovery.unverified.iter().map(|rows| rows.end - rows.start).sum::<u64>(), recovery.rows);
        }
    }
}
