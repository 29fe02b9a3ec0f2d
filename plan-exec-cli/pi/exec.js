// The `/exec` command: from what the user typed to a plan-exec command, and back.

import { existsSync } from "node:fs";
import { resolve } from "node:path";

import { planExec, tell } from "./cli.js";
import { QUESTIONS } from "./questions.js";

const HELP = `/exec [PLAN] [FLAGS]          Run a plan; with none, pick one from docs/plans
/exec status [RUN]            Show every run and the one thing it needs next, or one run in detail
/exec resume [RUN]            Continue a run that is paused, has failed or has lost its controller
/exec stop [RUN]              Pause or cancel a run
/exec steer [RUN] TEXT        Pass a note to a run's agents
/exec skip RUN --reason TEXT  Waive a review that cannot finish, and go on
/exec cleanup [RUN] [--apply] Delete the records of old runs; worktrees and branches stay
Each takes the flags of the command line; add --help to see them.`;

const VERBS = ["status", "resume", "stop", "steer", "skip", "cleanup", "help"];
const UNLISTED = ["run", "pause", "cancel", "check", "doctor", "runs", "setup", "start"];
const ALIASES = { adopt: "resume", "--help": "help" };
const DRIVING = ["run", "resume", "skip"];

export function registerExec(pi, optionsFor, follow) {
  pi.registerCommand("exec", {
    description: "Run a Markdown plan through coding agents to a verified, reviewed branch",
    getArgumentCompletions: (typed) =>
      VERBS.filter((verb) => verb.startsWith(typed)).map((verb) => ({ value: verb, label: verb })),
    async handler(typed, ctx) {
      let [verb, ...words] = read(typed, ctx.cwd);
      if (verb === "help") return tell(ctx, HELP);
      try {
        const options = await optionsFor(ctx);
        const wantsHelp = words.includes("--help");
        if (ctx.hasUI && !wantsHelp && QUESTIONS[verb]) [verb, ...words] = await QUESTIONS[verb](ctx, words, options);
        if (DRIVING.includes(verb) && !wantsHelp) return follow(ctx, await drive(ctx, verb, words, options));
        const { code, stdout, stderr } = await planExec([verb, ...words], options);
        tell(ctx, stderr + stdout, code === 0 ? "info" : "error");
      } catch (error) {
        tell(ctx, error.message, "error");
      }
    },
  });
}

/** Returns the run's id once it is under way. It goes on whatever becomes of Pi. */
async function drive(ctx, verb, words, options) {
  if (verb === "skip") {
    // It has no --detach, so its first event is the sign that the waiver was taken.
    return new Promise((resolve, reject) => {
      const onEvent = (event) => event.run && resolve(event.run);
      planExec(["--json", verb, ...words], { ...options, onEvent }).then(({ stderr }) => reject(new Error(stderr)));
    });
  }
  const { code, stdout, stderr } = await planExec([verb, ...words, "--detach"], options);
  if (code !== 0) throw new Error(stderr);
  tell(ctx, stderr);
  return stdout.trim();
}

/** The verb and its words. Quotes group words, and no shell ever sees them. */
function read(typed, cwd) {
  const words = [...typed.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)/g)].map((it) => it[1] ?? it[2] ?? it[3]);
  const first = Object.hasOwn(ALIASES, words[0]) ? ALIASES[words[0]] : words[0];
  const [verb, rest] = [...VERBS, ...UNLISTED].includes(first) ? [first, words.slice(1)] : ["run", words];
  // Unquoted, a reason or a path with spaces runs up to the next flag.
  const joinFrom = (start, fits) => {
    const length = [...rest.slice(start), "--"].findIndex((word) => word.startsWith("--"));
    const text = length > 0 && fits(rest.slice(start, start + length).join(" "));
    if (text) rest.splice(start, length, text);
  };
  for (const flag of ["--reason", "--note"]) if (rest.includes(flag)) joinFrom(rest.indexOf(flag) + 1, String);
  if (verb === "steer") joinFrom(/^[0-9a-f]{12}$/.test(rest[0]) ? 1 : 0, String);
  // Pi completes a path after an @.
  if (verb === "run") joinFrom(0, (path) => [path, path.replace(/^@"?|"$/g, "")].find((it) => existsSync(resolve(cwd, it))));
  return [verb, ...rest];
}
