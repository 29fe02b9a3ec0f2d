//! What agents, checks, hooks and the user do, as values.

use std::time::Duration;

use crate::operation::{Ending, Request, Role, Work};

/// Picks out operations: to script them, to wait for them, or to count them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Actor {
    /// Every agent with this role.
    Role(Role),
    /// The worker of this task.
    Worker(u32),
    /// The reviewers of this stage: one, or the whole panel without its judge.
    Reviewer(&'static str),
    /// Every agent that is asked for this model.
    Model(&'static str),
    /// The check or set-up command with this text.
    Script(&'static str),
    /// Every commit of the run's, with its hooks.
    Commit,
    /// The commit of this task, with its hooks.
    CommitOf(u32),
}

impl Actor {
    pub(super) fn plays(self, request: &Request) -> bool {
        match (self, &request.work) {
            (Self::Role(role), Work::Agent(call)) => call.role == role,
            (Self::Worker(task), Work::Agent(call)) => {
                call.role == Role::Worker && call.task == Some(task)
            }
            (Self::Reviewer(stage), Work::Agent(call)) => {
                call.role == Role::Reviewer && call.stage == stage
            }
            (Self::Model(model), Work::Agent(call)) => call.model.as_deref() == Some(model),
            (Self::Script(text), Work::Script { script, .. }) => script == text,
            (Self::Commit, Work::Commit { .. }) => true,
            (Self::CommitOf(task), Work::Commit { message, .. }) => task_of(message) == Some(task),
            _ => false,
        }
    }
}

/// The task that a commit's message names.
pub(super) fn task_of(message: &str) -> Option<u32> {
    trailer(message, "Task")?.parse().ok()
}

pub(super) fn trailer<'a>(message: &'a str, name: &str) -> Option<&'a str> {
    let value =
        |line: &'a str| line.strip_prefix("Plan-Exec-")?.strip_prefix(name)?.strip_prefix(": ");
    message.lines().find_map(value)
}

/// What one operation does, step by step. A step that changes something takes a second, so an
/// operation that is killed leaves its work half done. Paths are from the root of the checkout.
///
/// Whatever has no script does `Act::new().work()`.
///
/// ```
/// use plan_exec_core::testing::Act;
///
/// let liar = Act::new().say("All done.");
/// let careless = Act::new().work().write(Act::BUG, "");
/// let formatting_hook = Act::new().replace("draft", "neat").stage().work();
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Act(pub(super) Vec<Step>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Step {
    Work,
    Edit(Edit),
    Tick(usize),
    Wait(Duration),
    LeaveChild,
    Say(String),
    Deny(String),
    End(Ending),
}

/// A change to a checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Edit {
    Write(String, String),
    Append(String, String),
    Delete(String),
    Rename(String, String),
    Replace(String, String),
    Stage,
    Commit,
    Switch(String),
    Detach,
    Reset { back: usize },
}

impl Act {
    /// A check such as `make test` fails while a file has this path.
    pub const BUG: &str = "src/bug.txt";

    /// Does nothing, and exits with code 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Does its job well.
    ///
    /// | Who | Does |
    /// |---|---|
    /// | The worker of task N | Deletes [the bug](Self::BUG), writes a `draft` to `src/task-N.txt`, and ticks its boxes |
    /// | Any other agent that writes | Deletes the bug, and writes a `draft` to `src/fix.txt` |
    /// | An agent that reads | Says `NO_FINDINGS` |
    /// | The check `test -f PATH` | Fails unless that file is there |
    /// | Any other script with `test` in it | Fails if the bug is there |
    /// | The other scripts | Pass |
    /// | A commit | Commits the index. Steps before this one are its hooks |
    pub fn work(self) -> Self {
        self.then(Step::Work)
    }

    /// Ticks the first `count` open boxes of its own task.
    pub fn tick(self, count: usize) -> Self {
        self.then(Step::Tick(count))
    }

    /// Writes a file.
    pub fn write(self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.edit(Edit::Write(path.into(), text.into()))
    }

    /// Adds to the end of a file, and makes it if needed.
    pub fn append(self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.edit(Edit::Append(path.into(), text.into()))
    }

    /// Deletes a file.
    pub fn delete(self, path: impl Into<String>) -> Self {
        self.edit(Edit::Delete(path.into()))
    }

    /// Moves a file.
    pub fn rename(self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.edit(Edit::Rename(from.into(), to.into()))
    }

    /// Replaces a text wherever it occurs, in every file.
    pub fn replace(self, text: impl Into<String>, with: impl Into<String>) -> Self {
        self.edit(Edit::Replace(text.into(), with.into()))
    }

    /// `git add --update`
    pub fn stage(self) -> Self {
        self.edit(Edit::Stage)
    }

    /// `git add --all && git commit`
    pub fn commit(self) -> Self {
        self.edit(Edit::Commit)
    }

    /// `git switch --force-create BRANCH`
    pub fn switch(self, branch: impl Into<String>) -> Self {
        self.edit(Edit::Switch(branch.into()))
    }

    /// `git switch --detach`
    pub fn detach(self) -> Self {
        self.edit(Edit::Detach)
    }

    /// `git reset --hard HEAD~BACK && git clean --force`
    pub fn reset(self, back: usize) -> Self {
        self.edit(Edit::Reset { back })
    }

    /// Runs on in silence. It is stopped if that is past its time limit.
    pub fn wait(self, duration: Duration) -> Self {
        self.then(Step::Wait(duration))
    }

    /// Starts a process that never ends by itself.
    pub fn leave_child(self) -> Self {
        self.then(Step::LeaveChild)
    }

    /// Makes this its reply, or its output if it is no agent.
    pub fn say(self, text: impl Into<String>) -> Self {
        self.then(Step::Say(text.into()))
    }

    /// Reports that its own permission rules refused an action.
    pub fn deny(self, action: impl Into<String>) -> Self {
        self.then(Step::Deny(action.into()))
    }

    /// Exits with this code.
    pub fn exit(self, code: i32) -> Self {
        self.end(Ending::Exited(code))
    }

    /// Ends in any way, such as with a provider's fault.
    pub fn end(self, ending: Ending) -> Self {
        self.then(Step::End(ending))
    }

    fn edit(self, edit: Edit) -> Self {
        self.then(Step::Edit(edit))
    }

    fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }
}
