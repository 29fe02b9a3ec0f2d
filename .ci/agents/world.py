"""One story's repository, home and model, and the steps that the stories share."""

import json
import os
import re
import subprocess
from pathlib import Path

from model import Call, Model, Say

PLAN = "docs/plans/words.md"


class World:
    def __init__(self, agent, scratch):
        self.agent, self.scratch, self.model = agent, scratch, Model()
        self.home, self.repository = scratch / "home", scratch / "repository"
        for directory in [self.home, self.repository, scratch / "tmp"]:
            directory.mkdir()
        os.chdir(self.repository)
        os.environ.update(
            PATH=f"{scratch}/bin:/usr/bin:/bin",
            HOME=str(self.home),
            TMPDIR=str(scratch / "tmp"),
            LANG="C.UTF-8",
            SHELL="/bin/bash",
            DO_NOT_TRACK="1",
            GIT_CONFIG_NOSYSTEM="1",
        )
        for name, value in agent.wiring(self.model.url).items():
            if name.isupper():
                os.environ[name] = value
            else:
                write(self.home / name, value)
        self.git("init", "--quiet", "--initial-branch", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.invalid")

    def project(self, tasks=1, reviews=(), check="true", config="", files=None, context=""):
        """Commits a project whose task N is to write `wordN.txt`."""
        settings = {"agent": self.agent.name, "model": self.agent.model, "reviews": [list(reviews)], "checks": [check]}
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        sections = [f"### Task {n}: Word {n}\n\n- [ ] Write word{n}.txt\n" for n in range(1, tasks + 1)]
        own = {
            ".plan-exec.toml": "\n".join([*lines, config, self.agent.config]),
            PLAN: "\n".join(["# Words\n", context, *sections]),
        }
        for path, content in {**own, **(files or {})}.items():
            write(self.repository / path, content)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Start")

    def start(self, script, *arguments):
        """Starts the plan, or another command. Its standard output is the run's events."""
        self.model.script = script
        command = ["plan-exec", *(arguments or ["run", PLAN, "--worktree", "--yes"]), "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def events(self, controller):
        for line in controller.stdout:
            print(line[:600].rstrip(), flush=True)
            yield json.loads(line)

    def finish(self, controller, exit_code=0):
        """Waits for the run to rest, and returns its status."""
        self.history = list(self.events(controller))
        assert controller.wait() == exit_code, f"exit code {controller.returncode}"
        return json.loads(self.plan_exec("status", "--all", "--json"))["runs"][0]

    def run(self, script, *arguments, exit_code=0):
        return self.finish(self.start(script, *arguments), exit_code)

    def plan_exec(self, *arguments):
        return subprocess.check_output(["plan-exec", *arguments], text=True)

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], text=True).strip()

    def worktree(self):
        return Path(re.findall(r"^worktree (.*)", self.git("worktree", "list", "--porcelain"), re.M)[-1])

    def requests(self, containing=""):
        return [request for request, _ in self.model.exchanges if containing in request.prompt]

    def other_processes(self):
        """The command lines of all that runs in this namespace beside the story. A zombie has none."""
        lines = [path.read_text() for path in Path("/proc").glob("[0-9]*/cmdline") if path.parent.name != "1"]
        return [line.replace("\0", " ") for line in lines if line]

    # What the scripted model can do, in the words of this agent's tools.

    def call(self, tool, *values):
        name, *parameters = self.agent.tools[tool]
        return Call(name, dict(zip(parameters, values)))

    def shell(self, command):
        return self.call("shell", command)

    def write(self, name, line):
        path = str(self.worktree() / name)
        if "write" in self.agent.tools:
            return self.call("write", path, f"{line}\n")
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\nEND")

    def read(self, path):
        return self.call("read", path) if "read" in self.agent.tools else self.shell(f"cat '{path}'")

    def tick(self, task):
        return self.shell(f"sed -i 's/\\[ \\] Write word{task}/[x] Write word{task}/' {PLAN}")

    def diligent(self, request):
        """Does the task that it is given, or finds nothing wrong with the branch."""
        task = task_of(request)
        if not task:
            return Say("NO_FINDINGS")
        return steps(request, self.write(f"word{task}.txt", "word"), self.tick(task), Say("Done."))


def task_of(request):
    found = re.search(r"^Task (\d+) of \d+", request.prompt, re.M)
    return found and int(found[1])


def steps(request, *steps):
    """The step after those whose results the request holds."""
    return steps[min(len(request.results), len(steps) - 1)]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
