//! Whether a run may have a worktree, which other runs, forks and the user may be using.

use camino::Utf8Path;

use super::{Engine, Error};
use crate::Refusal;
use crate::liveness::{Evidence, Verdict};
use crate::ports::{Claim, Observation};
use crate::run::{Run, Sieve};

impl Engine {
    /// Refuses a worktree in which another run may be at work. A bridge would refuse each launch there
    /// too, but between two launches only the registry knows.
    pub(super) async fn ensure_sole_tenant(&self, run: &Run) -> Result<(), Error> {
        let worktree = &run.place().worktree;
        let listing = self.list().await?;
        let listing = if run.place().is_in_place() { listing.complete()? } else { listing };
        for other in listing.runs {
            if other.id() != run.id()
                && other.place().worktree == *worktree
                && !other.status().is_final()
            {
                let evidence = self.evidence(&other).await?;
                if Verdict::of(&other, &evidence).may_be_at_work(&evidence)
                    || evidence.holder_exists
                {
                    return Err(Refusal::CheckoutBusy { other: other.id().clone() }.into());
                }
            }
        }
        for Claim { operation, .. } in self.standing_claims(worktree).await? {
            if !run.operations().any(|own| own.tracked.id == operation.id) {
                return Err(Error::Refused(match operation.run.as_str().parse() {
                    Ok(fork) => Refusal::ForkIsWriting(fork),
                    Err(_) => Refusal::CheckoutClaimed { other: operation.run },
                }));
            }
        }
        Ok(())
    }

    /// The claims on a worktree whose operations are not proven gone.
    pub(super) async fn standing_claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>, Error> {
        let mut standing = Vec::new();
        for claim in self.bridge.claims(worktree).await?.into_iter().filter(|claim| !claim.ended) {
            if !matches!(self.bridge.observe(&claim.operation).await?, Observation::Ended(_)) {
                standing.push(claim);
            }
        }
        Ok(standing)
    }

    /// A user who has switched their own checkout to other work keeps what they have not committed.
    pub(super) async fn ensure_safe_to_mend(
        &self,
        run: &Run,
        evidence: &Evidence,
    ) -> Result<(), Error> {
        let place = run.place();
        if evidence.shows_user_elsewhere(place) {
            let dirt =
                Sieve::fresh().paths_of_work(&self.repository.changes(&place.worktree).await?);
            if !dirt.is_empty() {
                return Err(Refusal::DirtyCheckout(dirt).into());
            }
        }
        Ok(())
    }
}
