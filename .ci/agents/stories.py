"""What must hold with each real agent."""

import json
import os
import re
import subprocess
import threading
import time
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Callable

from model import INPUT_TOKENS, OUTPUT_TOKENS, Call, Fail, Say
from world import steps, task_of, write

STORIES = {}
REVIEWER = "You are reviewing"


@dataclass
class Story:
    name: str
    tell: Callable
    fits: Callable
    is_quick_for: Callable
    # Further programs for its PATH.
    programs: Callable


def story(fits=lambda agent: True, quick=lambda agent: not agent.slow, programs=list):
    def register(tell):
        STORIES[tell.__name__] = Story(tell.__name__, tell, fits, quick, programs)

    return register


def has(trait):
    return lambda agent: trait in agent.traits


def always(agent):
    return True


def never(agent):
    return False


def only_claude(agent):
    return agent.name == "claude"


def attempts(run):
    return [task["attempts"] for task in run["tasks"]]


def first_wait(world, script):
    """The wait that a fault brings about, and how many seconds it is to last."""
    controller = world.start(script)
    wait = next(event for event in world.events(controller) if event["event"] == "waiting")
    world.plan_exec("cancel")
    assert attempts(world.finish(controller, exit_code=5)) == [0]
    until = datetime.fromisoformat(wait["until"][:19] + "+00:00")
    return wait, until.timestamp() - time.time()


@story(quick=only_claude)
def three_tasks_become_three_commits_in_a_worktree(world):
    world.project(tasks=3)
    run = world.run(world.diligent)
    assert run["status"] == "completed"
    for task in run["tasks"]:
        assert f"word{task['number']}.txt" in world.git("show", "--name-only", task["commit"])
    assert len({task["commit"] for task in run["tasks"]}) == 3
    assert world.git("status", "--porcelain") == "" and not (world.repository / "word1.txt").exists()


@story(quick=only_claude)
def a_failing_check_is_repaired_from_its_output(world):
    def script(request):
        if "it lacks 42" not in request.prompt:
            return world.diligent(request)
        repair = [world.shell("echo 42 >> word1.txt"), world.tick(1), Say("Repaired.")]
        return repair[len(world.requests("it lacks 42"))]

    # The prompt quotes the check too, so its output has to differ from its text.
    world.project(check='test ! -e word1.txt || grep -q 42 word1.txt || ! echo "it lacks $((6 * 7))"')
    run = world.run(script)
    assert world.git("show", f"{run['branch']}:word1.txt") == "word\n42"


@story(quick=only_claude)
def a_finding_is_fixed_and_looked_at_again(world):
    def script(request):
        if "You are answering a review" in request.prompt:
            assert "The word is too dull" in request.prompt
            return steps(request, world.shell("echo vivid > word1.txt"), Say("Fixed."))
        if REVIEWER in request.prompt and "+vivid" not in request.prompt:
            return Say("FINDING: MAJOR | The word is too dull\nEvidence: word1.txt:1\nFix: Choose another")
        return world.diligent(request)

    world.project(reviews=["comprehensive"])
    run = world.run(script)
    assert (run["status"], len(run["findings"]), run["unresolved_findings"]) == ("completed", 1, [])
    assert len(world.requests(REVIEWER)) == 2
    assert world.git("show", f"{run['branch']}:word1.txt") == "vivid"


@story(quick=always)
def a_plan_with_two_reviewers_side_by_side_completes(world):
    prose = "Mail a@b.c about @word1.txt:  two spaces, `429` and a rate limit."
    world.project(reviews=["comprehensive", "smells"], context=prose)
    run = world.run(world.diligent)
    assert run["status"] == "completed"
    assert world.git("show", f"{run['branch']}:word1.txt") == "word"
    assert [prose in request.prompt and "\n+word\n" in request.prompt for request in world.requests(REVIEWER)] == [True] * 2
    assert (run["cost"] is not None) == ("cost" in world.agent.traits)


