//! An HTTP server on loopback that a closure answers for, and that remembers what it was asked.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// By names in lower case.
type Headers = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Request {
    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn is(&self, method: &str, part_of_path: &str) -> bool {
        self.method == method && self.path.contains(part_of_path)
    }

    /// What the server at `host` answers to it.
    pub fn send_to(&self, host: &str) -> Reply {
        let mut stream = TcpStream::connect(host).unwrap();
        // In HTTP/1.0 an answer is never chunked, and ends with the connection.
        let head = head(&format!("{} {} HTTP/1.0", self.method, self.path), &self.headers);
        stream.write_all(&[head.as_bytes(), &self.body].concat()).unwrap();
        let mut reader = BufReader::new(stream);
        let (words, headers) = read_head(&mut reader).unwrap();
        let mut reply = Reply { headers, ..Reply::status(words[1].parse().unwrap()) };
        reader.read_to_end(&mut reply.body).unwrap();
        reply
    }
}

#[derive(Clone)]
pub struct Reply {
    /// 0 closes the connection with no answer.
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, headers: Headers::new(), body: Vec::new() }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.to_string());
        self
    }
}

/// Stops when it is dropped.
pub struct Server {
    /// `127.0.0.1:PORT`.
    pub host: String,
    requests: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let server = Self { host, requests: Arc::default(), is_stopped: Arc::default() };
        let (requests, is_stopped) = (server.requests.clone(), server.is_stopped.clone());
        let answer = Arc::new(move |request: &Request| {
            requests.lock().unwrap().push(request.clone());
            answer(request)
        });
        std::thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !is_stopped.load(Ordering::SeqCst)) {
                let answer = answer.clone();
                std::thread::spawn(move || serve(stream, &*answer));
            }
        });
        server
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.host);
    }
}

fn serve(mut stream: TcpStream, answer: &dyn Fn(&Request) -> Reply) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 22;
    let mut reader = BufReader::new(stream.try_clone()?);
    if reader.fill_buf()?.first() == Some(&TLS_HANDSHAKE) {
        return stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
    }
    let (words, headers) = read_head(&mut reader)?;
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let (method, path) = (words[0].clone(), words[1].clone());
    let mut request = Request { method, path, headers, body: vec![0; length] };
    reader.read_exact(&mut request.body)?;
    let mut reply = answer(&request).header("connection", "close");
    if reply.status == 0 {
        return Ok(());
    }
    reply.headers.entry("content-length".into()).or_insert(reply.body.len().to_string());
    let head = head(&format!("HTTP/1.1 {} -", reply.status), &reply.headers);
    let body = if request.method == "HEAD" { &[][..] } else { &reply.body };
    stream.write_all(&[head.as_bytes(), body].concat())
}

fn head(first_line: &str, headers: &Headers) -> String {
    let lines: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!("{first_line}\r\n{lines}\r\n")
}

/// The words of the first line, and the headers.
fn read_head(reader: &mut impl BufRead) -> io::Result<(Vec<String>, Headers)> {
    let mut lines = reader.lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let header = |line: io::Result<String>| {
        let line = line.ok()?;
        let (name, value) = line.split_once(':')?;
        Some((name.to_ascii_lowercase(), value.trim().to_owned()))
    };
    Ok((first.split(' ').map(str::to_owned).collect(), lines.map_while(header).collect()))
}
