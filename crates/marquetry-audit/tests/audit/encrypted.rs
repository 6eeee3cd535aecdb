//! Encrypted files, with and without their keys.

use fastrand::Rng;
use marquetry::{Cause, Encryption, Key, KeyRing, Kind, Protection, col};
use marquetry_audit::{Part, Verdict, seal};
use marquetry_checksum::seal::{Entry, Sealer};

use crate::campaigns::sample;
use crate::*;

fn key(byte: u8) -> Key {
    Key::new(&[byte; 16]).unwrap()
}

fn encryption(signed: bool) -> Encryption {
    Encryption::new(key(1)).column("wood", Protection::Key(key(2))).plaintext_footer(signed)
}

fn encrypted(encryption: Encryption, options: WriteOptions) -> Vec<u8> {
    write(&table(), &options.bloom_filter("wood").encryption(encryption))
}

fn keyed(bytes: &[u8]) -> Input {
    input(bytes).with_keys(KeyRing::new().footer(key(1)).column("wood", key(2)))
}

fn deep(input: &Input) -> Report {
    verify(input, &VerifyOptions { deep: true, ..VerifyOptions::default() }).unwrap()
}

#[test]
fn the_verdict_follows_the_seal_and_the_keys() {
    use Verdict::*;
    for signed in [false, true] {
        let verdicts = |encryption, seal| {
            let bytes = encrypted(encryption, options().seal(seal));
            [report(&input(&bytes)), deep(&input(&bytes)), report(&keyed(&bytes)), deep(&keyed(&bytes))]
                .map(|it| it.verdict)
        };
        let partly = encryption(signed).column("id", Protection::Plaintext);
        assert_eq!(verdicts(encryption(signed), true), [Intact, Unsupported, Intact, Intact]);
        assert_eq!(verdicts(encryption(signed), false), [Unprotected, Unsupported, Intact, Intact]);
        assert_eq!(verdicts(partly.clone(), true), [Intact, Unsupported, Intact, Intact]);
        assert_eq!(verdicts(partly, false), [Unprotected, Unsupported, Unprotected, Unprotected]);

        let faults =
            report(&input(&encrypted(encryption(signed), options())).with_keys(KeyRing::new().footer(key(1)))).faults;
        let found: Vec<_> = faults.iter().map(|fault| (fault.column.as_ref().unwrap().0, fault.cause)).collect();
        assert_eq!(found, [(1, Some(Cause::MissingKey)); 3]);
    }
}

#[test]
fn a_change_that_was_sealed_again_shows_only_with_keys() {
    let changed = flipped(&encrypted(encryption(false), options().seal(false)), 8 * 100);
    let ((body, tail), mut sealer) = (changed.split_at(footer_offset(&changed)), Sealer::default());
    sealer.add(Entry::other(body));
    let forged = [body, &sealer.finish(tail).unwrap(), tail].concat();
    assert_eq!(report(&input(&forged)).verdict, Verdict::Intact);
    let found: Vec<_> = report(&keyed(&forged)).faults.into_iter().map(|it| (it.part, it.page, it.rows)).collect();
    assert_eq!(found, [(Part::Pages, Some(0), Some(0..20))]);
}

#[test]
fn sealing_changes_no_stored_byte() {
    for signed in [false, true] {
        let partly = encryption(signed).column("id", Protection::Plaintext);
        let (original, mut out) = (encrypted(partly.clone(), options().seal(false)), Vec::new());
        assert_eq!(seal(&input(&original), &mut Vec::new()).unwrap_err().cause(), Some(Cause::MissingKey));
        seal(&keyed(&original), &mut out).unwrap();
        let (body, tail) = original.split_at(footer_offset(&original));
        assert!(out.starts_with(body) && out.ends_with(tail));
        assert_eq!([report(&input(&out)).verdict, deep(&keyed(&out)).verdict], [Verdict::Intact; 2]);
        assert_eq!(read(&keyed(&out)).unwrap(), table());
        let bare = encrypted(partly, options().checksums(false));
        assert_eq!(seal(&keyed(&bare), &mut Vec::new()).unwrap_err().kind(), Kind::Unsupported);
    }
}

#[track_caller]
fn has_no_false_read(damaged: &[u8], case: impl std::fmt::Debug) {
    let (table, damaged) = (table(), keyed(damaged));
    let kept = BooleanArray::from_iter((0..table.num_rows()).map(|row| Some(row % 3 == 1)));
    let late = ReadOptions::new().rows(std::iter::once(70..110));
    for (options, expected) in [
        (
            ReadOptions::new().filter(col("wood").eq("yew")),
            arrow_select::filter::filter_record_batch(&table, &kept).unwrap(),
        ),
        (ReadOptions::new().columns(["price"]), table.project(&[2]).unwrap()),
        (late, table.slice(70, 40)),
        (ReadOptions::new(), table),
    ] {
        assert!(read_with(&damaged, options).ok().is_none_or(|found| found == expected), "{case:?}");
    }
}

