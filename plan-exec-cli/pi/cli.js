// The only way to the plan-exec command, which holds every rule.

import { spawn } from "node:child_process";
import { realpathSync } from "node:fs";

const MISSING = "plan-exec is not on PATH; install it with `cargo install --locked --path plan-exec-cli`";

/**
 * Starts plan-exec. `onEvent` gets each line of its output, as JSON. The promise never rejects.
 *
 * With a session of its own, a command that drives a run outlasts Pi and its terminal.
 */
export function planExec(words, { cwd, variables, input, signal, onEvent }) {
  const env = { ...process.env, ...variables, NO_COLOR: "1", CLICOLOR_FORCE: undefined };
  const child = spawn("plan-exec", words, { cwd, env, signal, detached: true });
  // A command that is refused need not read its input.
  child.stdin.on("error", () => {}).end(input);
  const said = { stdout: "", stderr: "" };
  for (const name in said) child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
  if (onEvent) {
    child.stdout.on("data", () => {
      const lines = said.stdout.split("\n");
      said.stdout = lines.pop();
      for (const line of lines) onEvent(JSON.parse(line));
      // A command that goes on after it has answered must not keep Pi from exiting.
      for (const handle of [child, child.stdout, child.stderr]) handle.unref();
    });
  }
  return new Promise((resolve) => {
    child.on("error", (error) => resolve({ code: null, stdout: "", stderr: error.code === "ENOENT" ? MISSING : error.message }));
    child.on("close", (code) => resolve({ code, ...said }));
  });
}

/** The result of a command, or an error in its own words that has its `exitCode`. */
export async function json(words, options) {
  const { code, stdout, stderr } = await planExec(["--json", ...words], options);
  if (code !== 0) throw Object.assign(new Error(stderr.trim().replace(/^error: /, "")), { exitCode: code });
  return JSON.parse(stdout);
}

/** The unfinished runs that were started from this directory's checkout, or that work in it. */
export async function runsHere(options) {
  const here = `${realpathSync(options.cwd)}/`;
  const isHere = (run) => [run.source, run.worktree].some((root) => here.startsWith(`${root}/`));
  return (await json(["status", "--all"], options)).runs.filter((run) => !run.finished_at && isHere(run));
}

/** Tells the user something, with each command that it names as they would type it here. */
export function tell(ctx, text, level = "info") {
  const verbs = /(?<![\w/-])plan-exec (?=(run|status|resume|stop|pause|cancel|skip|cleanup|steer|doctor)\b)/g;
  const message = text.trim().replace(verbs, "/exec ");
  if (ctx.hasUI) ctx.ui.notify(message, level);
  else console.error(message);
}
