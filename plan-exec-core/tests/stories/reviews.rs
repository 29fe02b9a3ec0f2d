//! Reviews always end, and never pass falsely.

use std::assert_matches;

use plan_exec_core::liveness::Situation;
use plan_exec_core::review::Severity;
use plan_exec_core::run::{ReviewState, Status};
use plan_exec_core::testing::{Call, Glitch, Mishap};
use plan_exec_core::{Error, Refusal};

use super::*;

const SMELLS: Actor = Actor::Reviewer("smells");
const PANEL: Actor = Actor::Reviewer("fusion");
const JUDGE: Actor = Actor::Role(Role::Judge);

fn with_panel() -> World {
    world().with(|config| {
        config.fusion.panel = ["a", "b", "c"].map(String::from).into();
        config.profiles.extend(["a", "b", "c"].map(|name| (name.into(), model(name))));
    })
}

fn skip(world: &mut World) -> Result<Status, Error> {
    world.call(async |engine, run| {
        Ok(engine.skip(&run, "read by hand").await?.drive().await?.status())
    })
}

#[test]
fn one_fixer_gets_a_rounds_findings_and_only_their_stages_look_again() {
    let mut world = world();
    world
        .once(SMELLS, act().say("FINDING: MINOR | A name misleads"))
        .once(PANEL, act().say(FINDING));
    let report = world.run();

    assert_eq!((report.status, world.launches(FIXER)), (Status::Completed, 1));
    assert_mentions(prompt(&world, FIXER, 0), "A name misleads");
    assert_mentions(prompt(&world, FIXER, 0), "leaks timing");
    assert_eq!(report.reviews.iter().map(|it| it.looks).collect::<Vec<_>>(), [1, 2, 2, 1]);
}

#[test]
fn a_reply_that_is_no_verdict_is_asked_for_once_more_and_then_fails_the_stage() {
    let mut clean = world();
    clean.run();
    let echo = act().say(prompt(&clean, CRITICAL, 0));

    for reviewer in [act(), act().say("Looks good to me!"), echo, act().work().exit(1)] {
        let mut world = world();
        assert_eq!(
            world.always(CRITICAL, reviewer).run().verdict.situation,
            Situation::ReviewFailed
        );
        assert_eq!(world.launches(CRITICAL), 2);
    }
}

#[test]
fn a_finding_counts_beside_a_clean_line_and_through_decoration() {
    for reply in
        ["NO_FINDINGS\nFINDING: MAJOR | It leaks", "I read it.\n**FINDING: major | It leaks**"]
    {
        let report = world().once(CRITICAL, act().say(reply)).run();

        assert_eq!(
            (report.findings[0].severity, &*report.findings[0].summary),
            (Severity::Major, "It leaks")
        );
    }
}

#[test]
fn a_reviewer_that_changes_anything_has_it_set_aside_and_its_verdict_voided() {
    let edit = || act().write("notes.txt", "mine");
    for meddling in [edit(), edit().commit(), edit().detach()] {
        let mut world = world();
        let report = world.once(CRITICAL, meddling.work()).run();

        assert_eq!((report.status, world.launches(CRITICAL)), (Status::Completed, 2));
        assert_eq!(world.file_at(&report.branch, "notes.txt"), None);
        assert_eq!(kept(&world, &report, "notes.txt").unwrap(), "mine");
    }
}

#[test]
fn a_second_void_fails_the_round() {
    let report = world().always(CRITICAL, act().write("notes.txt", "").work()).run();

    assert_eq!(report.verdict.situation, Situation::ReviewFailed);
}

#[test]
fn in_place_a_change_during_a_review_pauses_the_run_and_nothing_is_moved() {
    let mut world = world().in_place();
    world.start();
    world.until(CRITICAL).user(act().write("notes.txt", "mine"));

    assert_eq!(world.follow().verdict.situation, Situation::CheckoutChanged);
    assert_eq!(world.file("notes.txt").unwrap(), "mine");
}

#[test]
fn a_fixer_that_rightly_objects_and_edits_nothing_is_no_failure() {
    let mut world = world();
    world
        .once(CRITICAL, act().say(FINDING))
        .once(FIXER, act().say("OBJECTION: F1 | Both are hashes."));

    assert_eq!(world.run().status, Status::Completed);
    assert_mentions(prompt(&world, CRITICAL, 1), "Both are hashes.");
}

