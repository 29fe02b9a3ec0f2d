//! Any text is refused as a record, or is a run that can be saved again and reported on.

#![no_main]

use libfuzzer_sys::fuzz_target;
use plan_exec_core::Timestamp;
use plan_exec_core::liveness::Evidence;
use plan_exec_core::ports::{Checkout, Observation, PortError};
use plan_exec_core::report::Report;
use plan_exec_core::run::{Run, Status};

fuzz_target!(|record: &str| {
    let Ok(run) = Run::from_record(record) else { return };
    assert_eq!(Run::from_record(&run.to_record()).as_ref(), Ok(&run));

    for (now, alive, seen) in [
        (run.updated_at(), true, Ok(Observation::Running(None))),
        (Timestamp::MAX, false, Ok(Observation::Unlaunched)),
        (Timestamp::MAX, false, Ok(Observation::Unprovable("it may run".into()))),
        (Timestamp::MIN, true, Err(PortError::new("no answer"))),
    ] {
        let evidence = Evidence {
            now,
            host: "host".into(),
            holder_exists: alive,
            operations: run.operations().map(|_| seen.clone()).collect(),
            plan_changed: now == Timestamp::MIN,
            checkout: (!alive).then_some(Checkout::Missing),
            merged: alive,
        };
        let report = Report::of(&run, &evidence);
        serde_json::to_string(&report).expect("a report is JSON");
        assert!(report.status.is_final() || report.verdict.next.is_some(), "{:?}", report.verdict);
        if report.status == Status::Completed {
            assert!(report.unresolved_findings.is_empty() && report.skipped_stages.is_empty());
        }
    }
});
