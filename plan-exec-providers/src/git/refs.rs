//! Reads refs: with `gix`, or with `git` where they are in a reftable, which `gix` cannot read.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gix::ObjectId;
use plan_exec_core::id::BranchName;
use plan_exec_core::ports::{Branch, PortError};

use super::layout::{Layout, real_path};
use super::process::Run;
use super::worktree::{Worktree, object_id, typed};
use crate::error::{Doing, Result};

pub(super) const HEADS: &str = "refs/heads/";

impl Worktree {
    /// What the ref with this full name points to, if it exists and is not an unborn branch.
    pub(super) fn reference(&self, name: &str) -> Result<Option<ObjectId>> {
        if self.has_reftable() {
            return self.rev_parse(name);
        }
        // Git gives up at the same depth.
        let mut name = name.to_owned();
        for _ in 0..5 {
            match self.target(&name)? {
                Some(gix::refs::Target::Object(id)) => return Ok(Some(id)),
                Some(gix::refs::Target::Symbolic(next)) => name = next.to_string(),
                None => break,
            }
        }
        Ok(None)
    }

    /// The full name of the ref that `name` stands for, if it is symbolic.
    pub(super) fn referent(&self, name: &str) -> Result<Option<String>> {
        if self.has_reftable() {
            return self.query().args(["symbolic-ref", "--quiet", name]).line_unless(1);
        }
        Ok(self.target(name)?.and_then(|target| target.try_name().map(ToString::to_string)))
    }

    /// The commit that a user means by `revision`.
    pub(super) fn revision(&self, revision: &str) -> Result<Option<ObjectId>> {
        let commit = format!("{revision}^{{commit}}");
        if self.has_reftable() {
            return self.rev_parse(&commit);
        }
        Ok(self.repository.rev_parse_single(commit.as_str()).ok().map(gix::Id::detach))
    }

    /// The branch that is checked out.
    pub(super) fn branch(&self) -> Result<Option<BranchName>> {
        Ok(self.referent("HEAD")?.and_then(|name| name.strip_prefix(HEADS).map(BranchName::new)))
    }

    pub(super) fn branches(&self, prefix: &str) -> Result<Vec<Branch>> {
        let mut checkouts = self.checkouts()?;
        let mut branches = Vec::new();
        for (name, head) in self.branch_heads()? {
            if let Some(name) = name.strip_prefix(HEADS).filter(|name| name.starts_with(prefix)) {
                let name = BranchName::new(name);
                branches.push(Branch {
                    head: typed(head)?,
                    worktree: checkouts.remove(&name),
                    name,
                });
            }
        }
        Ok(branches)
    }

    /// Refuses to move a branch under the files of another worktree.
    pub(super) fn require_free(&self, branch: &BranchName) -> Result<()> {
        match self.checkouts()?.get(branch) {
            None => Ok(()),
            Some(other) => Err(PortError::new(format!(
                "the branch {branch} is checked out at {other}; switch that to another branch first"
            ))),
        }
    }

    /// The branch of each worktree that exists.
    fn checkouts(&self) -> Result<BTreeMap<BranchName, Utf8PathBuf>> {
        let main = Self::shared(&self.git, &self.layout.common_dir)?;
        let main = main.repository.workdir().and_then(|root| root.to_owned().try_into().ok());
        let linked = self.layout.registrations()?.into_iter().map(|linked| linked.root);
        let mut checkouts = BTreeMap::new();
        for root in main.into_iter().chain(linked).chain([self.root.clone()]) {
            // Someone else's broken worktree must not stop this one.
            let (Ok(Some(layout)), Ok(Some(root))) = (Layout::of(&root), real_path(&root)) else {
                continue;
            };
            if layout.common_dir == self.layout.common_dir
                && let Ok(worktree) = Self::with_layout(&self.git, &root, layout)
                && !worktree.is_bare()
                && let Ok(Some(branch)) = worktree.branch()
            {
                checkouts.insert(branch, root);
            }
        }
        Ok(checkouts)
    }

    fn branch_heads(&self) -> Result<Vec<(String, ObjectId)>> {
        if self.has_reftable() {
            let format = "--format=%(refname) %(objectname)";
            let listing = self.query().args(["for-each-ref", format, HEADS]).line()?;
            let pairs = listing.lines().filter_map(|line| line.split_once(' '));
            return pairs.map(|(name, id)| Ok((name.to_owned(), object_id(id)?))).collect();
        }
        let references = self.repository.references().doing("list the branches")?;
        // Like git, pass over a ref that is broken.
        let branches = references.local_branches().doing("list the branches")?.flatten();
        Ok(branches.filter_map(|it| Some((it.name().to_string(), it.try_id()?.detach()))).collect())
    }

    fn has_reftable(&self) -> bool {
        self.layout.common_dir.join("reftable").is_dir()
    }

    fn target(&self, name: &str) -> Result<Option<gix::refs::Target>> {
        let found = self.repository.try_find_reference(name).doing(format_args!("read {name}"))?;
        // The search also takes `name` for short, and would find a branch called MERGE_HEAD.
        Ok(found.filter(|found| found.name().as_bstr() == name).map(|found| found.detach().target))
    }

    fn rev_parse(&self, revision: &str) -> Result<Option<ObjectId>> {
        let arguments = ["rev-parse", "--quiet", "--verify", "--end-of-options", revision];
        self.query().args(arguments).line_unless(1)?.map(object_id).transpose()
    }
}
