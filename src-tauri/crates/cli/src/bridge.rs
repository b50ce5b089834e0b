//! `postern stdio`: carries a client's lines to the service and back, and outlives the service.
//!
//! Every client window runs one, so it is two blocking threads and nothing else. It remembers just enough
//! to fail the requests that a dying service takes with it, and to repeat the client's set-up to the next.

use bytes::Bytes;
use parking_lot::{Condvar, Mutex, MutexGuard};
use postern_api::{Client, Connection, Result, Socket};
use postern_mcp::framing::{Framer, Line};
use postern_mcp::{Json, MAX_MESSAGE_BYTES, Malformed, Message, Object, TOO_LARGE, rpc_error};
use rmcp::ErrorData;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Write};
use std::time::Duration;

const REPLAY_ID: &str = r#""postern-replay""#;
/// After the client has closed stdin, as a script that pipes requests in does.
const LAST_REPLIES: Duration = Duration::from_secs(10);
const BUFFER: usize = 64 << 10;

struct Bridge {
    client: Client,
    wait: bool,
    state: Mutex<State>,
    answered: Condvar,
}

#[derive(Default)]
struct State {
    service: Option<Socket>,
    /// Tells one connection from the next.
    attachments: u64,
    in_flight: HashSet<String>,
    /// What a new service must be told, each under a key that a later message can replace or remove.
    set_up: Vec<(String, Message)>,
}

pub fn run(client: Client, wait: bool) -> Result<()> {
    let bridge: &'static Bridge =
        Box::leak(Box::new(Bridge { client, wait, state: Mutex::default(), answered: Condvar::new() }));
    bridge.attach(&mut bridge.state.lock(), bridge.client.connect()?)?;

    let (mut input, mut framer) =
        (BufReader::with_capacity(BUFFER, io::stdin()), Framer::new(MAX_MESSAGE_BYTES));
    let mut too_long = None;
    while fill(&mut input, &mut framer)? {
        bridge.forward(&mut framer, &mut too_long);
    }
    framer.push(b"\n");
    bridge.forward(&mut framer, &mut too_long);

    let mut state = bridge.state.lock();
    let left = Message::notification(postern_api::wire::CLIENT_LEFT, Object::default());
    drop(state.service.as_mut().map(|service| write_lines(service, &[left.to_bytes()])));
    bridge.answered.wait_while_for(&mut state, |state| !state.in_flight.is_empty(), LAST_REPLIES);
    // The other thread holds this while it writes a reply.
    drop(state);
    Ok(io::stdout().lock().flush()?)
}

struct Watched<'a> {
    service: &'a mut Socket,
    took_any: bool,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.service.write(bytes).inspect(|_| self.took_any = true)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// False at the end of the input.
fn fill(input: &mut impl BufRead, framer: &mut Framer) -> io::Result<bool> {
    let bytes = input.fill_buf()?;
    let length = bytes.len();
    framer.push(bytes);
    input.consume(length);
    Ok(length > 0)
}

/// Writes the lines that arrived together in one go, and a large one without another copy.
fn write_lines(sink: &mut impl Write, lines: &[impl AsRef<[u8]>]) -> io::Result<()> {
    let mut gathered =
        Vec::with_capacity(lines.iter().map(|line| line.as_ref().len() + 1).sum::<usize>().min(BUFFER));
    for line in lines.iter().map(AsRef::as_ref) {
        if line.len() < BUFFER {
            gathered.extend_from_slice(line);
        } else {
            sink.write_all(&std::mem::take(&mut gathered))?;
            sink.write_all(line)?;
        }
        gathered.push(b'\n');
    }
    sink.write_all(&gathered)
}

/// Gives the client the rest of a large reply as it comes, so that it is never held whole. If the service goes
/// meanwhile, the line is ended, and the request fails like any other that was under way.
fn pass_on(start: &[u8], service: &mut impl BufRead) -> io::Result<()> {
    let mut client = io::stdout().lock();
    postern_process::widen(&client);
    drop(client.write_all(start));
    while let Ok(bytes @ [_, ..]) = service.fill_buf() {
        let end = memchr::memchr(b'\n', bytes);
        let length = end.map_or(bytes.len(), |end| end + 1);
        drop(client.write_all(&bytes[..length]));
        service.consume(length);
        if end.is_some() {
            return Ok(());
        }
    }
    client.write_all(b"\n").and(Err(io::ErrorKind::UnexpectedEof.into()))
}

fn tell_client(messages: impl IntoIterator<Item = Message>) {
    // If the client has gone, the end of stdin follows.
    drop(write_lines(
        &mut io::stdout().lock(),
        &messages.into_iter().map(|message| message.to_bytes()).collect::<Vec<_>>(),
    ));
}

impl Bridge {
    fn forward(&'static self, framer: &mut Framer, too_long: &mut Option<Malformed>) {
        let mut lines = Vec::new();
        while let Some(line) = framer.line() {
            match line {
                Line::Whole(line) => lines.push(line),
                Line::TooLong { head } => match Malformed::of(&head, TOO_LARGE) {
                    known @ Malformed { id: Some(_), .. } => tell_client([known.response()]),
                    unknown => *too_long = Some(unknown),
                },
                Line::EndOfTooLong { tail } => tell_client(
                    too_long
                        .take()
                        .map(|start| Malformed { id: Malformed::trailing_id(&tail), ..start }.response()),
                ),
            }
        }
        if lines.is_empty() {
            return;
        }
        let mut state = self.state.lock();
        let sent = self.send(&mut state, &lines);
        // While the service is at work on them. No reply is settled before the lock is given up.
        lines
            .into_iter()
            .filter_map(|line| Message::parse(line).ok())
            .for_each(|message| state.note(message));
        if let Err(error) = sent {
            tell_client(state.fail_all(&error.message));
        }
    }

