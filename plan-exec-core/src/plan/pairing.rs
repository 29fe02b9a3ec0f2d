//! Finding each item of one version of a task in another version.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::Item;
use super::text::wording;

/// How many places to either side a reworded item is looked for, which keeps pairing linear.
const REACH: usize = 16;
/// How many words of an item are compared.
const MAX_WORDS: usize = 64;

/// The percentage of their words that two texts must share to be the same item.
#[derive(Clone, Copy)]
pub(super) enum Likeness {
    /// For following an item through an agent's edit.
    Loose = 50,
    /// For carrying a tick over, where a wrong pair would skip work.
    Close = 70,
}

/// For each of `old`, the item of `new` that it became. No item of `new` is used twice.
pub(super) fn pair<'a>(old: &[Item], new: &'a [Item], needed: Likeness) -> Vec<Option<&'a Item>> {
    let mut pairs = pair_equal(old, new, |item| wording(&item.text));
    let mut taken: BTreeSet<usize> = pairs.iter().flatten().copied().collect();
    let spare: Vec<_> = (0..new.len())
        .filter(|index| !taken.contains(index))
        .map(|index| (index, words(&new[index].text)))
        .collect();

    let unpaired = (0..old.len()).filter(|&index| pairs[index].is_none());
    let mut candidates = Vec::new();
    for (rank, from) in unpaired.enumerate() {
        let old_words = words(&old[from].text);
        for (to, new_words) in spare.iter().skip(rank.saturating_sub(REACH)).take(2 * REACH + 1) {
            let shared = old_words.intersection(new_words).count();
            let likeness = 200 * shared / (old_words.len() + new_words.len()).max(1);
            // An item keeps all its words under a note of any length.
            let annotated = shared > 0 && shared == old_words.len();
            if annotated || likeness >= needed as usize {
                candidates.push((std::cmp::Reverse((annotated, shared, likeness)), from, *to));
            }
        }
    }
    candidates.sort_unstable();
    for (_, from, to) in candidates {
        if pairs[from].is_none() && taken.insert(to) {
            pairs[from] = Some(to);
        }
    }
    pairs.into_iter().map(|index| index.map(|index| &new[index])).collect()
}

/// The same pairs seen from the other side: each of `new`, with the item of `old` that it was.
pub(super) fn origins<'a>(
    old: &'a [Item],
    new: &'a [Item],
) -> impl Iterator<Item = (&'a Item, Option<&'a Item>)> {
    let by_offset: BTreeMap<_, _> = std::iter::zip(pair(old, new, Likeness::Loose), old)
        .filter_map(|(new, old)| Some((new?.tick_offset, old)))
        .collect();
    new.iter().map(move |item| (item, by_offset.get(&item.tick_offset).copied()))
}

/// For each of `old`, the index in `new` with the same key. Equal keys are paired in order.
pub(super) fn pair_equal<T>(
    old: &[T],
    new: &[T],
    key: impl Fn(&T) -> String,
) -> Vec<Option<usize>> {
    let mut by_key = BTreeMap::<_, VecDeque<_>>::new();
    for (index, value) in new.iter().enumerate() {
        by_key.entry(key(value)).or_default().push_back(index);
    }
    old.iter().map(|value| by_key.get_mut(&key(value))?.pop_front()).collect()
}

fn words(text: &str) -> BTreeSet<String> {
    // Chinese and Japanese put no space between words, so each character stands for one.
    let is_ideograph = |c: char| ('\u{3040}'..='\u{9fff}').contains(&c);
    text.split(|c: char| !c.is_alphanumeric())
        .flat_map(|word| word.split_inclusive(is_ideograph))
        .take(MAX_WORDS)
        .map(str::to_lowercase)
        .collect()
}
