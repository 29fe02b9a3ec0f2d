//! `plan-exec mcp`.
//!
//! A tool's doc comment, and that of each of its parameters, is what the model reads.

mod call;
mod forks;
mod runs;
mod todos;

use std::{env, io};

use camino::Utf8PathBuf;
use plan_exec_core::fork::Owner;
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt, tool_handler};

use self::call::Program;
use super::fork::OwnerFlag;
use crate::console::Console;
use crate::context::Context;
use crate::exit::{self, Exit, Failure};

#[derive(Debug, clap::Args)]
pub(crate) struct Mcp {
    #[command(flatten)]
    owner: OwnerFlag,
}

struct Server {
    program: Program,
    owner: Owner,
    todo_file: Utf8PathBuf,
}

#[tool_handler(
    router = (Self::run_tools() + Self::fork_tools() + Self::todo_tools()),
    name = "plan-exec",
    instructions = "plan-exec takes a Markdown plan through coding agents to a verified, reviewed \
        branch: `check` the plan, `run` it, then follow it with `status`. For one bounded question \
        that you would rather not spend your own context on, use `create_fork`. Runs and forks go \
        on in the background, even after this conversation ends, and nothing notifies you: ask, \
        with `wait_seconds` when you have nothing else to do. Waiving a review and cleaning up are \
        the user's decisions, so there is no tool for them."
)]
impl ServerHandler for Server {}

impl Mcp {
    pub(super) fn execute(self, context: &Context) -> exit::Result<Exit> {
        let owner = self.owner.resolve(context)?;
        let todo_file = context.home.path().join(format!("todos/{}.json", owner.digest()));
        let served = env::current_exe().and_then(|path| {
            let program = Program { path, config: context.config.clone() };
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let served = runtime.block_on(Server { program, owner, todo_file }.serve_stdio());
            // A read of standard input cannot be called off, so it is not waited for.
            runtime.shutdown_background();
            served
        });
        // With `--json`, a failure would also go to standard output, which is the protocol's.
        let tell = |error| Failure::failed(format!("cannot serve MCP: {error}"));
        Ok(served.map_or_else(|error| tell(error).tell(&Console::new(false)), |()| Exit::Done))
    }
}

impl Server {
    /// Returns once the client has closed its end.
    async fn serve_stdio(self) -> io::Result<()> {
        match self.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}
