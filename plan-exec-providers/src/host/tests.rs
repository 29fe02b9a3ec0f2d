use std::process::{Command, Stdio};

use camino::Utf8PathBuf;
use futures::executor::block_on;
use rustix::process::{Pid, WaitId, WaitIdOptions};

use super::*;

fn read(content: &[u8], max_bytes: usize) -> Result<Option<String>, FileError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    block_on(LocalHost.read(Utf8Path::from_path(file.path()).unwrap(), max_bytes))
}

#[test]
fn a_reused_pid_or_a_new_boot_is_another_process_and_a_new_host_name_is_not() {
    let own = LocalHost.identity().unwrap();
    assert!(LocalHost.is_alive(&own));
    assert!(LocalHost.is_alive(&ProcessIdentity { host: "renamed".into(), ..own.clone() }));
    assert!(!LocalHost.is_alive(&ProcessIdentity { started: own.started + 1, ..own.clone() }));
    assert!(!LocalHost.is_alive(&ProcessIdentity { boot: "earlier".into(), ..own.clone() }));
    assert!(!LocalHost.is_alive(&ProcessIdentity { pid: u32::MAX, ..own.clone() }));
    assert!(!LocalHost.is_alive(&ProcessIdentity { pid: 0, ..own }));
}

#[test]
fn a_zombie_is_dead() {
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let system::ProcessId { pid, started } = system::process(child.id()).unwrap().unwrap().id;
    let identity = ProcessIdentity { pid, started, ..LocalHost.identity().unwrap() };
    assert!(LocalHost.is_alive(&identity));

    drop(child.stdin.take());
    let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    rustix::process::waitid(WaitId::Pid(Pid::from_child(&child)), without_reaping).unwrap();
    assert!(!LocalHost.is_alive(&identity));
    child.wait().unwrap();
}

#[test]
fn text_is_read_up_to_the_limit_and_no_further() {
    assert_eq!(read("план".as_bytes(), 8), Ok(Some("план".into())));
    assert_eq!(read("план".as_bytes(), 7), Err(FileError::TooLarge { max_bytes: 7 }));
}

#[test]
fn other_encodings_are_not_text() {
    assert_eq!(read(b"caf\xe9", 99), Err(FileError::NotText));
    assert_eq!(read(b"#\0 \0a\0", 99), Err(FileError::NotText));
}

#[test]
fn a_missing_file_is_none_and_a_fifo_or_directory_is_refused_without_waiting() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = Utf8PathBuf::try_from(scratch.path().to_owned()).unwrap();
    let fifo = directory.join("fifo");
    assert_eq!(block_on(LocalHost.read(&fifo, 99)), Ok(None));

    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    for path in [fifo, directory] {
        let refusal = block_on(LocalHost.read(&path, 99)).unwrap_err();
        assert_eq!(refusal.to_string(), "it is not a regular file");
    }
}
