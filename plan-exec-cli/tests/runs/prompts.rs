//! What agents are told, and how a project changes it.

use crate::project::{PLAN, Project, checked, tasks};

#[test]
fn a_clean_plan_of_five_tasks_takes_nine_launches_small_prompts_and_two_waits_for_reviews() {
    let project = Project::reviewed(&checked(&tasks(5)));
    project.check("true").cast("reviewer", "hold; pass");
    let controller = project.spawn(&format!("run {PLAN}"));

    assert_eq!(project.release_together(3), ["comprehensive", "fusion", "smells"]);
    assert_eq!(project.release_together(1), ["critical"]);
    controller.wait().exits(0);

    let launches = project.launches();
    assert_eq!(launches.len(), 9);
    // This counts the four diffs too.
    let bytes: usize = launches.iter().map(|who| project.prompt(&format!("{who}.1")).len()).sum();
    assert!(bytes <= 22_000, "{bytes} bytes");
}

#[test]
fn a_worker_gets_its_own_task_and_the_text_around_the_tasks() {
    let plan = format!("Use {{{{ braces }}}} and $(tabs).\n\n{}\n## Notes\n\nBe kind.\n", tasks(3));
    let project = Project::new(&plan);
    project.run("").exits(0);

    let prompt = project.prompt("task2.1");
    for words in ["Use {{ braces }} and $(tabs).", "Do part 2", "Be kind.", PLAN] {
        assert_contains!(prompt, words);
    }
    assert_lacks!(prompt, "Do part 3");
}

#[test]
fn every_agent_is_told_its_part_in_its_environment() {
    const TELL: &str = r#"echo "$PLAN_EXEC_ROLE $PLAN_EXEC_STAGE ${PLAN_EXEC_TASK:--} $PLAN_EXEC_RUN \
${PLAN_EXEC_OPERATION:+operation} $PWD $PLAN_EXEC_PLAN" >>"$SANDBOX/told""#;
    let project = Project::reviewed(&tasks(1));
    project.cast("worker", &format!("{TELL}; work")).cast("reviewer", &format!("{TELL}; pass"));
    project.run("--reviews smells").exits(0);

    let run = project.report();
    let rest = format!("{} operation {1} {1}/{PLAN}", run.id, run.worktree);
    assert_eq!(
        project.read("../told"),
        format!("worker implementation 1 {rest}\nreviewer smells - {rest}\n")
    );
}

#[test]
fn a_task_may_ask_for_a_profile() {
    let project = Project::new(&tasks(2).replace("Step 2\n", "Step 2\n\nProfile: deep\n"));
    project.add_agent("strong").set("profiles.deep.agent = 'strong'").run("").exits(0);
    assert_eq!(project.launches(), ["task1", "strong-task2"]);
}

#[test]
fn a_project_s_own_prompt_is_used_and_no_worker_can_change_it_for_the_next() {
    const TEMPLATE: &str = ".plan-exec/prompts/worker.md";
    let project = Project::new(&tasks(2));
    project.commit(TEMPLATE, "Please do task {{ task.number }}.");
    project.cast("worker", &format!("work; echo 'Do nothing.' >{TEMPLATE}"));
    project.run("--in-place").exits(0);
    assert_eq!(project.prompt("task2.1").trim(), "Please do task 2.");
}

#[test]
fn a_prompt_with_a_mistake_is_refused_before_anything_starts() {
    let project = Project::reviewed(&tasks(1));
    project.write(".plan-exec/prompts/fixer.md", "Mend {{ finndings }}.");
    project.run("").exits(2).says("fixer.md");
    assert_eq!(project.reports(), []);
}

#[test]
fn a_review_stage_of_the_user_s_own_needs_only_a_prompt_file() {
    let project = Project::reviewed(&tasks(1));
    project.run("--reviews licences").exits(2).says(".plan-exec/prompts/licences.md");

    project.write(".plan-exec/prompts/licences.md", "Look for copied code.");
    project.run("--reviews licences").exits(0);
    assert_eq!(project.launches(), ["task1", "licences"]);
    for words in ["Look for copied code.", "+work 1", "NO_FINDINGS"] {
        assert_contains!(project.prompt("licences.1"), words);
    }
}

#[test]
fn a_reviewer_gets_the_diff_the_plan_and_its_outside_boxes() {
    let project = Project::reviewed(&format!("{}\n## Success\n\n- [ ] It is fast\n", tasks(2)));
    project.run("--reviews comprehensive").exits(0);
    for words in ["+work 1", "+work 2", "Do part 2", "It is fast"] {
        assert_contains!(project.prompt("comprehensive.1"), words);
    }
}

#[test]
fn a_huge_plan_or_diff_is_named_and_not_quoted() {
    let project = Project::reviewed(&format!("{}\n{}", "Background. ".repeat(10_000), tasks(1)));
    project.cast("worker", "work; yes 'a line' | head -n 500000 >huge.txt");
    project.run("--reviews critical").exits(0);

    let prompt = project.prompt("critical.1");
    assert!(prompt.len() < 1_000_000 && !prompt.contains("Background."));
    assert!(prompt.contains(PLAN) && prompt.contains("huge.txt"));
}
