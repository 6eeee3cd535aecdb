//! `cargo xtask codegen`: from a Thrift IDL to the committed bindings.

mod emit;
pub mod idl;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};

use crate::in_workspace;

const IDL: &str = "spec-notes/parquet.thrift";
const BINDINGS: &str = "crates/marquetry-format/src/thrift/generated.rs";
/// It builds on the types of the first.
const LEVEL_2_IDL: &str = "spec-notes/level2.thrift";
const LEVEL_2_BINDINGS: &str = "crates/marquetry-format/src/thrift/level2.rs";

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail if the bindings are stale.
    #[arg(long)]
    check: bool,
    /// Read this IDL instead of spec-notes/parquet.thrift.
    #[arg(long, value_name = "PATH")]
    idl: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let idl = options.idl.clone().unwrap_or_else(|| in_workspace(IDL));
    let text = fs::read_to_string(&idl).with_context(|| format!("cannot read {}", idl.display()))?;
    let fresh = generate(&text).with_context(|| format!("cannot generate bindings from {}", idl.display()))?;
    update(BINDINGS, &fresh, options)?;
    let level_2 = generate_on_top(&text, &fs::read_to_string(in_workspace(LEVEL_2_IDL))?);
    update(LEVEL_2_BINDINGS, &level_2.with_context(|| format!("cannot generate bindings from {LEVEL_2_IDL}"))?, options)
}

fn update(bindings: &str, fresh: &str, options: &Options) -> Result<()> {
    let path = in_workspace(bindings);
    if fs::read_to_string(&path).is_ok_and(|committed| committed == fresh) {
        return Ok(());
    }
    ensure!(!options.check, "{bindings} is stale: run `cargo xtask codegen`");
    fs::write(path, fresh).with_context(|| format!("cannot write {bindings}"))
}

fn generate(text: &str) -> Result<String> {
    let idl = idl::parse(text)?;
    Ok(preamble(IDL) + &emit::bindings(&idl, &idl)?)
}

fn generate_on_top(base: &str, text: &str) -> Result<String> {
    let both = format!("{text}\n{base}");
    let preamble = preamble(LEVEL_2_IDL).replace("use super::", "use super::generated::*;\nuse super::");
    Ok(format!(
        "//! The footer of the level 2 draft.\n\n{preamble}{}",
        emit::bindings(&idl::parse(&both)?, &idl::parse(text)?)?
    ))
}

fn preamble(idl: &str) -> String {
    format!("// Written by `cargo xtask codegen`. Edit {idl}, not this file.\n\nuse super::macros::prelude::*;\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_bindings_are_fresh() {
        run(&Options { check: true, idl: None }).unwrap();
    }

    #[test]
    fn order_comments_and_defaults_leave_no_trace() {
        let plain = "enum E { A = 0 B = 1 } struct S { 1: required E e 2: optional bool b }";
        let dressed = "namespace java a.b /** { */ struct S { 2: optional bool b = true; // }\n 1: required E e, }
            # note\n enum E { A; B; }";
        assert_eq!(generate(plain).unwrap(), generate(dressed).unwrap());
    }

    #[test]
    fn lifetimes_reach_only_the_types_that_borrow() {
        let code = generate("struct A { 1: required list<B> b } union B { 1: string TEXT } struct C { 1: i8 type }");
        let code = code.unwrap();
        for expected in ["A<'a> {", "b: Vec<B<'a>>", "Text(&'a [u8])", "C {", "r#type: Option<i8>"] {
            assert!(code.contains(expected), "{expected} is not in {code}");
        }
    }

    #[test]
    fn a_bad_idl_is_explained() {
        for (idl, message) in [
            ("struct A {\n 1 required i32 a }", "line 2: expected `:`, found `required`"),
            ("struct A { 1: required", "the file ends early"),
            ("/* open", "line 1: a comment is not closed"),
            ("service A {}", "line 1: `service` definitions are not supported"),
            ("struct A {} enum A {}", "line 1: A is defined twice"),
            ("struct A { 1: i8 a 1: i8 b }", "line 1: field id 1 is used twice"),
            ("struct A { 1: required B b }", "in A: type B is not defined"),
            ("struct A { 1: optional A a }", "in A: type A contains itself"),
        ] {
            assert_eq!(format!("{:#}", generate(idl).unwrap_err()), message);
        }
    }
}
