//! A web server on loopback that serves one file by ranges, counts, and misbehaves on request.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use marquetry::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Delay,
    Status(u16),
    HangUp,
    /// The connection ends in the middle of the body.
    Cut,
    /// The body is whole by its own length, but has half of the range.
    Short,
    /// The file is another one, and `If-Match` is not heeded.
    Replaced,
}

#[derive(Default)]
pub struct State {
    /// The head of each request, in lower case.
    pub requests: Vec<String>,
    pub bytes_sent: usize,
    /// What happens to the next requests for the file, from the last to the first.
    pub faults: Vec<Option<Fault>>,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn of(file: &[u8]) -> Self {
        let (listener, file) = (TcpListener::bind("127.0.0.1:0").unwrap(), Bytes::copy_from_slice(file));
        let server = Self { url: format!("http://{}/file", listener.local_addr().unwrap()), state: Arc::default() };
        let state = server.state.clone();
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (state, file) = (state.clone(), file.clone());
                thread::spawn(move || reply(connection, &state, &file));
            }
        });
        server
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The requests and the bytes since the last call.
    pub fn take_counts(&self) -> (usize, usize) {
        let state = std::mem::take(&mut *self.state());
        (state.requests.len(), state.bytes_sent)
    }
}

fn reply(mut connection: TcpStream, state: &Mutex<State>, file: &[u8]) -> io::Result<()> {
    let lines = BufReader::new(&connection).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let (start, end) = match head.lines().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-')) {
        Some(("", suffix)) => (file.len().saturating_sub(suffix.parse().unwrap()), file.len()),
        Some((first, last)) => (first.parse().unwrap(), last.parse::<usize>().unwrap() + 1),
        None => (0, file.len()),
    };
    let mut state = state.lock().unwrap();
    let fault = if head.contains(" /file") { state.faults.pop().flatten() } else { Some(Fault::Status(404)) };
    let (status, declared, sent) = match fault {
        Some(Fault::Status(status)) => (status, 0, 0),
        Some(Fault::Cut) => (206, end - start, (end - start) / 2),
        Some(Fault::Short) => (206, (end - start) / 2, (end - start) / 2),
        _ if head.starts_with("head") => (200, file.len(), 0),
        _ => (206, end - start, end - start),
    };
    state.bytes_sent += sent;
    state.requests.push(head);
    drop(state);
    match fault {
        Some(Fault::HangUp) => return Ok(()),
        Some(Fault::Delay) => thread::sleep(Duration::from_millis(50)),
        _ => {}
    }
    let (tag, range) = (u8::from(fault == Some(Fault::Replaced)), format!("{start}-{}/{}", end - 1, file.len()));
    let head = format!("etag: \"{tag}\"\r\ncontent-range: bytes {range}\r\ncontent-length: {declared}");
    connection.write_all(format!("HTTP/1.1 {status} \r\nconnection: close\r\n{head}\r\n\r\n").as_bytes())?;
    connection.write_all(&file[start..start + sent])
}
