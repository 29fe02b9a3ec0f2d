//! A model's own list of what it has left to do. Each owner has one, which outlives the server.

use std::{fs, io};

use camino::Utf8Path;
use plan_exec_providers::disk::{Flush, create_private_dir, if_present, write_atomic};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Server;
use super::call::failure;

const MAX_LIST_BYTES: usize = 64 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    /// The whole list, which replaces the saved one. Leave it out to read; an empty list clears it.
    todos: Option<Vec<Todo>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Todo {
    /// One step, in a few words.
    title: String,
    status: Status,
    /// What you would need to take the step up again.
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Status {
    Pending,
    InProgress,
    Done,
}

#[tool_router(router = todo_tools, vis = "pub(super)")]
impl Server {
    /// Read or replace your to-do list, which is saved and is still there in a later conversation.
    ///
    /// Use it for work of three steps or more. Keep one step `in_progress`, and mark each `done` when it
    /// is, not all at the end. Read the list before you say that you have finished. It is yours alone:
    /// it starts nothing, and a run's tasks are in `status`.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true))]
    fn todo_write(&self, Parameters(Write { todos }): Parameters<Write>) -> CallToolResult {
        let path = &self.todo_file;
        let todos = match todos {
            Some(todos) => save(path, todos).map_err(|it| format!("the list was not saved: {it}")),
            None => {
                load(path).map_err(|it| format!("{path} cannot be read ({it}); write a new list"))
            }
        };
        todos.map_or_else(failure, |todos| {
            let unfinished = todos.iter().filter(|todo| todo.status != Status::Done).count();
            let mut answer = json!({ "todos": todos, "unfinished": unfinished });
            if unfinished > 0 {
                answer["reminder"] = "Before you stop, finish what is open or say why not.".into();
            }
            CallToolResult::structured(answer)
        })
    }
}

fn load(path: &Utf8Path) -> io::Result<Vec<Todo>> {
    if_present(fs::read(path))?.map_or(Ok(Vec::new()), |saved| Ok(serde_json::from_slice(&saved)?))
}

fn save(path: &Utf8Path, todos: Vec<Todo>) -> io::Result<Vec<Todo>> {
    if let Some(index) = todos.iter().position(|todo| todo.title.trim().is_empty()) {
        return Err(io::Error::other(format!("item {} needs a title", index + 1)));
    }
    let list = serde_json::to_vec(&todos)?;
    if list.len() > MAX_LIST_BYTES {
        return Err(io::Error::other(format!(
            "it is over {MAX_LIST_BYTES} bytes; drop what is done"
        )));
    }
    path.parent().map_or(Ok(()), |directory| create_private_dir(directory, Flush::Yes))?;
    write_atomic(path, list, Flush::Yes).map(|()| todos)
}
