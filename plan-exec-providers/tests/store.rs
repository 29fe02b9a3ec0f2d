//! The file store, in real directories.

#![cfg(test)]
#![cfg(feature = "store")]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs, thread};

use camino::{Utf8Path, Utf8PathBuf};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::join_all;
use plan_exec_core::id::{Digest, RunId};
use plan_exec_core::ports::{Store, Swap};
use plan_exec_providers::store::FileStore;
use rustix::fs::{CWD, Mode, OFlags};
use rustix::io::Errno;
use tempfile::TempDir;

struct Registry {
    store: FileStore,
    home: Utf8PathBuf,
    _directory: TempDir,
}

impl Registry {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let home = Utf8PathBuf::try_from(directory.path().join("state/home")).unwrap();
        Self { store: FileStore::new(&home), home, _directory: directory }
    }

    fn holding(record: &str) -> Self {
        let registry = Self::new();
        assert_eq!(registry.swap(None, record), Swap::Done);
        registry
    }

    fn swap(&self, expected: Option<&str>, next: &str) -> Swap {
        block_on(self.store.swap(&run(), expected, next)).unwrap()
    }

    fn load(&self) -> Option<String> {
        block_on(self.store.load(&run())).unwrap()
    }

    fn append(&self, lines: &[&str]) {
        let lines = Vec::from_iter(lines.iter().map(ToString::to_string));
        block_on(self.store.append_history(&run(), &lines)).unwrap();
    }

    fn history(&self, from: usize) -> Vec<String> {
        block_on(self.store.history(&run(), from)).unwrap()
    }

    fn path(&self, name: &str) -> Utf8PathBuf {
        self.home.join("runs/one").join(name)
    }

    /// Runs `change` once `count` listeners wait on the record, and returns when all have woken.
    fn wake(&self, count: usize, change: impl FnOnce() + Send) {
        let (run, known) = (run(), self.load().unwrap());
        thread::scope(|scope| {
            scope.spawn(|| {
                let listeners = || everything_in(&self.path("listeners"));
                while listeners().iter().filter(|it| !is_abandoned(it)).count() < count {
                    thread::yield_now();
                }
                change();
            });
            let woken = block_on(join_all((0..count).map(|_| self.store.changed(&run, &known))));
            assert_eq!(woken, vec![Ok(()); count]);
            assert_ne!(self.load(), Some(known.clone()));
        });
    }
}

/// Whether `path` is a FIFO that nobody listens to.
fn is_abandoned(path: &Utf8Path) -> bool {
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    matches!(rustix::fs::open(path.as_std_path(), flags, Mode::empty()), Err(Errno::NXIO))
}

fn run() -> RunId {
    "one".parse().unwrap()
}

fn everything_in(directory: &Utf8Path) -> Vec<Utf8PathBuf> {
    let children =
        directory.read_dir_utf8().into_iter().flatten().map(|it| it.unwrap().into_path());
    children.flat_map(|child| everything_in(&child).into_iter().chain([child])).collect()
}

#[test]
fn nothing_but_a_first_write_makes_the_home() {
    let registry = Registry::new();
    let store = &registry.store;
    assert_eq!(block_on(store.runs()), Ok(vec![]));
    assert_eq!((registry.load(), registry.history(0)), (None, vec![]));
    assert!(block_on(store.document(&run(), &Digest::of(""))).is_err());
    assert_eq!(block_on(store.changed(&run(), "known")), Ok(()));
    assert_eq!(registry.swap(Some("old"), "new"), Swap::Conflict);
    assert_eq!(block_on(store.remove(&run(), "old")), Ok(Swap::Conflict));
    assert!(!registry.home.exists());
}

#[test]
fn a_swap_needs_the_record_exactly_as_it_is() {
    let registry = Registry::holding("first");
    assert_eq!(registry.swap(None, "second"), Swap::Conflict);
    assert_eq!(registry.swap(Some("first\n"), "second"), Swap::Conflict);
    assert_eq!(registry.swap(Some("first"), "second"), Swap::Done);
    assert_eq!(block_on(registry.store.remove(&run(), "first")), Ok(Swap::Conflict));
    assert_eq!(registry.load().unwrap(), "second");
}

#[test]
fn racing_writers_lose_no_update() {
    let registry = Registry::holding("0");
    let increment = || loop {
        let seen = registry.load().unwrap();
        let next = seen.parse::<u32>().unwrap() + 1;
        if registry.swap(Some(&seen), &next.to_string()) == Swap::Done {
            break;
        }
    };
    thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| (0..10).for_each(|_| increment()))))
    });
    assert_eq!(registry.load().unwrap(), "40");
}

