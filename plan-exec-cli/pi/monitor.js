// Shows runs while they work: in the status line, and in pi-subagents.

import { basename } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { json, runsHere, tell } from "./cli.js";

const POLL_MS = 1000;
const REFUSED = 2;
const ROW_STATES = { completed: "completed", completed_with_findings: "completed", failed: "failed" };

const isAtWork = (run) => run.group === "live" || run.group === "ambiguous";

/** Returns the function that follows a run until it rests. */
export function monitor(pi, optionsFor) {
  const followed = new Map();
  let session = new AbortController();

  async function follow(ctx, id) {
    followed.get(id)?.abort();
    followed.set(id, new AbortController());
    const signal = AbortSignal.any([session.signal, followed.get(id).signal]);
    try {
      for (;;) {
        const run = await json(["status", id], { ...(await optionsFor(ctx)), signal });
        signal.throwIfAborted();
        ctx.ui.setStatus(`plan-exec ${id}`, isAtWork(run) ? `exec: ${progress(run)} · ${run.branch}` : undefined);
        showRow(ctx, id, run);
        if (!isAtWork(run)) return announce(ctx, run);
        await pause(POLL_MS, undefined, { signal, ref: false });
      }
    } catch (error) {
      if (signal.aborted) return;
      ctx.ui.setStatus(`plan-exec ${id}`, undefined);
      showRow(ctx, id, undefined);
      // A run whose record has been cleaned up is no news.
      if (error.exitCode !== REFUSED) tell(ctx, `Run ${id} cannot be followed: ${error.message}`, "warning");
    }
  }

  pi.on("session_start", (_, ctx) => {
    const { signal } = (session = new AbortController());
    // Nobody watches the Pi that is an agent of a run or of a fork.
    if (!ctx.hasUI || process.env.PLAN_EXEC_OPERATION) return;
    runsHere({ cwd: ctx.cwd, signal }).then(
      (runs) => signal.aborted || runs.filter(isAtWork).forEach((run) => follow(ctx, run.id)),
      // Whatever is wrong, `/exec` says so once it is used.
      () => {},
    );
  });
  pi.on("session_shutdown", (_, ctx) => {
    session.abort();
    for (const id of followed.keys()) showRow(ctx, id, undefined);
  });

  return follow;
}

function progress({ stage, tasks }) {
  const done = tasks.filter((task) => task.state === "done").length;
  return stage === "implementation" ? `${stage}, ${done}/${tasks.length} done` : stage;
}

function announce(ctx, { id, status, branch, summary, next_command: next }) {
  const lines = [`Run ${id} on ${branch}: ${status}.`, summary, next && `Next: ${next}`];
  tell(ctx, lines.filter(Boolean).join("\n"), status === "completed" ? "info" : "warning");
}

// One package cannot import another, so they meet in this registry, which pi-subagents validates as it reads.
function showRow(ctx, id, run) {
  const { runs } = (globalThis[Symbol.for("pi-subagents.external-runs.v2")] ??= { version: 2, runs: new Map() });
  const sessionId = ctx.sessionManager.getSessionFile() ?? ctx.sessionManager.getSessionId();
  const key = `${sessionId}\0${id}`;
  if (!run) return void runs.delete(key);
  const updatedAt = Date.parse(run.updated_at);
  runs.set(key, {
    id,
    sessionId,
    source: "plan-exec",
    label: run.plan ? basename(run.plan) : run.branch,
    state: isAtWork(run) ? "running" : (ROW_STATES[run.status] ?? "stopped"),
    currentAction: isAtWork(run) ? progress(run) : run.status,
    preview: run.summary,
    startedAt: Date.parse(run.created_at),
    updatedAt,
    ...(isAtWork(run) ? {} : { endedAt: updatedAt }),
  });
}
