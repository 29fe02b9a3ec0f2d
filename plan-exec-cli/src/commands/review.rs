//! `plan-exec review`.

use plan_exec_core::engine::{self, Isolation};
use plan_exec_core::operation::Role;

use crate::context::Context;
use crate::drive::Order;
use crate::exit::{Exit, Result};
use crate::settings::{Flags, Settings};
use crate::tools::Tool;

#[derive(Debug, clap::Args)]
pub(crate) struct Review {
    /// What HEAD is compared with [default: the repository's default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Only report, and change nothing; exit 3 if there are findings
    #[arg(long)]
    no_fix: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Review {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        Tool::git().require()?;
        let directory = context.current_directory()?;
        let mut settings = Settings::load(context, &directory).await?;
        self.flags.apply(&mut settings.config, Role::Reviewer);
        let (config, isolation) = match self.no_fix {
            true => (settings.staffed_to_read()?, Isolation::Worktree),
            false => (settings.staffed(Role::Reviewer, None)?, Isolation::InPlace),
        };
        let review = engine::Review { directory, base: self.base, isolation, config };
        Order::Review(review).carry_out(context).await
    }
}
