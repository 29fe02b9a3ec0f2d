//! Telling a note that says "not done" from a sentence that only uses the word.

use super::text::{strip_word, undecorated, without_code};

const EXCUSES: [&str; 4] = ["skipped", "deferred", "n/a", "not applicable"];
/// Words that give a cause.
const CAUSES: [&str; 7] = ["because", "due", "needs", "pending", "requires", "since", "until"];
/// What else may follow an excuse that opens a clause. Before other words it is an adjective, as
/// in "skipped tests".
const CONNECTIVES: [&str; 15] = [
    "as", "but", "by", "cannot", "for", "here", "in", "manual", "no", "not", "on", "per", "the",
    "to", "with",
];
/// Words after which an excuse counts things or describes behaviour: "none skipped".
const DESCRIBING: [&str; 16] = [
    "and", "are", "as", "be", "gets", "if", "is", "never", "no", "none", "not", "nothing", "now",
    "or", "when", "zero",
];
/// How many words a note may spend on what was not done: "manual browser test skipped".
const MAX_SUBJECT_WORDS: usize = 3;

/// How often `text` uses one of the words, in any sense.
pub(super) fn mentions(text: &str) -> usize {
    let text = text.to_ascii_lowercase();
    EXCUSES.iter().map(|excuse| text.matches(excuse).count()).sum()
}

/// Whether `appended` is a note even with no punctuation to set it off: the word alone, or shouted.
pub(super) fn is_bare(appended: &str) -> bool {
    let appended = undecorated(appended);
    EXCUSES.iter().any(|excuse| {
        strip_word(appended, excuse).is_some_and(|rest| !rest.contains(char::is_alphanumeric))
            || appended.starts_with(&excuse.to_ascii_uppercase())
    })
}

/// Where the first part of `text` that is such a note begins.
pub(super) fn find(text: &str) -> Option<usize> {
    // Each replacement keeps its length, so offsets hold for `text`.
    let prose = without_code(text)
        .to_ascii_lowercase()
        .replace(" - ", " ; ")
        .replace("--", ";;")
        .replace(". ", "; ")
        .replace("not applicable", "n/a           ");
    let mut start = 0;
    for part in prose.split_inclusive(|c| "()[]:;—–→（）：".contains(c)) {
        let is_aside = start > 0;
        if is_excuse(part, is_aside) {
            return Some(start);
        }
        // One comma sets a remark off. More of them make a list: "passed, failed, skipped".
        if let Some((before, after)) = part.split_once(',')
            && !after.contains(',')
            && is_excuse(after, false)
        {
            return Some(if is_aside { start } else { before.len() + 1 });
        }
        start += part.len();
    }
    None
}

fn is_excuse(clause: &str, may_have_subject: bool) -> bool {
    fn bare(word: &str) -> &str {
        word.trim_matches(|c: char| !c.is_alphanumeric() && c != '`')
    }
    let words = clause.split_whitespace().filter(|word| !bare(word).is_empty());
    let words: Vec<&str> = words.take(MAX_SUBJECT_WORDS + 2).collect();
    let Some(index) = words.iter().position(|word| EXCUSES.contains(&bare(word))) else {
        return false;
    };
    let next = words.get(index + 1).map(|word| bare(word)).filter(|_| !words[index].ends_with(','));
    let is_verdict = next.is_none_or(|next| CAUSES.contains(&next));
    if index == 0 {
        return is_verdict || next.is_some_and(|next| CONNECTIVES.contains(&next));
    }
    let describes = |word: &&str| {
        word.ends_with(',') || DESCRIBING.contains(&bare(word)) || bare(word).parse::<u64>().is_ok()
    };
    may_have_subject
        && is_verdict
        && index <= MAX_SUBJECT_WORDS
        && !words[..index].iter().any(describes)
}
