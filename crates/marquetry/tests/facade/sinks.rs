//! Writing to a sink that takes little, is interrupted, fills up or fails.

use std::io::{self, ErrorKind, Write};

use arrow_array::Int64Array;
use fastrand::Rng;
use marquetry::{Compression, Kind, Level, Result, WriteOptions, Writer};

use crate::table;

/// `script` gets the number of each call and the room that is asked for, and gives the room that there is.
struct Sink<F> {
    script: F,
    calls: usize,
    bytes: Vec<u8>,
}

impl<F: FnMut(usize, usize) -> io::Result<usize>> Write for Sink<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.calls += 1;
        let len = (self.script)(self.calls - 1, bytes.len())?;
        self.bytes.write(&bytes[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.calls += 1;
        (self.script)(self.calls - 1, 0).map(drop)
    }
}

/// Both levels, on one thread and on two.
fn all_options() -> impl Iterator<Item = WriteOptions> {
    let options = WriteOptions::new().compression(Compression::None).row_group_rows(33_000).page_rows(11_000);
    [(Level::ONE, 1), (Level::ONE, 2), (Level::TWO, 1), (Level::TWO, 2)]
        .map(|(level, threads)| options.clone().level(level).threads(threads))
        .into_iter()
}

/// The file and the number of calls, or the first error. No later call may succeed.
fn attempt(
    options: &WriteOptions,
    script: impl FnMut(usize, usize) -> io::Result<usize> + Send,
) -> Result<(Vec<u8>, usize)> {
    let mut rng = Rng::with_seed(1);
    let table = table(Int64Array::from_iter_values((0..33_000).map(|_| rng.i64(..))));
    let mut sink = Sink { script, calls: 0, bytes: Vec::new() };
    let mut writer = Writer::new(&mut sink, table.schema(), options)?;
    if let Err(error) = (0..2).try_for_each(|_| writer.write(&table)) {
        assert_eq!(writer.write(&table).unwrap_err().kind(), Kind::Usage);
        assert_eq!(writer.end_row_group().unwrap_err().kind(), Kind::Usage);
        assert_eq!(writer.finish().err().map(|error| error.kind()), Some(Kind::Usage));
        return Err(error);
    }
    writer.finish()?;
    Ok((sink.bytes, sink.calls))
}

#[test]
fn short_and_interrupted_writes_change_nothing() {
    for options in all_options() {
        let mut rng = Rng::with_seed(2);
        let grudging = |_, len: usize| match len > 0 && rng.u8(..4) == 0 {
            true => Err(ErrorKind::Interrupted.into()),
            false => Ok(len.min(rng.usize(1..200))),
        };
        assert!(attempt(&options, grudging).unwrap().0 == attempt(&options, |_, len| Ok(len)).unwrap().0);
    }
}

#[test]
fn one_error_at_any_call_is_final() {
    for options in all_options() {
        let (_, calls) = attempt(&options, |_, len| Ok(len)).unwrap();
        assert!(calls > 10);
        for failing in 0..calls {
            let once = |call, len| if call == failing { Err(ErrorKind::TimedOut.into()) } else { Ok(len) };
            let error = attempt(&options, once).map(drop).unwrap_err();
            assert_eq!(error.io().map(io::Error::kind), Some(ErrorKind::TimedOut), "call {failing}");
        }
    }
}

#[test]
fn a_sink_that_fills_up_is_an_error_even_at_the_last_byte() {
    for options in all_options() {
        let size = attempt(&options, |_, len| Ok(len)).unwrap().0.len();
        for mut room in [0, 3, size / 2, size - 9, size - 1] {
            let filling = |_, len: usize| {
                let taken = len.min(room);
                room -= taken;
                Ok(taken)
            };
            assert_eq!(attempt(&options, filling).map(drop).unwrap_err().kind(), Kind::Io);
        }
    }
}
