use super::*;
use crate::review::read_verdict;

fn look(ledger: &mut Ledger, stage: &str, reply: &str) {
    let second_look = ledger.of_stage(stage).next().is_some();
    ledger.enter(stage, &"abc".parse().unwrap(), read_verdict(reply).unwrap(), second_look);
}

fn open(ledger: &Ledger) -> Vec<String> {
    let open = ledger.all().iter().filter(|finding| finding.is_open());
    open.map(|finding| format!("{} {}", finding.id, finding.summary)).collect()
}

#[test]
fn a_finding_keeps_its_id_when_cited_or_repeated_in_the_same_words() {
    let mut ledger = Ledger::default();
    look(
        &mut ledger,
        "smells",
        "FINDING: MAJOR | One\nFINDING: MAJOR | Two\nFINDING: MINOR | Three",
    );
    look(&mut ledger, "smells", "FINDING: MAJOR | [F1] Still there\nFINDING: MINOR | three.");
    assert_eq!(open(&ledger), ["F1 One", "F3 Three"]);
}

#[test]
fn a_stage_can_neither_close_nor_claim_the_finding_of_another() {
    let mut ledger = Ledger::default();
    look(&mut ledger, "smells", "FINDING: MAJOR | One");
    look(&mut ledger, "critical", "FINDING: CRITICAL | [F1] Worse");
    assert_eq!(open(&ledger), ["F1 One", "F2 Worse"]);
    look(&mut ledger, "critical", "NO_FINDINGS");
    assert_eq!(open(&ledger), ["F1 One"]);
}

#[test]
fn a_closed_finding_that_comes_back_is_reopened() {
    let mut ledger = Ledger::default();
    look(&mut ledger, "smells", "FINDING: MAJOR | One");
    look(&mut ledger, "smells", "FINDING: MAJOR | Two");
    look(&mut ledger, "smells", "FINDING: MAJOR | One");
    assert_eq!(open(&ledger), ["F1 One"]);
}

#[test]
fn a_late_nit_stays_open_and_earns_no_fix() {
    let mut ledger = Ledger::default();
    look(&mut ledger, "smells", "FINDING: MINOR | Early");
    assert!(ledger.all()[0].earns_a_fix());
    look(&mut ledger, "smells", "FINDING: MINOR | Late");
    assert_eq!(open(&ledger), ["F2 Late"]);
    assert!(!ledger.all().iter().any(Finding::earns_a_fix));
}
