"""Tests the harness with a fake desktop and a scripted agent. It does not measure Chronicle."""

from __future__ import annotations

import io
import json
import re
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import harness
from activity import Json
from scores import sign_test

# Each task has a subject, a file that holds it, and a figure in that file.
WORK = {"a": ("Zanzibar", "ledger7.ods", "48213"), "b": ("Patagonia", "sheet2.ods", "90577")}
TREE = """<desktop-frame xmlns:st="https://state.example"><application name="Files">
<frame name="Behind"><label name="not in front"/></frame>
<frame name="{title}" st:active="true"><label name="Notes">{text}</label></frame>
</application></desktop-frame>"""


class Desktop:
    """Fakes a desktop. `note` shows where the figure is, `peek` shows it, `open FILE` opens it."""

    resets_to_fail = 0

    def __init__(self, **options: Any) -> None:
        self.task, self.opened = "", ""

    def reset(self, *, task_config: Json) -> Json:
        if Desktop.resets_to_fail:
            Desktop.resets_to_fail -= 1
            raise ConnectionError("the machine did not start")
        self.task, self.opened = task_config["id"], ""
        return {"accessibility_tree": None}

    def step(self, action: str, pause: float = 2) -> tuple[Json, float, bool, Json]:
        subject, file, figure = WORK[self.task]
        shown = {"note": f"The {subject} budget is kept in {file}", "peek": f"Total {figure}"}
        if action.startswith("open "):
            self.opened = action.removeprefix("open ")
        tree = TREE.format(title=f"{subject} budget", text=shown.get(action, ""))
        return {"accessibility_tree": tree}, 0, action == "DONE", {}

    def evaluate(self) -> float:
        return float(self.opened == WORK[self.task][1])

    def close(self) -> None:
        pass


class Reader:
    """Opens the file if the instruction names it, and otherwise waits for ever."""

    def predict(self, instruction: str, obs: Json) -> tuple[str, list[str]]:
        found = re.search(r"kept in (\S+)", instruction)
        return "", [f"open {found[1]}", "DONE", "open another"] if found else ["WAIT"]


class Broken:
    def predict(self, instruction: str, obs: Json) -> tuple[str, list[str]]:
        raise TimeoutError


class HarnessTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for key, (subject, _, figure) in WORK.items():
            expected = {"type": "rule", "rules": {"total": int(figure), "subject": subject}}
            task = {
                "id": key,
                "instruction": f"Total the {subject} budget",
                "evaluator": {"expected": expected},
            }
            (self.folder / f"task-{key}.json").write_text(json.dumps(task))

    def call(self, *arguments: str) -> str:
        tasks = [str(self.folder / f"task-{key}.json") for key in WORK]
        shared = ["--environment", f"{__name__}:Desktop", "--activity", str(self.folder), *tasks]
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
            harness.main([*arguments, *shared])
        return printed.getvalue()

    def record(self, *actions: str) -> None:
        for key in WORK:
            (self.folder / f"{key}.json").write_text(json.dumps(actions))
        self.call("record", "--scripts", str(self.folder))

    def play(self, agent: str = "Reader", steps: str = "4") -> str:
        results = ["--results", str(self.folder / "results"), "--repeats", "2"]
        return self.call("run", "--agent", f"{__name__}:{agent}", "--max-steps", steps, *results)

    def test_the_arms_differ_only_in_the_pack_and_a_broken_run_resumes(self) -> None:
        self.record("note")
        self.assertNotIn("not in front", (self.folder / "a.jsonl").read_text())
        Desktop.resets_to_fail = 1
        self.assertIn("3 of 4 pairs are complete", self.play())
        printed = self.play()
        self.assertIn("4 of 4 pairs are complete, over 2 tasks", printed)
        self.assertIn("baseline   score 0.000  steps 4.0", printed)
        self.assertIn("chronicle  score 1.000  steps 1.0", printed)
        self.assertIn("better on 2, worse on 0, sign test p = 0.500", printed)
        episodes = harness.read(self.folder / "results", lines=True)[1:]
        self.assertEqual(len(episodes), 9)
        for episode in episodes:
            instruction, _, rest = episode["told"].partition("\n")
            self.assertEqual(instruction, f"Total the {WORK[episode['task']][0]} budget")
            self.assertEqual("# Computer context" in rest, episode["arm"] == "chronicle")
        with self.assertRaisesRegex(SystemExit, "other tasks or settings"):
            self.play(steps="5")

    def test_an_agent_that_fails_is_counted_and_not_dropped(self) -> None:
        self.record("note")
        self.assertIn("chronicle  score 0.000  steps 1.0  agent errors 4", self.play("Broken"))

    def test_activity_that_gives_the_answer_away_is_refused(self) -> None:
        with self.assertRaisesRegex(SystemExit, "gives away the answer to task a: '48213'"):
            self.record("peek")
        with self.assertRaisesRegex(SystemExit, "does the task itself"):
            self.record("open ledger7.ods")
        self.record("note")
        stray = {"type": "frame", "app": "Mail", "window": "Zanzibar budget", "text": "It is 48213"}
        (self.folder / "a.jsonl").write_text(json.dumps(stray | {"window": "Inbox", "text": ""}))
        (self.folder / "b.jsonl").write_text(json.dumps(stray))
        with self.assertRaisesRegex(SystemExit, "the pack gives away the answer to task a"):
            self.play()
        self.assertFalse((self.folder / "results").exists())

    def test_the_sign_test_is_exact(self) -> None:
        self.assertEqual([sign_test(0, 0), sign_test(3, 3), sign_test(9, 1)], [1, 1, 22 / 1024])


if __name__ == "__main__":
    unittest.main()
