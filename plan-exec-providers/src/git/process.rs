use std::process::Command;

use camino::Utf8Path;

pub(super) const DURABLE: [&str; 4] =
    ["-c", "core.fsync=loose-object,reference", "-c", "core.fsyncMethod=batch"];

pub(super) fn git(directory: &Utf8Path) -> Command {
    let mut command = Command::new("git");
    super::forget_repository_variables(&mut command);
    command.current_dir(directory).args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
    command
}
