//! The names that a new run needs: its branch, its worktree, and its plan's place in the archive.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Isolation, Located};
use crate::Refusal;
use crate::engine::{Engine, Error};
use crate::id::{BranchName, CommitId, RunId};
use crate::ports::{Place, Source};
use crate::run::PlanRecord;
use crate::text::slug;

pub(super) const BRANCH_PREFIX: &str = "plan-exec";

impl Engine {
    /// The run's id is part of each name, so none is ever taken.
    pub(super) async fn place(
        &self,
        source: &Source,
        current: Option<BranchName>,
        isolation: Isolation,
        title: &str,
        run: &RunId,
    ) -> Result<Place, Error> {
        let (worktree, branch) = match isolation {
            Isolation::InPlace => (source.root.clone(), current.ok_or(Refusal::DetachedHead)?),
            Isolation::Worktree => {
                // Git cannot have both a branch and a directory of branches under one name.
                let branches = self.repository.branches(&source.root, BRANCH_PREFIX).await?;
                let is_a_branch =
                    branches.iter().any(|branch| branch.name.as_str() == BRANCH_PREFIX);
                let (name, joint) = (slug(title), if is_a_branch { '-' } else { '/' });
                let project = slug(source.root.file_name().unwrap_or_default());
                let branch = BranchName::new(format!("{BRANCH_PREFIX}{joint}{name}-{run:.6}"));
                (self.worktrees.join(format!("{project}-{name}-{run}")), branch)
            }
        };
        Ok(Place {
            repository: source.repository.clone(),
            source: source.root.clone(),
            worktree,
            branch,
        })
    }

    /// `completed/NAME` beside the plan, or `NAME-2` and so on if an earlier plan has that place. A plan
    /// that is in `completed/` already stays where it is.
    pub(super) async fn free_archive_path(
        &self,
        located: &Located,
        base: &CommitId,
    ) -> Result<Utf8PathBuf, Error> {
        let (root, path) = (&located.source.root, &located.path);
        if path.parent().and_then(Utf8Path::file_name) == Some("completed") {
            return Ok(path.clone());
        }
        let stem = path.file_stem().unwrap_or_default();
        let extension = path.extension().map_or_default(|it| format!(".{it}"));
        let mut candidate = PlanRecord::completed_path(path);
        for number in 2u64.. {
            if self.files.resolve(&root.join(&candidate)).await?.is_none()
                && self.repository.file_at(root, base, &candidate).await?.is_none()
            {
                break;
            }
            candidate.set_file_name(format!("{stem}-{number}{extension}"));
        }
        Ok(candidate)
    }
}
