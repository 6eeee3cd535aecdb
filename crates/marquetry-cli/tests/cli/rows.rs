//! `cat`, `head` and `count`.

use std::sync::Arc;

use arrow_array::{Int64Array, RecordBatch, StringArray, StringViewArray};
use arrow_ipc::reader::StreamReader;

use crate::sandbox::{Sandbox, batch, sample};

fn numbers(range: std::ops::Range<i64>) -> RecordBatch {
    batch([("n", Arc::new(Int64Array::from_iter_values(range)))])
}

fn read_stream(bytes: &[u8]) -> Vec<RecordBatch> {
    StreamReader::try_new(bytes, None).unwrap().map(Result::unwrap).collect()
}

#[test]
fn formats_and_flags() {
    insta::assert_snapshot!(Sandbox::new().transcript(&[
        "cat a.parquet",
        "cat a.parquet --format table",
        "cat a.parquet --format table --limit 0",
        "cat a.parquet --json --columns item.price,id --threads 1 --checksums require",
        "head a.parquet -n 1 --columns name --binary",
        "count a.parquet a.parquet",
    ]));
}

#[test]
fn text_cannot_drive_a_terminal() {
    let sandbox = Sandbox::new();
    let texts = ["\u{1b}[2J", "a\nb", "\u{202e}cba", "\u{9b}1m", "\\u001b", " x", "木材"];
    sandbox.parquet("t.parquet", &batch([("\u{1b}\u{202e}", Arc::new(StringArray::from(texts.to_vec())))]));
    insta::assert_snapshot!(sandbox.transcript(&["cat t.parquet --format table", "cat t.parquet"]));
    for command in ["schema", "schema --arrow", "meta", "pages", "footer"] {
        for json in ["", " --json"] {
            assert!(!sandbox.text(&format!("{command} t.parquet{json}")).contains(['\u{1b}', '\u{202e}', '\u{9b}']));
        }
    }
}

#[test]
fn folders_and_globs() {
    let sandbox = Sandbox::new();
    for (n, name) in (0..).zip(["d/a.parquet", "d/k=1/b.parquet", "d/z.parquet", "d/_tmp/c.parquet", "[d].parquet"]) {
        sandbox.parquet(name, &numbers(n..n + 1));
    }
    sandbox.put("d/_SUCCESS", b"");
    sandbox.put("d/.a.parquet.crc", b"crc");
    sandbox.put("empty/_SUCCESS", b"");
    insta::assert_snapshot!(sandbox.transcript(&[
        "cat d",
        "cat ./d/**/*",
        "cat d/z* d -n 2",
        "cat d/_tmp/*",
        "cat [d].parquet",
        "schema d/*.parquet",
        "cat empty",
        "cat *.orc",
        "cat d a.parquet",
        "count d a.parquet",
    ]));
}

#[test]
fn many_rows_keep_their_order() {
    let sandbox = Sandbox::new();
    sandbox.parquet("n.parquet", &numbers(0..30_000));
    let expected: String = (0..30_000).map(|n| format!("{{\"n\":{n}}}\n")).collect();
    assert!(sandbox.text("cat n.parquet --threads 3") == expected);
    assert_eq!(sandbox.text("cat n.parquet --format table").lines().count(), 30_002);
    assert_eq!(sandbox.text("head n.parquet").lines().count(), 10);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new();
    for command in ["cat", "cat --format table", "cat --format arrow", "footer", "pages a.parquet"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(&format!("{command} a.parquet")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{command}");
    }
}

#[test]
fn an_arrow_stream_ends_only_when_it_is_whole() {
    const END: [u8; 8] = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];
    let sandbox = Sandbox::new();
    let whole = sandbox.bytes("cat a.parquet --format arrow");
    let batches = read_stream(&whole);
    assert_eq!(batches[1].columns()[..3], sample().slice(2, 2).columns()[..3]);
    assert!(batches.len() == 2 && whole.ends_with(&END));

    sandbox.put("bad.parquet", &sandbox.flipped());
    let failed = sandbox.pipe("cat bad.parquet --format arrow", b"");
    assert_eq!(failed.status.code(), Some(1));
    assert_eq!(read_stream(&failed.stdout), batches[..1]);
    assert_eq!(sandbox.pipe("convert - out.parquet", &failed.stdout).status.code(), Some(1));
}

#[test]
fn views_do_not_drag_their_pages_along() {
    let sandbox = Sandbox::new();
    let texts = batch([("s", Arc::new(StringViewArray::from_iter_values((0..4000).map(|n| format!("{n:040}")))))]);
    sandbox.parquet("s.parquet", &texts);
    let stream = sandbox.bytes("head s.parquet --format arrow");
    assert_eq!(read_stream(&stream), [texts.slice(0, 10)]);
    assert!(stream.len() < 2000, "{}", stream.len());
}
