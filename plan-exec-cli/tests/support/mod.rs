//! A sealed place in which to run the real binary.

// Each test binary uses its own share of this.
#![allow(dead_code, clippy::unwrap_used)]

mod output;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

pub(crate) use self::output::Output;

/// The binary under test.
pub(crate) const PLAN_EXEC: &str = env!("CARGO_BIN_EXE_plan-exec");

/// The only programs of this machine that a test can find by name, so none can start a real agent.
const TOOLS: &str = "awk basename cat chmod cksum cmp cp cut dirname env find git grep head kill ln \
                     ls mkdir mkfifo mv nohup perl ps rm rmdir script sed sh sleep sort tail touch tr \
                     uname wc yes";

const GIT_CONFIG: &str = "\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
";

/// A repository with one commit on `main`, and a home, a registry and a `PATH` of its own.
pub(crate) struct Sandbox {
    /// Holds everything else. Scripts know it as `$SANDBOX`.
    pub root: Utf8PathBuf,
    /// The user's checkout, where commands run.
    pub repo: Utf8PathBuf,
    /// `$HOME`, with `.gitconfig`. `$XDG_CONFIG_HOME` is its `.config`.
    pub home: Utf8PathBuf,
    /// `$PLAN_EXEC_HOME`, which does not exist until a run makes it.
    pub state: Utf8PathBuf,
    bin: Utf8PathBuf,
    _directory: TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let root = Utf8PathBuf::try_from(directory.path().canonicalize().unwrap()).unwrap();
        let [repo, home, state, bin] = ["repo", "home", "state", "bin"].map(|name| root.join(name));
        let sandbox = Self { root, repo, home, state, bin, _directory: directory };

        fs::create_dir(&sandbox.bin).unwrap();
        for tool in tools() {
            symlink(tool, sandbox.bin.join(tool.file_name().unwrap())).unwrap();
        }
        sandbox.write(sandbox.home.join(".gitconfig"), GIT_CONFIG);
        sandbox.write("README.md", "A project.\n");
        sandbox.sh("git init -q --template=; git add .; git commit -qm 'First commit'");
        sandbox
    }

    /// Writes a file and the directories above it. A relative path starts at the repository.
    pub(crate) fn write(&self, path: impl AsRef<Utf8Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// A relative path starts at the repository.
    #[track_caller]
    pub(crate) fn read(&self, path: impl AsRef<Utf8Path>) -> String {
        let path = self.repo.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Writes an executable `sh` script.
    pub(crate) fn write_script(&self, path: impl AsRef<Utf8Path>, script: &str) {
        let path = self.repo.join(path);
        let draft = self.root.join("script.draft");
        self.write(&draft, format!("#!/bin/sh\n{script}\n"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Another test's fork could hold a file that we wrote open, and so make it "text busy".
        Output::of(self.program("cp").args([&draft, &path])).exits(0);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Puts a script on the `PATH`.
    pub(crate) fn install(&self, name: &str, script: &str) {
        let path = self.bin.join(name);
        assert!(!path.is_symlink(), "{name} is one of this machine's own programs");
        self.write_script(path, script);
    }

    /// Writes the user's own config file.
    pub(crate) fn configure(&self, toml: &str) {
        self.write(self.home.join(".config/plan-exec/config.toml"), toml);
    }

    /// A program of the sandbox's `PATH`, in the repository, with no input and nothing inherited.
    pub(crate) fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.bin.join(name));
        command.current_dir(&self.repo).stdin(Stdio::null()).env_clear().envs([
            ("SANDBOX", self.root.as_str()),
            ("PATH", self.bin.as_str()),
            ("HOME", self.home.as_str()),
            ("XDG_CONFIG_HOME", self.home.join(".config").as_str()),
            ("PLAN_EXEC_HOME", self.state.as_str()),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap().as_str()),
            ("TZ", "UTC"),
        ]);
        // Coverage tools name their output this way.
        command.envs(env::var_os("LLVM_PROFILE_FILE").map(|file| ("LLVM_PROFILE_FILE", file)));
        command
    }

    /// `plan-exec` with these arguments, not yet started.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program("plan-exec");
        command.args(arguments);
        command
    }

    /// Runs `plan-exec` to its end.
    pub(crate) fn plan_exec(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs a script in the repository. It must succeed, and its output is returned trimmed.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        self.sh_in(&self.repo, script)
    }

    /// Like [`Self::sh`], in another directory.
    #[track_caller]
    pub(crate) fn sh_in(&self, directory: impl AsRef<Utf8Path>, script: &str) -> String {
        let mut command = self.program("sh");
        command.args(["-ec", script]).current_dir(self.repo.join(directory));
        Output::of(&mut command).exits(0).stdout.trim_end().to_owned()
    }
}

fn tools() -> &'static [Utf8PathBuf] {
    static FOUND: LazyLock<Vec<Utf8PathBuf>> = LazyLock::new(|| {
        let path = env::var("PATH").unwrap();
        let find = |name| {
            path.split(':').map(|it| Utf8Path::new(it).join(name)).find(|tool| tool.is_file())
        };
        TOOLS.split_whitespace().filter_map(find).chain([PLAN_EXEC.into()]).collect()
    });
    &FOUND
}
