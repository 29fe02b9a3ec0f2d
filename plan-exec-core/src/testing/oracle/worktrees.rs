//! What may happen to files and commits.

use std::sync::Arc;

use camino::Utf8Path;

use super::{Oracle, Promise, task_name};
use crate::id::{CommitId, RunId};
use crate::operation::{Access, Request, Work};
use crate::ports::{PortError, Writer};
use crate::testing::Call;
use crate::testing::act::{Edit, task_of, trailer};
use crate::testing::model::{Git, Pid, SOURCE, State, Tree};

/// Ticks are the run's to clear and to put back.
fn is_same_but_for_ticks(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.replace("[x]", "[ ]") == b.replace("[x]", "[ ]")
}

impl State {
    pub(super) fn judge_place(&mut self, by: Pid, root: &Utf8Path) {
        if root.as_str() == SOURCE && !self.oracle.source_is_lent {
            self.broke(Promise::NothingIsLost, format!("p{by} touches the user's own checkout"));
        }
    }

    /// Carries out one of the engine's own writes, which the fence has let through.
    pub(in crate::testing) fn witness_write<T>(
        &mut self,
        by: Pid,
        call: Call,
        writer: &Writer,
        write: impl FnOnce(&mut Git) -> Result<T, PortError>,
    ) -> Result<T, PortError> {
        let root = &writer.place.worktree;
        self.judge_place(by, root);
        let mut running = self.operations.iter().filter(|operation| operation.is_running());
        if let Some(other) = running.find(|operation| operation.request.directory == *root) {
            let how = format!("p{by} does {call:?} while {} runs", other.request.operation);
            self.broke(Promise::OneWriter, how);
        }
        if call == Call::Stage {
            return write(&mut self.git);
        }
        if call == Call::CommitDirectly {
            let (before, result) = (self.git.head(root).cloned(), write(&mut self.git));
            if let Some(commit) =
                self.git.head(root).ok().filter(|head| before.as_ref() != Ok(head))
            {
                self.witness_commit(&writer.run, root, commit.clone(), true);
            }
            return result;
        }

        // Litter and conflict markers may go with a worktree or a ref. An agent's work may not.
        let only_work = matches!(call, Call::RemoveWorktree | Call::Forget);
        let mut before = vec![self.git.disk(root)];
        if call == Call::Forget {
            let kept = self.git.reachable(self.git.kept.values()).into_iter();
            before.extend(kept.map(|commit| self.git.tree_of(commit).clone()));
        }
        let result = write(&mut self.git);
        let after = self.git.disk(root);
        let Oracle { drafts, merged, overwritten, .. } = &self.oracle;
        let lost = before.iter().flat_map(Tree::files).find(|&(path, text)| {
            after.get(path) != Some(text)
                && if only_work { drafts.contains(text) } else { !merged.contains(text) }
                && !overwritten.contains(text)
                && !self.is_somewhere(text)
        });
        if let Some((path, _)) = lost {
            self.broke(Promise::NothingIsLost, format!("p{by} discards {path} with {call:?}"));
        }
        if call == Call::Apply {
            self.oracle.merged.extend(after.files().map(|(_, text)| text.clone()));
        }
        self.accept_offers(&writer.run);
        result
    }

    fn is_work(&self, root: &str, path: &str) -> bool {
        self.oracle.work.contains(&(root.to_owned(), path.to_owned()))
    }

    /// Whether a file with this text is on a disk, a branch or a kept ref.
    fn is_somewhere(&self, text: &Arc<str>) -> bool {
        let git = &self.git;
        let disks = git.worktrees.values().filter(|it| it.exists).map(|it| &it.disk);
        let commits = git.reachable(git.branches.values().chain(git.kept.values()));
        let mut trees = disks.chain(commits.into_iter().map(|commit| git.tree_of(commit)));
        trees.any(|tree| tree.files().any(|(_, it)| it == text || is_same_but_for_ticks(it, text)))
    }

