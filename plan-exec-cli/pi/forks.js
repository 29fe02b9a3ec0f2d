// The fork tools, and the way back for their reports. The owner of a fork is the Pi session.

import { stripVTControlCharacters } from "node:util";
import { getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Container, Markdown, Text } from "@earendil-works/pi-tui";
import { Type } from "typebox";

import { json, planExec, tell } from "./cli.js";

const CREATED = "plan-exec-fork";
const REPORT = "plan-exec-fork-report";
const HEADERS = { progress: ["●", "working"], final: ["✓", "completed"], notice: ["⚠", "ended"] };

const ID = Type.String({ description: "The id that create_fork returned" });

const fork = (ctx, verb, ...words) => ["fork", verb, `--owner=pi:${ctx.sessionManager.getSessionId()}`, ...words];
const result = (text, details) => ({ content: [{ type: "text", text }], details });

const forksOfBranch = (ctx) =>
  ctx.sessionManager.getBranch().flatMap((entry) => (entry.customType === CREATED ? entry.data.id : []));

function requireOwn(ctx, id) {
  if (!forksOfBranch(ctx).includes(id)) throw new Error(`This branch of the conversation created no fork ${id}.`);
}

/** Draws a call as one line that names its fork. */
const callHeader = (tool, describe) => (args, theme) =>
  new Text(theme.fg("toolTitle", stripVTControlCharacters(`${tool} ${describe(args).filter(Boolean).join(" · ")}`)), 0, 0);

export function registerForks(pi) {
  const listen = inbox(pi);

  pi.registerTool({
    name: "create_fork",
    label: "Create fork",
    description:
      "Hand a bounded task to another agent in this directory, and carry on at once. It sees none of this " +
      "conversation. Its reports come to you as messages, and the final one wakes you, so do not poll or wait.",
    parameters: Type.Object({
      name: Type.String({ description: "One or two words of a-z joined by a hyphen, such as api-review" }),
      task: Type.String({ description: "All that the agent needs: the goal, the limits, and what to report" }),
      description: Type.String({ description: "What the work is for, in 3 to 6 words, for the user" }),
      effort: Type.Optional(
        Type.String({
          enum: ["fast", "balanced", "deep"],
          description:
            "Pick the lowest that will get it right: fast to look things up, balanced (the default) for most " +
            "work, and deep, which costs the most, only when the outcome turns on hard reasoning",
        }),
      ),
      write: Type.Optional(Type.Boolean({ description: "Let it change files; make no edits yourself until it ends" })),
    }),
    renderCall: callHeader("create_fork", ({ name, description }) => [name, description]),
    async execute(_call, { name, task, description, effort, write }, _signal, _update, ctx) {
      const flags = [`--description=${description}`, effort && `--effort=${effort}`, write && "--write"];
      const words = fork(ctx, "create", ...flags.filter(Boolean), "--", name, "-");
      const { id } = await json(words, { cwd: ctx.cwd, input: task });
      pi.appendEntry(CREATED, { id });
      listen(ctx);
      return result(`Fork ${id} is at work.`, { id });
    },
  });

  pi.registerTool({
    name: "steer_fork",
    label: "Steer fork",
    description: "Pass a note to a fork that is still at work, to correct its course or to tell it something new.",
    parameters: Type.Object({ id: ID, message: Type.String({ description: "The note" }) }),
    renderCall: callHeader("steer_fork", ({ id }) => [id]),
    async execute(_call, { id, message }, signal, _update, ctx) {
      requireOwn(ctx, id);
      const steered = await json(fork(ctx, "steer", "--", id, message), { cwd: ctx.cwd, signal });
      return result(JSON.stringify(steered), steered);
    },
  });

  pi.registerTool({
    name: "fork_status",
    label: "Fork status",
    description: "See how a fork stands and what its agent is doing. Its reports arrive without this.",
    parameters: Type.Object({
      id: ID,
      limit: Type.Optional(Type.Integer({ minimum: 1, description: "List only this many of the latest steps" })),
    }),
    renderCall: callHeader("fork_status", ({ id }) => [id]),
    renderResult({ content: [{ text }], details }, { expanded }) {
      const lines = details?.state ? [`${details.description}: ${details.state}`] : [text];
      const step = ({ at, kind, name, arguments: given }) => [at, kind, name, given].filter(Boolean).join(" ");
      if (expanded) lines.push(...(details?.activity ?? []).map(step));
      return new Text(stripVTControlCharacters(lines.join("\n")), 0, 0);
    },
    async execute(_call, { id, limit }, signal, _update, ctx) {
      requireOwn(ctx, id);
      const words = fork(ctx, "status", ...(limit ? [`--limit=${limit}`] : []), "--", id);
      const status = await json(words, { cwd: ctx.cwd, signal });
      return result(JSON.stringify(status), status);
    },
  });

  pi.registerMessageRenderer(REPORT, ({ details: { fork, description, kind, text } }, { expanded, outputPad }, theme) => {
    const [mark, state] = HEADERS[kind];
    const view = new Container();
    const header = `${mark} fork ${[fork, description].filter(Boolean).join(" · ")}: ${state}`;
    view.addChild(new Text(theme.fg(kind === "notice" ? "warning" : "accent", header), outputPad, 0));
    if (expanded) view.addChild(new Markdown(stripVTControlCharacters(text), outputPad, 0, getMarkdownTheme()));
    return view;
  });
}

/** Returns the function that follows the session's inbox afresh, from its first unacknowledged message. */
function inbox(pi) {
  let following;
  let arrived = [];
  const sent = new Set();

  const stored = (ctx) =>
    new Set(ctx.sessionManager.getEntries().flatMap((entry) => (entry.customType === REPORT ? entry.details.cursor : [])));

  async function listen(ctx) {
    following?.abort();
    const forks = forksOfBranch(ctx);
    if (forks.length === 0) return;
    const { signal } = (following = new AbortController());
    arrived = [];
    const onEvent = ({ envelope, wake, ...message }) => {
      if (signal.aborted || !message.fork) return;
      arrived.push(message.cursor);
      // The report of another branch's fork waits in the inbox until that branch is the active one.
      if (!forks.includes(message.fork) || sent.has(message.cursor) || stored(ctx).has(message.cursor)) return;
      sent.add(message.cursor);
      const report = { customType: REPORT, content: envelope, display: true, details: message };
      pi.sendMessage(report, { deliverAs: "steer", triggerTurn: wake });
    };
    const { stderr } = await planExec(["--json", ...fork(ctx, "inbox", "--follow")], { cwd: ctx.cwd, signal, onEvent });
    if (!signal.aborted) tell(ctx, `Fork reports will not arrive until /reload. ${stderr}`, "warning");
  }

  // Pi gives no receipt for a message, so only one that is in the session counts as delivered.
  pi.on("agent_settled", async (_, ctx) => {
    const safe = stored(ctx);
    let last;
    while (safe.has(arrived[0])) last = arrived.shift();
    if (last) await planExec(fork(ctx, "ack", String(last)), { cwd: ctx.cwd });
  });
  pi.on("session_start", (_, ctx) => void listen(ctx));
  pi.on("session_tree", (_, ctx) => void listen(ctx));
  pi.on("session_shutdown", () => following?.abort());
  return listen;
}
