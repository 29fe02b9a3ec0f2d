use std::fs;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use camino::Utf8PathBuf;
use futures::FutureExt;
use futures::executor::block_on;
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::run::{Event, Run, Status};
use plan_exec_providers::local_engine;
use plan_exec_providers::pi::TaskList;
use plan_exec_providers::projection::{Todo, TodoList, TodoStatus};
use serde_json::{Value, json};

use crate::world::{TICK, World, json_at};

fn diligent() -> String {
    format!("if [ $PLAN_EXEC_ROLE = worker ]; then {TICK}; else echo NO_FINDINGS; fi")
}

fn task_list(world: &World) -> TaskList {
    TaskList {
        version: "0.9.1".into(),
        workspace: world.worktree.clone(),
        session: "s1".into(),
        agent_directory: world.root.join("agent directory"),
        chosen_list: None,
    }
}

fn file(world: &World) -> Utf8PathBuf {
    world.worktree.join(".pi/tasks/tasks-s1.json")
}

/// A run that has failed at its first task, with its five rows in the session's list.
fn shown_failure(world: &World) -> Run {
    let run = world.run(&local_engine(&world.home), "echo Nothing doing", &[]);
    show(&task_list(world), &run).unwrap();
    run
}

fn show(list: &TaskList, run: &Run) -> Result<(), PortError> {
    block_on(list.project(run, &[]))
}

