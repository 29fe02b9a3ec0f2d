//! From a prompt to its response: the agent's updates, and its requests for permission.

use agent_client_protocol_schema::v1::{
    self as acp, ContentBlock, PermissionOptionKind, PromptResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome,
    SessionNotification, SessionUpdate, StopReason, ToolCallId, ToolCallStatus, ToolKind,
};
use plan_exec_core::operation::{Ending, Fault, Limit, Usage};
use serde::Deserialize;

use crate::agent::faults::fault_message;
use crate::agent::{Progress, Transcript, parse, tally};

const MAX_OPEN_EDITS: usize = 64;

#[derive(Default)]
pub(super) struct Turn {
    writes: bool,
    /// The tokens of this turn, and the cost of the whole session.
    usage: Usage,
    /// A reader's calls that would change files, and have been neither refused nor finished.
    open_edits: Vec<ToolCallId>,
}

/// Gemini and OpenCode send no token updates, and add the turn's counts to its response instead.
#[derive(Deserialize)]
struct Totals {
    usage: acp::Usage,
}

impl Turn {
    pub(super) fn new(writes: bool) -> Self {
        Self { writes, ..Self::default() }
    }

    pub(super) fn update(&mut self, notice: SessionNotification, transcript: &mut Transcript) {
        match notice.update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(content) = chunk.content {
                    transcript.goes_on_replying(&content.text);
                }
            }
            SessionUpdate::AgentThoughtChunk(_) => {
                transcript.model_speaks();
                transcript.is_doing("thinking");
            }
            SessionUpdate::ToolCall(call) => {
                transcript.model_speaks();
                transcript.uses_tool(&call.title, &call.raw_input.unwrap_or_default());
                let edits = matches!(call.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move);
                if edits && !self.writes && self.open_edits.len() < MAX_OPEN_EDITS {
                    self.open_edits.push(call.tool_call_id.clone());
                }
                self.tool_is(call.status, &call.tool_call_id, transcript);
            }
            SessionUpdate::ToolCallUpdate(update) => {
                let status = update.fields.status.unwrap_or_default();
                self.tool_is(status, &update.tool_call_id, transcript);
            }
            SessionUpdate::UsageUpdate(update) => {
                if let Some(cost) = update.cost.filter(|it| it.currency == "USD" && it.amount > 0.0)
                {
                    self.usage.cost = cost.amount.try_into().ok();
                    transcript.has_spent_with_running_cost(self.usage);
                }
            }
            SessionUpdate::TokenUsage(acp::TokenUsage { usage, .. }) => {
                self.count(&[usage.input_tokens], usage.output_tokens, transcript);
            }
            _ => {}
        }
    }

    /// A writer may do whatever it asks to, and a reader may read. Each answer holds for one call, so
    /// that the agent saves no rule.
    pub(super) fn decide(
        &mut self,
        request: RequestPermissionRequest,
        transcript: &mut Transcript,
    ) -> RequestPermissionResponse {
        let call = request.tool_call;
        let reads =
            matches!(call.fields.kind, Some(ToolKind::Read | ToolKind::Search | ToolKind::Think));
        let wanted = match self.writes || reads {
            true => PermissionOptionKind::AllowOnce,
            false => PermissionOptionKind::RejectOnce,
        };
        let chosen = request.options.into_iter().find(|option| option.kind == wanted);
        if chosen.as_ref().is_none_or(|option| option.kind != PermissionOptionKind::AllowOnce) {
            transcript.was_denied(call.fields.title.as_deref().unwrap_or("a tool"));
            transcript.tool_ended();
            self.open_edits.retain(|open| *open != call.tool_call_id);
        }
        RequestPermissionResponse::new(chosen.map_or(
            RequestPermissionOutcome::Cancelled,
            |option| {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id))
            },
        ))
    }

    pub(super) fn end(&mut self, response: &str, transcript: &mut Transcript) {
        if let Some(Totals { usage }) = parse(response)
            && (self.usage.input_tokens, self.usage.output_tokens) == (0, 0)
        {
            // Unlike an update's, this count of the input leaves out what was cached.
            let input = [usage.input_tokens, usage.cached_read_tokens, usage.cached_write_tokens];
            self.count(&input, usage.output_tokens, transcript);
        }
        transcript.concludes(match parse(response).map(|it: PromptResponse| it.stop_reason) {
            Some(StopReason::EndTurn) => Ending::Exited(0),
            Some(StopReason::MaxTurnRequests) => Ending::Limit(Limit::Turns),
            _ => Ending::Exited(1),
        });
    }

    fn count(&mut self, input: &[Option<u64>], output: Option<u64>, transcript: &mut Transcript) {
        let Usage { input_tokens, output_tokens, .. } = &mut self.usage;
        *input_tokens = tally::total(input.iter().flatten().copied().chain([*input_tokens]));
        *output_tokens = tally::total(output.into_iter().chain([*output_tokens]));
        transcript.has_spent_with_running_cost(self.usage);
    }

    fn tool_is(&mut self, status: ToolCallStatus, id: &ToolCallId, transcript: &mut Transcript) {
        if !matches!(status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
            return;
        }
        transcript.tool_ended();
        let was_an_edit = self.open_edits.extract_if(.., |open| open == id).count() > 0;
        if was_an_edit && status == ToolCallStatus::Completed {
            let message = fault_message(
                "it changed a file without asking, so it cannot review; set it to ask before it \
                 edits or runs anything, or choose another agent in [profiles.reviewer]",
            );
            transcript.advance(Progress::Doomed(Ending::Fault(Fault::Unusable { message })));
        }
    }
}
