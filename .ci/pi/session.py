"""A real Pi, driven over its RPC mode as a user would drive its terminal."""

import json
import subprocess
from pathlib import Path

EXTENSION = Path(__file__).resolve().parents[2] / "plan-exec-cli/pi"


class Session:
    def __init__(self, world):
        command = ["pi", "--mode", "rpc", "--model", world.agent.model]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.records = []

    def send(self, **record):
        print(">", record, flush=True)
        self.process.stdin.write(json.dumps(record).encode() + b"\n")
        self.process.stdin.flush()

    def type(self, text):
        self.send(type="prompt", message=text)

    def until(self, fits):
        """The next record that fits. A question that the story does not expect fails it."""
        while True:
            line = self.process.stdout.readline()
            assert line, "Pi has exited"
            record = json.loads(line)
            self.records.append(record)
            if record["type"] != "message_update":
                print("<", line[:400].decode(errors="replace").rstrip(), flush=True)
            if fits(record):
                return record
            assert record["type"] != "extension_error" and record.get("notifyType") != "error", record
            assert record.get("method") not in ["select", "confirm", "input"], record

    def shown(self, text):
        """The next notification with this in it."""
        return self.until(lambda it: it.get("method") == "notify" and text in it["message"])["message"]

    def answer(self, question, choice):
        """Picks the option that has `choice` in it, or confirms, and returns the question."""
        asked = self.until(lambda it: question in it.get("title", ""))
        if asked["method"] == "select":
            reply = {"value": next(option for option in asked["options"] if choice in option)}
        else:
            reply = {"confirmed": choice}
        self.send(type="extension_ui_response", id=asked["id"], **reply)
        return asked

    def status_line(self, text):
        return self.until(lambda it: text in it.get("statusText", ""))["statusText"]

    def report(self, kind):
        """The next report of a fork that enters the conversation."""
        fits = lambda it: it["type"] == "message_end" and (it["message"].get("details") or {}).get("kind") == kind
        return self.until(fits)["message"]

    def settled(self):
        self.until(lambda it: it["type"] == "agent_settled")

    def state(self):
        self.send(type="get_state")
        return self.until(lambda it: it.get("command") == "get_state")["data"]

    def quit(self):
        self.process.communicate()
        assert self.process.returncode == 0, self.process.returncode
