//! `plan-exec init`.

use serde_json::json;

use crate::support::{Output, Sandbox};
use crate::{PLAN, each, project, report};

const ONE_TASK: &str = "### Task 1: One\n- [ ] Work\n";

#[test]
fn the_config_fits_the_project_and_a_run_follows_it() {
    let sandbox = project(ONE_TASK, "work");
    sandbox.write(".gitignore", ".env*\n!.env.example\nnode_modules\n");
    sandbox.write("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    sandbox.sh("mkdir node_modules \"it's\"; touch pnpm-lock.yaml .env.example \"it's/app.js\"");
    sandbox.sh("git add .; git commit -qm Node");
    sandbox.sh("touch .env .env.production \"it's/.env.local\" node_modules/.env");
    let found =
        Output::of(sandbox.command(&["init", "--json"]).current_dir(sandbox.repo.join("docs")));
    assert_eq!(
        found.exits(0).json(),
        json!({
            "path": sandbox.repo.join(".plan-exec.toml"),
            "checks": ["pnpm test"],
            "setup": "pnpm install --frozen-lockfile",
            "copy": [".env", "it's/.env.local"],
        })
    );

    let pnpm =
        r#"[ $1 = install ] && mkdir node_modules || ls node_modules .env "it's/.env.local""#;
    sandbox.install("pnpm", pnpm);
    sandbox.plan_exec(&[PLAN]).exits(0);
    let checks = &report(&sandbox)["checks"];
    assert_eq!(
        json!([each(checks, "source"), each(checks, "state")]),
        json!([["config"], ["passing"]])
    );
}

#[test]
fn the_config_loads_as_written_and_with_every_example_switched_on() {
    let sandbox = project(ONE_TASK, "work");
    sandbox.plan_exec(&["init"]).exits(0).says("none found");
    assert_eq!(sandbox.plan_exec(&["check", PLAN]).exits(0).stderr, "");

    sandbox.sh(r"sed -E 's/^# (\[|[a-z_]+ = )/\1/' .plan-exec.toml > on; mv on .plan-exec.toml");
    assert!(sandbox.read(".plan-exec.toml").contains("\n[hooks.notice]\nrun = "));
    assert_eq!(sandbox.plan_exec(&["check", PLAN]).exits(0).says("make test").stderr, "");
}

#[test]
fn nothing_is_overwritten_and_no_link_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.write(".plan-exec.toml", "not even TOML");
    sandbox.plan_exec(&["init"]).exits(2).says("left as it is");
    assert_eq!(sandbox.read(".plan-exec.toml"), "not even TOML");

    sandbox.sh("rm .plan-exec.toml; ln -s ../elsewhere .plan-exec.toml");
    sandbox.plan_exec(&["init"]).exits(2);
    assert!(!sandbox.root.join("elsewhere").exists());
}

#[test]
fn outside_a_repository_there_is_nowhere_to_put_it() {
    let sandbox = Sandbox::new();
    Output::of(sandbox.command(&["init"]).current_dir(&sandbox.home)).exits(2).says("git");
    assert!(!sandbox.home.join(".plan-exec.toml").exists());
}
