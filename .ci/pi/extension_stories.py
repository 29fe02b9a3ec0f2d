"""What must hold with the extension in the real Pi."""

import json
import os
import pty
import re
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from agents import Package, install_package
from model import Call, ChatCompletions, Say
from session import EXTENSION, Session
from stories import story
from world import PLAN, steps, task_of

STAND_INS = Path(__file__).resolve().parent / "stand-ins"
SUBAGENTS = Package("pi-subagents", "0.88.1", "pi-subagents")
FORK_TASK = "Count the plans."


@dataclass
class Remark(Call):
    """A tool call with words before it, which is how a fork reports progress."""

    text: str


def stream(step, body, plain=ChatCompletions.stream):
    events = plain(step, body)
    if isinstance(step, Remark):
        events[0]["choices"][0]["delta"]["content"] = step.text
    return events


ChatCompletions.stream = stream


def install(*packages):
    for package in [EXTENSION, *packages]:
        subprocess.run(["pi", "install", package], check=True)


def only_run(world):
    (run,) = json.loads(world.plan_exec("status", "--json"))["runs"]
    return run


@story()
def exec_runs_a_plan_and_status_shows_it(world):
    world.project(files={"docs/plans/completed/old.md": "Done long ago."})
    seen = threading.Event()
    world.model.script = lambda request: seen.wait() and world.diligent(request)
    install(STAND_INS / "pi-tasks")
    pi = Session(world)

    pi.type("/exec")
    assert pi.answer("Which plan?", "words")["options"] == [PLAN]
    pi.answer("Where should", "worktree")
    pi.status_line("implementation, 0/1 done")
    # The run is a process of its own, and the next Pi finds it again.
    pi.quit()
    pi = Session(world)
    pi.status_line("implementation, 0/1 done")
    seen.set()
    pi.shown(": completed.")

    run = only_run(world)
    assert world.git("show", f"{run['branch']}:word1.txt") == "word"
    pi.type("/exec status")
    assert "completed" in pi.shown(run["id"])
    (tasks,) = world.repository.glob(".pi/tasks/tasks-*.json")
    assert {task["status"] for task in json.loads(tasks.read_text())["tasks"]} == {"completed"}
    pi.quit()
    assert not list(world.home.glob(".pi/agent/plan-exec/*"))


@story()
def each_question_becomes_a_flag(world):
    # This worker is blocked the first time. Its reviewer never gives a verdict.
    agent = """
        test "$PLAN_EXEC_ROLE" = worker || exit 0
        test -e "$HOME/asked" || { touch "$HOME/asked"; echo 'BLOCKED: no key'; exit; }
        sed -i 's/\\[ \\]/[x]/' "$PLAN_EXEC_PLAN"
    """
    other = {"my plans/it's $HOME.md": "### Task 1: Other\n\n- [ ] Do it\n"}
    world.project(reviews=["smells"], config=f"[agents.script]\ncommand = {json.dumps(['sh', '-c', agent])}", files=other)
    install()
    pi = Session(world)

    pi.type("/exec my plans/it's $HOME.md --worktree --agent script")
    assert "Next: /exec resume" in pi.shown(": paused.")
    pi.type("/exec resume")
    assert "no key" in pi.answer("dealt with", True)["message"]
    pi.shown(": failed.")
    run = only_run(world)
    pi.type(f"/exec skip {run['id']} --reason the reviewer won't answer")
    pi.answer("Waive smells?", False)
    pi.shown("nothing was changed")
    pi.type(f"/exec skip {run['id']} --reason the reviewer won't answer")
    pi.answer("Waive smells?", True)
    pi.shown(": completed_with_findings.")
    assert only_run(world)["skipped_stages"][0]["reason"] == "the reviewer won't answer"

    pi.type(f"/exec {PLAN} --agent script")
    pi.answer("Where should", "In place")
    pi.shown("on main: failed.")
    pi.type("/exec stop")
    pi.answer("stop?", "Cancel")
    pi.shown("cancelled")
    pi.type("/exec missing.md --worktree")
    pi.shown("missing.md")
    pi.quit()


