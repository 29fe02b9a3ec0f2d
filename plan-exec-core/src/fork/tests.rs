use std::assert_matches;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::assignment::Assignment;
use super::machine::{Fork, MAX_NOTES, MAX_PROGRESS_REPORTS};
use super::mailbox::Mailbox;
use super::*;
use crate::config::{Config, Profile};
use crate::id::Handle;
use crate::operation::{AgentCall, Conversation, Ending, Fault, Outcome, Usage, Work};
use crate::ports::{Observation, PortError};
use crate::{Timestamp, time};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// A fork that is saved and not yet launched, with one fallback.
fn fork() -> Fork {
    let mut config = Config { agent: Some("claude".into()), ..Config::default() };
    let profile = Profile { fallback: vec!["codex".into()], ..Profile::default() };
    config.profiles.insert("balanced".into(), profile);
    let (name, description) = ("look".parse().unwrap(), "Find the start".parse().unwrap());
    let new = NewFork::new(name, description, "Find the entry point.", "/project", config);
    let assignment = Assignment::new(&new, None).unwrap();
    Fork::new(ForkId::draw(&new.name, 42), "me".parse().unwrap(), &new, assignment, NOW)
}

fn due_call(fork: &Fork) -> AgentCall {
    let Work::Agent(call) = &fork.due().unwrap().work else { panic!("a fork only runs agents") };
    (**call).clone()
}

fn launch(fork: &mut Fork) {
    fork.launched(Ok(Handle::new("handle")));
}

fn reply(text: &str) -> Outcome {
    Outcome { reply: text.into(), ..Outcome::bare(Ending::Exited(0), NOW) }
}

fn fault() -> Outcome {
    Outcome::bare(Ending::Fault(Fault::Passing { message: "overloaded".into() }), NOW)
}

fn end(fork: &mut Fork, outcome: Outcome) {
    fork.observe(&[], Observation::Ended(Box::new(outcome)), NOW);
}

#[test]
fn a_name_is_one_or_two_short_words() {
    let twenty = "a".repeat(20);
    for good in ["a", "api-review", &twenty, &format!("{twenty}-{}", &twenty[..9])] {
        assert!(good.parse::<Name>().is_ok(), "{good}");
    }
    let (long_word, long_name) = (format!("{twenty}a"), format!("{twenty}-{}", &twenty[..10]));
    for bad in ["", "Api", "a1", "a-b-c", "a-", "-a", "a b", " a", "é", &long_word, &long_name] {
        assert_eq!(bad.parse::<Name>(), Err(Refusal::BadName), "{bad}");
    }
    assert_eq!(Ok(fork().id), "look-0000042".parse());
}

#[test]
fn a_description_is_one_line_of_three_to_six_words() {
    assert_eq!("  a  b c ".parse::<Description>().unwrap().to_string(), "a  b c");
    assert!("é b c d e f".parse::<Description>().is_ok());
    for bad in
        ["a b", "a b c d e f g", "a b c\n", "a\tb c", "a b c\x7f", "a b c\u{85}", "a b\u{2028}c"]
    {
        assert_eq!(bad.parse::<Description>(), Err(Refusal::BadDescription), "{bad:?}");
    }
}

#[test]
fn each_prompt_holds_what_its_agent_does_not_know() {
    let mut fork = fork();
    let mut prompts = vec![due_call(&fork).prompt];
    launch(&mut fork);
    let heard = fork.take_note("A note that it took live.").unwrap();
    fork.note_was_heard(heard);
    fork.take_note("A note that had to wait.").unwrap();
    let conversation = Some(Conversation { id: "chat".into(), total: Usage::default() });
    end(&mut fork, Outcome { conversation: conversation.clone(), ..reply("It is main.c.") });
    assert_eq!(due_call(&fork).conversation, conversation);
    prompts.push(due_call(&fork).prompt);

    launch(&mut fork);
    end(&mut fork, fault());
    let fallback = due_call(&fork);
    assert_eq!((&*fallback.agent.name, fallback.conversation), ("codex", None));
    prompts.push(fallback.prompt.replace(&prompts[0], "[the first prompt]\n"));
    insta::assert_snapshot!(prompts.join("\n========\n"));
}

#[test]
fn a_note_that_only_a_failed_call_was_given_is_named_in_the_notice() {
    let mut fork = fork();
    fork.take_note("Skip the tests.").unwrap();
    end(&mut fork, fault());
    end(&mut fork, fault());
    assert_eq!(
        Status::from(&fork).notice.unwrap(),
        "Its agent could not use its model: overloaded.\n\nIt never got this note:\nSkip the tests."
    );
}

