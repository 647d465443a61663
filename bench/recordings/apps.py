"""Drives real apps with keystrokes, as a user would."""

import csv
import gzip
import html
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from desk import READ_SECS, Desk, Window, run, wait_for

MANUALS = Path("/usr/share/doc")
USER_PROMPT = r"dev@laptop:\w$ "
ROOT_PROMPT = r"root@build1:\w# "
XTERM = ("xterm", "-fa", "DejaVu Sans Mono", "-fs", "12", "-e")
XFCE_TERMINAL = ("xfce4-terminal", "--disable-server", "-x")
# Geany would otherwise add to what is typed.
GEANY_SETTINGS = """[geany]
indent_mode=0
auto_complete_symbols=false
complete_snippets=false
auto_continue_multiline=false
"""


def chromium(desk: Desk, url: str) -> list[str]:
    return [
        "chromium",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        "--test-type",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-smooth-scrolling",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={desk.home}/.chromium",
        "--new-window",
        url,
    ]


def page_title(page: str) -> str:
    source = (MANUALS / page.partition("#")[0]).read_text(errors="replace")
    [title, *_] = re.findall(r"<title>(.*?)</title>", source, re.DOTALL)
    return " ".join(html.unescape(title).split()).split(" — ")[0].split()[-1]


def line_of(file: Path, text: str) -> int:
    """Returns the number of the first line that holds the text."""
    before, found, _ = file.read_text().partition(text)
    if not found:
        raise LookupError(f"{file.name} has no line with {text!r}")
    return before.count("\n") + 1


def wait_until_saved(file: Path, text: str) -> None:
    wait_for(f"{text!r} in {file.name}", lambda: file.exists() and text in file.read_text())


class Manual(Window):
    """Shows installed manuals in Chromium. A page is a path (and anchor) below /usr/share/doc."""

    def __init__(self, desk: Desk, job: str, page: str) -> None:
        super().__init__(desk, job, page_title(page), *chromium(desk, f"file://{MANUALS}/{page}"))

    def read(self, page: str, screens: int) -> None:
        self.press("ctrl+l")
        self.type(f"file://{MANUALS}/{page}")
        # The Delete key removes the address bar's autocompletion.
        self.press("Delete", "Return")
        self.wait_for_title(page_title(page))
        self.look(READ_SECS)
        self.scroll(screens)


class Terminal(Window):
    def __init__(self, desk: Desk, job: str, app: Sequence[str], prompt: str, folder: Path) -> None:
        self.folder = folder
        state = Path(tempfile.mkdtemp(prefix=".shell", dir=desk.home))
        self.prompts = state / "prompts"
        self.prompts.touch()
        (state / "rc").write_text(
            f"PS1='\\[\\e]0;{prompt[:-2]}\\a\\]{prompt}'\nPROMPT_COMMAND='echo >>{self.prompts}'\n"
        )
        super().__init__(desk, job, prompt[:8], *app, "bash", "--rcfile", state / "rc", cwd=folder)

    def enter(self, keys: str) -> None:
        """Types a line, and waits for the next prompt."""
        before = self.prompts.stat().st_size
        self.type(keys + "\n")
        wait_for(f"a prompt after {keys}", lambda: self.prompts.stat().st_size > before)

    def run(self, *commands: str) -> None:
        for command in commands:
            self.enter(command)
            self.look()

    def vim(self, name: str, *edits: tuple[str, str, str]) -> None:
        """Edits a file.

        An edit is a line's text, `cc` (change) or `o` (add below), and new text.
        """
        file = self.folder / name
        self.type(f"vim {name}\n")
        wait_for("vim", file.with_name(f".{file.name}.swp").exists)
        self.look()
        for at, command, text in edits:
            self.type(f"{line_of(file, at)}G")
            self.look()
            self.type(command + text)
            self.press("Escape")
            self.look(1)
            self.type(":w\n")
            wait_until_saved(file, text)
            self.look()
        self.enter(":q")


class Geany(Window):
    def __init__(self, desk: Desk, job: str, file: Path) -> None:
        self.file = file
        self.settings = Path(tempfile.mkdtemp(prefix=".geany", dir=desk.home))
        (self.settings / "geany.conf").write_text(GEANY_SETTINGS)
        super().__init__(desk, job, file.name, "geany", "-c", self.settings, file)

    def go_to(self, text: str) -> None:
        self.desk.focus(self)
        # A second Geany hands its arguments to the first.
        run("geany", "-c", self.settings, f"+{line_of(self.file, text)}", self.file)
        self.look()

    def change(self, at: str, line: str) -> None:
        self.go_to(at)
        self.press("shift+End")
        self.type(line)
        self.save(line)

    def add(self, after: str, lines: str) -> None:
        self.go_to(after)
        self.press("End")
        self.type("\n" + lines)
        self.save(lines)

    def save(self, typed: str) -> None:
        self.press("ctrl+s")
        wait_until_saved(self.file, typed)
        self.look()


class Notes(Window):
    def __init__(self, desk: Desk, job: str, name: str, text: str) -> None:
        self.file = desk.home / name
        self.file.write_text(text)
        super().__init__(desk, job, name, "mousepad", "--disable-server", self.file)

    def add(self, line: str) -> None:
        self.press("ctrl+End")
        self.type(line + "\n")
        self.press("ctrl+s")
        wait_until_saved(self.file, line)
        self.look()


class Sheet(Window):
    def __init__(self, desk: Desk, job: str, name: str, rows: Sequence[Sequence[object]]) -> None:
        self.file = desk.home / f"{name}.gnumeric"
        source = self.file.with_suffix(".csv")
        with source.open("w", newline="") as out:
            csv.writer(out).writerows(rows)
        book = run("ssconvert", "-T", "Gnumeric_XmlIO:sax:0", source, "fd://1")
        # The default width would cut the cells' text short.
        wide = '<gnm:Cols DefaultSizePts="170"/>'
        self.file.write_text(re.sub(r"(?s)<gnm:Cols [^>]*(/>|>.*?</gnm:Cols>)", wide, book))
        super().__init__(desk, job, self.file.name, "gnumeric", "--no-splash", self.file)

    def fill(self, row: int, *cells: str) -> None:
        """Overwrites the first cells of a row. Rows are counted from 1."""
        self.press("ctrl+Home", *["Down"] * (row - 1))
        self.type("\t".join(cells) + "\n")
        before = self.file.stat().st_mtime_ns
        self.press("ctrl+s")
        wait_for("the saved sheet", lambda: self.file.stat().st_mtime_ns > before)
        self.look(READ_SECS)


class Pdf(Window):
    def __init__(self, desk: Desk, job: str, source: Path) -> None:
        self.file = desk.home / source.name.removesuffix(".gz")
        data = source.read_bytes()
        self.file.write_bytes(gzip.decompress(data) if source.suffix == ".gz" else data)
        super().__init__(desk, job, self.file.name, "evince", self.file)

    def read(self, page: int, screens: int) -> None:
        """Goes to a page by the number that is printed on it."""
        self.press("ctrl+l")
        self.type(f"{page}\n")
        self.look(READ_SECS)
        self.scroll(screens)
