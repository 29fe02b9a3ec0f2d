//! What the words of a heading say about its section.

use crate::plan::parse::is_validation;
use crate::plan::text::{strip_colon, strip_word, undecorated};

/// What a section is about, where its heading tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    /// "Tasks", "Implementation steps".
    Work,
    /// "Checklist": the work, unless that is set out elsewhere.
    Tracker,
    /// "Notes", "Risks": not work, in a plan that labels its work.
    Context,
    /// How to tell that the work is done.
    Criteria,
    /// Steps for a person.
    Manual,
    /// What is put off or ruled out.
    Later,
    /// The checks, a legend or a sample, whose boxes are never work.
    Inert,
}

/// Each topic with its phrases. A phrase is a whole clause of the heading, except that a `*`
/// stands for any words. The first match counts.
#[rustfmt::skip]
const PHRASES: &[(Topic, &[&str])] = &[
    (Topic::Inert, &["* legend", "format", "task format", "example", "parallel example *", "凡例"]),
    (Topic::Later, &[
        "* out of scope *", "not in scope *", "not in this *", "non goals", "future", "future work *",
        "* future enhancements *", "future improvements *", "future considerations", "future ideas",
        "future tasks", "future features", "deferred", "deferred items", "deferred tasks",
        "deferred work", "deferred to *", "later", "someday *", "won t *", "* not doing",
        "what not to do",
    ]),
    (Topic::Manual, &[
        "* post completion *", "post merge *", "after merge *", "manual", "manual follow *",
        "manual verification *", "manual testing *", "manual tests", "manual test *", "manual steps *",
        "manual checks", "manual qa *", "human verification", "open questions", "follow up",
        "follow ups", "follow up work", "follow up items", "operator steps",
    ]),
    (Topic::Criteria, &[
        "* criteria", "* acceptance criteria *", "* success criteria *",
         "* definition of done *", "* self review *", "acceptance", "done when",
        "success metrics", "success validation", "quality gates", "* review checklist",
        "* verification checklist", "* validation checklist", "* completion checklist",
        "* acceptance checklist", "* quality checklist", "* completeness *", "* 验收标准 *",
        "* 驗收標準 *", "* 成功标准 *", "* 完成标准 *", "* 完了基準 *", "* 完了条件 *", "* 成功基準 *",
        "* 受け入れ基準 *", "критерии *", "criterios de *", "critérios de *", "critères *",
    ]),
    (Topic::Tracker, &[
        "checklist", "implementation checklist", "task checklist", "progress", "progress tracking",
        "status", "current status",
    ]),
    (Topic::Work, &[
        "task", "tasks", "* implementation tasks", "detailed tasks", "remaining tasks", "task list",
        "task breakdown", "task details", "steps", "* implementation steps", "implementation",
        "* implementation plan", "implementation phases", "implementation order", "execution plan",
        "plan", "phases", "todo", "to do", "changes", "changes required", "required changes",
        "proposed changes", "work items", "action items", "remaining work", "задачи", "任务",
        "任务列表", "实施步骤", "タスク", "tareas", "tarefas",
    ]),
    (Topic::Context, &[
        "* notes *", "* summary", "* overview", "context", "background", "goal", "goals",
        "objective", "objectives", "* requirements", "prerequisites", "preconditions", "assumptions",
        "risks *", "dependencies *", "references", "* examples", "* strategy", "* checklist",
        "* coverage matrix", "rollback *", "* timeline", "execution order", "parallel execution *",
    ]),
];
/// A heading that gives an order is work, whatever it goes on to name: "Update the release notes".
#[rustfmt::skip]
const ORDERS: &[&str] = &[
    "add *", "build *", "check *", "create *", "define *", "document *", "fix *", "implement *",
    "install *", "migrate *", "refactor *", "remove *", "run *", "update *", "upgrade *",
    "validate *", "verify *", "write *",
];
const DONE_WORDS: [&str; 9] =
    ["done", "complete", "completed", "finished", "完了", "完成", "已完成", "готово", "выполнено"];
const DONE_SIGNS: [&str; 6] = ["✅", "✓", "✔", "☑", "[x]", "[X]"];
#[rustfmt::skip]
const DROPPED: &[&str] = &[
    "skipped *", "skip", "cancelled *", "canceled *", "dropped", "deferred", "deferred to *", "n a",
    "not needed *", "not applicable", "won t *", "obsolete", "superseded *", "* out of scope *",
];
const TESTS_FIRST: &[&str] = &["tests for user story *", "* tests first *", "* failing tests *"];
/// Only the start of a text is looked at, so that a huge line costs no more than a short one.
const MAX_BYTES: usize = 400;

/// The clauses of `text` in lower case, each with one space before and after every word.
fn clauses(text: &str) -> Vec<String> {
    let text = text[..text.floor_char_boundary(MAX_BYTES)].to_lowercase().replace(" - ", ":");
    let spaced = |clause: &str| {
        let words = clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.fold(String::from(" "), |spaced, word| spaced + word + " ")
    };
    text.split(|c| "()[]:;,|—–（）：".contains(c)).map(spaced).filter(|it| it.len() > 1).collect()
}

fn says(clauses: &[String], phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| {
        let words = phrase.trim_matches(['*', ' ']);
        clauses.iter().filter(|clause| clause.len() > words.len()).any(|clause| {
            clause.match_indices(words).any(|(start, _)| {
                let (before, after) = (&clause[..start], &clause[start + words.len()..]);
                (before == " " || (phrase.starts_with('*') && before.ends_with(' ')))
                    && (after == " " || (phrase.ends_with('*') && after.starts_with(' ')))
            })
        })
    })
}

impl Topic {
    /// The topic of a heading with this `text` after its label.
    pub(super) fn of(text: &str) -> Option<Self> {
        if is_validation(text) {
            return Some(Self::Inert);
        }
        let clauses = clauses(text);
        let &(topic, _) = PHRASES.iter().find(|(_, phrases)| says(&clauses, phrases))?;
        (topic == Self::Later || !says(&clauses[..1], ORDERS)).then_some(topic)
    }
}

/// Whether a heading is marked as done, with a sign or with a word that is set apart.
pub(super) fn is_marked_done(heading: &str) -> bool {
    let shouted = heading.rsplit(' ').take(2).map(undecorated).collect::<Vec<_>>();
    let ends_in_shout = matches!(shouted[..], ["DONE" | "COMPLETE" | "COMPLETED", before]
        if before.contains(|c: char| !c.is_uppercase()));
    DONE_SIGNS.iter().any(|sign| heading.contains(sign))
        || ends_in_shout
        || says(&clauses(heading), &DONE_WORDS)
}

/// Whether `text` is a line such as `**Status:** Done`.
pub(super) fn reports_done(text: &str) -> bool {
    let status = strip_word(undecorated(text), "status").and_then(strip_colon).map(clauses);
    let first = status.as_ref().and_then(|clauses| clauses.first()?.split_whitespace().next());
    first.is_some_and(|word| DONE_WORDS.contains(&word))
}

/// Whether an item is struck out, or says that it is not to be done.
pub(super) fn is_dropped(text: &str) -> bool {
    text.contains("~~") || says(&clauses(text), DROPPED)
}

/// Whether a heading announces tests that are to fail until later work is done.
pub(super) fn is_tests_first(heading: &str) -> bool {
    says(&clauses(heading), TESTS_FIRST)
}
