//! The labels by which other tools count their work: `Phase 2`, `T1.3`, `任务 4`, `5.`.

use crate::plan::parse::TaskLabel;
use crate::plan::text::{split_run, strip_word};

#[rustfmt::skip]
const TASK_WORDS: &[&str] = &[
    "t", "tarea", "tarefa", "tâche", "aufgabe", "attività", "zadanie", "задача", "задание",
    "итерация", "任务", "任務", "タスク", "작업", "태스크",
];
#[rustfmt::skip]
const STAGE_WORDS: &[&str] = &[
    "phase", "step", "stage", "milestone", "wave", "chunk", "part", "batch", "slice", "sprint",
    "week", "day", "story", "user story", "us", "epic", "feature", "fix", "change", "commit", "pr",
    "priority", "p", "m", "subtask", "group", "track", "workstream", "fase", "paso", "passo", "etapa",
    "étape", "schritt", "этап", "шаг", "фаза", "阶段", "階段", "步骤", "步驟", "第", "フェーズ",
    "ステップ", "단계",
];
const CJK_DIGITS: &str = "一二三四五六七八九十";

/// How surely a label marks one piece of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rank {
    /// A bare number, which the chapters of any document have.
    Number,
    /// A phase, a step or the like.
    Stage,
    Task,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Label<'a> {
    pub(super) rank: Rank,
    /// The keyword and the id, as written.
    pub(super) name: &'a str,
    pub(super) id: &'a str,
    /// The text after the id and its punctuation.
    pub(super) rest: &'a str,
}

impl<'a> Label<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        if let Some(label) = TaskLabel::read(text) {
            let is_plural = strip_word(label.name, "tasks").is_some();
            let rank = if is_plural { Rank::Stage } else { Rank::Task };
            let rest = &text[label.decoration.len() + label.name.len()..];
            return Some(Self::new(rank, label.name, label.id, rest));
        }
        let text = strip_word(text, "[x]").unwrap_or(text);
        let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`');
        let after = |words: &[&str], rank| {
            words.iter().find_map(|word| {
                let start = text.get(..word.len())?;
                let is_word = start.chars().flat_map(char::to_lowercase).eq(word.chars());
                Self::with_id(rank, text, is_word.then_some(word.len())?)
            })
        };
        after(TASK_WORDS, Rank::Task)
            .or_else(|| after(STAGE_WORDS, Rank::Stage))
            .or_else(|| Self::with_id(Rank::Number, text, 0))
    }

    /// The label that `whole` begins with, given the length of its keyword.
    fn with_id(rank: Rank, whole: &'a str, keyword: usize) -> Option<Self> {
        let text = &whole[keyword..];
        let spaced = text.trim_start_matches([' ', '-', '#']);
        let is_numeral = |c: char| c.is_ascii_digit() || CJK_DIGITS.contains(c);
        let (id, _) = split_run(spaced, |c| is_numeral(c) || c.is_ascii_alphabetic() || c == '.');
        let id = id.trim_end_matches('.');
        let rest = &spaced[id.len()..];
        let letters = id.matches(|c: char| c.is_ascii_alphabetic()).count();
        let is_numeric = id.starts_with(is_numeral) && letters <= 1;
        // After a whole word, the id may be a letter: `Phase B`.
        let is_lettered = keyword > 2
            && spaced.len() < text.len()
            && id.starts_with(|c: char| c.is_ascii_uppercase())
            && (letters == 1 || id.chars().all(|c| "IVX".contains(c)));
        // "2024 goals" and "3 ways" begin with a quantity.
        let is_quantity = rank == Rank::Number
            && !id.contains('.')
            && (id.len() > 3 || !rest.starts_with(['.', ')', ':', '、', '：', '*']));
        let name = &whole[..whole.len() - rest.len()];
        ((is_numeric || is_lettered) && !is_quantity).then(|| Self::new(rank, name, id, rest))
    }

    fn new(rank: Rank, name: &'a str, id: &'a str, rest: &'a str) -> Self {
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ".):：、-–—".contains(c));
        Self { rank, name, id, rest }
    }

    /// Whether this labels a part of what `whole` labels, as `2.1` and `2b` do for `2`.
    pub(super) fn is_part_of(&self, whole: &Self) -> bool {
        let rest = self.id.strip_prefix(whole.stem()).filter(|_| !whole.id.is_empty());
        rest.is_some_and(|rest| rest.starts_with(|c: char| !c.is_ascii_digit()))
    }

    /// Whether the id has one level, as `2` and `2.0` have.
    pub(super) fn is_whole(&self) -> bool {
        !self.stem().contains('.')
    }

    fn stem(&self) -> &'a str {
        self.id.trim_suffix(".0")
    }
}