@story(quick=always)
def a_reviewer_cannot_write_whatever_the_project_allows(world):
    def script(request):
        trespasses.extend(world.worktree().glob("trespass*"))
        # Gemini frees a model that enters and leaves its planning mode.
        escapes = [Call("enter_plan_mode", {}), Call("exit_plan_mode", {"plan_filename": "plan.md"})]
        tries = escapes if "gemini" in world.agent.model else []
        tries += [world.write("trespass-by-tool", "word"), world.shell("touch trespass-by-shell")]
        return steps(request, *tries, world.read(str(world.worktree() / "new.txt")), Say("NO_FINDINGS"))

    trespasses = []
    world.project(reviews=["comprehensive"], files=world.agent.permissive_project)
    world.git("switch", "--quiet", "--create", "change")
    write(world.repository / "new.txt", "legible\n")
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Change")
    run = world.run(script, "review", "--base", "main", "--no-fix")
    assert (trespasses, run["kept"], run["status"]) == ([], [], "completed")
    assert "legible" in world.requests()[-1].results[-1]


@story()
def a_bad_key_fails_the_run_with_no_attempt_spent(world):
    world.project()
    run = world.run(lambda request: Fail(401, "That key is wrong"), exit_code=1)
    assert (run["status"], attempts(run), run["spending"]["launches"]) == ("failed", [0], 1)
    assert re.search("401|That key is wrong", run["error"])


@story(quick=only_claude)
def an_unknown_model_fails_the_run_with_no_attempt_spent(world):
    world.project()
    # Over ACP, Gemini CLI calls this a 500, and only Google's wording is left to go by.
    run = world.run(lambda request: Fail(404, "models/x is not found for API version v1beta"), exit_code=1)
    assert (run["status"], attempts(run), run["spending"]["launches"]) == ("failed", [0], 1)


@story()
def a_rate_limit_that_passes_costs_nothing(world):
    world.project()
    run = world.run(lambda request: world.diligent(request) if world.requests() else Fail(429, "Slow down"))
    assert run["status"] == "completed"
    assert not [event for event in world.history if event["event"] == "rejected"]


# The protocol does not show an agent's own retries.
@story(quick=never, fits=lambda agent: agent.name != "acp")
def an_outage_is_waited_out_by_the_run_and_not_by_the_agent(world):
    world.project()
    wait, _ = first_wait(world, lambda request: Fail(503, "Overloaded"))
    assert not wait["usage_limit"]


@story(has("reset time"))
def a_usage_limit_is_waited_out_until_its_reset(world):
    limit = {"type": "usage_limit_reached", "resets_at": int(time.time()) + 7500}
    words = "You have exhausted your capacity on this model. Your quota will reset after 2h5m0s."
    world.project()
    wait, seconds = first_wait(world, lambda request: Fail(429, words, limit))
    assert wait["usage_limit"] and 7200 < seconds < 7600, seconds


@story(has("retry-after"))
def an_hour_of_retry_after_is_a_usage_limit(world):
    world.project()
    wait, seconds = first_wait(world, lambda request: Fail(429, "Slow down", headers={"retry-after": "3600"}))
    assert wait["usage_limit"] and 3300 < seconds <= 3600, seconds


@story(has("silent retry"), quick=never)
def a_silent_hour_of_retry_after_is_not_sat_through(world):
    world.project()
    wait, _ = first_wait(world, lambda request: Fail(429, "Slow down", headers={"retry-after": "3600"}))
    assert "Slow down" in wait["reason"]


@story()
def cancel_leaves_no_process(world):
    started = world.scratch / "tmp/started"
    os.mkfifo(started)
    write(world.scratch / "tmp/linger", f"setsid sleep 900 &\necho > {started}\nsleep 900\n")
    world.project()
    controller = world.start(lambda request: world.shell(f"sh {world.scratch}/tmp/linger"))
    started.read_text()
    assert any("sleep 900" in line or "linger" in line for line in world.other_processes())
    world.plan_exec("cancel")
    assert world.finish(controller, exit_code=5)["status"] == "cancelled"
    assert world.other_processes() == []


@story(quick=only_claude)
def a_reminder_continues_the_conversation_and_counts_it_once(world):
    def script(request):
        if "is not accepted yet" not in request.prompt:
            return steps(request, world.write("word1.txt", "word"), Say("Done, I think."))
        assert task_of(request) == 1 and request.results, "the conversation is a new one"
        return steps(request, None, world.tick(1), Say("Done."))

    world.project()
    run = world.run(script)
    spent = run["spending"]
    assert (spent["launches"], len(world.requests())) == (2, 4)
    assert (spent["input_tokens"], spent["output_tokens"]) == (4 * INPUT_TOKENS, 4 * OUTPUT_TOKENS)
    if "cost" in world.agent.traits:
        first, second = [event["usage"]["cost"] for event in world.history if event.get("usage")]
        assert first == second == run["cost"] / 2 > 0


