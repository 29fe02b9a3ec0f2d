//! Reads commits and how they descend from each other.

use std::collections::HashMap;
use std::fs;

use gix::ObjectId;
use plan_exec_core::id::CommitId;
use plan_exec_core::ports::{Commit, Head, Lineage};

use super::refs::HEADS;
use super::worktree::{Worktree, typed};
use crate::error::{Doing, Result};

const ORIGIN: &str = "refs/remotes/origin/";
const WALKING: &str = "read the history";

impl Worktree {
    pub(super) fn log(&self, from: ObjectId, limit: usize) -> Result<Vec<Commit>> {
        let walk = self.repository.rev_walk([from]).first_parent_only().all().doing(WALKING)?;
        walk.take(limit).map(|step| self.commit(step.doing(WALKING)?.id)).collect()
    }

    pub(super) fn fork_point(&self, base: Option<&str>) -> Result<Option<CommitId>> {
        let bases = match base {
            Some(base) => Vec::from_iter(self.revision(base)?),
            None => self.default_branch()?,
        };
        let Some(head) = self.reference("HEAD")?.filter(|_| !bases.is_empty()) else {
            return Ok(None);
        };
        let forks = self.repository.merge_bases_many(head, &bases).doing(WALKING)?;
        forks.first().map(|fork| typed(fork.detach())).transpose()
    }

    pub(super) fn head_against(&self, tip: ObjectId) -> Result<Head> {
        Ok(Head {
            branch: self.branch()?,
            lineage: self.lineage(tip)?,
            unfinished: self.unfinished()?.map(str::to_owned),
        })
    }

    /// HEAD, if it names a commit.
    pub(super) fn head(&self) -> Result<Option<ObjectId>> {
        let Some(head) = self.reference("HEAD")? else { return Ok(None) };
        Ok(self.has_commit(head)?.then_some(head))
    }

    pub(super) fn has_commit(&self, commit: ObjectId) -> Result<bool> {
        self.repository.has_object(commit).doing(format_args!("look for commit {commit}"))
    }

    /// Whether `ancestor` is `commit` or comes before it.
    pub(super) fn contains(&self, commit: ObjectId, ancestor: ObjectId) -> Result<bool> {
        if commit == ancestor {
            return Ok(true);
        }
        Ok(self.has_commit(ancestor)?
            && self.repository.is_ancestor(ancestor, commit).doing(WALKING)?)
    }

    pub(super) fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        let tree = self.repository.find_commit(commit).and_then(|commit| commit.tree_id());
        Ok(tree.doing(format_args!("read commit {commit}"))?.detach())
    }

    fn commit(&self, id: ObjectId) -> Result<Commit> {
        let reading = format_args!("read commit {id}");
        let commit = self.repository.find_commit(id).doing(reading)?;
        Ok(Commit {
            id: typed(id)?,
            tree: typed(commit.tree_id().doing(reading)?.detach())?,
            message: commit.message_raw().doing(reading)?.to_string(),
        })
    }

    fn lineage(&self, tip: ObjectId) -> Result<Lineage> {
        Ok(match self.head()? {
            Some(head) if head == tip => Lineage::AtTip(self.commit(tip)?),
            Some(head) if self.contains(head, tip)? => Lineage::Ahead {
                first: self.commit(self.first_after(tip, head)?)?,
                head: self.commit(head)?,
            },
            _ => Lineage::Diverged,
        })
    }

    /// The oldest commit on `head`'s line of first parents that `tip` does not contain.
    fn first_after(&self, tip: ObjectId, head: ObjectId) -> Result<ObjectId> {
        let mut first_parents = HashMap::new();
        for step in self.repository.rev_walk([head]).with_hidden([tip]).all().doing(WALKING)? {
            let step = step.doing(WALKING)?;
            first_parents.insert(step.id, step.parent_ids.first().copied());
        }
        let mut first = head;
        while let Some(Some(parent)) = first_parents.remove(&first)
            && first_parents.contains_key(&parent)
        {
            first = parent;
        }
        Ok(first)
    }

    /// The heads of the default branch, here and on `origin`: either may be behind the other.
    fn default_branch(&self) -> Result<Vec<ObjectId>> {
        let named = self.referent(&format!("{ORIGIN}HEAD"))?;
        let named = named.as_deref().and_then(|name| name.strip_prefix(ORIGIN));
        let current = self.branch()?;
        for name in named.into_iter().chain(["main", "master", "trunk"]) {
            let remote = self.reference(&format!("{ORIGIN}{name}"))?;
            // On the default branch itself, what has left it is what is not pushed.
            let is_current = current.as_ref().is_some_and(|current| current.as_str() == name);
            let local = self.reference(&format!("{HEADS}{name}"))?;
            let local = local.filter(|_| !is_current || remote.is_none());
            if local.or(remote).is_some() {
                return Ok(local.into_iter().chain(remote).collect());
            }
        }
        Ok(Vec::new())
    }

    pub(super) fn unfinished(&self) -> Result<Option<&'static str>> {
        let git_dir = &self.layout.git_dir;
        let has = |name| git_dir.join(name).exists();
        Ok(if has("rebase-merge") || has("rebase-apply") {
            Some("rebase")
        } else if has("MERGE_HEAD") {
            Some("merge")
        } else if self.reference("CHERRY_PICK_HEAD")?.is_some() {
            Some("cherry-pick")
        } else if self.reference("REVERT_HEAD")?.is_some() {
            Some("revert")
        } else {
            // Between two commits of a series, only the list of those to come is left.
            let to_come = fs::read(git_dir.join("sequencer/todo")).ok();
            to_come.map(|list| if list.starts_with(b"revert") { "revert" } else { "cherry-pick" })
        })
    }
}