fn column(list: &Value, pointer: &str) -> Value {
    let rows = list["tasks"].as_array().unwrap().iter();
    rows.map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// Keeps the keys of the steps that have been in progress.
#[derive(Default)]
struct Path(Mutex<Vec<String>>);

#[async_trait]
impl Projection for Path {
    fn name(&self) -> &str {
        "path"
    }

    async fn project(&self, run: &Run, _: &[Event]) -> Result<(), PortError> {
        let mut keys = self.0.lock().unwrap();
        let active = Todo::list(run).into_iter().filter(|it| it.status == TodoStatus::InProgress);
        keys.extend(active.map(|todo| todo.key));
        keys.dedup();
        Ok(())
    }
}

stories! {
    fn both_lists_follow_a_run_to_its_end() {
        let (world, path) = (World::without_pi(), Arc::new(Path::default()));
        let mut engine = local_engine(&world.home);
        engine.projections = vec![path.clone(), Arc::new(TodoList::new(world.root.join("todo"))), Arc::new(task_list(&world))];

        let run = world.run(&engine, &diligent(), &["smells"]);

        assert_eq!(path.0.lock().unwrap()[..3], ["implementation:1", "implementation:2", "smells"]);
        let todos = json_at(&world.root.join(format!("todo/{}.json", run.id())));
        assert_eq!(todos[0], json!({ "key": "implementation:1", "title": "Task 1: First", "status": "done" }));
        let list = json_at(&file(&world));
        let keys = ["implementation:1", "implementation:2", "smells", "finalize", "stats", "archive"];
        assert_eq!(column(&list, "/metadata/planExecKey"), json!(keys));
        assert_eq!(column(&list, "/status"), json!(vec!["completed"; 6]));
        assert_eq!(column(&list, "/blockedBy"), json!([[], ["1"], ["2"], ["3"], ["4"], ["5"]]));
        assert_eq!(column(&list, "/blocks"), json!([["2"], ["3"], ["4"], ["5"], ["6"], []]));
        assert_eq!(list["nextId"], 7);
        assert_eq!(world.sh("git status --porcelain --untracked-files=all"), "?? plan.md");
    }

    fn a_failed_step_is_pending_and_says_why() {
        let world = World::without_pi();
        let run = shown_failure(&world);
        let row = &json_at(&file(&world))["tasks"][0];
        assert_eq!(row["status"], "pending");
        assert!(row["description"].as_str().unwrap().contains("Nothing doing"), "{row}");
        let metadata = json!({
            "planExecOwner": "pi-plan-exec",
            "planExecRunId": run.id(),
            "planExecKey": "implementation:1",
            "planExecKind": "implementation",
            "planExecRevision": run.updated_at().as_millisecond(),
            "planExecProjectionVersion": 1,
            "planStatus": "failed",
        });
        assert_eq!(row["metadata"], metadata);
    }

    fn a_waived_stage_does_not_look_passed() {
        let world = World::without_pi();
        let engine = local_engine(&world.home);
        let run = world.run(&engine, &diligent().replace("NO_FINDINGS", "Hmm"), &["smells"]);
        let run = block_on(async { engine.skip(run.id(), "No time").await?.drive().await }).unwrap();
        let Todo { title, status, notes, .. } = Todo::list(&run).remove(2);
        assert_eq!((&*title, status, notes), ("FORCE-SKIPPED: Review: smells", TodoStatus::Done, Some("No time".into())));
    }

    fn edited_and_cleared_rows_are_put_back_and_other_tasks_are_left_alone() {
        let world = World::without_pi();
        let run = shown_failure(&world);
        let mut list = json_at(&file(&world));
        let subjects = column(&list, "/subject");
        let theirs = json!({
            "id": "40", "subject": "Mine", "colour": "red", "blocks": ["1"], "blockedBy": [],
            "metadata": { "planExecOwner": "pi-plan-exec", "planExecRunId": "another", "planExecKey": "archive" },
        });
        let mut twin = list["tasks"][1].clone();
        twin["id"] = "9".into();
        list["tasks"][0]["subject"] = "Edited".into();
        list["tasks"][0]["blockedBy"] = json!(["40"]);
        list["tasks"][0]["metadata"]["agentType"] = "worker".into();
        list["tasks"][4] = twin;
        list["tasks"].as_array_mut().unwrap().insert(0, theirs.clone());
        fs::write(file(&world), list.to_string()).unwrap();

        show(&task_list(&world), &run).unwrap();

        let mut list = json_at(&file(&world));
        assert_eq!(list["tasks"].as_array_mut().unwrap().remove(0), theirs);
        assert_eq!(column(&list, "/subject"), subjects);
        assert_eq!(column(&list, "/id"), json!(["1", "2", "3", "4", "41"]));
        assert_eq!(column(&list, "/blockedBy"), json!([["40"], ["1"], ["2"], ["3"], ["4"]]));
        assert_eq!(list["tasks"][0]["metadata"].get("agentType"), None);

        fs::remove_dir_all(world.worktree.join(".pi")).unwrap();
        show(&task_list(&world), &run).unwrap();
        assert_eq!(column(&json_at(&file(&world)), "/subject"), subjects);
    }

    fn a_live_holders_lock_is_waited_for_and_any_other_is_broken() {
        let world = World::without_pi();
        let (run, list) = (shown_failure(&world), task_list(&world));
        let lock = Utf8PathBuf::from(format!("{}.lock", file(&world)));
        for stale in [format!("{}:token", world.sh("echo $$")), String::new()] {
            fs::write(&lock, stale).unwrap();
            show(&list, &run).unwrap();
            assert!(!lock.exists());
        }

        fs::remove_file(file(&world)).unwrap();
        fs::write(&lock, format!("{}:token", std::process::id())).unwrap();
        let mut showing = list.project(&run, &[]);
        assert_eq!((&mut showing).now_or_never(), None);
        assert!(!file(&world).exists());
        fs::remove_file(&lock).unwrap();
        block_on(showing).unwrap();
        assert!(file(&world).exists());
    }

    fn a_damaged_list_is_left_as_it_is_and_stops_nothing() {
        let world = World::without_pi();
        fs::create_dir_all(file(&world).parent().unwrap()).unwrap();
        fs::write(file(&world), "{\"tasks\": [").unwrap();
        let mut engine = local_engine(&world.home);
        engine.projections.push(Arc::new(task_list(&world)));

        let run = world.run(&engine, TICK, &[]);

        assert_eq!(run.status(), Status::Completed);
        assert!(block_on(engine.report(&run)).unwrap().degraded["pi-tasks"].contains("tasks-s1.json"));
        assert_eq!(fs::read_to_string(file(&world)).unwrap(), "{\"tasks\": [");
    }

    fn only_a_sessions_own_list_of_a_known_version_is_written() {
        let world = World::without_pi();
        let (run, list) = (shown_failure(&world), task_list(&world));
        let why = |list: &TaskList| show(list, &run).unwrap_err().to_string();
        assert!(why(&TaskList { version: "0.10.0".into(), ..list.clone() }).contains("0.10.0"));
        assert!(why(&TaskList { chosen_list: Some("off".into()), ..list.clone() }).contains("PI_TASKS"));
        fs::create_dir(&list.agent_directory).unwrap();
        fs::write(list.agent_directory.join("tasks-config.json"), r#"{"taskScope": "project"}"#).unwrap();
        assert!(why(&list).contains("taskScope"));

        fs::write(world.worktree.join(".pi/tasks-config.json"), r#"{"taskScope": "session-global"}"#).unwrap();
        fs::remove_file(file(&world)).unwrap();
        show(&list, &run).unwrap();
        let key = format!("-{}--", world.worktree.as_str().replace('/', "-"));
        assert!(list.agent_directory.join(format!("tasks/sessions/{key}/tasks-s1.json")).exists());
    }
}
