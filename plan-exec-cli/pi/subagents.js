// What pi-subagents knows of runs. One package cannot import another, so they meet in two registries,
// which pi-subagents validates as it reads.

import { basename } from "node:path";

const SOURCE = "plan-exec";
const ROW_STATES = { completed: "completed", completed_with_findings: "completed", failed: "failed" };

const registry = (name, empty) => (globalThis[Symbol.for(`pi-subagents.${name}`)] ??= empty);
const rows = () => registry("external-runs.v2", { version: 2, runs: new Map() }).runs;
const sessionOf = (ctx) => ctx.sessionManager.getSessionFile() ?? ctx.sessionManager.getSessionId();
const rowKey = (ctx, id) => `${sessionOf(ctx)}\0${id}`;

/** `doing` is false for a run that rests. */
export function showRow(ctx, run, doing) {
  const updatedAt = Date.parse(run.updated_at);
  rows().set(rowKey(ctx, run.id), {
    id: run.id,
    sessionId: sessionOf(ctx),
    source: SOURCE,
    label: run.plan ? basename(run.plan) : run.branch,
    state: doing ? "running" : (ROW_STATES[run.status] ?? "stopped"),
    currentAction: doing || run.status,
    preview: run.summary,
    startedAt: Date.parse(run.created_at),
    updatedAt,
    ...(doing ? {} : { endedAt: updatedAt }),
  });
}

export function removeRow(ctx, id) {
  rows().delete(rowKey(ctx, id));
}

/** Lets the model wait for the running rows, with `bg_wait`. After a reload this replaces its older self. */
export function offerBackgroundWork() {
  const isRunning = (row) => row.source === SOURCE && row.state === "running";
  const listActiveWork = () => [...rows().values()].filter(isRunning).map(({ id, sessionId }) => ({ id, sessionId }));
  registry("background-work.v1", { version: 1, providers: new Map() }).providers.set(SOURCE, { name: SOURCE, listActiveWork });
}
