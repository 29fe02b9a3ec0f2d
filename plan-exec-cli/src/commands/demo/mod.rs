//! `plan-exec demo`.
//!
//! It makes a scratch directory and starts itself again there, in an environment that keeps the
//! user's git config, hooks, signing and runs out of it.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::engine::Start;
use plan_exec_core::operation::Role;

use crate::console::{COMMAND, FAINT, PLAIN, STRONG, Text};
use crate::context::Context;
use crate::drive::Order;
use crate::exit::{Exit, Failure, Result};
use crate::home::Home;
use crate::settings::Settings;
use crate::tools::Tool;
use crate::view::quoted;

const PLAN: &str = "docs/plans/greeter.md";
const FILES: [(&str, &str); 3] = [
    (PLAN, include_str!("greeter.md")),
    ("test.sh", include_str!("test.sh")),
    (".plan-exec.toml", "agent = \"shell\"\n"),
];

#[derive(Debug, clap::Args)]
pub(crate) struct Demo {
    /// The scratch repository is ready, and is the current directory
    #[arg(long, hide = true)]
    prepared: bool,
}

impl Demo {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        if self.prepared {
            return perform(context).await;
        }
        let git = Tool::git().require()?;
        let Err(error) = prepare(&git, context.console.is_json());
        Err(Failure::failed(format!("cannot set up the demo: {error}")))
    }
}

fn prepare(git: &Utf8Path, json: bool) -> io::Result<!> {
    let scratch = tempfile::Builder::new().prefix("plan-exec-demo-").tempdir()?;
    let top = Utf8PathBuf::try_from(scratch.path().canonicalize()?).map_err(io::Error::other)?;
    let project = top.join("greeter");
    fs::create_dir_all(project.join("docs/plans"))?;
    FILES.iter().try_for_each(|(path, text)| fs::write(project.join(path), text))?;

    let sealed = |mut command: Command| {
        let of_git =
            env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"));
        of_git.for_each(|(name, _)| _ = command.env_remove(name));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("XDG_CONFIG_HOME", top.join("config")).env(Home::VARIABLE, top.join("state"));
        command.current_dir(&project);
        command
    };
    for arguments in [
        &["init", "--template=", "--initial-branch=main"][..],
        &["config", "user.name", "plan-exec demo"],
        &["config", "user.email", "demo@example.invalid"],
        &["add", "."],
        &["commit", "--message", "Plan a greeter"],
    ] {
        let output = sealed(Command::new(git)).args(arguments).output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
        }
    }
    let mut again = sealed(Command::new(env::current_exe()?));
    // No destructor runs after a successful `exec`, so the directory stays for the user to look at.
    Err(again.args(["demo", "--prepared"]).args(json.then_some("--json")).exec())
}

async fn perform(context: &Context) -> Result<Exit> {
    let project = context.current_directory()?;
    context.console.note(&Text::of(format!(
        "This is a real run of {PLAN}, in the scratch repository {project}.\n\
         The built-in `shell` agent stands in for a model.\n"
    )));
    let config = Settings::load(context, &project).await?.staffed(Role::Worker, None)?;
    let exit = Order::Start(Start::new(project.join(PLAN), config)).carry_out(context).await?;

    let (repository, home) = (quoted(project.as_str()), quoted(context.home.path().as_str()));
    let mut text = Text::of("");
    text.line(STRONG, "Have a look:");
    for (command, what) in [
        (format!("cd {repository}"), ""),
        ("git log --all --stat".to_owned(), "  # one checked commit for each task"),
        (format!("cat {PLAN}"), "  # the plan; this checkout is untouched"),
        (format!("{}={home} plan-exec logs", Home::VARIABLE), ""),
    ] {
        text.push(PLAIN, "  ").push(COMMAND, command).line(FAINT, what);
    }
    text.push(STRONG, "Then, in your own repository: ").line(COMMAND, "plan-exec run PLAN");
    if !context.console.is_json() {
        context.console.result(&(), || text);
    }
    Ok(exit)
}
