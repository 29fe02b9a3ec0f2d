//! Stories of whole runs of the real binary, with small `sh` scripts for agents.

#[path = "../support/mod.rs"]
mod support;

#[test]
fn the_sandbox_hides_this_machine_s_agents() {
    let found =
        support::Sandbox::new().sh("for name in claude codex pi opencode gemini plan-exec; do
             if command -v $name >/dev/null; then echo $name; fi
         done");
    assert_eq!(found, "plan-exec");
}