    /// If the service goes after it took any of this, the other thread finds out and fails the requests.
    fn send(&'static self, state: &mut MutexGuard<State>, lines: &[impl AsRef<[u8]>]) -> Result<()> {
        if let Some(service) = &mut state.service {
            let mut service = Watched { service, took_any: false };
            if write_lines(&mut service, lines).is_ok() || service.took_any {
                return Ok(());
            }
            let gone = state.attachments;
            self.answered.wait_while(state, |state| state.service.is_some() && state.attachments == gone);
        }
        if state.service.is_none() {
            self.attach(state, self.client.connect()?)?;
        }
        drop(state.service.as_mut().map(|service| write_lines(service, lines)));
        Ok(())
    }

    fn attach(&'static self, state: &mut State, mut connection: Connection) -> Result<()> {
        connection.begin_mcp(&self.client.context, self.wait, !state.set_up.is_empty())?;
        write_lines(
            &mut connection.outgoing,
            &state.set_up.iter().map(|(_, message)| message.to_bytes()).collect::<Vec<_>>(),
        )?;
        state.service = Some(connection.outgoing);
        state.attachments += 1;
        std::thread::spawn(move || {
            self.carry_back(connection.incoming);
            self.await_next_service();
        });
        Ok(())
    }

    fn carry_back(&self, mut service: impl BufRead) {
        let (mut framer, mut lines) = (Framer::new(usize::MAX), Vec::new());
        while fill(&mut service, &mut framer).unwrap_or(false) {
            while let Some(Line::Whole(line)) = framer.line() {
                lines.extend((Message::response_id(&line) != Some(REPLAY_ID)).then_some(line));
            }
            if !lines.is_empty() {
                drop(write_lines(&mut io::stdout().lock(), &lines));
                self.settle(lines.drain(..));
            }
            let start = framer.unfinished();
            if let Some(id) = (start.len() >= BUFFER)
                .then(|| Message::response_id(start))
                .flatten()
                .filter(|id| *id != REPLAY_ID)
            {
                if pass_on(start, &mut service).is_err() {
                    break;
                }
                self.state.lock().settle(id);
                self.answered.notify_one();
                framer = Framer::new(usize::MAX);
            }
        }
        let mut state = self.state.lock();
        state.service = None;
        tell_client(state.fail_all("Postern's service stopped while this request was under way. It may have run, and it was not sent again."));
        self.answered.notify_one();
    }

    fn settle(&self, lines: impl Iterator<Item = Bytes>) {
        let mut state = self.state.lock();
        for line in lines {
            match Message::response_id(&line) {
                Some(id) => state.settle(id),
                None if line.starts_with(b"[") => {
                    Message::parse(line).into_iter().for_each(|batch| state.settle_batch(batch))
                }
                None => {}
            }
        }
        self.answered.notify_one();
    }

    /// Rejoins a service that someone else starts, so that subscriptions go on. It starts none, or
    /// `postern stop` would stop nothing; the client's next message does that.
    fn await_next_service(&'static self) {
        for tries in 0_u32.. {
            std::thread::sleep(Duration::from_millis(50 << tries.min(6)));
            let mut state = self.state.lock();
            if state.service.is_some()
                || Connection::open(&self.client.home)
                    .and_then(|connection| self.attach(&mut state, connection))
                    .is_ok()
            {
                return;
            }
        }
    }
}

impl State {
    fn note(&mut self, message: Message) {
        match message {
            Message::Request { id, method, params } => {
                let uri = || format!("resource {}", params.string("uri").unwrap_or_default());
                let replayed =
                    |params: &Object| Message::request(Json::of("postern-replay"), &method, params.clone());
                match &*method {
                    // It stays open, and goes on under its own id.
                    "subscriptions/listen" => {
                        return self
                            .remember(id.text().to_owned(), Some(Message::request(id, &method, params)));
                    }
                    "initialize" | "logging/setLevel" => {
                        self.remember(method.to_string(), Some(replayed(&params)))
                    }
                    "resources/subscribe" => self.remember(uri(), Some(replayed(&params))),
                    "resources/unsubscribe" => self.remember(uri(), None),
                    _ => {}
                }
                self.in_flight.insert(id.text().to_owned());
            }
            Message::Notification { method, params } if method == "notifications/cancelled" => {
                params.get("requestId").into_iter().for_each(|id| self.settle(id.text()))
            }
            Message::Batch(messages) => messages.into_iter().for_each(|message| self.note(message)),
            _ => {}
        }
    }

    fn remember(&mut self, key: String, message: Option<Message>) {
        self.set_up.retain(|(other, _)| *other != key);
        self.set_up.extend(message.map(|message| (key, message)));
    }

    fn settle(&mut self, id: &str) {
        if !self.in_flight.remove(id) {
            self.remember(id.to_owned(), None);
        }
    }

    fn settle_batch(&mut self, message: Message) {
        match message {
            Message::Batch(messages) => messages.into_iter().for_each(|message| self.settle_batch(message)),
            Message::Response { id, .. } => self.settle(id.text()),
            _ => {}
        }
    }

    fn fail_all(&mut self, reason: &str) -> Vec<Message> {
        let error = rpc_error(ErrorData::internal_error(reason.to_owned(), None));
        self.in_flight
            .drain()
            .filter_map(|id| {
                Some(Message::Response { id: Json::from_text(&id).ok()?, reply: Err(error.clone()) })
            })
            .collect()
    }
}
