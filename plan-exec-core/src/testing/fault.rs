//! What can go wrong with a call to a port, and with the machine.

use std::time::Duration;

use jiff::SignedDuration;

/// A method of a [port](crate::ports).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant has the name of its method")]
pub enum Call {
    Launch,
    Observe,
    Wait,
    Stop,
    Steer,
    Claims,
    Release,

    Read,
    List,
    Resolve,

    Locate,
    HasIdentity,
    Branches,
    Log,
    ForkPoint,
    FileAt,
    Checkout,
    Changes,
    Diff,
    Fence,
    Build,
    Fold,
    SetAside,
    Apply,
    Forget,
    RemoveWorktree,
    WriteFile,
    DeleteFile,
    MoveFile,
    Stage,
    CommitDirectly,

    Runs,
    Load,
    Swap,
    RemoveRecord,
    Changed,
    Admit,
    PutDocument,
    Document,
    DropDocument,
    AppendHistory,
    History,
}

impl Call {
    /// Whether its contract says that it neither writes nor runs what a repository supplies.
    pub(super) fn is_inert(self) -> bool {
        use Call::*;
        matches!(self, Observe | Claims | Read | List | Resolve)
            || matches!(self, Locate | HasIdentity | Branches | Log | ForkPoint | Checkout)
            || matches!(self, Runs | Load | Changed | Document | History)
    }
}

/// What befalls one [`Call`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Glitch {
    /// It has no effect, and returns an error.
    Fail,
    /// It has its effect, and returns an error.
    LoseReply,
    /// The caller dies first.
    CrashBefore,
    /// It has its effect, and the caller dies before the reply.
    CrashAfter,
    /// It takes this long to arrive, while the caller goes on with other things.
    DelayCall(Duration),
    /// Its reply does.
    DelayReply(Duration),
    /// The whole caller is suspended for this long, just before the effect.
    StallBefore(Duration),
    /// The same, just after it.
    StallAfter(Duration),
}

impl Glitch {
    pub(super) fn comes_first(self) -> bool {
        matches!(self, Self::Fail | Self::CrashBefore | Self::DelayCall(_) | Self::StallBefore(_))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Fail => "a call fails",
            Self::LoseReply => "a reply is lost",
            Self::CrashBefore => "a crash before a call",
            Self::CrashAfter => "a crash after a call",
            Self::DelayCall(_) => "a call is late",
            Self::DelayReply(_) => "a reply is late",
            Self::StallBefore(_) => "a stall before a call",
            Self::StallAfter(_) => "a stall after a call",
        }
    }
}

/// What befalls the machine.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mishap {
    /// Every process that has an [`Engine`](crate::Engine) is killed. Operations go on.
    Crash,
    /// Every supervisor is killed. What they watched goes on, and leaves no result.
    KillSupervisors,
    /// The bridge's directories are deleted, with the results in them.
    DeleteOperationDirectories,
    /// What runs loses its supervisor and its directory, and no search can see its processes.
    LoseTrack,
    /// Every record is deleted, and all that is stored with them.
    DeleteRegistry,
    /// The directory of each run's worktree is deleted. Branches stay.
    DeleteWorktrees,
    /// Every process dies, and the machine gets a new boot id.
    Reboot,
    /// The machine gets this name.
    RenameHost(String),
    /// The time of day jumps, either way. Timers do not.
    MoveClock(SignedDuration),
    /// Other processes get the pids of the dead, and cannot be told from them until a reboot.
    ReusePids,
}