#[test]
fn campaigns_of_flips_are_found_without_keys_and_repaired() {
    for (signed, level) in [(false, Level::ONE), (true, Level::ONE), (false, Level::TWO)] {
        let original = encrypted(encryption(signed), options().level(level));
        let bits = original.len() * 8;
        for bit in sample(bits, 150).into_iter().chain(0..32).chain(bits - 64..bits) {
            let (damaged, mut out) = (flipped(&original, bit), Vec::new());
            has_no_false_read(&damaged, bit);
            assert_eq!(report(&input(&damaged)).verdict, Verdict::Damaged, "{bit}");
            let recovery = recover(&keyed(&damaged), None, &mut out).unwrap();
            assert!(out == original && recovery.repairs.len() == 1 && recovery.unverified.is_empty(), "{bit}");
        }
    }
}

#[test]
fn campaigns_of_bursts_zeros_cuts_and_swaps_give_no_false_read_at_level_2() {
    let (original, rng) = (encrypted(encryption(false), options().level(Level::TWO)), &mut Rng::with_seed(8));
    let is_caught = |damaged: &[u8], case| {
        has_no_false_read(damaged, case);
        assert!(damaged == original || report(&keyed(damaged)).verdict != Verdict::Intact, "{case:?}");
    };
    for case in sample(original.len() * 7, 300) {
        let (start, way, mut damaged) = (case / 7, case % 7, original.clone());
        let burst = damaged.iter_mut().skip(start).take([2, 16, 512][way % 3]);
        burst.for_each(|byte| *byte = if way < 3 { 0 } else { rng.u8(..) });
        is_caught(if way == 6 { &original[..start] } else { &damaged }, (start, way));
    }
    // Every extent is a page, an index or a module.
    let file = ParquetFile::new(keyed(&original)).unwrap();
    let (seal, source) = (file.footer().seal().unwrap(), file.source());
    let extents: Vec<_> = (0..).map_while(|number| seal.extent(&*source, number).unwrap()).collect();
    let pairs = extents.iter().enumerate().flat_map(|(at, a)| extents[..at].iter().map(move |b| (a, b)));
    let alike: Vec<_> = pairs.filter(|(a, b)| a.entry.size() == b.entry.size()).collect();
    for (a, b) in sample(alike.len(), 100).into_iter().map(|pair| alike[pair]) {
        let (mut damaged, places) = (original.clone(), (a.start as usize, b.start as usize));
        (0..a.entry.size() as usize).for_each(|byte| damaged.swap(places.0 + byte, places.1 + byte));
        is_caught(&damaged, places);
    }
}

/// With no checksum at all, so that every case rests on authentication.
#[test]
fn campaigns_of_flips_bursts_zeros_and_cuts_give_no_false_read() {
    let (rng, lengths) = (&mut Rng::with_seed(7), [2, 16, 512]);
    for signed in [false, true] {
        let original = encrypted(encryption(signed), options().checksums(false));
        // What an encrypted footer states before itself has bytes that mean nothing to a reader.
        let stated = footer_offset(&original)..footer_offset(&original) + if signed { 0 } else { 32 };
        for case in sample(original.len() * 8, 400) {
            let (start, way, mut damaged) = (case / 8, case % 8, original.clone());
            match way {
                0 => damaged[start] ^= 1 << rng.u8(..8),
                1 => damaged.truncate(start),
                _ => (damaged.iter_mut().skip(start).take(lengths[way % 3]))
                    .for_each(|byte| *byte = if way < 5 { 0 } else { rng.u8(..) }),
            }
            has_no_false_read(&damaged, (start, way));
            let is_sound = verify(&keyed(&damaged), &VerifyOptions::default()).is_ok_and(|it| it.faults.is_empty());
            assert!(!is_sound || damaged == original || stated.contains(&start), "{start} {way}");
            assert_eq!(recover(&keyed(&damaged), None, &mut Vec::new()).is_ok(), is_sound, "{start} {way}");
        }
    }
}

#[test]
fn swapped_indexes_and_bloom_filters_are_found_and_not_used() {
    let original = encrypted(encryption(false), options().checksums(false));
    let file = ParquetFile::new(keyed(&original)).unwrap();
    for aid in [marquetry_footer::Aid::ColumnIndex, marquetry_footer::Aid::BloomFilter] {
        let [a, b] = [0, 1].map(|group| {
            let range = file.footer().aid_range(&*file.source(), &file.footer().chunk(group, 1).unwrap(), aid);
            range.unwrap().map(|range| range.start as usize..range.end as usize).unwrap()
        });
        let mut damaged = original.clone();
        damaged[a.clone()].copy_from_slice(&original[b.clone()]);
        damaged[b].copy_from_slice(&original[a]);
        has_no_false_read(&damaged, aid);
        assert_eq!(report(&keyed(&damaged)).faults.iter().map(|it| it.part).collect::<Vec<_>>(), [Part::Index; 2]);
    }
}
