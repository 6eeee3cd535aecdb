//! Object stores and async drivers, against a store in memory and a server on loopback.

use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use futures::executor::block_on;
use futures::{StreamExt, TryStreamExt};
use marquetry::object_store::memory::InMemory;
use marquetry::object_store::{ObjectStore, ObjectStoreExt};
use marquetry::{
    AsyncSource, AsyncWriter, Bytes, Compression, Dataset, DatasetWriter, Encoding, Input, Kind, Location, ParquetFile,
    PendingFile, ReadOptions, Result, WriteOptions, Writer, col,
};

use crate::server::{Fault, Server};
use crate::{assert_rows, write};

/// A sorted column and three of noise, in 15 MB.
static SAMPLE: LazyLock<(RecordBatch, Vec<u8>)> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(6);
    let column = |name| {
        let values = (0..480_000).map(|row| if name == "id" { row } else { rng.i64(..) });
        (name, Arc::new(Int64Array::from_iter_values(values)) as ArrayRef)
    };
    let table = RecordBatch::try_from_iter(["id", "a", "b", "c"].map(column)).unwrap();
    let options = WriteOptions::new().compression(Compression::None).row_group_rows(160_000).page_rows(4000);
    let options = ["id", "a", "b", "c"].iter().fold(options, |options, name| options.encoding(*name, Encoding::Plain));
    let bytes = write(&table, &options.bloom_filter("a")).unwrap();
    (table, bytes)
});

fn read(location: impl Into<Location>, options: &ReadOptions) -> Result<Vec<RecordBatch>> {
    ParquetFile::open(location)?.read(options)?.collect()
}

fn keys(store: &InMemory) -> Vec<String> {
    block_on(store.list(None).map(|meta| meta.unwrap().location.into()).collect())
}

#[test]
fn a_read_fetches_what_it_needs_in_few_requests() {
    let ((table, bytes), all) = (&*SAMPLE, ReadOptions::new);
    let (server, percent) = (Server::of(bytes), bytes.len() / 100);
    let file = ParquetFile::open(&server.url).unwrap();
    assert_eq!(server.take_counts().0, 2);
    let a = table.column(1).as_any().downcast_ref::<Int64Array>().unwrap().value(200_000);
    for (options, expected, most_requests, most_percent) in [
        (all(), table.clone(), 6, 100),
        (all().columns(["b"]), table.project(&[2]).unwrap(), 3, 25),
        (all().limit(10), table.slice(0, 10), 4, 1),
        (all().rows(Some(300_000..300_010)), table.slice(300_000, 10), 4, 1),
        (all().filter(col("id").eq(200_000)), table.slice(200_000, 1), 4, 1),
        (all().filter(col("a").eq(a)), table.slice(200_000, 1), 10, 15),
        (all().filter(col("id").ge(1000) & col("b").ne(0)), table.slice(1000, 479_000), 15, 100),
    ] {
        assert_rows(&file.read(&options).unwrap().collect::<Result<Vec<_>>>().unwrap(), &expected);
        let (requests, fetched) = server.take_counts();
        assert!(requests <= most_requests && fetched <= most_percent * percent, "{requests}, {fetched}: {options:?}");
    }
}

#[test]
fn under_faults_a_read_is_right_or_fails() {
    let ((table, bytes), options) = (&*SAMPLE, ReadOptions::new().columns(["a"]));
    for (fault, failure) in [
        (Fault::Delay, None),
        (Fault::Status(503), None),
        (Fault::HangUp, None),
        (Fault::Cut, None),
        (Fault::Short, Some("the reply has")),
        (Fault::Replaced, Some("was replaced")),
        (Fault::Status(412), Some("was replaced")),
    ] {
        for request in [0, 2].into_iter().filter(|request| *request > 0 || fault != Fault::Status(412)) {
            let server = Server::of(bytes);
            server.state().faults = [vec![Some(fault)], vec![None; request]].concat();
            match (read(&server.url, &options), failure) {
                (Ok(batches), None) => assert_rows(&batches, &table.project(&[1]).unwrap()),
                (Err(error), Some(words)) => {
                    assert!(error.kind() == Kind::Io && error.message().contains(words), "{error}");
                    assert_eq!(error.place().file.as_ref(), Some(&server.url));
                }
                (outcome, _) => panic!("{fault:?} at request {request}: {:?}", outcome.err()),
            }
        }
    }
}

#[test]
fn secrets_are_sent_and_never_shown() {
    let server = Server::of(&SAMPLE.1);
    let url = format!("{}?sig=hunter2", server.url.replace("//", "//me:hunter2@"));
    let dataset = Dataset::open([&url]).unwrap();
    assert!(dataset.files().eq([&server.url]));
    let request = server.state().requests.concat();
    assert!(request.contains("/file?sig=hunter2 ") && request.contains("authorization: basic bwu6ahvudgvymg=="));
    for status in [400, 403, 404] {
        server.state().faults = vec![Some(Fault::Status(status)); 2];
        let error = format!("{:?}", ParquetFile::open(&url).unwrap_err());
        assert!(error.contains(&server.url) && !error.contains("hunter2"), "{error}");
    }
    assert_eq!(ParquetFile::open("ftp://127.0.0.1/file").unwrap_err().kind(), Kind::Usage);
}

