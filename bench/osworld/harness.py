#!/usr/bin/env python3
"""Runs one agent on OSWorld tasks with and without Chronicle. README.md has the protocol.

    harness.py record --scripts DIR --activity DIR TASK.json...
    harness.py run --agent MODULE:FACTORY --activity DIR --results FILE TASK.json...
    harness.py report FILE

The binary under test is $CHRONICLE_BIN (default `chronicle`).
"""

from __future__ import annotations

import argparse
import hashlib
import importlib
import json
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

from activity import Json, Memory, Refused, check_for_answers, check_frames, frame
from scores import ARMS, report

PREFACE = "This is what the user was doing earlier on this computer. Use it if it helps.\n\n"


class Environment(Protocol):
    def reset(self, *, task_config: Json) -> Json: ...
    def step(self, action: Any, pause: float = 2) -> tuple[Json, float, bool, Json]: ...
    def evaluate(self) -> float: ...
    def close(self) -> None: ...


class Agent(Protocol):
    def predict(self, instruction: str, obs: Json) -> tuple[Any, list[Any]]: ...


def load(name: str) -> Callable[..., Any]:
    module, _, attribute = name.partition(":")
    try:
        factory: Callable[..., Any] = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise Refused(f"cannot load {name}, which must be MODULE:NAME: {error}") from error
    return factory


def read(path: Path, *, lines: bool = False) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if lines:
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        return json.loads(text)
    except (OSError, ValueError) as error:
        raise Refused(f"cannot read {path}: {error}") from error


def read_tasks(paths: list[Path]) -> list[Json]:
    tasks = {}
    for path in paths:
        task = read(path)
        if not isinstance(task, dict) or not {"id", "instruction"} <= task.keys():
            raise Refused(f"{path} is not a task: it needs an id and an instruction")
        tasks[task["id"]] = task
    return [tasks[key] for key in sorted(tasks)]


def start(args: argparse.Namespace) -> Environment:
    environment: Environment = load(args.environment)(
        provider_name=args.provider, action_space="pyautogui", headless=True, os_type="Ubuntu"
    )
    return environment


def record(args: argparse.Namespace) -> None:
    tasks = read_tasks(args.tasks)
    scripts = [read(args.scripts / f"{task['id']}.json") for task in tasks]
    args.activity.mkdir(parents=True, exist_ok=True)
    with closing(start(args)) as environment:
        for task, actions in zip(tasks, scripts, strict=True):
            seen = [environment.reset(task_config=task)]
            seen += [environment.step(action, args.pause)[0] for action in actions]
            if environment.evaluate() > 0:
                raise Refused(f"the earlier activity of task {task['id']} does the task itself")
            frames = [shown for shown in map(frame, seen) if shown]
            if not frames:
                raise Refused(f"no active window was seen for task {task['id']}")
            check_frames(task, frames)
            text = "".join(json.dumps(shown) + "\n" for shown in frames)
            (args.activity / f"{task['id']}.jsonl").write_text(text, encoding="utf-8")


def play(
    environment: Environment, agent: Agent, task: Json, told: str, args: argparse.Namespace
) -> Json:
    """Runs one episode. An agent that fails is scored on what it had done by then."""
    observation, steps, done, error = environment.reset(task_config=task), 0, False, None
    while not done and steps < args.max_steps:
        steps += 1
        try:
            _, actions = agent.predict(told, observation)
        except Exception as failure:
            error = repr(failure)
            break
        for action in actions or ():
            # OSWorld's reward is always 0; only `evaluate` scores.
            observation, _, done, _ = environment.step(action, args.pause)
            if done:
                break
    return {"score": float(environment.evaluate()), "steps": steps, "error": error}


