// Stands in for a Pi that has the subagents bridge and Fusion installed, behind the real relay.
//
//   node stand-in.mjs RELAY_MODULE DIRECTORY PACKAGE...      the packages are v1, v2, unfit-v2 and fusion
//
// It runs each prompt as a shell script, or pipes it to the script in DIRECTORY/agent if that exists.
// Each request is logged to `requests`, and `quirks.json` makes it misbehave. It ends when its input does.

import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const [relay, directory, ...packages] = process.argv.slice(2);
const at = (name) => `${directory}/${name}`;
const load = (name) => (fs.existsSync(at(name)) ? JSON.parse(fs.readFileSync(at(name))) : {});
const save = (name, value) => fs.writeFileSync(at(name), JSON.stringify(value));
const quirks = () => load("quirks.json");
const bus = new EventEmitter();
const running = new Map();

function refuse(code, message = code) {
  throw { code, message };
}

function listen(channel, methods) {
  bus.on(`${channel}:request`, (request) => {
    const { method, requestId } = request;
    const quirk = quirks()[method];
    fs.appendFileSync(at("requests"), `${JSON.stringify(request)}\n`);
    if (quirk === "unheard") return;
    let reply;
    try {
      reply = { success: true, data: quirk?.error ? refuse(quirk.error) : (quirk?.data ?? methods[method](request)) };
    } catch (error) {
      if (error instanceof Error) throw error;
      reply = { success: false, error };
    }
    if (quirk !== "unanswered") bus.emit(`${channel}:reply:${requestId}`, reply);
  });
}

function work(id, cwd, prompt, ended) {
  const script = fs.existsSync(at("agent")) ? fs.readFileSync(at("agent"), "utf8") : prompt;
  const child = spawn("sh", ["-c", script], { cwd, detached: true });
  const said = { stdout: "", stderr: "" };
  child.stdin.on("error", () => {}).end(prompt);
  for (const name in said) child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
  running.set(id, child);
  child.on("close", (code) => {
    running.delete(id);
    ended(code, said);
  });
}