@story()
def a_final_report_wakes_pi_and_progress_does_not(world):
    idle, progress_seen = threading.Event(), threading.Event()

    def script(request):
        if FORK_TASK in request.prompt:
            (progress_seen if request.results else idle).wait()
            if "Be brief" in request.prompt and len(request.results) > 0:
                return Say("## Output\n\nThere is one.")
            return Remark("ls", {"path": "docs"}, "## Output\n\nThey are under docs.")
        if "There is one" in request.prompt:
            return Say("Woken.")
        fork = re.search(r"count-\d{7}", "".join(request.results))
        create = {"name": "count", "task": FORK_TASK, "description": "Count this project's plans"}
        return steps(
            request,
            Call("create_fork", {**create, "name": "Not A Name"}),
            Call("create_fork", create),
            Call("steer_fork", {"id": fork and fork[0], "message": "Be brief"}),
            Call("fork_status", {"id": fork and fork[0], "limit": 1}),
            Say("It is under way."),
        )

    world.project()
    world.model.script = script
    install()
    pi = Session(world)
    turns = lambda: sum(record["type"] == "agent_start" for record in pi.records)

    pi.type("Have a fork look into it.")
    pi.settled()
    refusal, _, _, status = world.requests("Have a fork")[-1].results
    assert "a-z" in refusal and json.loads(status)["state"] == "working", (refusal, status)
    idle.set()
    assert "under docs" in pi.report("progress")["content"]
    state = pi.state()
    assert not state["isStreaming"] and turns() == 1, state

    progress_seen.set()
    pi.report("final")
    pi.settled()
    (woken,) = world.requests("There is one")
    assert turns() == 2 and "under docs" in woken.prompt
    pi.quit()
    assert json.loads(world.plan_exec("fork", "inbox", f"--owner=pi:{state['sessionId']}", "--json"))["messages"] == []


@story()
def the_terminal_shows_a_report_as_a_header_that_expands(world):
    def script(request):
        if FORK_TASK in request.prompt:
            return Say("## Output\n\nSeventeen.")
        create = {"name": "count", "task": FORK_TASK, "description": "Count the plans"}
        return steps(request, Call("create_fork", create), Say("Noted."))

    world.project()
    world.model.script = script
    install()
    terminal, its_end = pty.openpty()
    command = ["pi", "--model", world.agent.model, "Have a fork look into it."]
    subprocess.Popen(command, stdin=its_end, stdout=its_end, stderr=its_end, env={**os.environ, "TERM": "xterm"})

    def drawn_until(pattern):
        drawn = b""
        while not re.search(pattern.encode(), drawn):
            drawn += os.read(terminal, 4096)
        return drawn

    assert b"Seventeen" not in drawn_until(r"✓ fork count-\d{7} · Count the plans: completed")
    os.write(terminal, b"\x0f")  # Ctrl-O
    assert b"Final report from" not in drawn_until("Seventeen")


@story(programs=lambda: [install_package(SUBAGENTS)])
def pi_subagents_does_the_work_when_asked_and_shows_the_run(world):
    def script(request):
        is_a_child = task_of(request) or "NO_FINDINGS" in request.prompt
        return seen.wait() and world.diligent(request) if is_a_child else Say("Noted.")

    def known_to_subagents():
        pi.type(f"/rows {subagents}")
        return json.loads(pi.shown('"rows"'))

    seen = threading.Event()
    world.project(reviews=["critical"])
    world.model.script = script
    subagents = (world.scratch / "bin/pi-subagents").resolve()
    install(subagents, STAND_INS / "bridge.js")
    os.environ["PLAN_EXEC_PI_SUBAGENTS"] = "on"
    pi = Session(world)

    pi.type(f"/exec {PLAN} --worktree")
    pi.status_line("implementation, 0/1 done")
    assert [work["id"] for work in known_to_subagents()["work"]] == [only_run(world)["id"]]
    seen.set()
    assert ": completed." in pi.shown("Run ")

    run = only_run(world)
    assert world.git("diff", "--name-only", "--no-renames", "main", run["branch"]).split() == [
        "docs/plans/completed/words.md", PLAN, "word1.txt",
    ]
    children = [json.loads(path.read_text()) for path in world.scratch.glob("tmp/**/async-subagent-runs/*/status.json")]
    assert sorted(child["steps"][0]["agent"] for child in children) == ["reviewer", "worker"]
    assert run["cost"] > 0
    known = known_to_subagents()
    assert known["work"] == []
    (row,) = known["rows"]
    assert (row["id"], row["label"], row["state"]) == (run["id"], "words.md", "completed"), row
    pi.quit()
    assert not [line for line in world.other_processes() if line.startswith("sleep")]
