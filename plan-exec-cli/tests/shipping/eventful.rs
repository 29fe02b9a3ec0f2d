//! A run in which everything happens that a report can tell of.

use crate::support::Sandbox;
use crate::{PLAN, project};

/// `WORDS` stands wherever a plan, an agent or a user can put their own.
const TEMPLATE: &str = "\
# Greet

## Validation Commands
- `sh check.sh # WORDS`

### Task 1: Say hello WORDS
- [ ] Write hello.txt

### Task 2: Say goodbye
- [ ] Write goodbye.txt
- [ ] Sign it WORDS. MANUAL: needs a pen WORDS

## Later
- [ ] Tell the team WORDS
";

/// It is flaky at the start, and then fails for as long as a file says so.
const CHECK: &str = r#"
if mkdir "$SANDBOX/flaked" 2> /dev/null; then exit 1; fi
if [ -e broken ]; then cat "$SANDBOX/words"; exit 1; fi
"#;

const AGENT: &str = r#"
words=$(cat "$SANDBOX/words")
case "$PLAN_EXEC_ROLE $PLAN_EXEC_TASK$PLAN_EXEC_STAGE" in
"worker 1"*) work; if once break; then touch broken; else rm broken; fi; cost 0.25 ;;
"worker 2"*) work; printf '\nA note. %s\n' "$words" >> "$PLAN_EXEC_PLAN"; cost 1 ;;
fixer*) once fix && echo fixed > task-1.txt; printf 'OBJECTION: F2 | It is meant %s\n' "$words" ;;
"reviewer smells")
    once review && printf 'FINDING: MINOR | Too curt %s\n' "$words"
    printf 'FINDING: MAJOR | It shouts %s\nEvidence: task-1.txt:1 %s\nFix: Whisper %s\n' \
        "$words" "$words" "$words" ;;
*) echo 'Looks fine' ;;
esac
"#;

/// Workers give their price, as `claude`. Fixers and reviewers give none.
const CONFIG: &str = "
reviews = [['smells'], ['critical']]
profiles = { worker.agent = 'claude', fixer.agent = 'mine' }
";

/// Runs it to its end, with `words` in every text.
pub(crate) fn run(words: &str) -> Sandbox {
    let sandbox = project(&TEMPLATE.replace("WORDS", words), AGENT);
    sandbox.install("claude", "exec agent");
    sandbox.write("../words", words);
    sandbox.write("check.sh", CHECK);
    sandbox.write(".plan-exec.toml", CONFIG);
    sandbox.sh("git add .; git commit -qm Check");
    let events = sandbox.plan_exec(&[PLAN, "--json"]).exits(1).events();
    let (run, reason) = (events[0]["run"].as_str().unwrap(), format!("It rambles {words}"));
    sandbox.plan_exec(&["skip", run, "--reason", &reason, "--yes"]).exits(3);
    sandbox
}
