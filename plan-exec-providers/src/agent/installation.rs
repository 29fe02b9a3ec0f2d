//! What a user needs to know about the agents on this machine. Nothing here runs one.

use std::env;

use camino::Utf8PathBuf;
use plan_exec_core::config::AgentKind;
use rustix::fs::Access;

/// The first executable file called `program` in a directory of `PATH`. Nothing is run.
///
/// Relative entries are passed over, since they would let a repository supply the agent.
pub fn find_on_path(program: &str) -> Option<Utf8PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .filter(|directory| directory.is_absolute())
        .map(|directory| directory.join(program))
        .filter(|path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok())
        .find_map(|path| path.try_into().ok())
}

/// The command that installs an agent, if it is one of [`AgentKind::CLIS`].
pub fn install_hint(kind: &AgentKind) -> Option<&'static str> {
    match kind {
        AgentKind::Claude => Some("npm install -g @anthropic-ai/claude-code"),
        AgentKind::Codex => Some("npm install -g @openai/codex"),
        AgentKind::Pi => Some("npm install -g @earendil-works/pi-coding-agent"),
        AgentKind::Opencode => Some("npm install -g opencode-ai"),
        AgentKind::Gemini => Some("npm install -g @google/gemini-cli"),
        AgentKind::Shell | AgentKind::Command(_) | AgentKind::Acp(_) => None,
    }
}

/// The variables in this environment that an agent prefers to a subscription that it is signed in
/// to, so that its work is billed by use. Only their names are returned.
pub fn billing_variables(kind: &AgentKind) -> Vec<&'static str> {
    let overriding: &[&str] = match kind {
        AgentKind::Claude => &[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_FOUNDRY",
            "CLAUDE_CODE_USE_VERTEX",
        ],
        AgentKind::Codex => &["CODEX_API_KEY"],
        // These count only while its settings name no way to sign in.
        AgentKind::Gemini => &["GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"],
        // A stored sign-in beats the environment.
        AgentKind::Pi | AgentKind::Opencode => &[],
        AgentKind::Shell | AgentKind::Command(_) | AgentKind::Acp(_) => &[],
    };
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    overriding.iter().copied().filter(is_set).collect()
}
