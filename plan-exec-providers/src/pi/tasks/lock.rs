//! The lock that pi-tasks takes: a file that exists, and names its holder. It is not `flock`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::Duration;

use async_io::Timer;
use camino::{Utf8Path, Utf8PathBuf};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::disk::if_present;

const TRIES: usize = 100;
const PAUSE: Duration = Duration::from_millis(50);

/// A holder gets this many tries to write its name into the file that it has made.
const TRIES_FOR_THE_NAMELESS: usize = 2;

pub(super) struct Lock {
    path: Utf8PathBuf,
    token: String,
}

impl Lock {
    pub(super) async fn on(list: &Utf8Path) -> io::Result<Self> {
        let path = Utf8PathBuf::from(format!("{list}.lock"));
        let token = format!("{}:{:032x}", std::process::id(), fastrand::u128(..));
        for tried in 0..TRIES {
            match File::create_new(&path) {
                Ok(mut file) => {
                    return file.write_all(token.as_bytes()).map(|()| Self { path, token });
                }
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
            let Ok(other) = fs::read_to_string(&path) else { continue };
            let holder = other.split(':').next().and_then(|pid| pid.trim().parse().ok());
            let is_stale = match holder.filter(|&pid| pid > 0).and_then(Pid::from_raw) {
                Some(holder) => test_kill_process(holder) == Err(Errno::SRCH),
                None => tried >= TRIES_FOR_THE_NAMELESS,
            };
            if is_stale {
                remove_if_held_by(&other, &path)?;
            } else {
                Timer::after(PAUSE).await;
            }
        }
        Err(io::Error::other(format!("another process holds {path}")))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays is broken once this process is gone.
        let _ = remove_if_held_by(&self.token, &self.path);
    }
}

/// Someone else may have broken the lock and taken it meanwhile.
fn remove_if_held_by(token: &str, path: &Utf8Path) -> io::Result<()> {
    if if_present(fs::read_to_string(path))?.as_deref() == Some(token) {
        if_present(fs::remove_file(path))?;
    }
    Ok(())
}
