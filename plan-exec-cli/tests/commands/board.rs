//! The live view at a terminal.

use crate::terminal::Terminal;
use crate::{PLAN, project_with};

#[test]
fn the_board_shows_the_task_and_its_agent_fits_the_window_and_leaves_no_colour() {
    let plan = format!("### Task 1: {}\n- [ ] a\n### Task 2: Later\n- [ ] b\n", "界".repeat(40));
    let sandbox = project_with(&plan, r#"[ $PLAN_EXEC_TASK = 2 ] || cat "$SANDBOX/go"; work"#);
    sandbox.sh(r#"mkfifo "$SANDBOX/go""#);
    let mut command = sandbox.command(&[PLAN, "--worktree"]);
    command.env("TERM", "xterm");
    let terminal = Terminal::of_width(command, 40)
        .answer("· Task 2: Later", "")
        .answer("worker of task 1 (mine)  ", "");
    sandbox.write(sandbox.root.join("go"), "");
    let shown = terminal.exits(0);
    assert!(shown.contains(&format!("▸ Task 1: {}…\r\n", "界".repeat(14))), "{shown:?}");
    assert!(shown.contains(" 0/2  implementation") && !shown.contains("\x1b[0m"), "{shown:?}");
}
