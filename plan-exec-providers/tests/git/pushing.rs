use std::process::Output;

use plan_exec_providers::git::refuse_pushes;

use crate::sandbox::Sandbox;

fn as_agent(sandbox: &Sandbox, script: &str) -> Output {
    let mut command = sandbox.shell(&sandbox.worktree, script);
    command.env("GIT_CONFIG_COUNT", "1");
    command.env("GIT_CONFIG_KEY_0", "push.default").env("GIT_CONFIG_VALUE_0", "current");
    refuse_pushes(&sandbox.worktree, &mut command);
    command.output().unwrap()
}

#[track_caller]
fn assert_push_refused(sandbox: &Sandbox, arguments: &str) {
    let output = as_agent(sandbox, &format!("git push {arguments}"));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success(), "git push {arguments}");
    assert!(said.contains("'push-during-a-plan-exec-run' not allowed"), "{said}");
}

const SCRATCH_PUSH: &str = "cd ~; git init -q --bare scratch.git; git init -q scratch; cd scratch
    git remote add origin ~/scratch.git; git commit -q --allow-empty -m x; git push -q origin";

#[test]
fn the_repositorys_remotes_refuse_a_push_and_all_else_works() {
    let sandbox = Sandbox::built();
    sandbox.in_source(
        "git init -q --bare ~/one.git; git init -q --bare ~/two.git
         git remote add origin ~/one.git
         git config url.$HOME/.insteadOf short:; git remote add aliased short:one.git
         git remote add split file://$HOME/one.git; git remote set-url --push split ~/two.git",
    );
    for arguments in ["", "origin", "--force origin HEAD:main", "aliased", "split"] {
        assert_push_refused(&sandbox, arguments);
    }
    let rest =
        as_agent(&sandbox, &format!("git fetch -q --all; {SCRATCH_PUSH}; git config push.default"));
    assert_eq!(rest.stdout, b"current\n", "{rest:?}");
    sandbox.in_worktree("git push -q origin work");
}

#[test]
fn a_url_that_is_given_for_both_pushing_and_fetching_can_still_be_fetched() {
    let sandbox = Sandbox::built();
    sandbox.in_source(
        "git init -q --bare ~/one.git; git remote add origin ~/one.git
         git remote set-url --push origin ~/one.git",
    );
    let rest = as_agent(&sandbox, &format!("git fetch -q origin; {SCRATCH_PUSH}"));
    assert!(rest.status.success(), "{rest:?}");
    // The guard needs a git that lets an empty value clear the push URLs.
    if sandbox
        .in_source("git -c remote.origin.pushurl= remote get-url --push --all origin | wc -l")
        .trim()
        == "1"
    {
        assert_push_refused(&sandbox, "origin");
    }
}
