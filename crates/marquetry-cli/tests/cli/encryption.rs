use crate::sandbox::Sandbox;

const FOOTER: &str = "000102030405060708090a0b0c0d0e0f";
const NAMES: &str = "F0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFFF0F1F2F3F4F5F6F7";

/// With `a.parquet` encrypted as `e.parquet`, and as `s.parquet` with a signed footer.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let keys = format!(r#""keys": {{"f": "{FOOTER}", "n": "{NAMES}"}}"#);
    sandbox.put("keys", format!(r#"{{{keys}, "footer": "f", "columns": {{"name": "n", "day": null}}}}"#).as_bytes());
    sandbox.put("some", format!(r#"{{"keys": {{"f": "{FOOTER}"}}}}"#).as_bytes());
    sandbox.bytes("convert a.parquet e.parquet --encrypt keys --bloom name");
    sandbox.bytes("convert a.parquet s.parquet --encrypt keys --plaintext-footer");
    sandbox
}

#[test]
fn every_command_takes_keys() {
    let sandbox = sandbox();
    for name in ["e.parquet", "s.parquet"] {
        for command in ["cat", "head", "count", "schema"] {
            assert_eq!(
                sandbox.text(&format!("{command} {name} --keys keys")),
                sandbox.text(&format!("{command} a.parquet"))
            );
        }
        for (command, words) in [
            ("meta", "oak"),
            ("pages --json", r#""crc":"tag""#),
            ("footer", "ENCRYPTION_WITH_COLUMN_KEY"),
            ("compat --json", r#""column":"name""#),
            ("verify --deep", "intact"),
        ] {
            assert!(sandbox.text(&format!("{command} {name} --keys keys")).contains(words), "{command} {name}");
        }
        for command in ["seal", "recover"] {
            sandbox.bytes(&format!("{command} {name} out.parquet --force --keys keys"));
            assert_eq!(sandbox.get("out.parquet"), sandbox.get(name));
        }
    }
    assert!(!sandbox.text("meta s.parquet").contains("oak"));
}

#[test]
fn missing_keys_and_plaintext() {
    let sandbox = sandbox();
    let transcript = sandbox.transcript(&[
        "cat e.parquet",
        "cat e.parquet --keys some",
        "cat e.parquet --keys some --columns id --limit 1",
        "cat s.parquet --columns day --limit 1",
        "verify e.parquet s.parquet",
        "count a.parquet --keys keys",
        "count a.parquet --keys keys --allow-plaintext",
        "convert e.parquet out.parquet --keys keys",
        "convert e.parquet ctr.parquet --keys keys --encrypt keys --ctr",
        "cat ctr.parquet --keys keys --columns id",
        "convert ctr.parquet out.parquet --keys keys --allow-unauthenticated-pages --decrypt",
    ]);
    insta::assert_snapshot!(transcript);
    assert_eq!(sandbox.text("cat out.parquet"), sandbox.text("cat a.parquet"));
}

#[test]
fn a_bad_key_file_is_refused_and_not_shown() {
    let sandbox = Sandbox::new();
    for (text, words) in [
        (format!(r#"{{"keys": "{FOOTER}"}}"#), "at line 1"),
        (format!(r#"{{"keys": {{}}, "{FOOTER}": 1}}"#), "at line 1"),
        (format!(r#"{{"keys": {{}}, "footer": "{FOOTER}"}}"#), "lacks"),
        (format!(r#"{{"keys": {{"{FOOTER}": "f"}}}}"#), "hexadecimal"),
        (format!(r#"{{"keys": {{"f": "{FOOTER}00"}}}}"#), "hexadecimal"),
        (format!(r#"{{"keys": {{"f": "{FOOTER}"}}}}"#), "names no"),
    ] {
        sandbox.put("keys", text.as_bytes());
        let shown = sandbox.transcript(&["convert a.parquet out.parquet --encrypt keys"]);
        assert!(shown.contains(words) && shown.contains("[2]") && !shown.contains(&FOOTER[..8]), "{shown}");
        assert!(!sandbox.path("out.parquet").exists());
    }
}
