//! The page, as a real browser reads it. `.ci/browser` runs this.

use std::process::Command;

use serde_json::{Value, json};

use crate::eventful;
use crate::support::{Output, Sandbox};

/// It tries to leave each kind of place that a value could be in, to make an element, and to run.
const HTML: &str = concat!(
    r#""'></title></style></pre></code>--><i data-injected></i><script>top.ran=1</script>"#,
    r#"<img data-injected src=x onerror=top.ran=1>" data-injected x="&lt; {{ 7 * 7 }} "#,
    "a_word_that_is_far_too_long_for_the_screen_of_a_phone_and_has_nowhere_to_break",
);

/// Loads `page.html` at the width of a phone, and prints what became of it.
const PROBE: &str = r#"<!doctype html>
<script src="words.js"></script>
<iframe src="page.html" width="360" height="800" onload="
  const page = this.contentDocument, all = page.documentElement;
  const hasWords = section => section.textContent.includes(WORDS);
  document.body.textContent = JSON.stringify({
    ran: 'ran' in top,
    injected: page.querySelectorAll('[data-injected], script, [src], [href]').length,
    too_wide: all.scrollWidth > all.clientWidth,
    showing: [...page.querySelectorAll('section')].filter(hasWords).map(it => it.children[0].textContent),
  })"></iframe>"#;

fn probe(sandbox: &Sandbox, page: &str) -> Value {
    // The page's own policy would stop a script, and so hide that it got in.
    sandbox.write("../page.html", page.replace("Content-Security-Policy", "x"));
    sandbox.write("../words.js", format!("const WORDS = {};", json!(HTML)));
    sandbox.write("../probe.html", PROBE);
    let mut chromium = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--allow-file-access-from-files", "--dump-dom"]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}/chromium", sandbox.root));
    let dom = Output::of(chromium.arg(format!("file://{}/probe.html", sandbox.root))).exits(0);
    let body = dom.stdout.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    serde_json::from_str(body.unwrap().0).unwrap_or_else(|error| panic!("{error}\n{dom}"))
}

#[test]
#[ignore = "needs Chromium"]
fn html_in_a_plan_or_a_finding_stays_text_and_the_page_fits_a_phone() {
    let sandbox = eventful::run(HTML);
    sandbox.plan_exec(&["report", "--html", "../report.html"]).exits(0);
    let page = sandbox.read("../report.html");
    let showing = [
        "Left for you",
        "Tasks",
        "Checks",
        "Findings",
        "What agents changed in the plan",
        "Timeline",
    ];
    assert_eq!(
        probe(&sandbox, &page),
        json!({ "ran": false, "injected": 0, "too_wide": false, "showing": showing })
    );

    let unescaped = probe(&sandbox, &page.replace("<h1>", &format!("<h1>{HTML}")));
    assert!(unescaped["ran"] == true && unescaped["injected"] != 0, "the probe is blind");
}
