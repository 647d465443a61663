#!/usr/bin/env python3
"""Records scripted work in real apps with $CHRONICLE_BIN, on the private test desktop.

    record.py 1|2|3 FOLDER

FOLDER must be new. It gets `home/`, the same evidence as `evidence.jsonl`, and `log.json`, which
says which job was in front when. Missing packages are installed with apt.
"""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from desk import Desk, ask, run, wait_for

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
INTERVAL_SECS = 1
PACKAGES = """
    xvfb openbox dbus at-spi2-core x11-utils xdotool wmctrl fonts-dejavu-core tesseract-ocr
    adwaita-icon-theme librsvg2-common chromium evince geany gnumeric mousepad vim xfce4-terminal
    xterm gcc git make python3-pytest shellcheck sqlite3 libpython3.11-testsuite zlib1g-dev
    debian-policy debian-reference-en developers-reference git-doc postgresql-doc-15 python3-doc
    python-requests-doc sqlite3-doc
"""
DOTFILES = {
    ".gitconfig": "[user]\nname = Robin Vale\nemail = robin@example.com\n[core]\npager = cat\n",
    ".vimrc": "set title number ruler laststatus=2 ttimeoutlen=20\nsyntax on\n",
}
EVIDENCE = {
    "frame": "MATCH (f:frame) RETURN f.ts AS ts, f.secs AS duration, f.app AS app, "
    "f.title AS window, f.url AS url, f.text AS text, f.source AS source ORDER BY f.id",
    "event": "MATCH (e:event) RETURN e.ts AS ts, e.kind AS kind, e.app AS app, e.text AS text "
    "ORDER BY e.id",
}


def install_packages() -> None:
    status = ("dpkg-query", "-W", "-f", "${db:Status-Status}")
    if missing := [name for name in PACKAGES.split() if ask(*status, name) != "installed"]:
        apt = [*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def evidence(chronicle: str) -> Iterator[dict[str, Any]]:
    for kind, query in EVIDENCE.items():
        table = json.loads(run(chronicle, "query", query, "--format", "json"))
        for row in table["rows"]:
            yield {"type": kind, **dict(zip(table["columns"], row, strict=True))}


def record(chronicle: str, work: str, folder: Path) -> None:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        for name, text in DOTFILES.items():
            (home / name).write_text(text)
        os.environ.update(
            HOME=str(home),
            PATH="/usr/bin:/bin",
            LANG="C.UTF-8",
            TZ="UTC",
            CHRONICLE_HOME=str(folder / "home"),
            CHRONICLE_LLM="off",
        )
        desk = Desk(home, stack)
        # The script opens its windows, yields, and then does the work that is recorded.
        script: Iterator[None] = importlib.import_module(f"work{work}").work(desk)
        next(script)
        command = [chronicle, "record", "--interval", str(INTERVAL_SECS)]
        recorder = stack.enter_context(subprocess.Popen(command))
        stack.callback(recorder.terminate)
        wait_for("the recorder", (folder / "home/capture.lock").exists)
        next(script, None)
        run(chronicle, "stop")
        desk.leave()
        if recorder.wait():
            sys.exit("the recorder failed")

    records = sorted(evidence(chronicle), key=lambda record: record["ts"])
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    (folder / "evidence.jsonl").write_text("".join(lines))
    log = {"work": work, "stretches": [asdict(stretch) for stretch in desk.stretches]}
    (folder / "log.json").write_text(json.dumps(log, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", choices=sorted(file.stem for file in HERE.glob("tasks/*.toml")))
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    chronicle = shutil.which(os.environ.get("CHRONICLE_BIN", ROOT / "target/release/chronicle"))
    if not chronicle:
        parser.error("build Chronicle with --release, or name it in CHRONICLE_BIN")
    if args.folder.exists():
        parser.error(f"{args.folder} exists already")
    if "DESK_DIR" not in os.environ:
        install_packages()
        desktop = str(ROOT / "tests/desktop.sh")
        os.execv(desktop, [desktop, sys.executable, *sys.argv])
    args.folder.mkdir(parents=True)
    record(os.path.abspath(chronicle), args.work, args.folder.resolve())


if __name__ == "__main__":
    main()
