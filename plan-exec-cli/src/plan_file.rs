//! Writing a plan into the user's own files.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use camino::Utf8Path;
use plan_exec_core::plan::Plan;

use crate::ask;
use crate::exit::{Failure, Result};

pub(crate) fn holds(path: &Utf8Path, plan: &Plan) -> bool {
    path.is_file() && fs::read(path).is_ok_and(|bytes| bytes == plan.source().as_bytes())
}

/// Refuses a path that is taken, unless the user gives it up.
pub(crate) fn claim(path: &Utf8Path, force: bool) -> Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(_) if !path.is_file() => {
            Err(Failure::refused(format!("{path} is not a file; name one")))
        }
        Ok(_) if force => Ok(()),
        Ok(_) if ask::is_possible() => ask::confirm(&format!("Overwrite {path}?"), false),
        Ok(_) => Err(Failure::refused(format!("{path} exists; pass --force to overwrite it"))),
    }
}

pub(crate) fn save(path: &Utf8Path, plan: &Plan) -> Result<()> {
    replace(path, plan.source())
        .map_err(|error| Failure::failed(format!("cannot write {path}: {error}")))
}

/// All or nothing, through any link, and with the mode that the file had.
fn replace(path: &Utf8Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize_utf8().or_else(|_| camino::absolute_utf8(path))?;
    let directory = path.parent().unwrap_or(&path);
    fs::create_dir_all(directory)?;
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_data()?;
    Ok(draft.persist(&path).map(drop)?)
}
