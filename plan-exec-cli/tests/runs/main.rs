//! Stories of whole runs of the real binary, with small `sh` scripts for agents.

#![allow(clippy::unwrap_used)]

/// Asserts that a text holds some words, and shows it if not.
macro_rules! assert_contains {
    ($text:expr, $words:expr) => {{
        let (text, words) = (&$text, &$words);
        assert!(text.contains(&words[..]), "expected {words:?} in\n{text}");
    }};
}

/// The opposite.
macro_rules! assert_lacks {
    ($text:expr, $words:expr) => {{
        let (text, words) = (&$text, &$words);
        assert!(!text.contains(&words[..]), "did not expect {words:?} in\n{text}");
    }};
}

mod project;
#[path = "../support/mod.rs"]
mod support;

mod branch_reviews;
mod checks;
mod commits;
mod completion;
mod control;
mod crashes;
mod fixes;
mod formats;
mod fusion;
mod history;
mod imports;
mod jobs;
mod plan_edits;
mod processes;
mod prompts;
mod providers;
mod qa;
mod reads;
mod registry;
mod reviews;
mod sets;
mod starting;
#[cfg(target_os = "linux")]
mod storm;
mod waivers;
mod worktrees;
