//! Reading a set: which waves it has, and which of them are done. Markers and git history alone say so.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::trace::ALL_COMMITS;
use super::{Located, Start};
use crate::Refusal;
use crate::engine::{Engine, Error};
use crate::id::CommitId;
use crate::plan::Plan;
use crate::run::{Draft, Opening, Run, Set, marked_commits, wave_number};

const MAX_MARKER_BYTES: usize = 256 * 1024;
/// How the planners of sets say that a wave was added to a finished one.
const GAP_CLOSURE: &str = "<!-- gap-closure: true -->";

/// Why a wave counts as done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Marked {
    /// The commits that its marker names are in the history.
    InHistory,
    /// The default branch has its marker. A squash merge keeps that and drops the commits.
    Merged,
}

impl Located {
    /// The waves' plans by their numbers, from the checkout's root.
    fn waves(&self) -> Result<BTreeMap<u32, Utf8PathBuf>, Refusal> {
        let mut waves = BTreeMap::new();
        for name in self.set.iter().flatten() {
            let path = self.path.join(name);
            let is_clear = match wave_number(name) {
                None => true,
                Some(number) => number.is_some_and(|it| waves.insert(it, path.clone()).is_none()),
            };
            if !is_clear {
                let why =
                    "its place among the waves is unclear; give it a number of its own".into();
                return Err(Refusal::UnusableFile { path, why });
            }
        }
        if waves.is_empty() { Err(Refusal::NoWaves(self.path.clone())) } else { Ok(waves) }
    }
}

impl Engine {
    /// The waves of the set in `directory` by their numbers, as a run would read them. One that cannot
    /// be read is left out: a run refuses it, unless it is done.
    pub async fn read_waves(&self, directory: &Utf8Path) -> Result<BTreeMap<u32, Plan>, Error> {
        let (located, mut waves) = (self.locate_plan(directory).await?, BTreeMap::new());
        for (number, path) in located.waves()? {
            let draft = self.read_draft(&located.source.root.join(path), true).await;
            waves.extend(draft.map(|draft| (number, draft.plan)));
        }
        Ok(waves)
    }

    /// A run of the set from `base`, or from `tip` if it carries on a branch. Also returns whether every
    /// wave that is still to run is committed there.
    pub(super) async fn open_set(
        &self,
        located: &Located,
        tip: Option<&CommitId>,
        base: &CommitId,
        known: &[Run],
        start: &Start,
    ) -> Result<(Opening, bool), Error> {
        let root = &located.source.root;
        let mut opening = self.opening(root, &start.config, base).await?;
        for name in located.set.iter().flatten().filter(|name| wave_number(name).is_none()) {
            if name.to_ascii_lowercase().ends_with("plan.md") {
                opening.warn(format!("{name} is not run: a wave's name is `wave-N-PLAN.md`."));
            }
        }
        let (mut done, mut queued, mut marks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut all_committed, mut first_new) = (true, None);
        for (number, path) in located.waves()? {
            let marked = self.marked(located, number, tip.unwrap_or(base)).await?;
            let committed = match tip {
                Some(tip) => self.plan_at(root, tip, &path).await?,
                None => None,
            };
            let is_committed = committed.is_some();
            let draft = match (self.read_draft(&root.join(&path), true).await, committed) {
                (Ok(draft), None) => draft,
                (Ok(Draft { file, .. }), Some(plan)) => Draft { file, ..Draft::of(plan) },
                (Err(_), Some(plan)) => Draft::of(plan),
                // Nothing is asked of a wave that is done, not even that it can be read.
                (Err(_), None) if marked.is_some() => continue,
                (Err(refusal), None) => return Err(refusal.into()),
            };
            let wave =
                opening.wave(number, (path.clone(), path), &draft, &draft.plan, marked.is_some());
            marks.extend(marked);
            if marked.is_some() {
                done.push(wave);
                continue;
            }
            opening.book.config.can_run(&draft.plan)?;
            if queued.is_empty() && !is_committed {
                first_new = Some((number, draft.plan.source().contains(GAP_CLOSURE)));
            }
            all_committed &= is_committed;
            queued.insert(0, wave);
        }

        if let Some((number, says_so)) = first_new.filter(|_| !done.is_empty() && !start.gaps) {
            let has_gaps =
                self.files.resolve(&root.join(Set::gaps(&located.path))).await?.is_some();
            if says_so
                || has_gaps
                || known.iter().any(|it| located.is_subject_of(it) && it.status().is_complete())
            {
                return Err(Refusal::SetIsFinished(number).into());
            }
        }
        let is_finished = start.gaps || queued.is_empty();
        let merged =
            is_finished && !marks.is_empty() && marks.iter().all(|it| *it == Marked::Merged);
        let directory = located.path.clone();
        let set = Set { directory, done, current: None, queued, merged, gaps_filed: false };
        Ok((opening.with_set(set), all_committed))
    }

    /// Whether a wave is done for a run that starts at `commit`.
    pub(super) async fn marked(
        &self,
        located: &Located,
        wave: u32,
        commit: &CommitId,
    ) -> Result<Option<Marked>, Error> {
        let (repository, root) = (&self.repository, &located.source.root);
        let path = Set::marker(&located.path, wave);
        let marker = match repository.file_at(root, commit, &path).await? {
            Some(marker) => Some(marker),
            // Other tools commit their markers only at the end of the set.
            None => self.read_text(&root.join(&path), MAX_MARKER_BYTES).await?,
        };
        let Some(marker) = marker else { return Ok(None) };

        if let Some(shared) = repository.fork_point(root, None).await?
            && repository.file_at(root, &shared, &path).await?.is_some()
        {
            return Ok(Some(Marked::Merged));
        }
        let (log, named) =
            (repository.log(root, commit, ALL_COMMITS).await?, marked_commits(&marker));
        let is_in_history = |short: &&str| log.iter().any(|it| it.id.as_str().starts_with(short));
        Ok((!named.is_empty() && named.iter().all(is_in_history)).then_some(Marked::InHistory))
    }
}
