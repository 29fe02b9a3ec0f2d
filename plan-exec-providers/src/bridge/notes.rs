//! A note's way to a supervisor, and the receipt's way back.
//!
//! The sender leaves `ID.note` and rings. The supervisor takes the file, and once the agent has
//! answered for it, rings `ID.bell`, having first left `ID.taken` if it was. Only that file counts as
//! delivery, so a note that races the agent's end may arrive twice, but never not at all.

use std::pin::pin;
use std::time::Duration;
use std::{fs, io};

use async_io::Timer;
use camino::Utf8PathBuf;
use futures::future::{Either, select};

use super::directory::Directory;
use crate::agent::{Note, NoteId};
use crate::disk::{self, Doorbell, Flush};

const NOTE: &str = "note";
const BELL: &str = "bell";
const TAKEN: &str = "taken";

/// How long a sender waits for an agent that does not answer.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether the agent took `text` before its supervisor's `departure`.
pub(super) async fn send(
    directory: &Directory,
    text: &str,
    departure: impl Future,
) -> io::Result<bool> {
    let id = NoteId::random();
    disk::create_subdir(tray(directory))?;
    let bell = Doorbell::install(file(directory, &id, BELL))?;
    disk::write_atomic(file(directory, &id, NOTE), text, Flush::No)?;
    directory.ring();

    let give_up = select(Box::pin(departure), Timer::after(PATIENCE));
    if let Either::Left((rung, _)) = select(pin!(bell.rung()), give_up).await {
        rung?;
    }
    // A note that is given up for lost must not be collected later.
    for spent in [NOTE, BELL] {
        disk::if_present(fs::remove_file(file(directory, &id, spent)))?;
    }
    fs::exists(file(directory, &id, TAKEN))
}

/// Takes the notes that have arrived. One that cannot be read gets no receipt, and so is not lost.
pub(super) fn collect(directory: &Directory) -> Vec<Note> {
    let entries = tray(directory).read_dir_utf8().into_iter().flatten().flatten();
    let notes = entries.filter(|entry| entry.path().extension() == Some(NOTE));
    let take = |path: Utf8PathBuf| {
        let (id, text) = (NoteId::from(path.file_stem()?), fs::read_to_string(&path).ok()?);
        fs::remove_file(&path).ok().map(|()| Note { id, text })
    };
    notes.filter_map(|entry| take(entry.into_path())).collect()
}

/// Tells each sender whether the agent took its note.
pub(super) fn answer(directory: &Directory, receipts: Vec<(NoteId, bool)>) {
    for (id, taken) in receipts {
        if taken {
            // Without it the note is sent again, in the next prompt.
            let _ = fs::write(file(directory, &id, TAKEN), "");
        }
        disk::ring(file(directory, &id, BELL));
    }
}

fn tray(directory: &Directory) -> Utf8PathBuf {
    directory.path().join("notes")
}

fn file(directory: &Directory, id: &NoteId, kind: &str) -> Utf8PathBuf {
    tray(directory).join(id.as_str()).with_extension(kind)
}
