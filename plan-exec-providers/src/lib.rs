//! Adapters that connect plan-exec to a real machine.
//!
//! Each adapter implements a trait of [`plan_exec_core::ports`] and has a cargo feature of its own.
//! All are on by default. None needs a particular async runtime.

#[cfg(feature = "bridge")]
pub mod agent;
#[cfg(feature = "bridge")]
pub mod bridge;
pub mod disk;
#[cfg(any(feature = "git", feature = "progress", feature = "store", feature = "todo"))]
mod error;
#[cfg(feature = "git")]
pub mod git;
#[cfg(feature = "host")]
pub mod host;
#[cfg(any(feature = "pi-fusion", feature = "pi-subagents", feature = "pi-tasks"))]
pub mod pi;
#[cfg(any(feature = "progress", feature = "todo"))]
pub mod projection;
#[cfg(feature = "store")]
pub mod store;

/// An engine for this machine, with its registry and worktrees in `home`, an absolute path, a
/// progress log in each worktree, and the hooks of each run's config.
///
/// The program must call [`bridge::supervise_if_asked`] first in `main`.
#[cfg(all(feature = "bridge", feature = "progress", feature = "store"))]
pub fn local_engine(home: &camino::Utf8Path) -> plan_exec_core::Engine {
    use std::sync::Arc;

    let (host, store) = (Arc::new(host::LocalHost), Arc::new(store::FileStore::new(home)));
    let engine = plan_exec_core::Engine {
        clock: host.clone(),
        files: host.clone(),
        host,
        repository: Arc::new(git::Git::new()),
        bridge: Arc::new(bridge::LocalBridge::new(home)),
        worktrees: home.join("worktrees"),
        projections: vec![
            Arc::new(projection::ProgressLog::new(store.clone())),
            Arc::new(projection::Handoff),
        ],
        store,
    };
    #[cfg(feature = "hooks")]
    let engine = projection::Hooks::attach(engine, home);
    engine
}

/// Forks for this machine, with their records in `home`, an absolute path, apart from the runs'.
///
/// The program must call [`bridge::supervise_if_asked`] first in `main`.
#[cfg(all(feature = "bridge", feature = "store"))]
pub fn local_forks(home: &camino::Utf8Path) -> plan_exec_core::fork::Forks {
    use std::sync::Arc;

    let (host, forks) = (Arc::new(host::LocalHost), home.join("forks"));
    let bridge = Arc::new(bridge::LocalBridge::new(&forks));
    plan_exec_core::fork::Forks {
        clock: host.clone(),
        host,
        repository: Arc::new(git::Git::new()),
        journal: bridge.clone(),
        bridge,
        store: Arc::new(store::FileStore::new(forks)),
        inboxes: Arc::new(store::FileStore::new(home.join("inboxes"))),
        is_inside_fork: std::env::var_os("PLAN_EXEC_ROLE").is_some_and(|role| role == "fork"),
    }
}
