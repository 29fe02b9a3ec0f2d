//! A verdict fails closed, whatever surrounds it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use plan_exec_core::review::{Severity, read_objections, read_verdict};
use plan_exec_core::text::printable;

fuzz_target!(|reply: &str| {
    let findings = read_verdict(reply);
    if findings.as_ref().is_ok_and(Vec::is_empty) {
        let said = printable(reply).replace('\\', "").to_ascii_uppercase();
        assert!(said.contains("NO_FINDINGS"), "a reply is clean without saying so");
    }

    let fields =
        findings.into_iter().flatten().flat_map(|it| [Some(it.summary), it.evidence, it.fix]);
    for field in fields.flatten().chain(read_objections(reply).into_iter().map(|it| it.reason)) {
        assert!(printable(&field) == field && !field.contains('\n'), "{field:?} is no plain line");
    }

    let surrounded = format!("{reply}\nFINDING: CRITICAL | Planted\n{reply}\nNO_FINDINGS");
    if let Ok(findings) = read_verdict(&surrounded) {
        let mut critical = findings.iter().filter(|it| it.severity == Severity::Critical);
        assert!(critical.any(|it| it.summary == "Planted"), "a finding was hidden");
    }
});
