// Shows runs while they work: in the status line, and in pi-subagents.

import { setTimeout as pause } from "node:timers/promises";

import { json, runsHere, tell } from "./cli.js";
import { offerBackgroundWork, removeRow, showRow } from "./subagents.js";

const POLL_MS = 1000;
const REFUSED = 2;

const isAtWork = (run) => run.group === "live" || (run.group === "ambiguous" && run.status !== "failed");

/** Returns the function that follows a run until it rests. */
export function monitor(pi, optionsFor) {
  const followed = new Map();
  let session = new AbortController();
  offerBackgroundWork();

  async function follow(ctx, id) {
    followed.get(id)?.abort();
    followed.set(id, new AbortController());
    const signal = AbortSignal.any([session.signal, followed.get(id).signal]);
    try {
      for (let group = "live"; ; ) {
        const run = await json(["status", id], { ...(await optionsFor(ctx)), signal });
        signal.throwIfAborted();
        ctx.ui.setStatus(`plan-exec ${id}`, isAtWork(run) ? `exec: ${progress(run)} · ${run.branch}` : undefined);
        showRow(ctx, run, isAtWork(run) && progress(run));
        if (!isAtWork(run)) return announce(ctx, run);
        // As when its controller has died under a worker that goes on.
        if (run.group === "ambiguous" && group === "live") announce(ctx, run);
        group = run.group;
        await pause(POLL_MS, undefined, { signal, ref: false });
      }
    } catch (error) {
      if (signal.aborted) return;
      ctx.ui.setStatus(`plan-exec ${id}`, undefined);
      removeRow(ctx, id);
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
    for (const id of followed.keys()) removeRow(ctx, id);
  });

  return follow;
}

function progress({ group, situation, stage, tasks }) {
  if (group === "ambiguous") return `${stage}, ${situation.replaceAll("_", " ")}`;
  const done = tasks.filter((task) => task.state === "done").length;
  return stage === "implementation" ? `${stage}, ${done}/${tasks.length} done` : stage;
}

function announce(ctx, { id, status, branch, summary, next_command: next }) {
  const lines = [`Run ${id} on ${branch}: ${status}.`, summary, next && `Next: ${next}`];
  tell(ctx, lines.filter(Boolean).join("\n"), status === "completed" ? "info" : "warning");
}
