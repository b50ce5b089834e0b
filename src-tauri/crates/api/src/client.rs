//! Reaches the service, and starts it when it is not there.

use crate::wire::{self, Build, Context, Frame, Greeting, Opening, Purpose};
use crate::{Command, Error, ErrorCode, Event, Home, Request, Result, Retire};
use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

const START_TIMEOUT: Duration = Duration::from_secs(20);
const SOCKET_RESTORE_TIMEOUT: Duration = Duration::from_secs(3);
/// A suspended service still accepts connections, but sends no greeting.
#[cfg(unix)]
const GREETING_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Connection {
    pub greeting: Greeting,
    pub incoming: BufReader<Socket>,
    pub outgoing: Socket,
}

/// One thread can read it while another writes.
#[derive(Clone)]
pub struct Socket(Arc<Stream>);

#[cfg(unix)]
impl Socket {
    /// Returns false if `timeout` elapses first. An error is left for the next read to report.
    fn wait_until_readable(&self, timeout: Option<Duration>) -> bool {
        use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
        let Stream::UdSocket(socket) = &*self.0;
        let timeout = timeout.and_then(|timeout| timeout.try_into().ok()).unwrap_or(PollTimeout::NONE);
        poll(&mut [PollFd::new(std::os::fd::AsFd::as_fd(socket), PollFlags::POLLIN)], timeout) != Ok(0)
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Linux wakes a blocked read whenever the service takes what was sent. It wakes a poll only for a reply.
        #[cfg(target_os = "linux")]
        self.wait_until_readable(None);
        (&*self.0).read(buffer)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Connection {
    /// Connects to the running service. It starts none.
    pub fn open(home: &Home) -> Result<Self> {
        let outgoing = Socket(Arc::new(Stream::connect(home.socket()?).map_err(unavailable)?));
        #[cfg(unix)]
        if !outgoing.wait_until_readable(Some(GREETING_TIMEOUT)) {
            let message = format!(
                "Postern's service is not responding after {} s; run `postern restart`",
                GREETING_TIMEOUT.as_secs()
            );
            return Err(Error::new(ErrorCode::Unresponsive, message));
        }
        let mut incoming = BufReader::with_capacity(1 << 16, outgoing.clone());
        Ok(Self { greeting: read(&mut incoming)?, incoming, outgoing })
    }

    /// Like [`Self::open`], but returns `None` if no service is listening.
    pub fn open_if_running(home: &Home) -> Result<Option<Self>> {
        match Self::open(home) {
            Ok(connection) => Ok(Some(connection)),
            Err(error) if error.code == ErrorCode::Unresponsive => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Like [`Self::open_if_running`], but waits briefly for a running service to recreate its deleted socket.
    pub fn find_service(home: &Home) -> Result<Option<Self>> {
        let deadline = Instant::now() + SOCKET_RESTORE_TIMEOUT;
        loop {
            let connection = Self::open_if_running(home)?;
            if connection.is_some() || !home.is_locked_by_service() || Instant::now() > deadline {
                return Ok(connection);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// From here on the connection carries MCP.
    pub fn begin_mcp(&mut self, context: &Context, wait: bool, resumed: bool) -> Result<()> {
        self.begin(context, Purpose::Mcp { wait, resumed })?;
        self.reply(drop).map(drop)
    }

    fn begin(&mut self, context: &Context, purpose: Purpose) -> Result<()> {
        let opening = wire::line(&Opening { context: context.clone(), purpose })?;
        self.outgoing.write_all(&opening).map_err(unavailable)
    }

    pub fn command<C: Command>(
        self,
        context: &Context,
        command: C,
        ticket: Option<String>,
        on_event: impl FnMut(Event),
    ) -> Result<C::Reply> {
        Ok(serde_json::from_str(self.relay(context, command.into(), ticket, on_event)?.get())?)
    }

    /// Sends any command, and leaves its reply unread.
    pub fn relay(
        mut self,
        context: &Context,
        request: Request,
        ticket: Option<String>,
        on_event: impl FnMut(Event),
    ) -> Result<Box<RawValue>> {
        self.begin(context, Purpose::Command { request, ticket })?;
        self.reply(on_event)
    }

    fn reply(&mut self, mut on_event: impl FnMut(Event)) -> Result<Box<RawValue>> {
        loop {
            match read(&mut self.incoming)? {
                Frame::Event(event) => on_event(event),
                Frame::Reply(reply) => return Ok(reply),
                Frame::Error(error) => return Err(error),
            }
        }
    }
}

/// Sends commands for the `postern` binary, which can itself be the service.
pub struct Client {
    pub home: Home,
    pub context: Context,
    executable: std::path::PathBuf,
}

impl Client {
    pub fn new(home: Home, context: Context) -> Result<Self> {
        // Read now: after an upgrade, Linux reports the running file as deleted.
        Ok(Self { home, context, executable: std::env::current_exe()? })
    }

    pub fn send<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.stream(command, |_| {})
    }

    pub fn stream<C: Command>(&self, command: C, on_event: impl FnMut(Event)) -> Result<C::Reply> {
        self.connect()?.command(&self.context, command, None, on_event)
    }

    /// Connects, after starting the service or replacing an older one that has nothing under way.
    pub fn connect(&self) -> Result<Connection> {
        if let Some(connection) = Connection::open_if_running(&self.home)? {
            if connection.greeting.build >= Build::of(&self.executable) {
                return Ok(connection);
            }
            let older = connection.greeting.pid;
            let retiring = connection.command(&self.context, Retire {}, None, |_| {});
            if retiring.is_ok_and(|now| now) {
                self.wait_until_stopped(older)?;
            }
        }
        start_service(&self.home, &self.executable)
    }

    /// A service that was told to stop may still greet for a moment, so only another `pid` means a new one.
    pub fn wait_until_stopped(&self, pid: u32) -> Result<()> {
        // While this lock is held nobody starts a new service, so the other one is the old service's.
        let starting = self.home.lock_file("start.lock")?;
        starting.lock()?;
        if !Connection::open(&self.home).is_ok_and(|connection| connection.greeting.pid != pid) {
            self.home.service_lock()?.lock()?;
        }
        Ok(())
    }
}

/// Starts the service, detached, unless another process wins the race to.
fn start_service(home: &Home, executable: &Path) -> Result<Connection> {
    let starting = home.lock_file("start.lock")?;
    starting.lock()?;
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        if let Some(connection) = Connection::open_if_running(home)? {
            return Ok(connection);
        }
        if Instant::now() > deadline {
            return Err(unavailable(format!("it does not answer; see {}", home.service_log().display())));
        }
        // A held lock is a service that is just starting or stopping.
        if !home.is_locked_by_service() && home.service_lock()?.try_lock().is_ok() {
            spawn(home, executable)?;
        } else {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

/// Returns once the new service listens. It says so, or why not, in one line on its stdout.
fn spawn(home: &Home, executable: &Path) -> Result<()> {
    let mut command = std::process::Command::new(executable);
    command
        .args(["serve", "--detach"])
        .env("POSTERN_HOME", home.path())
        .current_dir(home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(std::fs::File::options().create(true).append(true).open(home.service_log())?);
    #[cfg(windows)]
    {
        const DETACHED_IN_NEW_GROUP: u32 = 0x0000_0008 | 0x0000_0200;
        std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_IN_NEW_GROUP);
    }
    let mut child = command.spawn().map_err(unavailable)?;
    let mut report = String::new();
    if let Some(stdout) = child.stdout.take() {
        BufReader::new(stdout.take(4096)).read_line(&mut report)?;
    }
    // A long-lived starter would otherwise keep the ended service as a zombie.
    std::thread::spawn(move || child.wait());
    match serde_json::from_str::<Result<()>>(&report) {
        Ok(Err(error)) if error.code == ErrorCode::Exists => Ok(()),
        Ok(outcome) => outcome,
        Err(_) => Err(unavailable(format!("it ended while starting; see {}", home.service_log().display()))),
    }
}

fn read<T: DeserializeOwned>(incoming: &mut impl BufRead) -> Result<T> {
    let mut line = String::new();
    incoming.read_line(&mut line).map_err(unavailable)?;
    if !line.ends_with('\n') {
        return Err(unavailable(io::Error::other("it stopped before it answered")));
    }
    Ok(serde_json::from_str(&line)?)
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Unavailable, format!("cannot reach Postern's service: {cause}"))
}