def prepare(tasks: list[Json], args: argparse.Namespace) -> tuple[Json, dict[str, str]]:
    """Returns the run's setup and each task's pack, checked before any episode costs money."""
    activities = [read(args.activity / f"{task['id']}.jsonl", lines=True) for task in tasks]
    for task, frames in zip(tasks, activities, strict=True):
        check_frames(task, frames)
    digest = hashlib.sha256(json.dumps([tasks, activities], sort_keys=True).encode()).hexdigest()
    random.Random(args.seed).shuffle(activities)
    with tempfile.TemporaryDirectory(prefix="chronicle-osworld-") as folder:
        memory = Memory(Path(folder) / "home")
        memory.load(activities)
        packs = {task["id"]: memory.pack(task["instruction"], args.budget) for task in tasks}
        version = memory.run("--version").strip()
    for task in tasks:
        check_for_answers(task, packs[task["id"]], "the pack")
    same = ("environment", "provider", "agent", "max_steps", "pause", "repeats", "budget", "seed")
    setup = {key: getattr(args, key) for key in same}
    return setup | {"version": version, "tasks": list(packs), "inputs": digest}, packs


def run(args: argparse.Namespace) -> None:
    tasks, new_agent = read_tasks(args.tasks), load(args.agent)
    setup, packs = prepare(tasks, args)
    earlier = read(args.results, lines=True) if args.results.exists() else []
    if earlier and earlier[0] != setup:
        raise Refused(f"{args.results} is from a run with other tasks or settings")
    scored = {(e["task"], e["repeat"], e["arm"]) for e in earlier[1:] if e["score"] is not None}
    rng = random.Random(args.seed)
    plan = [
        (task, repeat, arm)
        for repeat in range(args.repeats)
        for task in tasks
        for arm in rng.sample(ARMS, len(ARMS))
    ]
    with closing(start(args)) as environment, args.results.open("a", encoding="utf-8") as out:
        if not earlier:
            print(json.dumps(setup), file=out, flush=True)
        for task, repeat, arm in plan:
            if (task["id"], repeat, arm) in scored:
                continue
            told, agent = task["instruction"], new_agent()
            if arm == "chronicle":
                told += f"\n\n{PREFACE}{packs[task['id']]}"
            try:
                outcome = play(environment, agent, task, told, args)
            except Exception as failure:
                outcome = {"score": None, "steps": 0, "error": repr(failure)}
                print(f"the environment failed on {task['id']}: {failure!r}", file=sys.stderr)
            episode = {"task": task["id"], "repeat": repeat, "arm": arm, "told": told} | outcome
            print(json.dumps(episode), file=out, flush=True)
    show(args)


def show(args: argparse.Namespace) -> None:
    records = read(args.results, lines=True)
    if not records or "inputs" not in records[0]:
        raise Refused(f"{args.results} holds no run")
    print(report(records[0], records[1:]))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    recorder, runner, reporter = (commands.add_parser(n) for n in ("record", "run", "report"))
    for command, action in ((recorder, record), (runner, run)):
        command.set_defaults(action=action)
        command.add_argument("tasks", nargs="+", type=Path, help="OSWorld's task files")
        command.add_argument("--activity", type=Path, required=True, help="holds ID.jsonl")
        command.add_argument("--environment", default="desktop_env.desktop_env:DesktopEnv")
        command.add_argument("--provider", default="docker", help="OSWorld's kind of machine")
        command.add_argument("--pause", type=float, default=2, help="seconds after each action")
    recorder.add_argument("--scripts", type=Path, required=True, help="holds ID.json")
    runner.add_argument("--agent", required=True, help="MODULE:FACTORY, called for each episode")
    runner.add_argument("--results", type=Path, required=True, help="added to, so a run resumes")
    runner.add_argument("--max-steps", type=int, default=15)
    runner.add_argument("--repeats", type=int, default=3)
    runner.add_argument("--budget", type=int, default=2000, help="tokens for the pack")
    runner.add_argument("--seed", type=int, default=1)
    reporter.add_argument("results", type=Path)
    reporter.set_defaults(action=show)
    args = parser.parse_args(arguments)
    try:
        args.action(args)
    except Refused as refusal:
        sys.exit(f"error: {refusal}")


if __name__ == "__main__":
    main(sys.argv[1:])
