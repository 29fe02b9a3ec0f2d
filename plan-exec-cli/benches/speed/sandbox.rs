//! A scratch directory with a repository, a home and a `PATH` of its own.

use std::ffi::OsStr;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use crate::{Result, process};

/// The only programs of this machine that can be found by name, so nothing can start a real agent.
const TOOLS: &str = "cat git grep head mv sed sh sleep which yes";

const SCRIPTS: [(&str, &str); 5] = [
    ("agent", include_str!("scripts/agent.sh")),
    ("claude", include_str!("scripts/claude.sh")),
    ("codex", include_str!("scripts/codex.sh")),
    ("loop", include_str!("scripts/loop.sh")),
    ("work", include_str!("scripts/work.sh")),
];

/// Housekeeping is off, since it would go on in the background of a later measurement.
const GIT_CONFIG: &str = "\
[user]
name = Bench
email = bench@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
";

const CONFIG: &str = "[agents.fake]\ncommand = [\"agent\"]\n";

pub(crate) struct Sandbox {
    /// Scripts know it as `$SANDBOX`.
    root: PathBuf,
}

impl Sandbox {
    pub(crate) fn new() -> Result<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let root = Yard::path()?.join(number.to_string());
        fs::create_dir(&root)?;
        let sandbox = Self { root };

        fs::create_dir(sandbox.path("started"))?;
        for (name, script) in SCRIPTS {
            let path = sandbox.write(format!("bin/{name}"), script)?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
        }
        let search_path = env::var_os("PATH").unwrap_or_default();
        for name in TOOLS.split_whitespace() {
            let tool =
                env::split_paths(&search_path).map(|it| it.join(name)).find(|it| it.is_file());
            let tool = tool.ok_or_else(|| format!("{name} is not on PATH"))?;
            symlink(tool, sandbox.path("bin").join(name))?;
        }
        sandbox.write("home/.gitconfig", GIT_CONFIG)?;
        sandbox.write("home/.config/plan-exec/config.toml", CONFIG)?;
        sandbox.write("repo/README.md", "A project.\n")?;
        sandbox.sh("git init -q --template=")?;
        Ok(sandbox)
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file and the directories above it.
    pub(crate) fn write(&self, relative: impl AsRef<Path>, text: &str) -> Result<PathBuf> {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        fs::write(&path, text)?;
        Ok(path)
    }

    /// A program in the repository, with no input and nothing inherited.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(self.path("bin").join(program.as_ref()));
        command.current_dir(self.path("repo")).stdin(Stdio::null()).env_clear();
        command.env("SANDBOX", &self.root).env("GIT_CONFIG_NOSYSTEM", "1").envs([
            ("PATH", self.path("bin")),
            ("HOME", self.path("home")),
            ("PLAN_EXEC_HOME", self.path("state")),
        ]);
        command
    }

    pub(crate) fn sh(&self, script: &str) -> Result<String> {
        process::output(self.command("sh").args(["-ec", script]))
    }
}

impl Drop for Sandbox {
    /// Lets any agent go that still waits.
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path("hold"));
    }
}

/// Holds every sandbox to the end, because some filesystems make files slowly just after a deletion.
pub(crate) struct Yard(PathBuf);

impl Yard {
    pub(crate) fn open() -> Result<Self> {
        let path = Self::path()?;
        fs::create_dir(&path)?;
        Ok(Self(path))
    }

    fn path() -> Result<PathBuf> {
        Ok(env::temp_dir().canonicalize()?.join(format!("plan-exec-bench-{}", std::process::id())))
    }
}

impl Drop for Yard {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.0) {
            eprintln!("warning: {} is left behind: {error}", self.0.display());
        }
    }
}
