//! `compat`.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use marquetry::{Compression, Encoding, ParquetFile, WriteOptions, Writer};
use marquetry_format::thrift::{self, CompressionCodec, FileMetaData, PageHeader, PageType};

use crate::sandbox::Sandbox;

/// One row of floats, in PLAIN and then in `encoding`.
fn floats(names: &[&str], encoding: Encoding) -> Vec<u8> {
    let column = |name| (name, Arc::new(Float64Array::from(vec![1.5])) as ArrayRef);
    let batch = RecordBatch::try_from_iter(names.iter().map(column)).unwrap();
    let plain = WriteOptions::new().seal(false).compression(Compression::None).encoding(names[0], Encoding::Plain);
    let options = names[1..].iter().fold(plain, |options, name| options.encoding(*name, encoding));
    let mut writer = Writer::new(Vec::new(), batch.schema(), &options).unwrap();
    writer.write(&batch).unwrap();
    writer.finish().unwrap()
}

/// A file whose column `odd` has a changed page header, of the same length, and a changed footer.
fn edited(page: fn(&mut PageHeader), chunk: fn(&mut thrift::ColumnMetaData)) -> Vec<u8> {
    let bytes = floats(&["good", "odd"], Encoding::Plain);
    let file = ParquetFile::from_bytes(bytes.clone()).unwrap();
    let (mut footer, _) = FileMetaData::decode(file.footer().bytes()).unwrap();
    let metadata = footer.row_groups[0].columns[1].meta_data.as_mut().unwrap();
    let start = metadata.data_page_offset as usize;
    let ((mut header, len), mut out) = (PageHeader::decode(&bytes[start..]).unwrap(), bytes[..start].to_vec());
    page(&mut header);
    chunk(metadata);
    header.encode(&mut out);
    out.extend(&bytes[start + len..file.footer().offset() as usize]);
    marquetry_footer::write(&footer, &mut out).unwrap();
    out
}

#[test]
fn readers_and_their_reasons() {
    let sandbox = Sandbox::new();
    sandbox.put("alp.parquet", &floats(&["plain", "a\x1b[2J", "b", "c", "d", "e", "f"], Encoding::Alp));
    insta::assert_snapshot!(sandbox.transcript(&["compat a.parquet", "compat a.parquet --json", "compat alp.parquet"]));
}

#[test]
fn page_headers_decide_and_not_the_list_of_encodings() {
    let sandbox = Sandbox::new();
    let unknown = |page: &mut PageHeader| page.data_page_header.as_mut().unwrap().encoding = thrift::Encoding(50);
    let no_levels = |page: &mut PageHeader| {
        page.data_page_header.as_mut().unwrap().definition_level_encoding = thrift::Encoding::BIT_PACKED;
    };
    for (bytes, expected) in [
        (edited(unknown, |_| ()), Some("unknown-encoding")),
        (edited(|page| page.r#type = PageType(50), |_| ()), Some("unknown-page-type")),
        (edited(|_| (), |chunk| chunk.codec = CompressionCodec(50)), Some("unknown-codec")),
        (edited(no_levels, |chunk| chunk.encodings.push(thrift::Encoding::BIT_PACKED)), None),
    ] {
        sandbox.put("odd.parquet", &bytes);
        let report: serde_json::Value = serde_json::from_str(&sandbox.text("compat odd.parquet --json")).unwrap();
        let [good, odd] = [0, 1].map(|column| report["columns"][column]["features"].as_array().unwrap());
        let added: Vec<_> = odd.iter().filter(|feature| !good.contains(feature)).collect();
        assert_eq!(added, Vec::from_iter(expected));
    }
}

#[test]
fn files_that_cannot_be_opened() {
    let sandbox = Sandbox::new();
    sandbox.put("later.parquet", b"PAR7 a footer of another kind PAR7");
    sandbox.put("secret.parquet", b"PARE an encrypted footer PARE");
    sandbox.put("text.parquet", b"this ends with PAR7");
    sandbox.put("short.parquet", &edited(|_| (), |chunk| chunk.num_values = 2));
    insta::assert_snapshot!(sandbox.transcript(&[
        "compat later.parquet",
        "compat secret.parquet --json",
        "compat text.parquet",
        "compat short.parquet",
    ]));
}

#[test]
fn experiments_are_named() {
    let bytes = floats(&["a"], Encoding::Plain);
    let file = ParquetFile::from_bytes(bytes.clone()).unwrap();
    let (mut footer, _) = FileMetaData::decode(file.footer().bytes()).unwrap();
    let list = thrift::KeyValue { key: b"marquetry.experiments", value: Some(b"pfor: encoding 11, add-everywhere\n") };
    footer.key_value_metadata = Some(vec![list]);
    let (sandbox, mut out) = (Sandbox::new(), bytes[..file.footer().offset() as usize].to_vec());
    marquetry_footer::write(&footer, &mut out).unwrap();
    sandbox.put("new.parquet", &out);
    assert!(sandbox.text("compat new.parquet").contains("\nexperiment: pfor (encoding 11, add-everywhere)\n"));
    let json = r#""experiments":[{"name":"pfor","adds":"encoding 11","kind":"add-everywhere"}]"#;
    assert!(sandbox.text("compat new.parquet --json").contains(json));
}
