//! A folder to run `marq` in, so that every path in its output is relative.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_schema::Field;
use marquetry::{Compression, ParquetFile, WriteOptions, Writer};

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// It starts with [`sample`] as `a.parquet`.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.parquet("a.parquet", &sample());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn parquet(&self, name: &str, batch: &RecordBatch) {
        let options = WriteOptions::new().compression(Compression::None).row_group_rows(batch.num_rows().div_ceil(2));
        let mut writer = Writer::new(Vec::new(), batch.schema(), &options).unwrap();
        writer.write(batch).unwrap();
        self.put(name, &writer.finish().unwrap());
    }

    /// `a.parquet` with a bit flipped in the last page of its second row group's first column.
    pub fn flipped(&self) -> Vec<u8> {
        let file = ParquetFile::open(self.path("a.parquet")).unwrap();
        let metadata = file.footer().chunk(1, 0).unwrap().meta_data.unwrap();
        let mut bytes = self.get("a.parquet");
        bytes[file.footer().chunk_range(1, 0, &metadata).unwrap().end as usize - 1] ^= 1;
        bytes
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_marq"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, arguments: &str, input: &[u8]) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        // A command that refuses its input need not read it all.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap()
    }

    /// The output of a command that must succeed quietly.
    pub fn bytes(&self, arguments: &str) -> Vec<u8> {
        let output = self.pipe(arguments, b"");
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{arguments}");
        output.stdout
    }

    pub fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.bytes(arguments)).unwrap()
    }

    /// Each command with its two streams and its status.
    pub fn transcript(&self, commands: &[&str]) -> String {
        commands.iter().map(|command| format!("$ marq {command}\n{}\n", show(&self.pipe(command, b"")))).collect()
    }
}

pub fn show(output: &Output) -> String {
    let errors: String = String::from_utf8_lossy(&output.stderr).lines().map(|line| format!("! {line}\n")).collect();
    let text = format!("{}{errors}[{}]\n", String::from_utf8_lossy(&output.stdout), output.status.code().unwrap());
    text.replace(env!("CARGO_PKG_VERSION"), "X.Y.Z")
}

pub fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true))).unwrap()
}

pub fn sample() -> RecordBatch {
    let prices = Decimal128Array::from(vec![Some(1999), Some(-5), None, Some(0)]).with_precision_and_scale(9, 2);
    let tags = [Some(vec![Some(1), None]), Some(vec![]), None, Some(vec![Some(7)])];
    let item: [(_, ArrayRef); 2] = [
        ("price", Arc::new(prices.unwrap())),
        ("tags", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(tags))),
    ];
    let item = item.map(|(name, array)| (Arc::new(Field::new(name, array.data_type().clone(), true)), array));
    batch([
        ("id", Arc::new(Int64Array::from(vec![1, 2, 3, i64::MAX]))),
        ("name", Arc::new(StringArray::from(vec![Some("oak"), Some(""), None, Some("null")]))),
        ("day", Arc::new(Date32Array::from(vec![0, -1, 19_782, 20_000]))),
        ("item", Arc::new(StructArray::from(item.to_vec()))),
    ])
}
