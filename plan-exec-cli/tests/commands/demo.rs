//! `demo`.

use crate::support::{Output, Sandbox};

#[test]
fn the_demo_completes_whatever_the_users_set_up_and_leaves_that_alone() {
    let sandbox = Sandbox::new();
    sandbox.write_script("../hooks/pre-commit", "exit 1");
    let hostile = format!("[core]\nhooksPath = {}/hooks\n[commit]\ngpgsign = true\n", sandbox.root);
    sandbox.write(sandbox.home.join(".gitconfig"), hostile);
    sandbox.write(sandbox.home.join(".config/git/ignore"), "*.sh\n");
    sandbox.configure("broken");
    let demo = |flags: &[&str]| {
        let mut demo = sandbox.command(&[&["demo"], flags].concat());
        Output::of(demo.env("TMPDIR", &sandbox.root).env("GIT_DIR", sandbox.repo.join(".git")))
    };

    demo(&[]).exits(0).says("3 of 3 done").says("passing: sh test.sh").says("Have a look");
    let rested = demo(&["--json"]).exits(0).events().pop().unwrap();
    let worktree = rested["worktree"].as_str().unwrap();
    assert_eq!(sandbox.sh_in(worktree, "sh greet.sh you"), "Hello, you!");
    assert!(sandbox.sh_in(worktree, "git ls-files").contains("tests/name.sh"));
    assert!(!sandbox.state.exists());
    assert_eq!(sandbox.sh("git rev-list --all --count"), "1");
}
