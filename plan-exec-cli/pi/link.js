// What plan-exec needs to reach back into this Pi: the relay, and the place of the task list.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

import { tell } from "./cli.js";
import { openRelay } from "./relay.js";

/** Returns the function that gives the options of a command. Its first call opens the relay. */
export function link(pi) {
  // The same path after a reload lets a run that is under way find the relay again.
  const socket = join(getAgentDir(), "plan-exec", `${process.pid}.sock`);
  let opening;

  pi.on("session_shutdown", async () => {
    (await opening)?.();
    opening = undefined;
  });

  return async (ctx) => {
    opening ??= openRelay(pi.events, socket).catch((error) =>
      tell(ctx, `plan-exec cannot use Fusion or the subagents bridge: ${error.message}`, "warning"),
    );
    const version = versionOfPiTasks(pi);
    const tasks = {
      version,
      workspace: ctx.cwd,
      session: ctx.sessionManager.getSessionId(),
      agent_directory: getAgentDir(),
      chosen_list: process.env.PI_TASKS,
    };
    const variables = { PLAN_EXEC_PI_TASKS: version && JSON.stringify(tasks) };
    return { cwd: tasks.workspace, variables: { ...variables, PLAN_EXEC_PI_RELAY: (await opening) && socket } };
  };
}

/** The version of the package that supplies `TaskCreate`, if that is pi-tasks. */
function versionOfPiTasks(pi) {
  let path = pi.getAllTools().find((tool) => tool.name === "TaskCreate")?.sourceInfo.path ?? "/";
  for (; path !== dirname(path); path = dirname(path)) {
    const manifest = join(path, "package.json");
    if (!existsSync(manifest)) continue;
    const { name, version } = JSON.parse(readFileSync(manifest, "utf8"));
    return name === "@tintinweb/pi-tasks" ? version : undefined;
  }
}
