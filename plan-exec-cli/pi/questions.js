// The questions that plan-exec asks at a terminal, asked in Pi. Each answer becomes a flag.
//
// With no UI nothing is asked, and plan-exec takes its default or names the flag that it needs.

import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";

import { json, runsHere } from "./cli.js";

const PLANS = "docs/plans";

const CONFIRMATIONS = {
  "--same-machine": "Did this machine have that name?",
  "--adopt-current-branch": "Go on with the branch that is checked out now?",
  "--retry-task": "Has that been dealt with?",
};

function answered(answer) {
  if (!answer) throw new Error("You declined, so nothing was changed.");
  return answer;
}

async function choose(ctx, question, options) {
  return options[answered(await ctx.ui.select(question, Object.keys(options)))];
}

const has = (words, ...flags) => words.some((word) => flags.includes(word.split("=")[0]));
const namesSomething = (words) => words.length > 0 && !words[0].startsWith("-");

/** For each verb that may ask, from the words as typed to the whole command. */
export const QUESTIONS = {
  async run(ctx, words) {
    if (!words.some((word) => existsSync(resolve(ctx.cwd, word))) && !namesSomething(words)) {
      words = [...(await pickPlan(ctx)), ...words];
    }
    if (words.length > 0 && !has(words, "--worktree", "--in-place", "--help")) {
      const place = await choose(ctx, "Where should the agents work?", {
        "In a new worktree, on a new branch (your checkout stays as it is)": "--worktree",
        "In place, on the current branch": "--in-place",
      });
      words = [...words, place];
    }
    if (has(words, "--qa") && !has(words, "--yes")) {
      answered(await ctx.ui.confirm("Run this plan, with QA after each task?", words[0]));
      words = [...words, "--yes"];
    }
    return ["run", ...words];
  },

  async resume(ctx, words, options) {
    const run = await pickRun(ctx, words, options, (run) => run.group !== "live");
    if (!run) return ["resume", ...words];
    const flags = namesSomething(words) ? words.slice(1) : [...words];
    const wanted = run.next_command?.split(" ") ?? [];
    const isOpen = (flag, ...others) => wanted.includes(flag) && !has(flags, flag, ...others);
    const why = run.error ?? run.summary;
    for (const [flag, question] of Object.entries(CONFIRMATIONS)) {
      if (isOpen(flag) && answered(await ctx.ui.confirm(question, why))) flags.push(flag);
    }
    if (isOpen("--restore-plan", "--adopt-plan")) {
      const versions = { "The one that the run accepted": "--restore-plan", "The changed one": "--adopt-plan" };
      flags.push(await choose(ctx, `${why}\nWhich version of the plan should it follow?`, versions));
    }
    if (isOpen("--max-cost")) {
      const suggested = wanted[wanted.indexOf("--max-cost") + 1];
      flags.push("--max-cost", answered(await ctx.ui.input(`${why}\nWhat may the whole run cost?`, suggested)));
    }
    return ["resume", run.id, ...flags];
  },

  async stop(ctx, words, options) {
    const run = await pickRun(ctx, words, options, () => true);
    if (!run || run.finished_at) return ["stop", ...words];
    const verb = await choose(ctx, `How should ${label(run)} stop?`, {
      "Pause: the worker finishes, and the run can be resumed": "pause",
      "Cancel: the worker is stopped, and the run ends for good": "cancel",
    });
    return [verb, run.id];
  },

  async skip(ctx, words, options) {
    if (has(words, "--yes") || !has(words, "--reason") || !namesSomething(words)) return ["skip", ...words];
    const run = await json(["status", words[0]], options);
    const extent = "This covers each unpassed stage of its round, and findings stay open.";
    answered(await ctx.ui.confirm(`Waive ${run.stage}? ${extent}`, run.error ?? run.summary));
    return ["skip", ...words, "--yes"];
  },
};

async function pickPlan(ctx) {
  const directory = join(ctx.cwd, PLANS);
  const names = existsSync(directory) ? readdirSync(directory, { recursive: true }) : [];
  const plans = names.filter((name) => /\.md$/i.test(name) && !name.split(sep).includes("completed"));
  if (plans.length === 0) return [];
  return [answered(await ctx.ui.select("Which plan?", plans.sort().map((name) => join(PLANS, name))))];
}

/** The run that is named, or the unfinished one here. Among several, one that `fits`, or the user's pick. */
async function pickRun(ctx, words, options, fits) {
  if (namesSomething(words)) return json(["status", words[0]], options);
  let runs = await runsHere(options);
  // A run that is named after a flag is left to plan-exec.
  if (words.some((word) => runs.some((run) => run.id.startsWith(word)))) return undefined;
  if (runs.some(fits)) runs = runs.filter(fits);
  if (runs.length < 2) return runs[0];
  return choose(ctx, "Which run?", Object.fromEntries(runs.map((run) => [label(run), run])));
}

function label({ id, plan, branch, status }) {
  return `${id} (${plan ? basename(plan) : branch}, ${status})`;
}
