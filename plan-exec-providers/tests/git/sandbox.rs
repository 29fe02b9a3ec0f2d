use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures::executor::block_on;
use plan_exec_core::id::{BranchName, CommitId, RefName, TreeId};
use plan_exec_core::ports::{
    Checkout, Head, Origin, Place, PortError, RawPath, Repository, Writer,
};
use plan_exec_providers::git::{Git, Patience, forget_repository_variables};
use tempfile::TempDir;

pub(crate) const KEEP: &str = "refs/plan-exec/kept";

/// A source checkout with one commit, and the place of a run on the branch `work`.
pub(crate) struct Sandbox {
    pub root: Utf8PathBuf,
    pub source: Utf8PathBuf,
    pub worktree: Utf8PathBuf,
    pub writer: Writer,
    pub git: Git,
    _directory: TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self::init("").unwrap()
    }

    /// `None` if this git does not know the options.
    pub(crate) fn init(options: &str) -> Option<Self> {
        let directory = TempDir::new().unwrap();
        let root = Utf8PathBuf::try_from(directory.path().canonicalize().unwrap()).unwrap();
        let config =
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";
        fs::write(root.join(".gitconfig"), config).unwrap();
        let writer = writer_in(&root);
        let Place { source, worktree, .. } = writer.place.clone();
        let sandbox =
            Self { git: git_in(&root), root, source, worktree, writer, _directory: directory };
        if !sandbox.try_sh(&sandbox.root, &format!("git init -q {options} source")).status.success()
        {
            return None;
        }
        sandbox.in_source(
            "mkdir src; echo one >a; echo two >b; echo code >src/lib; echo '*.ignored' >.gitignore
             git add .; git commit -qm first",
        );
        Some(sandbox)
    }

    /// With the run's worktree built.
    pub(crate) fn built() -> Self {
        let sandbox = Self::new();
        sandbox.build().unwrap();
        sandbox
    }

    pub(crate) fn seal<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        forget_repository_variables(command.envs(variables(&self.root)));
        command
    }

    pub(crate) fn shell(&self, directory: &Utf8Path, script: &str) -> Command {
        let mut command = Command::new("sh");
        self.seal(&mut command).args(["-ec", script]).current_dir(directory);
        command
    }

    pub(crate) fn try_sh(&self, directory: &Utf8Path, script: &str) -> Output {
        self.shell(directory, script).output().unwrap()
    }

    #[track_caller]
    pub(crate) fn sh(&self, directory: &Utf8Path, script: &str) -> String {
        let output = self.try_sh(directory, script);
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn in_source(&self, script: &str) -> String {
        self.sh(&self.source, script)
    }

    #[track_caller]
    pub(crate) fn in_worktree(&self, script: &str) -> String {
        self.sh(&self.worktree, script)
    }

    pub(crate) fn script(&self, path: impl AsRef<Utf8Path>, body: &str) -> Utf8PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Written by another process: a file that any thread here has open cannot be executed.
        let mut write = self.shell(&self.root, r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#);
        assert!(write.args([path.as_str(), body]).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub(crate) fn commit(&self, revision: &str) -> CommitId {
        self.in_source(&format!("git rev-parse {revision}")).parse().unwrap()
    }

    /// The run starts from, and is taken back to, the source's HEAD.
    pub(crate) fn tip(&self) -> CommitId {
        self.commit("HEAD")
    }

    pub(crate) fn build(&self) -> Result<(), PortError> {
        block_on(self.git.build(&self.writer, &self.tip(), &[]))
    }

    pub(crate) fn checkout(&self) -> Checkout {
        block_on(self.git.checkout(&self.writer.place, &self.tip())).unwrap()
    }

    #[track_caller]
    pub(crate) fn head(&self) -> Head {
        let Checkout::Present(head) = self.checkout() else { panic!("the worktree is missing") };
        head
    }

    pub(crate) fn stage(&self, include: &[&str], exclude: &[&str]) -> Result<TreeId, PortError> {
        block_on(self.git.stage(&self.writer, &paths(include), &paths(exclude)))
    }

    pub(crate) fn changed_paths(&self) -> Vec<RawPath> {
        let changes = block_on(self.git.changes(&self.worktree)).unwrap();
        changes.into_iter().map(|change| change.path).collect()
    }

    /// One line for each change, such as `a tracked staged`.
    pub(crate) fn changes(&self) -> Vec<String> {
        let changes = block_on(self.git.changes(&self.worktree)).unwrap();
        let lines = changes.iter().map(|change| {
            let origin = match change.origin {
                Origin::Tracked => "tracked",
                Origin::New { changed_at: Some(_) } => "new",
                Origin::New { changed_at: None } => "new gone",
                Origin::Nested => "nested",
            };
            let staged = if change.staged { " staged" } else { "" };
            let unstaged = if change.unstaged { " unstaged" } else { "" };
            format!("{} {origin}{staged}{unstaged}", change.path.text())
        });
        lines.collect()
    }

    pub(crate) fn set_aside(&self, paths: &[RawPath]) -> Result<(), PortError> {
        block_on(self.git.set_aside(&self.writer, &self.tip(), paths, &RefName::new(KEEP)))
    }

    /// The worktree is on its branch at the tip, with nothing changed and nothing half done.
    #[track_caller]
    pub(crate) fn assert_pristine(&self) {
        let head = self.head();
        assert_eq!((head.branch, head.unfinished), (Some(BranchName::new("work")), None));
        assert_eq!(self.in_worktree("git rev-parse HEAD"), self.tip().as_str());
        assert_eq!(self.in_worktree("git status --porcelain"), "");
    }

    /// Makes `library`, which has the submodule `inner`, a submodule of the source.
    pub(crate) fn add_submodules(&self) {
        self.sh(
            &self.root,
            "git() { command git -c protocol.file.allow=always \"$@\"; }
             for name in inner library; do
                 git init -q $name; echo $name >$name/file
                 git -C $name add .; git -C $name commit -qm $name
             done
             git -C library submodule -q add \"$PWD/inner\"; git -C library commit -qm inner
             git -C source submodule -q add \"$PWD/library\" vendor/library
             git -C source submodule -q update --init --recursive; git -C source commit -qm library",
        );
    }
}

pub(crate) fn git_in(root: &Utf8Path) -> Git {
    let moment = Duration::from_millis(20);
    let patience = Patience { own_lock: moment, shared_lock: moment, ..Patience::default() };
    Git::new().with_variables(variables(root)).with_patience(patience)
}

pub(crate) fn writer_in(root: &Utf8Path) -> Writer {
    let place = Place {
        repository: root.join("source/.git"),
        source: root.join("source"),
        worktree: root.join("state/worktrees/run"),
        branch: BranchName::new("work"),
    };
    Writer { run: "run".parse().unwrap(), epoch: 1, place }
}

pub(crate) fn paths(names: &[impl AsRef<OsStr>]) -> Vec<RawPath> {
    names.iter().map(|name| RawPath(name.as_ref().as_encoded_bytes().to_vec())).collect()
}

#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(result: Result<T, PortError>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

fn variables(root: &Utf8Path) -> [(&'static str, String); 7] {
    [
        ("HOME", root.to_string()),
        ("XDG_CONFIG_HOME", root.join(".config").into()),
        ("GIT_CONFIG_GLOBAL", root.join(".gitconfig").into()),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ("GIT_CONFIG_COUNT", "0".into()),
        ("GIT_EDITOR", "false".into()),
        ("LC_ALL", "C".into()),
    ]
}
