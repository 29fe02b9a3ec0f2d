// As much of version 1 of the subagents bridge as a run without mishaps needs, in front of the real
// pi-subagents. `/rows` shows the rows that pi-subagents' own reader finds.

import { randomUUID } from "node:crypto";

export default function (pi) {
  const subagents = (method, params) =>
    new Promise((resolve, reject) => {
      const requestId = randomUUID();
      pi.events.on(`subagents:rpc:v1:reply:${requestId}`, (it) => (it.success ? resolve(it.data) : reject(it.error)));
      pi.events.emit("subagents:rpc:v1:request", { version: 1, requestId, method, params });
    });
  const operations = new Map();
  const methods = {
    ping: async () => ({ version: 1 }),
    async spawn({ operationId, cwd, params }) {
      operations.set(operationId, { state: "pending" });
      const { runId, asyncDir } = (await subagents("spawn", { ...params, cwd })).details;
      operations.set(operationId, { state: "found", runId, asyncDir });
      return { runId, asyncDir };
    },
    operation: async ({ operationId }) => operations.get(operationId) ?? { state: "absent" },
    async status({ params: { runId, asyncDir } }) {
      const { text } = await subagents("status", { id: runId });
      const line = (name) => text.match(new RegExp(`^${name}: (.*)`, "m"))?.[1];
      return { runId, asyncDir, text, state: line("State"), resultPath: line("Result") };
    },
    stop: ({ params }) => subagents("stop", { id: params.runId }),
  };
  pi.events.on("plan-exec:bridge:v1:request", async (request) => {
    const reply = await methods[request.method](request).then(
      (data) => ({ success: true, data }),
      ({ message }) => ({ success: false, error: { code: "upstream_error", message } }),
    );
    pi.events.emit(`plan-exec:bridge:v1:reply:${request.requestId}`, reply);
  });

  pi.registerCommand("rows", {
    async handler(subagentsDirectory, ctx) {
      const { snapshotExternalRuns } = await import(`${subagentsDirectory}/src/api/external-runs.js`);
      const { snapshotBackgroundWork } = await import(`${subagentsDirectory}/src/api/background-work.js`);
      const session = ctx.sessionManager.getSessionFile();
      ctx.ui.notify(JSON.stringify({ rows: snapshotExternalRuns(session), work: snapshotBackgroundWork([session]).items }));
    },
  });
}