function kill(id) {
  try {
    if (running.has(id)) process.kill(-running.get(id).pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

// pi-subagents: a directory for each child, which outlasts a restart.

function startChild(cwd, task) {
  const runId = randomUUID();
  fs.mkdirSync(at(runId));
  save(`${runId}/status.json`, { state: "running", lastActivityAt: Date.now() });
  work(runId, cwd, task, (code, { stdout, stderr }) => {
    const state = { 0: "complete", null: "stopped" }[code] ?? "failed";
    const totalCost = { inputTokens: 100, outputTokens: 20, costUsd: 0.25 };
    save(`${runId}/status.json`, { state, error: stderr, timedOut: quirks().timedOut, totalCost, artifactsDir: directory });
    fs.writeFileSync(at(`${runId}_worker_output.md`), stdout);
    if (!quirks().resultDelivered) save(`${runId}/result.json`, { summary: "Ran", results: [{ output: stdout }] });
    const proof = { version: 1, runId, runnerProcessInstanceId: "r", state: "observed", observedAt: Date.now(), instances: [] };
    save(`${runId}/process-terminal.json`, { ...proof, ...quirks().processProof });
  });
  return { runId, asyncDir: at(runId) };
}

function childStatus({ params: { runId } }) {
  const { state, error } = load(`${runId}/status.json`);
  const text = `Run: ${runId}\nState: ${state}${error ? `\nError: ${error}` : ""}\nOutput: 401 rate limit`;
  return { runId, state, text, asyncDir: at(runId), resultPath: at(`${runId}/result.json`) };
}

function digest({ cwd, params }) {
  const sorted = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return `sha256:${createHash("sha256").update(JSON.stringify({ cwd, params }, sorted)).digest("hex")}`;
}

function spawnOnce(known, request) {
  const { operationId, cwd, params } = request;
  if (!params.agent || !params.task) refuse("invalid_request", "agent and task are required");
  known[operationId] ??= { requestDigest: digest(request), ...startChild(cwd, params.task) };
  const { runId, requestDigest } = known[operationId];
  return runId && requestDigest === digest(request) ? known[operationId] : refuse("invalid_request", "the id is taken");
}

if (packages.includes("v1")) {
  const known = {};
  listen("plan-exec:bridge:v1", {
    ping: () => ({ version: 1 }),
    spawn: (request) => spawnOnce(known, request),
    operation: ({ operationId: id }) => (known[id] ? { state: "found", ...known[id] } : { state: "absent" }),
    status: childStatus,
    stop: ({ params: { runId } }) => (kill(runId), { runId, state: "stopping" }),
  });
}

// Saves a client the wait for an answer that a bridge with only version 1 never gives.
if (packages.includes("unfit-v2")) listen("plan-exec:bridge:v2", { ping: () => ({ version: 2, capabilities: {} }) });

if (packages.includes("v2")) {
  const known = load("journal.json");
  const owned = (method) => (request) => {
    const { operationId, owner } = request;
    if (owner?.kind !== "pi-plan-exec" || !owner.runId || owner.key !== operationId) refuse("invalid_request", "bad owner");
    const data = method(request, known[operationId]);
    save("journal.json", known);
    return { operationId, requestDigest: owner.requestDigest, ...data };
  };
  const one = { version: 1 };
  listen("plan-exec:bridge:v2", {
    ping: () => ({
      version: 2,
      protocol: "plan-exec-bridge",
      capabilities: { workflowScriptSpawn: true, durableOperationLookup: one, processTerminalProof: one },
    }),
    spawn: owned((request) =>
      request.owner.requestDigest === digest(request) ? spawnOnce(known, request) : refuse("invalid_request", "bad digest"),
    ),
    operation: owned((_, entry) => (entry?.runId ? { state: "found", ...entry } : { state: "absent" })),
    cancelOperation: owned(({ operationId }, entry) => {
      known[operationId] ??= {};
      kill(entry?.runId);
      return { state: "cancelled", cancellationRequested: true, neverStarted: !entry?.runId, replaySafe: false };
    }),
    status: (request) => {
      const { runId } = request.params;
      const child = load(`${runId}/process-terminal.json`);
      const closed = { state: "observed", dispatchClosed: true, observedAt: child.observedAt, children: [child] };
      const proof = { version: 1, kind: "workflow", runId, state: "pending", ...(child.runId && closed) };
      return { ...childStatus(request), workflowTerminalProof: { ...proof, ...quirks().workflowProof } };
    },
  });
}

if (packages.includes("fusion")) {
  const runs = {};
  const find = ({ params }) => runs[params.operationId] ?? refuse("not_found");
  listen("fusion:rpc:v1", {
    ping: () => ({ pong: true, version: 1 }),
    start: ({ params: { operationId, prompt, cwd, outputContract: contract } }) => {
      if (runs[operationId]) return { operationId, replayed: true, run: runs[operationId].run };
      if (Object.values(runs).some(({ run }) => !run.terminal)) refuse("busy");
      const run = { runId: randomUUID(), operationId, phase: "panel", terminal: false };
      runs[operationId] = { run };
      // The adapter's own first line is no shell.
      work(run.runId, cwd, prompt.replace(/.*\n/, ""), (code, { stdout, stderr }) => {
        const phase = { 0: "done", null: "cancelled" }[code] ?? "failed";
        Object.assign(run, { phase, terminal: true, report: stdout, error: stderr || undefined });
        // Nothing is validated here, so that the adapter has to.
        Object.assign(runs[operationId], { callerOutput: { contract, output: stdout } }, quirks().fusionResult);
      });
      return { operationId, replayed: false, run };
    },
    status: (request) => ({ run: find(request).run }),
    result: (request) => (find(request).run.terminal ? find(request) : refuse("not_ready")),
    cancel: (request) => (kill(find(request).run.runId), { cancelled: true }),
  });
}

const { openRelay } = await import(pathToFileURL(relay));
const events = {
  emit: (channel, data) => bus.emit(channel, data),
  on: (channel, handler) => (bus.on(channel, handler), () => bus.off(channel, handler)),
};
await openRelay(events, at("relay/socket"));
console.log("ready");
process.stdin.resume().on("end", () => {
  for (const id of running.keys()) kill(id);
  process.exit();
});
