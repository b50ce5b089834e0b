//! MCP over plain HTTP/1.1: Streamable HTTP, and the older HTTP+SSE transport.

use crate::client::{Link, excerpt};
use crate::{Error, PROTOCOL, Result};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// A response other than 2xx: its status and the start of its body.
#[derive(Debug)]
struct Refusal(u16, String);

impl std::error::Error for Refusal {}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "HTTP {}: {}", self.0, self.1)
    }
}

/// The HTTP status behind an error, if there is one.
pub fn status(error: &Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.0)
}

#[derive(Clone)]
pub struct Endpoint {
    host: String,
    path: String,
    /// Extra header lines, each ending in CRLF.
    headers: String,
}

impl Endpoint {
    pub fn new(url: &str, headers: &[String]) -> Result<Self> {
        let rest = url.strip_prefix("http://").ok_or("the URL must be http://")?;
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let mut lines = String::new();
        for header in headers {
            let (name, value) = header.split_once(':').ok_or("--header takes K:V")?;
            lines += &format!("{name}: {}\r\n", value.trim());
        }
        Ok(Self { host: host.into(), path: format!("/{path}"), headers: lines })
    }

    /// Waits for the port to open, so that a gateway can be timed from its start.
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            match TcpStream::connect(&self.host) {
                Ok(_) => return Ok(()),
                Err(e) if e.kind() == io::ErrorKind::ConnectionRefused && start.elapsed() < timeout => {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Err(e) => return Err(format!("cannot connect to {}: {e}", self.host).into()),
            }
        }
    }
}

/// One keep-alive connection. Reading from it yields the current response's body.
struct Connection {
    socket: BufReader<TcpStream>,
    /// Bytes left in the body or, if chunked, in the current chunk.
    left: u64,
    more_chunks: bool,
    is_event_stream: bool,
    closing: bool,
    session: Option<String>,
}

impl Connection {
    fn open(endpoint: &Endpoint) -> Result<Self> {
        let socket = TcpStream::connect(&endpoint.host)?;
        socket.set_nodelay(true)?;
        Ok(Self {
            socket: BufReader::with_capacity(1 << 16, socket),
            left: 0,
            more_chunks: false,
            is_event_stream: false,
            closing: false,
            session: None,
        })
    }

    /// Sends a request in one write and reads the head of its response.
    fn exchange(&mut self, method: &str, to: &Endpoint, body: &str) -> Result<()> {
        let Endpoint { host, path, headers } = to;
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: {host}\r\n{headers}\
             Accept: application/json, text/event-stream\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        self.socket.get_mut().write_all(request.as_bytes())?;

        let status = self.line()?;
        let code: u16 = status.split(' ').nth(1).unwrap_or_default().parse()?;
        let mut length = (code == 204).then_some(0);
        self.is_event_stream = false;
        while let Some((name, value)) = self.line()?.split_once(':') {
            let value = value.trim();
            match name.to_ascii_lowercase().as_str() {
                "content-length" => length = Some(value.parse()?),
                "transfer-encoding" => self.more_chunks = value.eq_ignore_ascii_case("chunked"),
                "content-type" => self.is_event_stream = value.starts_with("text/event-stream"),
                "connection" => self.closing = value.eq_ignore_ascii_case("close"),
                "mcp-session-id" => self.session = Some(value.into()),
                _ => {}
            }
        }
        self.left = match length {
            _ if self.more_chunks => 0,
            Some(length) => length,
            None => {
                self.closing = true;
                u64::MAX
            }
        };
        if code >= 300 {
            let mut body = String::new();
            self.read_to_string(&mut body)?;
            return Err(Refusal(code, excerpt(body)).into());
        }
        Ok(())
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        if self.socket.read_line(&mut line)? == 0 {
            return Err(io::Error::other("the server closed the connection"));
        }
        line.truncate(line.trim_end().len());
        Ok(line)
    }

