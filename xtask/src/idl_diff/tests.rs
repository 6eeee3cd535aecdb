use super::rules::Kind::{AddEverywhere, Ignorable, NeedsLevel};
use super::*;

fn between(a: &str, b: &str) -> Vec<Difference> {
    differences(&idl::parse(a).unwrap(), &idl::parse(b).unwrap())
}

#[test]
fn each_change_has_its_kind() {
    for (owner, before, after, what, kind) in [
        ("enum Encoding", "A", "A B = 11", "Encoding.B (11) added", AddEverywhere),
        ("enum CompressionCodec", "A", "A B", "CompressionCodec.B (1) added", NeedsLevel),
        ("enum PageType", "A", "A B", "PageType.B (1) added", NeedsLevel),
        ("enum Other", "A", "A B", "Other.B (1) added", NeedsLevel),
        ("enum Encoding", "A B", "A", "Encoding.B (1) removed", NeedsLevel),
        ("enum Encoding", "A", "B", "Encoding.B (0) renamed from A", Ignorable),
        ("union LogicalType", "", "1: T NEW", "LogicalType.NEW (1) added", AddEverywhere),
        ("union ColumnOrder", "", "2: T NEW", "ColumnOrder.NEW (2) added", Ignorable),
        ("struct S", "", "1: optional map<i8, set<i8>> a", "S.a (1) added", Ignorable),
        ("struct S", "", "1: required i8 a", "S.a (1) added", NeedsLevel),
        ("struct S", "1: optional i8 a", "", "S.a (1) removed", NeedsLevel),
        ("struct S", "1: required i8 a", "1: optional i8 a", "S.a (1) made optional", NeedsLevel),
        ("struct S", "1: optional i8 a", "1: required i8 a", "S.a (1) made required", NeedsLevel),
        ("struct S", "1: i32 a", "1: i64 a", "S.a (1) changed from i32 to i64", NeedsLevel),
        ("struct S", "1: list<byte> a", "1: list<i8> a", "S.a (1) changed from list<byte> to list<i8>", Ignorable),
        (
            "struct S",
            "1: bool a = 1",
            "1: bool a = false",
            "S.a (1) changed its default from true to false",
            NeedsLevel,
        ),
        (
            "struct S",
            "1: required i8 a",
            "1: required i8 a = 0",
            "S.a (1) changed its default from none to 0",
            Ignorable,
        ),
    ] {
        let found = between(&format!("{owner} {{ {before} }}"), &format!("{owner} {{ {after} }}"));
        assert_eq!(found.iter().map(|it| (&*it.what, it.rule.kind)).collect::<Vec<_>>(), [(what, kind)]);
    }
}

#[test]
fn swapped_numbers_are_not_renames() {
    let found = between("struct S { 1: binary max 2: binary min }", "struct S { 1: binary min 2: binary max }");
    assert_eq!(found.iter().map(|it| it.rule.kind).collect::<Vec<_>>(), [NeedsLevel; 2]);
}

#[test]
fn a_renamed_type_is_compared_with_its_old_self() {
    let a = "include \"a//b.thrift\" struct S { 1: A a } struct A { 1: A next 2: i32 n }";
    let found = between(a, "struct S { 1: B a } struct B { 1: B next 2: i64 n }");
    let text = report(&found);
    assert!(text.starts_with("needs-level     B.n (2) changed from i32 to i64: older readers would"), "{text}");
    assert!(text.contains("1 needs-level, 0 add-everywhere, 4 ignorable. As a whole: needs-level."), "{text}");
}

#[test]
fn our_idl_equals_itself() {
    let ours = include_str!("../../../spec-notes/parquet.thrift");
    assert_eq!(report(&between(ours, ours)), "No differences.\n");
}