    pub(in crate::testing) fn witness_edit(&mut self, request: &Request, edit: &Edit) {
        if request.access() == Access::Read {
            return self.oracle.void_verdicts();
        }
        if let Work::Agent(_) = request.work {
            self.oracle.dossier(&request.run).note_progress();
            if let Edit::Write(path, _) | Edit::Append(path, _) = edit
                && path.starts_with("src/")
            {
                self.oracle.drafts.extend(self.git.disk(&request.directory).get(path).cloned());
                self.oracle.work.insert((request.directory.to_string(), path.clone()));
            }
        }
    }

    /// The run has made one of its commits, which `is_pristine` if no hook changed anything.
    pub(in crate::testing) fn witness_commit(
        &mut self,
        run: &RunId,
        root: &Utf8Path,
        commit: CommitId,
        is_pristine: bool,
    ) {
        let (message, disk) = (self.git.commit(&commit).message, self.git.disk(root));
        self.oracle.has_archived |= trailer(&message, "Stage") == Some("archive");
        let Some(task) = task_of(&message) else { return };
        let tree = self.git.tree_of(&commit).clone();
        let (tracked, left_out): (Vec<_>, Vec<_>) =
            disk.differences(&tree).into_iter().partition(|path| tree.get(path).is_some());
        // A commit that lands after its run's record is gone was never accepted by anyone.
        let is_known = self.registry.runs().any(|known| known == run);
        if let Some(path) = left_out.iter().find(|path| self.is_work(root.as_str(), path)) {
            let how = format!("the commit of task {task} leaves out {path}, which an agent wrote");
            self.broke(Promise::NothingIsLost, how);
        } else if is_pristine && is_known && tracked.is_empty() && self.was_checked(root, &tree) {
            let name = task_name(trailer(&message, "Plan").map(Utf8Path::new), task);
            self.oracle.dossier(run).offered.push((name, commit));
            self.accept_offers(run);
        }
    }

    /// Whether the last script to run in a worktree, if any did, ran on `tree`.
    fn was_checked(&self, root: &Utf8Path, tree: &Tree) -> bool {
        let is_script =
            |it: &Request| it.directory == root && matches!(it.work, Work::Script { .. });
        let last = self.operations.iter().rposition(|operation| is_script(&operation.request));
        last.is_none_or(|index| self.oracle.indexes.get(&index) == Some(tree))
    }

    fn accept_offers(&mut self, run: &RunId) {
        let dossier = self.oracle.dossier(run);
        let head = dossier.branch.as_ref().and_then(|branch| self.git.branches.get(branch));
        dossier
            .accepted
            .extend(dossier.offered.extract_if(.., |(_, commit)| Some(&*commit) == head));
    }

    pub(in crate::testing) fn witness_overwrite(&mut self, before: &Tree, after: &Tree) {
        let changed = before.differences(after).into_iter();
        self.oracle.overwritten.extend(changed.filter_map(|path| before.get(path)).cloned());
    }

    pub(in crate::testing) fn witness_user(&mut self, root: &str, edit: &Edit) {
        self.oracle.void_verdicts();
        let Some(run) = self.registry.newest() else { return };
        let dossier = self.oracle.dossier(run.id());
        dossier.note_progress();
        // A commit that the run has yet to look at cannot be told from the user's doing any more.
        dossier.accepted.retain(|(_, commit)| self.git.contains(run.tip(), commit));
        let Ok(head) = self.git.head(root) else { return };
        // After an agent whose end nobody saw, there is no telling whose a commit is.
        let last = self.operations.iter().rfind(|it| it.request.directory == root);
        if last.is_some_and(|last| last.outcome.head.is_none()) {
            return;
        }
        let is_on_tip = self.git.line(head).nth(1) == Some(run.tip());
        if *edit == Edit::Commit
            && is_on_tip
            && self.git.branches.get(&run.place().branch) == Some(head)
        {
            dossier.users_commits.push(head.clone());
        }
    }
}
