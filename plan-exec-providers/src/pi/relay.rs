//! The client of the relay. Each connection carries one line of JSON each way.

use std::io;
use std::os::unix::net::UnixStream;
use std::pin::pin;
use std::time::{Duration, Instant};

use async_io::{Async, Timer};
use camino::Utf8PathBuf;
use futures::future::{Either, select};
use futures::{AsyncReadExt, AsyncWriteExt};
use plan_exec_core::ports::{Host, Observation, ProcessIdentity};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::Result;
use crate::host::LocalHost;

const MAX_REPLY_BYTES: u64 = 8 * 1024 * 1024;

/// The way into one running Pi, which must be on this machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Relay {
    socket: Utf8PathBuf,
    patience: Patience,
}

/// How long to wait for Pi. Nothing on its bus says that nobody listens, so absence is silence.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Patience {
    /// For the answer that shows a package to be installed. The relay counts it from when the question
    /// is on the bus, so that a busy Pi is not taken for one that lacks the package.
    pub probe: Duration,
    /// For any answer, from first to last.
    pub reply: Duration,
    /// Between two looks at an operation.
    pub poll: Duration,
    /// For a doubt to clear, as when Pi reloads, before an operation counts as unprovable.
    pub doubt: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            probe: Duration::from_millis(1500),
            reply: Duration::from_secs(30),
            poll: Duration::from_secs(1),
            doubt: Duration::from_secs(30),
        }
    }
}

/// Why a request brought no data.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The only failure after which it is certain that Pi saw nothing.
    #[error("Pi cannot be reached at {0} ({1}); start Pi and use `/exec resume` there")]
    Unreachable(Utf8PathBuf, io::Error),
    #[error("nothing in Pi answered in time")]
    Silent,
    #[error("Pi's answer cannot be read: {0}")]
    Garbled(String),
    #[error("Pi answered {code}: {message}")]
    Refused { code: String, message: String },
}

#[derive(Deserialize)]
struct Reply {
    success: bool,
    #[serde(default)]
    data: Value,
    #[serde(default)]
    error: Complaint,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Complaint {
    code: String,
    message: String,
}

impl Failure {
    /// Whether the request certainly started nothing, given the codes that promise as much.
    pub(super) fn started_nothing(&self, codes: &[&str]) -> bool {
        match self {
            Self::Unreachable(..) => true,
            Self::Refused { code, .. } => codes.contains(&code.as_str()),
            Self::Silent | Self::Garbled(_) => false,
        }
    }
}

impl Relay {
    /// The relay that listens at `socket`.
    pub fn new(socket: impl Into<Utf8PathBuf>) -> Self {
        Self { socket: socket.into(), patience: Patience::default() }
    }

    /// Waits for this long instead.
    pub fn with_patience(self, patience: Patience) -> Self {
        Self { patience, ..self }
    }

    /// What the package on `channel` says of itself, if one is there.
    pub(super) async fn ping(&self, channel: &str, version: u8) -> Result<Value, Failure> {
        let request = json!({ "version": version, "method": "ping" });
        self.call_within(self.patience.probe, channel, request).await
    }

    /// The data of the reply to `request`, which the relay gives an id.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        channel: &str,
        request: Value,
    ) -> Result<T, Failure> {
        self.call_within(self.patience.reply, channel, request).await
    }

    async fn call_within<T: DeserializeOwned>(
        &self,
        silence: Duration,
        channel: &str,
        request: Value,
    ) -> Result<T, Failure> {
        let silence = silence.as_millis();
        let message = json!({ "channel": channel, "request": request, "silenceMs": silence });
        let (line, limit) = (format!("{message}\n"), self.patience.reply);
        let reply = match select(pin!(self.exchange(&line)), Timer::after(limit)).await {
            Either::Left((reply, _)) => reply?,
            Either::Right(_) => return Err(Failure::Silent),
        };
        let garbled = |error: serde_json::Error| Failure::Garbled(error.to_string());
        match serde_json::from_slice(&reply).map_err(garbled)? {
            Reply { success: true, data, .. } => serde_json::from_value(data).map_err(garbled),
            Reply { error: Complaint { code, message }, .. } => {
                Err(Failure::Refused { code, message })
            }
        }
    }

    async fn exchange(&self, line: &str) -> Result<Vec<u8>, Failure> {
        let mut stream = (self.connect().await)
            .map_err(|error| Failure::Unreachable(self.socket.clone(), error))?;
        let mut reply = Vec::new();
        stream.write_all(line.as_bytes()).await.map_err(|_| Failure::Silent)?;
        match stream.take(MAX_REPLY_BYTES).read_to_end(&mut reply).await {
            Ok(1..) => Ok(reply),
            Ok(0) | Err(_) => Err(Failure::Silent),
        }
    }

    async fn connect(&self) -> io::Result<Async<UnixStream>> {
        Async::<UnixStream>::connect(&self.socket).await
    }
}

/// The Pi that was sent an operation, which any process can then ask about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Recipient {
    relay: Relay,
    sender: ProcessIdentity,
}

impl Recipient {
    pub(super) fn at(relay: &Relay) -> Result<Self> {
        Ok(Self { relay: relay.clone(), sender: LocalHost.identity()? })
    }

    /// Only the Pi that started something can stop it, so `successor` is asked once that one is gone.
    pub(super) async fn relay<'a>(&'a self, successor: Option<&'a Relay>) -> &'a Relay {
        match successor {
            Some(successor) if self.relay.connect().await.is_err() => successor,
            _ => &self.relay,
        }
    }

    pub(super) fn patience(&self) -> Patience {
        self.relay.patience
    }

    /// Whether this machine has restarted since, which ended all that Pi ran.
    pub(super) fn has_restarted(&self) -> bool {
        let Self { sender, .. } = self;
        LocalHost.identity().is_ok_and(|now| now.host == sender.host && now.boot != sender.boot)
    }

    /// Takes a look after each poll, until one shows the end or a doubt has lasted too long.
    pub(super) async fn watch<F>(&self, mut look: impl FnMut() -> F) -> Result<Observation>
    where
        F: Future<Output = Result<Observation>>,
    {
        let Patience { poll, doubt, .. } = self.patience();
        let mut doubted_since = None;
        loop {
            match look().await? {
                ended @ Observation::Ended(_) => return Ok(ended),
                unprovable @ Observation::Unprovable(_) => {
                    if doubted_since.get_or_insert_with(Instant::now).elapsed() >= doubt {
                        return Ok(unprovable);
                    }
                }
                Observation::Running(_) | Observation::Unlaunched => doubted_since = None,
            }
            Timer::after(poll).await;
        }
    }
}
