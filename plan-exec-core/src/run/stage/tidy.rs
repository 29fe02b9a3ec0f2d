//! Makes sure that the worktree holds the tip and nothing else, so that what is read or checked next
//! is a commit.

use serde::{Deserialize, Serialize};

use crate::plan::Tampering;
use crate::ports::FileChange;
use crate::run::site::Scope;
use crate::run::step::{Answer, Context, Flow, Want};
use crate::run::{Halt, PlanFile};
use crate::text;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::run) struct Tidy {
    step: Step,
    /// The user has been told that changes in their own checkout will be set aside.
    leave: bool,
    /// Changes have just been set aside. If there are still some, doing so again will not help.
    just_cleaned: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    #[default]
    Guard,
    Survey,
    /// The tree is clean, so the plan file is the committed one.
    Plan,
}

impl Tidy {
    pub(super) fn with_leave() -> Self {
        Self { leave: true, ..Self::default() }
    }

    pub(super) fn want(&self) -> Want {
        if self.step == Step::Survey { Want::Survey } else { Want::Inspect }
    }

    pub(super) fn reenter(&mut self) {
        self.step = Step::Guard;
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<()> {
        match (std::mem::take(&mut self.step), answer) {
            (Step::Guard, Answer::Inspected(_)) => self.step = Step::Survey,
            (Step::Survey, Answer::Surveyed(survey)) if cx.site.is_at_tip(&survey.checkout) => {
                match cx.work(&survey.changes).as_slice() {
                    [] => (self.step, self.just_cleaned) = (Step::Plan, false),
                    changes => self.clean(changes, cx)?,
                }
            }
            (Step::Plan, Answer::Inspected(file)) => return confirm_plan(&file, cx),
            _ => {}
        }
        Ok(None)
    }

    fn clean(&mut self, changes: &[&FileChange], cx: &mut Context<'_>) -> Result<(), Halt> {
        let paths = name(changes);
        if cx.site.place.is_in_place() && !std::mem::replace(&mut self.leave, true) {
            return Err(Halt::CheckoutChanged { paths });
        }
        if std::mem::take(&mut self.just_cleaned) {
            let message = format!("these files change again as soon as they are put back: {paths}");
            return Err(Halt::Broken { message });
        }
        self.just_cleaned = true;
        cx.set_aside(Scope::Work, &format!("uncommitted changes to {paths}"));
        Ok(())
    }
}

pub(super) fn name(changes: &[&FileChange]) -> String {
    text::some_of(&changes.iter().map(|change| change.path.text()).collect::<Vec<_>>())
}

/// The user's own commits may have changed the plan. Prose is theirs to change; the boxes are not.
pub(super) fn confirm_plan(file: &PlanFile, cx: &mut Context<'_>) -> Flow<()> {
    if cx.book.plan.is_none() {
        return Ok(Some(()));
    }
    // The move is committed, so moving it back would only be set aside again.
    let file = if *file == PlanFile::Moved { &PlanFile::Missing } else { file };
    let Some(edit) = cx.read_plan(file, None)? else { return Ok(None) };
    if edit.restored_boxes > 0 {
        let reason = "A box of an accepted task was changed.".to_owned();
        return Err(Halt::PlanChanged(Tampering { reason, difference: String::new() }));
    }
    cx.accept_plan(edit.plan);
    Ok(Some(()))
}
