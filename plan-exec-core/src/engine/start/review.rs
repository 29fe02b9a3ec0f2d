//! Reviewing a branch that no plan made.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Isolation;
use crate::Refusal;
use crate::config::Config;
use crate::engine::{Controller, Engine, Error};
use crate::run::Aim;

/// A branch to review that was made elsewhere.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    /// Any directory in the checkout whose HEAD is to be reviewed.
    pub directory: Utf8PathBuf,
    /// What HEAD is compared with. The default is the repository's default branch.
    pub base: Option<String>,
    /// In place, findings are fixed. In a worktree they are only reported, and the worktree is removed
    /// at the end.
    pub isolation: Isolation,
    /// The settings.
    pub config: Config,
}

impl Engine {
    /// Starts a review of HEAD, with no plan.
    pub async fn review(&self, review: Review) -> Result<Controller, Error> {
        let Review { directory, base, isolation, config } = review;
        let source = self.locate(&directory).await?;
        let _admission = self.store.admit().await?;
        let head = match isolation {
            Isolation::InPlace => self.ready_to_commit(&source).await?.1,
            Isolation::Worktree => self.head_of(&source).await?,
        };
        let fork_point = self.repository.fork_point(&source.root, base.as_deref()).await?;
        let base = fork_point.ok_or_else(|| base.map_or(Refusal::NoBase, Refusal::UnknownBase))?;
        if base == head.id {
            return Err(Refusal::NothingToReview.into());
        }
        let mut opening = self.opening(&source.root, &config, &base).await?;
        if opening.book.reviews.is_empty() {
            return Err(Refusal::NoReviews.into());
        }
        if isolation == Isolation::Worktree {
            opening.book.aim = Aim::Findings;
        }
        let (branch, id) = (source.branch.clone(), &opening.book.id);
        let place = self.place(&source, branch, isolation, "review", id).await?;
        self.open(opening, place, &head).await
    }
}