#[test]
fn only_a_remark_with_the_heading_is_a_progress_report_and_only_so_many() {
    let mut fork = fork();
    let remarks = ["Let me read the output.", "Output", "## Output\nOne.", "**Output:**\nTwo."];
    fork.observe(&remarks.map(String::from), Observation::Running(None), NOW);
    assert_eq!(Status::from(&fork).progress, remarks[2..]);

    fork.observe(&vec![remarks[2].to_owned(); 100], Observation::Running(None), NOW);
    assert_eq!(fork.watch().unwrap().known_remarks, 104);
    end(&mut fork, reply("Done."));
    let status = Status::from(&fork);
    assert_eq!(
        (status.progress.len(), status.report.as_deref()),
        (MAX_PROGRESS_REPORTS, Some("Done."))
    );
}

#[test]
fn a_report_that_beats_a_cancellation_is_kept() {
    let mut fork = fork();
    launch(&mut fork);
    fork.cancel();
    assert_matches!(fork.take_note("More."), Err(Refusal::Ended { .. }));
    end(&mut fork, reply("Done."));
    assert_eq!(fork.state(), State::Completed);
}

#[test]
fn a_launch_in_doubt_is_stopped_and_its_error_is_the_notice() {
    let mut fork = fork();
    fork.launched(Err(PortError::new("the disk is full")));
    assert!(fork.due().is_none() && fork.watch().unwrap().must_stop);
    end(&mut fork, Outcome::bare(Ending::NeverStarted, NOW));
    assert_eq!(Status::from(&fork).notice.unwrap(), "Its agent could not start: the disk is full.");
}

#[test]
fn an_end_without_proof_says_so_and_starts_nothing_more() {
    let mut fork = fork();
    fork.take_note("More.").unwrap();
    fork.observe(&[], Observation::Unprovable("it is on another machine".into()), NOW);
    assert!(Status::from(&fork).notice.unwrap().contains("may still be running"));
    assert!(fork.due().is_none());
}

#[test]
fn the_turns_of_a_fork_have_a_bound_and_their_costs_add_up() {
    let mut fork = fork();
    let usage = Some(Usage { cost: "1".parse().ok(), ..Usage::default() });
    while fork.take_note("Once more.").is_ok() {
        end(&mut fork, Outcome { usage, ..reply("Done.") });
    }
    assert_eq!(fork.cost, MAX_NOTES.to_string().parse().ok());
    assert!(!fork.has_expired(Timestamp::MAX));
    end(&mut fork, reply("Done."));
    let day = |number: u64| time::after(NOW, Duration::from_hours(24 * number));
    assert!(!fork.has_expired(day(30)) && fork.has_expired(day(31)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_happens_there_is_one_last_message_and_no_note_is_dropped(
        events in prop::collection::vec(0..6_u8, 0..30),
    ) {
        let mut fork = fork();
        let (mut notes, mut told) = (Vec::new(), String::new());
        for (number, event) in events.into_iter().chain([0, 0, 0]).enumerate() {
            if fork.due().is_some() {
                told += &due_call(&fork).prompt;
                launch(&mut fork);
            }
            match event {
                0 => end(&mut fork, reply("Done.")),
                1 => end(&mut fork, fault()),
                2 => fork.cancel(),
                3 => fork.observe(&["## Output".into()], Observation::Running(None), NOW),
                _ => {
                    let note = format!("<note {number}>");
                    notes.extend(fork.take_note(&note).map(|_| note));
                }
            }
        }
        let (last, earlier) = fork.reports().split_last().unwrap();
        prop_assert!(last.kind != Kind::Progress && fork.watch().is_none());
        prop_assert!(earlier.iter().all(|report| report.kind == Kind::Progress));
        prop_assert!(notes.iter().all(|note| told.contains(note) || last.text.contains(note)));
    }

    #[test]
    fn posts_that_are_late_or_repeated_give_each_message_once_and_in_order(
        posts in prop::collection::vec((0..3_u64, 0..5_usize, any::<bool>()), 0..30),
    ) {
        let id = |sender| ForkId::draw(&"look".parse().unwrap(), sender);
        let (mut mailbox, mut cursor, mut got) = (Mailbox::default(), Cursor::START, Vec::new());
        for &(sender, reports, acknowledges) in &posts {
            mailbox.post(&id(sender), reports, false);
            for entry in mailbox.after(cursor).unwrap() {
                got.push((entry.fork.clone(), entry.index));
                cursor = entry.cursor;
            }
            if acknowledges {
                mailbox.acknowledge(cursor).unwrap();
                prop_assert!(mailbox.after(Cursor::START).unwrap().is_empty());
            }
        }
        for sender in 0..3 {
            let made = posts.iter().filter(|post| post.0 == sender).map(|post| post.1).max();
            let of_sender = got.iter().filter(|(fork, _)| *fork == id(sender));
            prop_assert!(of_sender.map(|(_, index)| *index).eq(0..made.unwrap_or(0)));
        }
    }
}
