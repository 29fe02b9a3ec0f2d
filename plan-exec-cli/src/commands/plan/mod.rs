//! `plan-exec plan`.

mod dialogue;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use plan_exec_core::engine::{Planning, Revision};
use plan_exec_core::operation::Role;
use plan_exec_core::{plan, text};
use serde_json::json;

use self::dialogue::Decision;
use super::run::Run;
use crate::console::Text;
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};
use crate::settings::{Flags, Settings};
use crate::tools::Tool;
use crate::{ask, drive, plan_file, view};

#[derive(Debug, clap::Args)]
pub(crate) struct Plan {
    /// What you want done [default: standard input, up to a line /end]
    requirement: Option<String>,
    /// Where to write the plan [default: a new file in docs/plans]
    #[arg(long, short, value_name = "PATH")]
    output: Option<Utf8PathBuf>,
    /// Overwrite a file that is already at --output
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    flags: Flags,
    /// Run the plan in a worktree as soon as it is written
    #[arg(long, short)]
    yes: bool,
}

impl Plan {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        Tool::git().require()?;
        let directory = context.current_directory()?;
        let mut settings = Settings::load(context, &directory).await?;
        let root = settings.root.clone().unwrap_or_else(|| directory.clone());
        self.flags.apply(&mut settings.config, Role::Planner);
        let config = settings.staffed(Role::Planner, None)?;
        if let Some(output) = &self.output {
            plan_file::claim(output, self.force)?;
        }
        let requirement = match &self.requirement {
            Some(requirement) => requirement.clone(),
            None => dialogue::requirement(&context.console)?,
        };

        let planning = Planning { directory, requirement, revision: None, config };
        let draft = drive::write_plan(context, planning.clone()).await?;
        let path = self.output.clone().unwrap_or_else(|| new_path(&root, &draft));
        plan_file::save(&path, &draft)?;
        if !self.yes && !ask::is_possible() {
            let written = json!({ "event": "planned", "plan": camino::absolute_utf8(&path).ok() });
            context.console.result(&written, || {
                let mut text = Text::of(format!("Wrote {path}"));
                text.gap().append(view::outline(&draft));
                view::next(
                    &mut text,
                    "Next",
                    format!("plan-exec run {}", view::quoted(path.as_str())),
                );
                text
            });
            return Ok(Exit::Done);
        }
        if !self.yes {
            agree_on(context, &path, planning).await?;
        }
        Run::of(path, self.flags, self.yes).execute(context).await
    }
}

/// Returns once the user approves the plan at `path`, which they may also edit by hand meanwhile.
async fn agree_on(context: &Context, path: &Utf8Path, planning: Planning) -> Result<()> {
    let console = &context.console;
    loop {
        console.note(Text::of("").append(Text::of(dialogue::read(path)?.trim_end())).gap());
        match dialogue::decide(console, path)? {
            Decision::Approve => match context.engine.read_plan(path).await {
                Ok(_) => return Ok(()),
                Err(refusal) => Failure::from(refusal).show(console),
            },
            Decision::Edit => dialogue::edit(path).unwrap_or_else(|failure| failure.show(console)),
            Decision::Revise(feedback) => {
                let revision = Some(Revision { draft: dialogue::read(path)?, feedback });
                match drive::write_plan(context, Planning { revision, ..planning.clone() }).await {
                    Ok(revised) => plan_file::save(path, &revised)?,
                    // The draft that the user has is still good.
                    Err(failure) => failure.show(console),
                }
            }
            Decision::Quit => {
                return Err(Failure::refused(format!(
                    "nothing was run; the draft stays at {path}"
                )));
            }
        }
    }
}

fn new_path(root: &Utf8Path, plan: &plan::Plan) -> Utf8PathBuf {
    let stem = format!(
        "{}-{}",
        TimeZone::system().to_datetime(Timestamp::now()).strftime("%Y%m%d"),
        text::slug(plan.title().unwrap_or_default())
    );
    let mut path = root.join(plan_file::PLANS).join(format!("{stem}.md"));
    for number in 2u64.. {
        if path.symlink_metadata().is_err() {
            break;
        }
        path.set_file_name(format!("{stem}-{number}.md"));
    }
    path
}
