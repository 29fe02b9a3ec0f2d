//! Plans among the user's own files: finding one, and writing one.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::plan::Plan;
use plan_exec_core::text;

use crate::ask;
use crate::context::Context;
use crate::exit::{Failure, Result};

pub(crate) const PLANS: &str = "docs/plans";

/// The plan that the user picks from [`PLANS`].
pub(crate) async fn pick(context: &Context) -> Result<Utf8PathBuf> {
    let here = context.current_directory()?;
    let root = context.root_of(&here).await.unwrap_or(here);
    let mut plans = plans_under(&root.join(PLANS));
    plans.sort();
    let names: Vec<_> = plans.iter().map(|plan| plan.strip_prefix(&root).unwrap_or(plan)).collect();
    if plans.is_empty() {
        return Err(Failure::refused(format!(
            "no plan is named, and {PLANS} has none; use `plan-exec run PLAN`, try \
             `plan-exec demo`, or see `plan-exec --help`"
        )));
    }
    if !ask::is_possible() {
        let names = text::some_of(&names);
        return Err(Failure::refused(format!("name a plan: `plan-exec run PLAN`; found {names}")));
    }
    ask::choose("Which plan?", names.into_iter().zip(&plans)).cloned()
}

/// The Markdown files at any depth, apart from the archive. A linked directory is not entered.
fn plans_under(directory: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut plans = Vec::new();
    for entry in directory.read_dir_utf8().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if entry.file_name() != "completed" {
                plans.extend(plans_under(entry.path()));
            }
        } else if entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("md")) {
            plans.push(entry.into_path());
        }
    }
    plans
}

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