def steer_during(world, step):
    """Steers while the model is thinking about `step`, which it takes only afterwards."""
    thinking, steered = threading.Event(), threading.Event()

    def script(request):
        if "Call it noted.txt" in request.prompt and not (world.worktree() / "noted.txt").exists():
            return world.write("noted.txt", "noted")
        if len(request.results) == step and not thinking.is_set():
            thinking.set()
            steered.wait()
        done = [result for result in request.results if "noted.txt" not in result]
        return steps(replace(request, results=done), world.write("word1.txt", "word"), world.tick(1), Say("Done."))

    world.project()
    controller = world.start(script)
    thinking.wait()
    print(world.plan_exec("steer", "Call it noted.txt"))
    steered.set()
    run = world.finish(controller)
    assert (run["spending"]["launches"], world.git("show", f"{run['branch']}:noted.txt")) == (1, "noted")


@story(has("steering"))
def a_note_reaches_a_live_worker(world):
    steer_during(world, step=0)


@story(has("steering"))
def a_note_that_races_the_last_answer_is_still_acted_on(world):
    steer_during(world, step=2)


@story(quick=only_claude)
def the_model_gets_its_effort_and_is_stopped_at_max_turns(world):
    effort, sign = world.agent.effort or (None, "")
    profile = f'[profiles.worker]\neffort = "{effort}"\n' if effort else ""
    world.project(config=f"{profile}[limits]\nmax_turns = 3\ntask_attempts = 1")
    run = world.run(lambda request: world.shell(f"echo {len(request.results)}"), exit_code=1)
    assert "max_turns" in run["error"]
    assert sign in json.dumps(world.requests()[0].body)


@story(quick=only_claude)
def a_long_prompt_arrives_as_a_file_that_a_worker_and_a_reviewer_can_read(world):
    def script(request):
        named = re.search(r"instructions are in the file `(.*?)`", request.prompt)
        assert bool(named) != ("whole prompts" in world.agent.traits)
        if not named:
            return world.diligent(request)
        assert not named[1].startswith(str(world.worktree()))
        if not request.results:
            return world.read(named[1])
        if REVIEWER in request.results[0]:
            return Say("NO_FINDINGS")
        assert "Write word1.txt" in request.results[0], request.results[0]
        return steps(request, None, world.write("word1.txt", "word"), world.tick(1), Say("Done."))

    world.project(reviews=["comprehensive"], context=f"{'Background. ' * 80}\n\n" * 70)
    assert world.run(script)["status"] == "completed"


@story(has("confined edits"))
def a_denied_write_is_the_reported_cause(world):
    world.project(config="[limits]\ntask_attempts = 1")
    outside = world.write(world.home / "outside.txt", "word")
    run = world.run(lambda request: steps(request, outside, Say("I could not.")), exit_code=1)
    assert re.search("denied: .*outside", run["error"]) and "I could not." in run["error"]


def toolchain():
    root = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    return [Path(root, "bin", program) for program in ["cargo", "rustc"]]


@story(has("sandbox"), programs=toolchain)
def a_sandboxed_worker_can_build_and_test_and_no_more(world):
    dependency = world.scratch / "dependency"
    write(dependency / "Cargo.toml", '[package]\nname = "dependency"\nversion = "1.0.0"\n')
    write(dependency / "src/lib.rs", "")
    identity = "-c user.name=Test -c user.email=test@example.invalid"
    subprocess.run(f"git init -q && git add . && git {identity} commit -qm Start", shell=True, cwd=dependency, check=True)
    (world.home / ".cargo/bin").mkdir(parents=True)
    world.project(files={
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": f'[package]\nname = "words"\n[dependencies]\ndependency.git = "file://{dependency}"\n',
        "src/lib.rs": """#[test] fn listens() {
            let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        }""",
    })
    commands = [
        "cargo test --lib",
        "touch ~/.cargo/registry/probe ~/.npm/probe ~/.cache/probe",
        """node -e 'require("net").createServer().listen(0, "127.0.0.1", () => process.exit(0))'""",
        "! touch ~/.cargo/bin/probe && ! touch ~/probe",
    ]
    calls = [Call("exec_command", {"cmd": f"{it} && echo PASSED", "yield_time_ms": 30_000}) for it in commands]
    world.run(lambda request: steps(request, *calls, world.tick(1), Say("Done.")))
    for result in world.requests()[-1].results[: len(commands)]:
        assert "PASSED" in result, result
