use std::sync::Arc;

use async_trait::async_trait;
use camino::Utf8Path;

use super::{Bridge, Claim, Observation, PortError, Tracked};
use crate::config::Fusion;
use crate::id::{Handle, RunId};
use crate::operation::{Request, Role, Work};

/// A service that runs a whole fusion review, panel and judge, as one operation.
///
/// It takes the place of the panel in the config, which should then be empty. Its outcome's reply is
/// read as a verdict, so put nothing there but output that the service has validated, and end with
/// anything but exit code 0 if there is none. [`WithReviewProvider`] connects one to a run.
#[async_trait]
pub trait ReviewProvider: Send + Sync {
    /// Starts the review, or declines it. A repeated request gets the first answer.
    ///
    /// Decline only if the review certainly does not run: a reviewer then starts under the same id.
    /// After a timeout, return an error, and let [`Self::wait`] find out.
    async fn offer(&self, request: &Request) -> Result<Option<Handle>, PortError>;

    /// As [`Bridge::observe`], or `None` for an operation that it did not take.
    async fn observe(&self, operation: &Tracked) -> Result<Option<Observation>, PortError>;

    /// As [`Bridge::wait`], or `None` for an operation that it did not take and now never will.
    async fn wait(&self, operation: &Tracked) -> Result<Option<Observation>, PortError>;

    /// As [`Bridge::stop`]. An operation that it did not take is no error.
    async fn stop(&self, operation: &Tracked) -> Result<(), PortError>;
}

/// A bridge that offers each fusion review to a [`ReviewProvider`] first.
pub struct WithReviewProvider {
    /// Gets the fusion reviews.
    pub provider: Arc<dyn ReviewProvider>,
    /// Gets everything else, and the reviews that the provider declines.
    pub bridge: Arc<dyn Bridge>,
}

const MARK: &str = "review-provider:";

/// The operation as the provider knows it, unless its handle shows that it is the bridge's.
fn as_offered(operation: &Tracked) -> Option<Tracked> {
    let handle = match &operation.handle {
        Some(handle) => Some(Handle::new(handle.as_str().strip_prefix(MARK)?)),
        None => None,
    };
    Some(Tracked { handle, ..operation.clone() })
}

/// The bridge never had a review that the provider took, and would call that a proof.
fn forgotten(offered: &Tracked) -> Option<Observation> {
    let reason = "the review provider has forgotten a review that it took";
    offered.handle.as_ref().map(|_| Observation::Unprovable(reason.to_owned()))
}

#[async_trait]
impl Bridge for WithReviewProvider {
    async fn launch(&self, request: &Request) -> Result<Handle, PortError> {
        if let Work::Agent(call) = &request.work
            && (call.role, call.stage.as_str()) == (Role::Reviewer, Fusion::STAGE)
            && let Some(handle) = self.provider.offer(request).await?
        {
            return Ok(Handle::new(format!("{MARK}{handle}")));
        }
        self.bridge.launch(request).await
    }

    async fn observe(&self, operation: &Tracked) -> Result<Observation, PortError> {
        if let Some(offered) = as_offered(operation)
            && let Some(seen) =
                self.provider.observe(&offered).await?.or_else(|| forgotten(&offered))
        {
            return Ok(seen);
        }
        self.bridge.observe(operation).await
    }

    async fn wait(&self, operation: &Tracked) -> Result<Observation, PortError> {
        if let Some(offered) = as_offered(operation)
            && let Some(seen) = self.provider.wait(&offered).await?.or_else(|| forgotten(&offered))
        {
            return Ok(seen);
        }
        self.bridge.wait(operation).await
    }

    async fn stop(&self, operation: &Tracked) -> Result<(), PortError> {
        if let Some(offered) = as_offered(operation) {
            self.provider.stop(&offered).await?;
            if offered.handle.is_some() {
                return Ok(());
            }
        }
        self.bridge.stop(operation).await
    }

    async fn steer(&self, operation: &Tracked, note: &str) -> Result<bool, PortError> {
        self.bridge.steer(operation, note).await
    }

    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>, PortError> {
        self.bridge.claims(worktree).await
    }

    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<(), PortError> {
        self.bridge.release(worktree, run).await
    }
}
