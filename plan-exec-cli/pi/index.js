// plan-exec inside Pi: the `/exec` command and the fork tools. Every rule is in the plan-exec command.

import { registerExec } from "./exec.js";
import { registerForks } from "./forks.js";
import { link } from "./link.js";
import { monitor } from "./monitor.js";

export default function (pi) {
  const optionsFor = link(pi);
  registerExec(pi, optionsFor, monitor(pi, optionsFor));
  registerForks(pi);
}
