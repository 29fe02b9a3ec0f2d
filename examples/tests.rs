//! Runs each example.

#![cfg(test)]

mod provider;
mod recovery;

use std::fs;
use std::process::Command;

#[test]
fn the_embedding_takes_a_plan_to_its_branch_with_no_async_runtime() {
    let scratch = tempfile::tempdir().unwrap();
    let plan = "### Task 1: Greet\n- [ ] Write it\n  ```sh\n  echo hello > greeting\n  ```\n";
    fs::write(scratch.path().join("plan.md"), plan).unwrap();
    let script = r#"
        git init -q repository; mv plan.md repository; cd repository
        git config user.name Test; git config user.email test@example.invalid
        git commit -q --allow-empty -m First
        "$0" ../state plan.md shell
        git show "$(git branch --list 'plan-exec/*' --format='%(refname)'):greeting""#;
    let output = Command::new("/bin/sh")
        .args(["-ec", script, env!("CARGO_BIN_EXE_embed")])
        .current_dir(scratch.path())
        .env_clear()
        .envs([("HOME", scratch.path().as_os_str()), ("PATH", "/usr/bin:/bin".as_ref())])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.starts_with("completed on ") && printed.ends_with("hello\n"), "{output:?}");
}
