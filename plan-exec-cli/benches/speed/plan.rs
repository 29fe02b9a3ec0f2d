//! The plans that are run and read.

/// A check that costs one shell, so that what is timed is the cost of running a check at all.
pub(crate) const CHECK: &str = "test -f README.md";

/// A plan of independent tasks, each of which writes one file.
pub(crate) fn independent(tasks: usize, checked: bool) -> String {
    let checks = format!("\n## Validation Commands\n\n- `{CHECK}`\n");
    let sections = each(tasks, |task| section(task, ""));
    format!("# Plan\n{}{sections}", if checked { &checks } else { "" })
}

/// The same work, for the `shell` agent.
pub(crate) fn scripted(tasks: usize) -> String {
    let block =
        |task| format!("  ```sh\n  task={task} plan=; . \"$SANDBOX/behaviour\"; . work\n  ```\n");
    format!("# Plan\n{}", each(tasks, |task| section(task, &block(task))))
}

/// The same work as one parallel group of ralphy's. From Markdown, it takes one task at a time.
pub(crate) fn grouped(tasks: usize) -> String {
    let entry = |task| format!("  - title: Write task-{task}.txt\n    parallel_group: 1\n");
    format!("tasks:\n{}", each(tasks, entry))
}

/// A plan with prose, code and links, of about 1 KB for each task.
pub(crate) fn wordy(tasks: usize) -> String {
    let item =
        "- [ ] Make `parse` refuse an **empty** name, as [the guide](guide.md) says it does\n";
    let prose = "The reader keeps the old form for one release, and warns of it *once* per file.\n";
    let code = "```rust\nlet name = parse(text)?;\nassert!(!name.is_empty());\n```\n";
    let body = format!("{}\n{}\n{code}", item.repeat(6), prose.repeat(5));
    format!("# Plan\n{}", each(tasks, |task| section(task, &body)))
}

/// The same, with headings that only `import` accepts.
pub(crate) fn foreign(tasks: usize) -> String {
    wordy(tasks).replace("### Task ", "## Phase ").replace("Depends on: none\n", "")
}

fn each(tasks: usize, section: impl Fn(usize) -> String) -> String {
    (1..=tasks).map(section).collect()
}

fn section(task: usize, rest: &str) -> String {
    format!(
        "\n### Task {task}: Step {task}\n\nDepends on: none\n\n- [ ] Write task-{task}.txt\n{rest}"
    )
}