#[test]
fn everything_is_private_to_the_user() {
    let registry = Registry::holding("record");
    registry.append(&["line"]);
    block_on(registry.store.put_document(&run(), &Digest::of("x"), "x")).unwrap();
    block_on(registry.store.admit()).unwrap();
    registry.wake(1, || assert_eq!(registry.swap(Some("record"), "next"), Swap::Done));
    for path in everything_in(registry.home.parent().unwrap()) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn a_removed_run_takes_its_files_and_no_late_write_brings_it_back() {
    let registry = Registry::holding("record");
    fs::create_dir_all(registry.path("operations/one-1")).unwrap();
    fs::create_dir_all(registry.home.join("trash/left-by-a-crash/documents")).unwrap();
    registry
        .wake(1, || assert_eq!(block_on(registry.store.remove(&run(), "record")), Ok(Swap::Done)));
    assert_eq!(registry.swap(Some("record"), "late"), Swap::Conflict);
    registry.append(&["late"]);
    assert_eq!(everything_in(&registry.home).len(), ["runs", "trash"].len());
}

#[test]
fn a_damaged_record_is_listed_and_can_be_removed() {
    let registry = Registry::holding("record");
    fs::write(registry.path("run.json"), b"{\"cut\": \"\xd0").unwrap();
    fs::write(registry.home.join("runs/.DS_Store"), "").unwrap();
    assert_eq!(block_on(registry.store.runs()), Ok(vec![run()]));
    let damaged = registry.load().unwrap();
    assert_eq!(block_on(registry.store.remove(&run(), &damaged)), Ok(Swap::Done));
}

#[test]
fn a_document_may_come_before_its_record_and_is_no_run() {
    let Registry { store, _directory, .. } = Registry::new();
    let digest = Digest::of("plan");
    block_on(store.put_document(&run(), &digest, "plan")).unwrap();
    assert_eq!(block_on(store.runs()), Ok(vec![]));
    assert_eq!(block_on(store.swap(&run(), None, "record")), Ok(Swap::Done));
    assert_eq!(block_on(store.document(&run(), &digest)).unwrap(), "plan");
    for _ in 0..2 {
        block_on(store.drop_document(&run(), &digest)).unwrap();
    }
    assert!(block_on(store.document(&run(), &digest)).is_err());
}

#[test]
fn a_line_that_was_cut_short_is_not_read_and_spoils_no_other() {
    let registry = Registry::holding("record");
    fs::write(registry.path("history.jsonl"), format!("one\ntwo\n{}", "torn".repeat(500))).unwrap();
    assert_eq!(registry.history(0), ["one", "two"]);
    registry.append(&["three", "four"]);
    assert_eq!(registry.history(1), ["two", "three", "four"]);
    assert!(registry.history(9).is_empty());
}

#[test]
fn one_change_wakes_every_listener_and_none_leaves_a_file() {
    let registry = Registry::holding("first");
    fs::create_dir(registry.path("listeners")).unwrap();
    let killed = registry.path("listeners/killed");
    rustix::fs::mkfifoat(CWD, killed.as_std_path(), Mode::RUSR | Mode::WUSR).unwrap();
    registry.wake(3, || {
        assert_eq!(registry.swap(Some("first"), "first"), Swap::Done);
        assert_eq!(registry.swap(Some("first"), "second"), Swap::Done);
    });
    assert_eq!(everything_in(&registry.path("listeners")), [""; 0]);
}

#[test]
fn an_admission_excludes_others_until_it_is_dropped() {
    let registry = Registry::new();
    let admission = block_on(registry.store.admit()).unwrap();
    let lock = fs::File::open(registry.home.join("admission.lock")).unwrap();
    assert!(lock.try_lock().is_err());
    let mut second = registry.store.admit();
    assert!((&mut second).now_or_never().is_none());
    drop(admission);
    block_on(second).unwrap();
}

const HOME: &str = "PLAN_EXEC_TEST_HOME";

#[test]
#[ignore = "the process whose writes another test limits"]
fn writer_with_no_room() {
    let Ok(home) = env::var(HOME) else { return };
    let error = block_on(FileStore::new(home).swap(&run(), Some("good"), &"x".repeat(1 << 20)));
    println!("{}", error.unwrap_err());
}

#[test]
fn a_write_that_does_not_fit_leaves_the_last_good_record() {
    let registry = Registry::holding("good");
    let before = everything_in(&registry.home);
    let script = r#"trap '' XFSZ; ulimit -f 8; "$0" --ignored --nocapture writer_with_no_room"#;
    let mut writer = Command::new("sh");
    writer.args(["-c", script]).arg(env::current_exe().unwrap()).env(HOME, &registry.home);
    let said = String::from_utf8(writer.output().unwrap().stdout).unwrap();
    let expected = format!("cannot save {}: File too large", registry.path("run.json"));
    assert!(said.contains(&expected), "{said}");
    assert_eq!((registry.load().unwrap(), everything_in(&registry.home)), ("good".into(), before));
}
