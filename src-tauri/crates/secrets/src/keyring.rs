//! The OS keyring, reached through a short-lived process.
//!
//! A keyring can hang on a prompt, and the `keyring` crate keeps its first failure for the life of the
//! process. A child can be given a deadline and the user's current session bus, and can be tried again.

use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use zeroize::Zeroizing;

/// The argument that makes the `postern` binary call [`answer`].
pub const SUBCOMMAND: &str = "keyring";

/// A missing keyring fails at once. This is for one that is silent, or waits for its password.
const KEYRING_TIMEOUT: Duration = Duration::from_secs(if cfg!(target_os = "macos") { 30 } else { 8 });

#[derive(Serialize, Deserialize)]
struct Question {
    account: String,
    /// Set to store a key, absent to fetch it.
    store: Option<String>,
}

type Answer = Result<Option<String>, String>;

#[derive(Clone)]
pub struct Keyring {
    pub executable: PathBuf,
    /// What locates the user's desktop session.
    pub env: Vec<(String, String)>,
}

impl Keyring {
    /// `None` only if the keyring works and has no such entry.
    pub fn get(&self, account: &str) -> Result<Option<Zeroizing<String>>, String> {
        Ok(self.ask(&Question { account: account.to_owned(), store: None })?.map(Zeroizing::new))
    }

    pub(crate) fn set(&self, account: &str, key: &str) -> Result<(), String> {
        self.ask(&Question { account: account.to_owned(), store: Some(key.to_owned()) }).map(drop)
    }

    fn ask(&self, question: &Question) -> Answer {
        self.run(question).unwrap_or_else(|error| Err(error.to_string()))
    }

    fn run(&self, question: &Question) -> io::Result<Answer> {
        let mut command = Command::new(&self.executable);
        command.arg(SUBCOMMAND).envs(self.env.iter().cloned());
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000); // CREATE_NO_WINDOW
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = (child.stdin.take(), child.stdout.take());
        let question = Zeroizing::new(serde_json::to_vec(question)?);
        let (done, answered) = mpsc::channel();
        std::thread::spawn(move || {
            let exchange = || {
                input.ok_or(io::ErrorKind::BrokenPipe)?.write_all(&question)?;
                Ok(serde_json::from_reader(output.ok_or(io::ErrorKind::BrokenPipe)?)?)
            };
            done.send(exchange())
        });
        let answer =
            answered.recv_timeout(KEYRING_TIMEOUT).unwrap_or_else(|_| Ok(Err("it did not answer".into())));
        child.kill()?;
        child.wait()?;
        answer
    }
}

/// The child's side: one question on stdin, one answer on stdout.
pub fn answer() -> io::Result<()> {
    // A service that was killed can no longer end it.
    std::thread::spawn(|| {
        std::thread::sleep(KEYRING_TIMEOUT + Duration::from_secs(1));
        std::process::exit(1)
    });
    let mut text = Zeroizing::new(String::new());
    io::stdin().read_to_string(&mut text)?;
    let Question { account, store } = serde_json::from_str(&text)?;
    let answer: Answer = match keyring::Entry::store_status() {
        Err(error) => Err(error.to_string()),
        Ok(()) => {
            let outcome = keyring::Entry::new("postern", &account).and_then(|entry| match store {
                Some(key) => entry.set_password(&key).map(|()| None),
                None => entry.get_password().map(Some),
            });
            match outcome {
                Err(keyring::Error::NoEntry) => Ok(None),
                outcome => outcome.map_err(|error| error.to_string()),
            }
        }
    };
    Ok(serde_json::to_writer(io::stdout(), &answer)?)
}
