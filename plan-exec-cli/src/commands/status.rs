//! `plan-exec status`.

use plan_exec_core::operation::Role;

use crate::context::Context;
use crate::exit::{Exit, Result};
use crate::settings::Settings;
use crate::tools::Tool;
use crate::view::{self, Overview, Unreadable};

#[derive(Debug, clap::Args)]
pub(crate) struct Status {
    /// A run's id, or its start, to see that run in detail
    run: Option<String>,
    /// Also list the runs that ended more than a day ago
    #[arg(long)]
    all: bool,
}

impl Status {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        if let Some(prefix) = &self.run {
            let report = context.report(&context.engine.find(prefix).await?).await?;
            context.console.result(&report, || view::detail(&report));
        } else {
            let overview = overview(context, self.all).await?;
            context.console.result(&overview, || overview.render());
        }
        Ok(Exit::Done)
    }
}

pub(super) async fn overview(context: &Context, all: bool) -> Result<Overview> {
    let listing = context.engine.list().await?;
    let (mut runs, mut hidden) = (Vec::new(), 0);
    for run in listing.runs {
        match context.engine.report(&run).await? {
            report if report.is_old_news() && !all => hidden += 1,
            report => runs.push(report),
        }
    }
    Ok(Overview {
        hidden,
        runs,
        unreadable: listing.unreadable.iter().map(Unreadable::from).collect(),
        problems: problems(context).await,
    })
}

/// What would keep a new run from starting here.
async fn problems(context: &Context) -> Vec<String> {
    let settings = Settings::load(context, ".".into()).await;
    let agent = settings.and_then(|settings| settings.staffed(Role::Worker, None));
    let failures = [Tool::git().require().err(), agent.err()];
    failures.iter().flatten().map(|failure| failure.message().to_owned()).collect()
}