#[test]
fn an_object_appears_whole_or_not_at_all_and_is_read_in_one_version() {
    let ((table, bytes), store) = (&*SAMPLE, Arc::new(InMemory::new()));
    let (place, options) = (Location::in_store(store.clone(), "t/a"), WriteOptions::new().replace(false));
    assert_eq!(ParquetFile::open(&place).unwrap_err().io().unwrap().kind(), ErrorKind::NotFound);
    let upload = |options: &WriteOptions| {
        let mut file = PendingFile::create(&place, options).unwrap();
        file.write_all(bytes).map(|()| file).unwrap()
    };
    drop(upload(&options));
    assert!(keys(&store).is_empty());

    let mut late = upload(&options);
    upload(&options.clone().sidecar(true)).commit().unwrap();
    assert_eq!(late.commit().unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert!(Writer::create(&place, table.schema(), &options).is_err());
    assert_eq!(keys(&store), ["t/.a.crc", "t/a"]);
    assert!(Input::open(&place).unwrap().sidecar().is_some());
    assert_rows(&read(&place, &ReadOptions::new()).unwrap(), table);

    let opened = ParquetFile::open(&place).unwrap();
    upload(&options.replace(true)).commit().unwrap();
    assert_eq!(keys(&store), ["t/a"]);
    let error = opened.read(&ReadOptions::new()).unwrap().next().unwrap().unwrap_err();
    assert!(error.message().contains("was replaced"), "{error}");
}

#[test]
fn prefixes_and_globs_follow_the_rules_of_folders() {
    let (table, store) = (SAMPLE.0.slice(0, 3), Arc::new(InMemory::new()));
    let at = |key| Location::in_store(store.clone(), key);
    let start = || DatasetWriter::create(at("t"), table.schema(), &["id"], &WriteOptions::new());
    let mut writer = start().unwrap();
    writer.write(&table).unwrap();
    assert!(keys(&store).is_empty());
    writer.finish().unwrap();
    assert_eq!(start().unwrap_err().kind(), Kind::Usage);
    for (key, content) in [("t/_SUCCESS", ""), ("t/_temporary/0/a", "x"), ("t/id=1", ""), ("t2/a", "x")] {
        block_on(store.put(&key.into(), content.into())).unwrap();
    }
    for (key, rows) in [("t", 0..3), ("t/", 0..3), ("t/*", 0..3), ("t/id=[12]/*.parquet", 1..3), ("t/**/part*", 0..3)] {
        let reader = Dataset::open([at(key)]).unwrap().read(&ReadOptions::new().columns(["id"])).unwrap();
        let ids = reader.map(|batch| batch.unwrap().column(0).clone());
        assert!(ids.eq(rows.map(|row| table.column(0).slice(row, 1))), "{key}");
    }
    for (key, words) in [("u", "no such object"), ("u/", "no data files"), ("t/*.csv", "no object matches")] {
        assert!(Dataset::open([at(key)]).unwrap_err().message().contains(words), "{key}");
    }
}

/// The blocking and the async API, from whatever drives this future.
async fn round_trips() {
    let (table, store) = (SAMPLE.0.slice(0, 20_000), Arc::new(InMemory::new()));
    let (at, options) = (|key| Location::in_store(store.clone(), key), ReadOptions::new());
    let mut writer = AsyncWriter::create(at("t/a"), table.schema(), &WriteOptions::new()).await.unwrap();
    writer.write(&table).await.unwrap();
    writer.finish().await.unwrap();
    let stream = ParquetFile::open_async(at("t/a")).await.unwrap().stream(&options).unwrap();
    assert_rows(&stream.try_collect::<Vec<_>>().await.unwrap(), &table);

    let mut writer = Writer::create(at("t/b"), table.schema(), &WriteOptions::new()).unwrap();
    writer.write(&table).unwrap();
    writer.finish().unwrap();
    assert_rows(&read(at("t/b"), &options).unwrap(), &table);

    let mut stream = Dataset::open_async([at("t")]).await.unwrap().stream(&options).await.unwrap();
    stream.by_ref().try_for_each(async |_| Ok(())).await.unwrap();
    assert_eq!(stream.reader().unwrap().explain().rows_returned, 40_000);
}

#[test]
fn both_apis_work_under_any_executor() {
    block_on(round_trips());
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(round_trips());
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
    runtime.block_on(runtime.spawn(round_trips())).unwrap();
}

/// Bytes whose replies each lack so many.
struct Lossy(Bytes, usize);

impl AsyncSource for Lossy {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        tokio::task::yield_now().await;
        Ok(self.0.slice(range.start as usize + self.1..range.end as usize))
    }
}

#[tokio::test]
async fn any_async_sink_and_source_will_do() {
    let table = SAMPLE.0.slice(0, 20_000);
    let mut writer = AsyncWriter::new(Vec::new(), table.schema(), &WriteOptions::new()).unwrap();
    writer.write(&table).await.unwrap();
    let bytes = Bytes::from(writer.finish().await.unwrap().into_inner());
    let open = |lost| ParquetFile::new_async(Input::from_async(Lossy(bytes.clone(), lost)));
    let stream = open(0).await.unwrap().stream(&ReadOptions::new()).unwrap();
    assert_rows(&stream.try_collect::<Vec<_>>().await.unwrap(), &table);
    assert_eq!(open(1).await.unwrap_err().kind(), Kind::Io);
}
