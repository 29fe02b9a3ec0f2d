//! `import`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::{DILIGENT, PLAN, TWO_TASKS, project, project_with};

const FOREIGN: &str = "\u{feff}## Task 1: Start\r\n- [x] Work\r\n- [ ] More\r\n";
const IMPORTED: &str = "\u{feff}### Task 1: Start\r\n- [x] Work\r\n- [ ] More\r\n";

#[test]
fn the_plan_goes_to_standard_output_byte_for_byte_and_the_changes_to_standard_error() {
    let sandbox = project_with(FOREIGN, DILIGENT);
    let imported = sandbox.plan_exec(&["import", PLAN]).exits(0).says("line 1: ");
    assert_eq!(imported.stdout, IMPORTED);
    assert_eq!(sandbox.read(PLAN), FOREIGN);
    assert_eq!(sandbox.plan_exec(&["import", PLAN, "--json"]).json()["plan"], IMPORTED);
}

#[test]
fn in_place_the_file_keeps_its_mode_and_a_second_import_changes_nothing() {
    let sandbox = project_with(FOREIGN, DILIGENT);
    fs::set_permissions(sandbox.repo.join(PLAN), Permissions::from_mode(0o640)).unwrap();
    sandbox.plan_exec(&["import", PLAN, "--in-place"]).exits(0);
    sandbox.plan_exec(&["import", PLAN, "--in-place"]).exits(0).says("valid plan as it is");
    assert_eq!(sandbox.read(PLAN), IMPORTED);
    assert_eq!(sandbox.repo.join(PLAN).metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn another_file_is_overwritten_only_by_force() {
    let sandbox = project(DILIGENT);
    sandbox.plan_exec(&["import", PLAN, "--output", "README.md"]).exits(2).says("--force");
    assert_eq!(sandbox.read("README.md"), "A project.\n");
    sandbox.plan_exec(&["import", PLAN, "--output", "README.md", "--force"]).exits(0);
    assert_eq!(sandbox.read("README.md"), TWO_TASKS);
}

#[test]
fn only_a_text_that_holds_work_is_offered_an_import() {
    let sandbox = project_with(FOREIGN, DILIGENT);
    sandbox.plan_exec(&["check", PLAN]).exits(2).says("--import");
    sandbox.plan_exec(&["check", "README.md"]).exits(2).never_says("--import");
    sandbox.plan_exec(&["import", "README.md"]).exits(2).says("holds no work");
}