#[test]
fn a_reviewer_that_insists_against_an_empty_fix_ends_the_loop_with_the_objection_on_record() {
    let mut world = world();
    world.always(CRITICAL, act().say("FINDING: CRITICAL | It leaks"));
    let report = world.always(FIXER, act().say("This is fine as it is.")).run();

    assert_eq!((report.status, world.launches(FIXER)), (Status::CompletedWithFindings, 1));
    assert_eq!(report.unresolved_findings[0].objections, ["This is fine as it is."]);
}

#[test]
fn a_new_finding_in_every_look_ends_at_the_cap_and_the_last_is_listed() {
    let mut world = world();
    for flaw in 1..=9 {
        world.once(CRITICAL, act().say(format!("FINDING: MAJOR | Flaw {flaw}")));
    }
    let report = world.run();

    assert_eq!((report.status, world.launches(CRITICAL)), (Status::CompletedWithFindings, 5));
    assert_eq!(report.unresolved_findings[0].summary, "Flaw 5");
}

#[test]
fn a_new_nit_in_a_second_look_adds_no_round_and_stays_open() {
    let mut world = world();
    world.once(SMELLS, act().say(FINDING)).once(SMELLS, act().say("FINDING: MINOR | A typo"));

    assert_eq!((world.run().status, world.launches(FIXER)), (Status::CompletedWithFindings, 1));
}

#[test]
fn a_fixer_that_breaks_a_check_or_reopens_a_box_never_completes_the_run() {
    for fixer in
        [act().work().write(Act::BUG, ""), act().work().replace("[x] Compare", "[ ] Compare")]
    {
        let mut world = world();
        let report = world.once(CRITICAL, act().say(FINDING)).always(FIXER, fixer).run();

        assert_eq!((report.status, world.launches(FIXER)), (Status::CompletedWithFindings, 2));
        assert_eq!(world.file_at(&report.branch, "src/fix.txt"), None);
        assert!(kept(&world, &report, "src/fix.txt").is_some());
    }
}

#[test]
fn earlier_verdicts_stand_when_the_machine_dies_in_the_last_review() {
    let mut world = world();
    world.start();
    world.until(CRITICAL).suffer(Mishap::Reboot);

    assert_eq!(world.follow().status, Status::Completed);
    assert_eq!((world.launches(SMELLS), world.launches(CRITICAL)), (1, 2));
}

#[test]
fn a_failure_to_measure_the_diff_does_not_fail_a_finished_run() {
    let mut world = world();
    world.start();
    let report = world.until(CRITICAL).glitch(Call::Diff, Glitch::Fail).follow();

    assert_eq!((report.status, report.diff), (Status::Completed, None));
    assert_mentions(&report.warnings[0], "size of the change is unknown");
}

#[test]
fn only_the_judges_verdict_counts() {
    let mut world = with_panel();
    let report = world.always(PANEL, act().say(FINDING)).run();

    assert_eq!(
        (report.status, world.launches(PANEL), world.launches(FIXER)),
        (Status::Completed, 3, 0)
    );
    assert_mentions(prompt(&world, JUDGE, 0), "leaks timing");
}

#[test]
fn a_panel_goes_on_without_one_of_three() {
    assert_eq!(with_panel().always(Actor::Model("c"), bad_key()).run().status, Status::Completed);
}

#[test]
fn without_a_quorum_no_judge_is_asked_and_only_the_failed_panelists_sit_again() {
    let mut world = with_panel();
    let failed = world.once(Actor::Model("b"), bad_key()).once(Actor::Model("c"), bad_key()).run();
    assert_eq!((failed.verdict.situation, world.launches(JUDGE)), (Situation::ReviewFailed, 0));

    assert_eq!(world.follow().status, Status::Completed);
    assert_eq!(["a", "b", "c"].map(|name| world.launches(Actor::Model(name))), [1, 2, 2]);
}

#[test]
fn a_judge_that_gives_no_verdict_fails_the_stage_however_clean_its_panel() {
    let report = with_panel().always(JUDGE, act().say("They all agree.")).run();

    assert_eq!(report.verdict.situation, Situation::ReviewFailed);
}

