//! Messages and exit statuses.

use std::sync::Arc;

use arrow_array::StringArray;

use crate::sandbox::{Sandbox, batch, show};

#[test]
fn bad_files() {
    let sandbox = Sandbox::new();
    let good = sandbox.get("a.parquet");
    sandbox.put("empty", b"");
    sandbox.put("cut", &good[..100]);
    sandbox.put("foreign", b"id,name\n1,oak\n");
    sandbox.put("flipped", &sandbox.flipped());
    sandbox.put("future", b"PAR9\0\x01\0\0\0PAR9");
    let files = ["empty", "cut", "foreign", "future"];
    for (file, status) in files.into_iter().zip([1, 1, 1, 3]).chain([("absent", 2)]) {
        for command in ["cat", "head", "count", "schema", "meta", "pages", "footer"] {
            let output = sandbox.pipe(&format!("{command} {file}"), b"");
            assert_eq!((output.status.code(), output.stdout), (Some(status), vec![]), "{command} {file}");
        }
        assert_eq!(sandbox.pipe(&format!("convert {file} out"), b"").status.code(), Some(status), "{file}");
    }
    insta::assert_snapshot!(sandbox.transcript(&[
        "cat empty",
        "cat cut",
        "cat foreign",
        "cat future",
        "cat flipped --columns id",
        "cat flipped --columns id --checksums skip",
        "convert flipped out",
        "schema empty a.parquet --arrow",
    ]));
    assert!(!sandbox.path("out").exists());
}

#[test]
fn bad_requests() {
    let sandbox = Sandbox::new();
    sandbox.put("old", b"old");
    sandbox.parquet("long.parquet", &batch([("v", Arc::new(StringArray::from(vec!["x".repeat(9000)])) as _)]));
    insta::assert_snapshot!(sandbox.transcript(&[
        "cat a.parquet --columns id,nope",
        "convert long.parquet packed.parquet",
        "cat packed.parquet --memory-limit 1",
        "convert a.parquet old",
        "convert a.parquet ./a.parquet --force",
        "convert a.parquet -",
        "convert a.parquet out --level 2 --no-seal",
        "convert a.parquet out --compression zip",
        "convert a.parquet out --encoding nope=plain",
        "convert a.parquet out --encoding name=delta_binary_packed",
    ]));
    assert_eq!(sandbox.get("old"), b"old");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn each_command_heeds_the_limits_and_names_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.bytes("convert a.parquet b.parquet --level 2");
    let all = ["--footer-limit 100", "--column-limit 4", "--depth-limit 1", "--page-limit 10"];
    let of_pages = ["cat IN", "convert IN out", "verify IN --deep", "seal IN out", "recover IN out"].map(|it| (it, 4));
    let of_footers = [("count IN", 2), ("schema IN", 3), ("meta IN", 3), ("compat IN", 3)];
    for (command, count) in of_pages.into_iter().chain(of_footers) {
        for (file, limit) in all[..count].iter().flat_map(|limit| [("a.parquet", limit), ("b.parquet", limit)]) {
            // Sealing a file of level 2 only copies its bytes.
            if (command, file, *limit) != ("seal IN out", "b.parquet", all[3]) {
                let shown = show(&sandbox.pipe(&format!("{} {limit}", command.replace("IN", file)), b""));
                let flag = limit.split(' ').next().unwrap();
                assert!(shown.contains(flag) && shown.ends_with("[3]\n"), "{command} {file} {limit}: {shown}");
            }
        }
    }
    assert!(!sandbox.path("out").exists());
}
