//! What an earlier version stored still opens, whole, and goes on.

use camino::Utf8Path;

use crate::support::Sandbox;

const AGENT: &str = r#"
    [ "$PLAN_EXEC_ROLE" = worker ] || { echo NO_FINDINGS; exit; }
    echo "$PLAN_EXEC_TASK" >> "$SANDBOX/tasks"
    ticked=$(sed 's/\[ \]/[x]/' "$PLAN_EXEC_PLAN"); echo "$ticked" > "$PLAN_EXEC_PLAN""#;

/// The fixture is a run that is blocked in its second task, with the commits that its record names.
#[test]
fn a_record_in_format_1_opens_and_resumes() {
    let fixture = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runs/format-1");
    let sandbox = Sandbox::new();
    let record = sandbox.read(fixture.join("run.json")).replace("$SANDBOX", sandbox.root.as_str());
    let parsed: serde_json::Value = serde_json::from_str(&record).unwrap();
    let id = parsed["run"]["book"]["id"].as_str().unwrap();
    let directory = sandbox.state.join("runs").join(id);
    sandbox.write(directory.join("run.json"), &record);
    sandbox.install("agent", AGENT);
    sandbox.sh(&format!(
        "cp -R '{fixture}/documents' '{directory}'
         git fast-import --quiet --force < '{fixture}/history.fast-import'; git reset -q --hard"
    ));

    let status = sandbox.plan_exec(&["status", id, "--json"]).exits(0).json();
    assert_eq!([&status["situation"], &status["tasks"][0]["state"]], ["blocked", "done"]);
    sandbox.plan_exec(&["resume", id, "--retry-task"]).exits(0).says("2 of 2 done");
    assert_eq!(sandbox.read(sandbox.root.join("tasks")), "2\n");
}
