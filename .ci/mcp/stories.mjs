// What a client that is not ours must be able to do. Each story has a home, a repository and a PATH
// of its own, and a shell script for an agent.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";

const [sdk, binary] = process.argv.slice(2).map((argument) => path.resolve(argument));
const require = createRequire(`${sdk}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const PLAN = `# Greet

## Validation Commands
- \`test -f hello.txt\`

### Task 1: Say hello
- [ ] Write hello.txt
`;

// A fork's first turn lasts until the story opens the FIFO in its home.
const AGENT = `#!/bin/sh
prompt=$(cat)
case $PLAN_EXEC_ROLE in
worker)
  echo hello > hello.txt
  ticked=$(sed 's/\\[ \\]/[x]/' "$PLAN_EXEC_PLAN")
  echo "$ticked" > "$PLAN_EXEC_PLAN" ;;
fork)
  case $prompt in
  *"in French"*) printf '## Output\\nBonjour.\\n' ;;
  *) cat "$HOME/go"; printf '## Output\\nHello.\\n' ;;
  esac ;;
*) echo NO_FINDINGS ;;
esac
`;

class World {
  constructor() {
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "plan-exec-mcp-")));
    const [bin, cwd] = ["bin", "repository"].map((name) => path.join(this.home, name));
    [bin, cwd].forEach((directory) => fs.mkdirSync(directory));
    for (const tool of ["cat", "git", "mkfifo", "sed", "sh"]) {
      const places = process.env.PATH.split(":").map((directory) => path.resolve(directory, tool));
      fs.symlinkSync(places.find(fs.existsSync), path.join(bin, tool));
    }
    fs.writeFileSync(path.join(bin, "scripted"), AGENT, { mode: 0o755 });
    fs.writeFileSync(path.join(cwd, "plan.md"), PLAN);
    fs.writeFileSync(path.join(cwd, ".plan-exec.toml"), 'agent = "mine"\nagents.mine.command = ["scripted"]\n');
    this.place = { cwd, env: { HOME: this.home, PATH: bin, GIT_CONFIG_NOSYSTEM: "1" } };
    this.sh(`mkfifo ../go; git init -q -b main
      git config user.name Test; git config user.email test@example.invalid
      git add .; git commit -qm Start`);
    this.errors = [];
  }

  sh(script) {
    return execFileSync("sh", ["-ec", script], { ...this.place, encoding: "utf8", timeout: 60_000 }).trim();
  }

  async connect() {
    await this.client?.close();
    this.client = new Client({ name: "stories", version: "1" });
    // A line on standard output that is not the protocol's ends up here.
    this.client.onerror = (error) => this.errors.push(error);
    await this.client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], ...this.place }));
  }

  async call(name, parameters) {
    const result = await this.client.callTool({ name, arguments: parameters });
    assert.ok(!result.isError, JSON.stringify(result.content));
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  }
}

const STORIES = {
  async "every tool and parameter is described"(world) {
    const { tools } = await world.client.listTools();
    assert.equal(tools.length, 10);
    for (const { name, description, inputSchema } of tools) {
      const parameters = Object.values(inputSchema.properties);
      assert.ok(description && parameters.every((parameter) => parameter.description), name);
    }
  },

  async "a run outlives its server and completes"(world) {
    assert.equal((await world.call("check", { plan: "plan.md" })).tasks.length, 1);
    const { id } = await world.call("run", { plan: "plan.md" });
    await world.connect();
    const run = await world.call("status", { run: id, wait_seconds: 50 });
    assert.equal(run.status, "completed");
    assert.equal(world.sh(`git show ${run.branch}:hello.txt`), "hello");
  },

  async "a fork is created and steered"(world) {
    const brief = { name: "greeting", task: "Greet.", description: "Find a good greeting", effort: "fast" };
    const { id } = await world.call("create_fork", brief);
    await world.call("steer_fork", { id, message: "Do it in French." });
    world.sh(": > ../go");
    const fork = await world.call("fork_status", { id, wait_seconds: 50 });
    assert.deepEqual([fork.state, fork.progress, fork.report], ["completed", ["## Output\nHello."], "## Output\nBonjour."]);
  },

  async "a refusal is a result that names its cure"(world) {
    const result = await world.client.callTool({ name: "run", arguments: { plan: "none.md" } });
    assert.ok(result.isError);
    assert.match(result.content[0].text, /check the path/);
  },

  async "the to-do list outlives its server"(world) {
    const todos = [{ title: "Greet", status: "pending" }];
    await world.call("todo_write", { todos });
    await world.connect();
    assert.deepEqual((await world.call("todo_write", {})).todos, todos);
  },
};

let failed = 0;
for (const [name, tell] of Object.entries(STORIES)) {
  const world = new World();
  try {
    await world.connect();
    await tell(world);
    assert.deepEqual(world.errors, []);
    fs.rmSync(world.home, { recursive: true, maxRetries: 5 });
    console.log(`ok     ${name}`);
  } catch (error) {
    failed += 1;
    console.log(`FAILED ${name}\n${error.stack}\nIts files are in ${world.home}`);
  } finally {
    await world.client.close();
  }
}
console.log(`${Object.keys(STORIES).length - failed} passed, ${failed} failed`);
process.exitCode = failed ? 1 : 0;
