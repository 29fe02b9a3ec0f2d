//! pi-tasks' file. Other people's tasks are in it too, so rows stay JSON and lose no field.

use std::collections::BTreeSet;

use plan_exec_core::run::Run;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::projection::{Todo, TodoStatus};

const OWNER: &str = "pi-plan-exec";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct List {
    next_id: u64,
    tasks: Vec<Row>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    id: String,
    metadata: Map<String, Value>,
    blocks: Vec<String>,
    blocked_by: Vec<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Row {
    /// The step that this row stands for, if the row is one of `run`'s.
    fn key_in(&self, run: &Run) -> Option<&str> {
        let field = |name| self.metadata.get(name).and_then(Value::as_str);
        let is_ours = field("planExecOwner") == Some(OWNER)
            && field("planExecRunId") == Some(run.id().as_str());
        is_ours.then(|| field("planExecKey").unwrap_or_default())
    }

    fn unlink(&mut self, ids: &BTreeSet<String>) {
        self.blocks.retain(|id| !ids.contains(id));
        self.blocked_by.retain(|id| !ids.contains(id));
    }

    fn show(&mut self, todo: Todo, run: &Run) {
        let before = self.clone();
        let status = match todo.status {
            TodoStatus::Pending => "pending",
            TodoStatus::InProgress => "in_progress",
            TodoStatus::Done => "completed",
        };
        let about = || format!("A step of run {}, on branch {}", run.id(), run.place().branch);
        let description = todo.notes.unwrap_or_else(about);
        merge(
            &mut self.rest,
            json!({ "subject": todo.title, "description": description, "status": status }),
        );
        let kind = if todo.key.starts_with("implementation:") { "implementation" } else { "stage" };
        merge(
            &mut self.metadata,
            json!({
                "planExecOwner": OWNER,
                "planExecRunId": run.id(),
                "planExecKey": todo.key,
                "planExecKind": kind,
                "planExecProjectionVersion": 1,
                "planStatus": run.status(),
            }),
        );
        // With this key, pi-tasks could launch a second agent on the step.
        self.metadata.remove("agentType");
        if *self != before {
            let now = json!(run.updated_at().as_millisecond());
            self.metadata.insert("planExecRevision".into(), now.clone());
            self.rest.entry("createdAt").or_insert(now.clone());
            self.rest.insert("updatedAt".into(), now);
        }
    }
}

impl List {
    /// Makes the rows of `run` say what its record says, whatever has become of them.
    pub(super) fn show(&mut self, run: &Run) {
        let highest = self.tasks.iter().filter_map(|row| row.id.parse::<u64>().ok()).max();
        self.next_id = self.next_id.max(highest.unwrap_or(0).saturating_add(1));
        let ours = self.tasks.iter().filter(|row| row.key_in(run).is_some());
        let earlier: BTreeSet<String> = ours.map(|row| row.id.clone()).collect();

        let mut chain = Vec::new();
        for todo in Todo::list(run) {
            let found = self.tasks.iter().position(|row| row.key_in(run) == Some(&todo.key));
            let index = found.unwrap_or_else(|| self.add());
            self.tasks[index].show(todo, run);
            chain.push((index, self.tasks[index].id.clone()));
        }
        for (index, _) in &chain {
            self.tasks[*index].unlink(&earlier);
        }
        for [(before, its_id), (after, id)] in chain.array_windows() {
            self.tasks[*before].blocks.push(id.clone());
            self.tasks[*after].blocked_by.push(its_id.clone());
        }

        let mut stale = earlier;
        chain.iter().for_each(|(_, id)| _ = stale.remove(id));
        self.tasks.retain(|row| !stale.contains(&row.id));
        self.tasks.iter_mut().for_each(|row| row.unlink(&stale));
    }

    fn add(&mut self) -> usize {
        self.tasks.push(Row { id: self.next_id.to_string(), ..Row::default() });
        self.next_id = self.next_id.saturating_add(1);
        self.tasks.len() - 1
    }
}

fn merge(fields: &mut Map<String, Value>, object: Value) {
    if let Value::Object(new) = object {
        fields.extend(new);
    }
}
