//! Runs the targets with no fuzzer: on some seeds, on blind mutations of those, and on the inputs that are kept.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use fastrand::Rng;
use marquetry_fuzz::parts::{assemble, split};
use marquetry_fuzz::{TARGETS, samples};

fn files(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn each_target_has_a_program() {
    let programs: BTreeSet<_> = files("fuzz_targets").map(|path| path.file_stem().unwrap().to_owned()).collect();
    assert_eq!(programs, TARGETS.iter().map(|target| target.name.into()).collect());
}

#[test]
fn seeds_and_mutations_pass() {
    let cases = env::var("MARQUETRY_FUZZ_CASES").map_or(40, |cases| cases.parse().unwrap());
    let mut findings = Vec::new();
    for target in TARGETS {
        let (seeds, mut rng) = ((target.seeds)(), Rng::with_seed(2));
        for case in 0..cases {
            let mut input = rng.choice(&seeds).unwrap().clone();
            for _ in 0..case % 4 {
                let at = rng.usize(..input.len());
                input[at] ^= if rng.bool() { 1 << rng.u8(..8) } else { rng.u8(..) };
            }
            if panic::catch_unwind(|| (target.run)(&input)).is_err() {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{case}", target.name));
                fs::write(&path, input).unwrap();
                eprintln!("that was {}", path.display());
                findings.push(path);
                break;
            }
        }
    }
    assert!(findings.is_empty(), "{findings:#?}");
}

#[test]
fn regressions_pass() {
    for folder in files("regressions") {
        let target = TARGETS.iter().find(|target| folder.ends_with(target.name)).expect("a target's name");
        for path in files(folder) {
            println!("{}", path.display());
            (target.run)(&fs::read(path).unwrap());
        }
    }
}

#[test]
fn a_file_comes_back_from_its_parts() {
    for file in samples::PLAIN.iter() {
        assert_eq!(assemble(&split(file)), file);
    }
    for file in samples::ENCRYPTED.iter() {
        samples::read(assemble(&split(file))).unwrap().check(&samples::TABLE).unwrap();
    }
}

#[test]
fn a_changed_value_gets_past_every_checksum() {
    for file in samples::PLAIN.iter().take(2) {
        let mut input = split(file);
        let at = memchr::memmem::find(&input, b"long name").unwrap();
        input[at] = b's';
        assert!(samples::read(assemble(&input)).unwrap().check(&samples::TABLE).is_err());
    }
}
