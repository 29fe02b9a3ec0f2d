use async_trait::async_trait;
use camino::Utf8Path;

use super::{Ports, Result};
use crate::id::{Handle, RunId};
use crate::operation::Request;
use crate::ports::{Bridge, Claim, Observation, Tracked};
use crate::testing::Call;
use crate::testing::model::{State, Topic};

#[async_trait]
impl Bridge for Ports {
    async fn launch(&self, request: &Request) -> Result<Handle> {
        self.call(Call::Launch, |state| state.launch(self.pid, request)).await
    }

    async fn observe(&self, operation: &Tracked) -> Result<Observation> {
        self.call(Call::Observe, |state| Ok(state.observe(self.pid, operation))).await
    }

    async fn wait(&self, operation: &Tracked) -> Result<Observation> {
        let settle = |state: &mut State| state.settle(self.pid, operation).map(Ok);
        self.waiting_call(Call::Wait, Topic::Operations, settle).await
    }

    async fn stop(&self, operation: &Tracked) -> Result<()> {
        self.call(Call::Stop, |state| state.stop(self.pid, operation)).await
    }

    async fn steer(&self, operation: &Tracked, note: &str) -> Result<bool> {
        self.call(Call::Steer, |state| Ok(state.steer(self.pid, operation, note))).await
    }

    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>> {
        self.call(Call::Claims, |state| Ok(state.claims(self.pid, worktree))).await
    }

    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<()> {
        self.call(Call::Release, |state| {
            state.release(worktree, run);
            Ok(())
        })
        .await
    }
}