    fn next_chunk(&mut self) -> io::Result<()> {
        let mut line = self.line()?;
        if line.is_empty() {
            line = self.line()?; // That was the CRLF after the previous chunk.
        }
        let size = line.split(';').next().unwrap_or_default();
        self.left = u64::from_str_radix(size, 16).map_err(io::Error::other)?;
        if self.left == 0 {
            self.more_chunks = false;
            while !self.line()?.is_empty() {}
        }
        Ok(())
    }

    /// The data of the next server-sent event that has any.
    fn event(&mut self) -> Result<Vec<u8>> {
        let mut data = Vec::new();
        loop {
            let mut line = Vec::new();
            if self.read_until(b'\n', &mut line)? == 0 {
                return Err("the event stream ended without a reply".into());
            }
            if let Some(rest) = line.strip_prefix(b"data:") {
                data.extend_from_slice(rest);
            } else if line.trim_ascii().is_empty() && !data.trim_ascii().is_empty() {
                return Ok(data);
            }
        }
    }
}

impl BufRead for Connection {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.left == 0 && self.more_chunks {
            self.next_chunk()?;
        }
        if self.left == 0 {
            return Ok(&[]);
        }
        let buffer = self.socket.fill_buf()?;
        Ok(&buffer[..self.left.min(buffer.len() as u64) as usize])
    }

    fn consume(&mut self, amount: usize) {
        self.left -= amount as u64;
        self.socket.consume(amount);
    }
}

impl Read for Connection {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(out)?;
        self.consume(amount);
        Ok(amount)
    }
}

/// Streamable HTTP: each POST's response carries the reply, as JSON or as events.
pub struct Streamable {
    endpoint: Endpoint,
    connection: Option<Connection>,
    initialized: bool,
    keep_alive: bool,
}

impl Streamable {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, connection: None, initialized: false, keep_alive: true }
    }
}

impl Link for Streamable {
    fn send(&mut self, message: &str) -> Result<()> {
        if let Some(connection) = &mut self.connection {
            match connection.exchange("POST", &self.endpoint, message) {
                // Some servers hang up after each response without saying so.
                Err(error) if error.is::<io::Error>() => self.keep_alive = false,
                outcome => return outcome,
            }
        }
        let connection = self.connection.insert(Connection::open(&self.endpoint)?);
        connection.exchange("POST", &self.endpoint, message)?;
        if !self.initialized {
            self.initialized = true;
            self.endpoint.headers += &format!("MCP-Protocol-Version: {PROTOCOL}\r\n");
            if let Some(session) = &connection.session {
                self.endpoint.headers += &format!("Mcp-Session-Id: {session}\r\n");
            }
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let connection = self.connection.as_mut().ok_or("no response is open")?;
        if connection.is_event_stream {
            return connection.event();
        }
        let mut body = Vec::new();
        connection.read_to_end(&mut body)?;
        Ok(body)
    }

    fn settle(&mut self) -> Result<()> {
        if let Some(mut connection) = self.connection.take().filter(|c| self.keep_alive && !c.closing) {
            io::copy(&mut connection, &mut io::sink())?;
            self.connection = Some(connection);
        }
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Link>> {
        Some(Box::new(Self { endpoint: self.endpoint.clone(), connection: None, ..*self }))
    }
}

/// HTTP+SSE (2024-11-05): requests are POSTed, and all replies come on one GET stream.
pub struct Sse {
    events: Connection,
    posts: Streamable,
}

impl Sse {
    pub fn open(mut endpoint: Endpoint) -> Result<Self> {
        let mut events = Connection::open(&endpoint)?;
        events.exchange("GET", &endpoint, "")?;
        endpoint.path = String::from_utf8(events.event()?)?.trim().into();
        let posts = Streamable::new(endpoint);
        Ok(Self { events, posts })
    }
}

impl Link for Sse {
    fn send(&mut self, message: &str) -> Result<()> {
        self.posts.send(message)?;
        self.posts.settle()
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        self.events.event()
    }
}
