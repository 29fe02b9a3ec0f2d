//! From a request to a running program.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use camino::Utf8Path;
use plan_exec_core::operation::{AgentCall, Ending, Fault, Request, Work};
use rustix::process::Pid;

use super::pipes::{Inflow, Outflow};
use crate::agent::{self, Dialogue};
use crate::bridge::directory::Directory;
use crate::git;

const OUTPUT_LOG: &str = "output.log";
const ERROR_LOG: &str = "errors.log";
const COMMIT_MESSAGE: &str = "message.txt";
const HANDOUTS: &str = "handouts";

/// The program of an operation.
pub(super) struct Job<'a> {
    pub pid: Pid,
    /// The stream whose end goes into the outcome's log.
    pub log: Outflow<'a>,
    pub agent: Option<Agent<'a>>,
    /// How long an agent may be silent, or any other program may run.
    pub timeout: Duration,
}

/// What a job has if its program is an agent.
pub(super) struct Agent<'a> {
    pub dialogue: Dialogue,
    pub input: Inflow,
    pub output: Outflow<'a>,
}

impl<'a> Job<'a> {
    /// An error is the ending of an operation in which nothing ran.
    pub(super) fn start(directory: &'a Directory, request: &Request) -> Result<Self, Ending> {
        let worktree = &request.directory;
        // Otherwise a failed spawn would read as a missing program.
        if !worktree.is_dir() {
            return Err(Ending::Refused(format!("{worktree} was deleted")));
        }
        let (mut command, timeout) = match &request.work {
            Work::Agent(call) => return Self::start_agent(directory, request, call),
            Work::Script { script, timeout } => (agent::script_command(script, &[]), *timeout),
            Work::Commit { message, source, timeout } => {
                directory.add(COMMIT_MESSAGE, message.as_bytes()).map_err(refused)?;
                let message = directory.path().join(COMMIT_MESSAGE);
                (git::commit_command(worktree, source, &message).map_err(refused)?, *timeout)
            }
        };
        // One pipe for both streams keeps their order.
        let (log, both) = Outflow::open(directory, OUTPUT_LOG).map_err(refused)?;
        command.stdin(Stdio::null()).stdout(both.try_clone().map_err(refused)?).stderr(both);
        let pid = spawn(command, worktree).map_err(refused)?;
        Ok(Self { pid, log, agent: None, timeout })
    }

    fn start_agent(
        directory: &'a Directory,
        request: &Request,
        call: &AgentCall,
    ) -> Result<Self, Ending> {
        let unusable = |message| Ending::Fault(Fault::Unusable { message });
        let handouts = directory.path().join(HANDOUTS);
        let (mut command, dialogue) = agent::prepare(request, call, &handouts).map_err(unusable)?;
        let (input, stdin) = Inflow::open().map_err(refused)?;
        let (output, stdout) = Outflow::open(directory, OUTPUT_LOG).map_err(refused)?;
        let (log, stderr) = Outflow::open(directory, ERROR_LOG).map_err(refused)?;
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        git::refuse_pushes(&request.directory, &mut command);
        let pid =
            spawn(command, &request.directory).map_err(|error| unusable(error.to_string()))?;
        let agent = Some(Agent { dialogue, input, output });
        Ok(Self { pid, log, agent, timeout: call.idle_timeout })
    }
}

/// Takes the command, so that the program's ends of the pipes close here.
fn spawn(mut command: Command, worktree: &Utf8Path) -> io::Result<Pid> {
    git::forget_repository_variables(&mut command);
    // In a group of its own, a script's `kill 0` does not reach the supervisor.
    command.current_dir(worktree).env("PWD", worktree).process_group(0);
    // The watch reaps it, along with every orphan.
    command.spawn().map(|child| Pid::from_child(&child)).map_err(|error| {
        let program = command.get_program().display();
        io::Error::other(match error.kind() {
            io::ErrorKind::NotFound => {
                format!("`{program}` was not found; install it, or check PATH and the config")
            }
            _ => format!("cannot run `{program}`: {error}"),
        })
    })
}

fn refused(reason: impl ToString) -> Ending {
    Ending::Refused(reason.to_string())
}
