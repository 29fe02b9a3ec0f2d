//! Commands that only read.

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

use crate::project::{PLAN, Project, Report, checked, tasks};

/// When each file and directory under `path` last changed.
fn changes(path: &Utf8Path) -> BTreeMap<Utf8PathBuf, SystemTime> {
    let metadata = fs::symlink_metadata(path).unwrap();
    let mut all = BTreeMap::from([(path.to_owned(), metadata.modified().unwrap())]);
    if metadata.is_dir() {
        all.extend(path.read_dir_utf8().unwrap().flat_map(|it| changes(it.unwrap().path())));
    }
    all
}

#[track_caller]
fn assert_changes_nothing(project: &Project, reads: &[&str]) {
    let before = changes(&project.root);
    for read in reads {
        project.exec(read).exits(0);
        project.exec(&format!("{read} --json")).exits(0);
        let after = changes(&project.root);
        let changed: Vec<_> =
            after.iter().filter(|(path, at)| before.get(*path) != Some(at)).collect();
        assert_eq!(changed, [], "{read}");
    }
}

#[test]
fn before_any_run_a_read_does_not_even_make_the_registry() {
    let project = Project::new(&checked(&tasks(1)));
    project.check("true");
    assert_changes_nothing(&project, &["status", "doctor", "cleanup", &format!("check {PLAN}")]);
}

#[test]
fn reads_write_nothing_and_run_nothing_that_the_repository_supplies() {
    for isolation in ["--worktree", "--in-place"] {
        let project = Project::new(&checked(&tasks(2)));
        project.check("true").cast("worker", "on task2.1 && echo more >>README.md && hold; work");
        let (controller, worker) = project.run_until_held(isolation);
        controller.kill();
        worker.kill_supervisor();
        let id = project.report().id;

        project.install("trap", r#": >"$SANDBOX/sprung"; cat"#);
        project.sh(r#"mkdir -p .git/info; echo '* filter=trap diff=trap' >.git/info/attributes
            for key in filter.trap.clean diff.trap.textconv diff.external core.fsmonitor core.pager
            do git config $key "$PATH/trap"; done"#);
        assert_changes_nothing(
            &project,
            &[
                "status",
                &format!("status {id}"),
                "logs",
                "doctor",
                "cleanup",
                &format!("check {PLAN}"),
            ],
        );
        assert!(project.is_busy(), "a read stopped the worker");
    }
}

#[test]
fn the_list_and_the_detail_agree() {
    let project = Project::new(&tasks(1));
    let agreed_group = || {
        let listed = project.report();
        let detail = project.exec(&format!("status {} --json", &listed.id[..6])).exits(0).json();
        assert_eq!(serde_json::from_value::<Report>(detail).unwrap(), listed);
        listed.group
    };
    project.cast("worker", "hold; echo 'BLOCKED: wait'");
    let (controller, _) = project.run_until_held("");
    controller.kill();
    assert_ne!(agreed_group(), "live");

    project.release();
    project.take_advice().exits(4);
    assert_eq!(agreed_group(), "waiting");

    project.cast("worker", "work").take_advice().exits(0);
    assert_eq!(agreed_group(), "finished");
}