#[test]
fn a_crash_repeats_no_finished_panelist() {
    let mut world = with_panel();
    world.once(Actor::Model("c"), slow()).start();
    world.until(PANEL).advance(MINUTE).suffer(Mishap::Reboot);

    assert_eq!(world.follow().status, Status::Completed);
    assert_eq!(["a", "b", "c"].map(|name| world.launches(Actor::Model(name))), [1, 1, 2]);
}

#[test]
fn a_waiver_covers_the_unpassed_stages_of_one_round_and_is_never_a_clean_result() {
    let mut world = world();
    world.always(SMELLS, act()).run();

    assert_eq!(skip(&mut world), Ok(Status::CompletedWithFindings));
    let report = world.report();
    let states: Vec<_> = report.reviews.iter().map(|review| review.state).collect();
    assert_eq!(
        states,
        [ReviewState::Passed, ReviewState::Waived, ReviewState::Passed, ReviewState::Passed]
    );
    assert_eq!(report.skipped_stages[0].reason, "read by hand");
}

#[test]
fn a_waiver_stops_the_fixer_sets_its_change_aside_and_keeps_the_finding_open() {
    let mut world = world();
    world.once(CRITICAL, act().say(FINDING)).once(FIXER, act().work().wait(10 * MINUTE)).start();
    world
        .until(FIXER)
        .advance(MINUTE)
        .call(async |engine, run| engine.pause(&run, None).await)
        .unwrap();

    assert_eq!(skip(&mut world), Ok(Status::CompletedWithFindings));
    let report = world.report();
    assert_eq!(report.unresolved_findings[0].id, "F1");
    assert!(kept(&world, &report, "src/fix.txt").is_some());
}

#[test]
fn a_waiver_keeps_what_was_found_before_and_after_the_pause_while_another_reader_hung() {
    let mut world = world();
    world
        .once(Actor::Reviewer("comprehensive"), act().say(FINDING))
        .once(PANEL, act().wait(2 * MINUTE).say("FINDING: MINOR | A name misleads"))
        .once(SMELLS, slow())
        .start();
    assert_eq!(world.until(SMELLS).advance(MINUTE).report().stage, "smells");
    world.call(async |engine, run| engine.pause(&run, None).await).unwrap();

    assert_eq!(skip(world.advance(2 * MINUTE)), Ok(Status::CompletedWithFindings));
    let open = world.report().unresolved_findings.into_iter().map(|finding| finding.summary);
    assert_eq!(open.collect::<Vec<_>>(), ["The comparison leaks timing", "A name misleads"]);
}

#[test]
fn a_pause_does_not_undo_a_waiver_that_waits_for_its_proof() {
    let mut world = world();
    world.always(SMELLS, act()).run();
    world.call(async |engine, run| engine.skip(&run, "read by hand").await.map(drop)).unwrap();

    let paused = world.call(async |engine, run| engine.pause(&run, None).await);
    assert_matches!(paused, Err(Error::Refused(Refusal::WaiverPending(_))));
    assert_eq!(world.follow().skipped_stages[0].reason, "read by hand");
}

#[test]
fn neither_a_task_nor_a_review_in_motion_can_be_waived() {
    let mut world = world();
    world.once(FIRST, bad_key()).run();
    assert_matches!(skip(&mut world), Err(Error::Refused(Refusal::CannotBeWaived { .. })));

    world.start();
    assert_matches!(skip(world.until(CRITICAL)), Err(Error::Refused(Refusal::NotAtRest { .. })));
}

#[test]
fn a_commit_of_the_users_stays_although_a_reader_before_it_was_lost() {
    let mut world = world();
    world.once(CRITICAL, slow()).once(CRITICAL, act().wait(MINUTE).work()).start();
    world
        .until(CRITICAL)
        .suffer(Mishap::DeleteOperationDirectories)
        .advance(10 * MINUTE + A_SECOND);
    world.call(async |engine, run| engine.pause(&run, None).await).unwrap();
    world.advance(HOUR).user_in_worktree(act().write("mine.txt", "mine").commit());

    let report = world.follow();
    assert_eq!(world.file_at(&report.branch, "mine.txt").unwrap(), "mine");
}
