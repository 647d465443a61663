"""Creates Git repositories of real source files, copied from installed packages."""

from pathlib import Path

from desk import Desk, run

PYTHON = Path("/usr/lib/python3.11")
ZLIB_EXAMPLES = Path("/usr/share/doc/zlib1g-dev/examples")


def altered(source: Path, *changes: tuple[str, str]) -> str:
    """Returns a file's text with the first occurrence of each old text replaced by the new."""
    text = source.read_text()
    for old, new in changes:
        if old not in text:
            raise LookupError(f"{source} has no {old!r}")
        text = text.replace(old, new, 1)
    return text


def project(desk: Desk, name: str, files: dict[str, str]) -> Path:
    """Creates a clone in ~/src with one commit, and an origin in ~/git with the same commit."""
    folder, origin = desk.home / "src" / name, desk.home / "git" / f"{name}.git"
    run("git", "init", "-q", "--bare", "-b", "main", origin)
    run("git", "init", "-q", "-b", "main", folder)
    for file, text in {".gitignore": "__pycache__\n*.o\n", **files}.items():
        (folder / file).write_text(text)
    run("git", "add", ".", cwd=folder)
    run("git", "commit", "-qm", "Import the sources", cwd=folder)
    run("git", "remote", "add", "origin", f"../../git/{name}.git", cwd=folder)
    run("git", "push", "-qu", "origin", "main", cwd=folder)
    return folder


def move_origin_ahead(folder: Path, subject: str) -> None:
    """Leaves a commit on the origin that the clone lacks, so that its next push is rejected."""
    origin = folder / run("git", "remote", "get-url", "origin", cwd=folder).strip()
    commit = run("git", "commit-tree", "-p", "main", "-m", subject, "main^{tree}", cwd=origin)
    run("git", "update-ref", "refs/heads/main", commit.strip(), cwd=origin)


def refuse_pushes(folder: Path, reason: str) -> None:
    origin = folder / run("git", "remote", "get-url", "origin", cwd=folder).strip()
    hook = origin / "hooks/pre-receive"
    hook.write_text(f"#!/bin/sh\necho '{reason}' >&2\nexit 1\n")
    hook.chmod(0o755)
