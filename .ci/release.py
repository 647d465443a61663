#!/usr/bin/env python3
"""Makes the files of a release. docs/publishing.md says how they are published.

    .ci/release.py archive [BINARY]    one system's archive; builds the binary if none is given
    .ci/release.py wheel               one system's Python wheel; .ci/wheel installs maturin for it
    .ci/release.py assemble            from the archives: the MCPB bundle, server.json, the
                                       install scripts and SHA256SUMS
    .ci/release.py crates [--publish]  packages the crates of the last commit; a warning is an error

For macOS, `archive` puts the binary into an app bundle and signs that with `codesign`. It uses the
certificate that MACOS_SIGNING_IDENTITY names, or else an ad-hoc signature.

The project's address is written once, as `repository` in the plugin's manifest. It is there because
an installed plugin can read nothing outside its own folder.
"""

import argparse
import hashlib
import io
import json
import os
import platform
import plistlib
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
PLUGIN = ROOT / ".claude-plugin/plugin"
PYTHON = ROOT / "server/python"
BUNDLE = "chronicle.mcpb"
NOTICES = "THIRD-PARTY.txt"
APP = "Chronicle.app"
APP_PROGRAM = f"{APP}/Contents/MacOS/chronicle"
# macOS keeps a user's permissions under this id, so it must never change.
APP_ID = "local.chronicle"
# Each system with its name in a bundle, which can hold one build for each operating system.
SYSTEMS = {
    "macos-universal": "darwin",
    "linux-x86_64": "linux",
    "linux-aarch64": None,
    "windows-x86_64": "win32",
}

Files = dict[str, bytes]


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(read_text(path))


def as_json(value: Any) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def output(*command: str) -> bytes:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout


def workspace() -> Any:
    return tomllib.loads(read_text(ROOT / "Cargo.toml"))["workspace"]


def plugin() -> Any:
    return read_json(PLUGIN / ".claude-plugin/plugin.json")


def owner_of(repository: str | None) -> str:
    found = re.fullmatch(r"https://github\.com/([\w-]+)/[\w.-]+(?<!\.git)", repository or "")
    if not found:
        sys.exit(
            "release: set `repository` in .claude-plugin/plugin/.claude-plugin/plugin.json "
            "to https://github.com/OWNER/NAME"
        )
    return found[1]


def this_system() -> str:
    name = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower().replace("amd64", "x86_64")
    return f"{name}-{'universal' if name == 'macos' else machine}"


def program(system: str) -> str:
    return "chronicle.exe" if system.startswith("windows") else "chronicle"


def archive_name(system: str) -> str:
    return f"chronicle-{system}.{'zip' if system.startswith('windows') else 'tar.gz'}"


def pack(path: Path, files: Files, links: dict[str, str] | None = None) -> None:
    """Writes an archive. Only a tar file can hold `links`, which map names to their targets."""

    def mode(name: str) -> int:
        return 0o755 if Path(name).name in ("chronicle", "chronicle.exe") else 0o644

    if path.suffix == ".gz":
        with tarfile.open(path, "w:gz") as tar:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(content), mode(name)
                member.mtime = int(path.stat().st_mtime)
                tar.addfile(member, io.BytesIO(content))
            for name, target in (links or {}).items():
                member = tarfile.TarInfo(name)
                member.type, member.linkname, member.mode = tarfile.SYMTYPE, target, 0o755
                tar.addfile(member)
        return
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            # Unpackers heed the mode only in an entry that says it was made on Unix.
            entry.create_system, entry.external_attr = 3, (0o100000 | mode(name)) << 16
            zipped.writestr(entry, content, zipfile.ZIP_DEFLATED)


def unpack(path: Path) -> Files:
    if path.suffix == ".gz":
        with tarfile.open(path) as tar:
            return {m.name: file.read() for m in tar if m.isfile() and (file := tar.extractfile(m))}
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def notices() -> bytes:
    """The licences of the libraries in this system's build, each text once."""
    metadata = json.loads(
        output(
            "cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"
        )
    )
    users: dict[str, list[str]] = {}
    for package in metadata["packages"]:
        if package["source"] is None:
            continue
        folder = Path(package["manifest_path"]).parent
        # Libraries that wrap C have its licence one folder down.
        texts = [
            file.read_text(encoding="utf-8", errors="replace").strip()
            for file in sorted([*folder.glob("*"), *folder.glob("*/*")])
            if file.is_file() and re.match(r"(?i)(licen[cs]e|copying|notice)(?!.*\.rs$)", file.name)
        ]
        for text in texts or ["Their packages name these licences, and hold no text of them."]:
            users.setdefault(text, []).append(
                f"{package['name']} {package['version']} ({package['license']})"
            )
    parts = ("\n".join(names) + f"\n\n{text}\n" for text, names in users.items())
    return f"\n{'=' * 80}\n\n".join(parts).encode()


def app(binary: Path) -> Files:
    """The signed app bundle. System Settings may not list a bare program, and macOS refuses
    Automation to one that does not say why it asks."""
    version = workspace()["package"]["version"]
    info = {
        "CFBundleIdentifier": APP_ID,
        "CFBundleName": "Chronicle",
        "CFBundleExecutable": "chronicle",
        "CFBundlePackageType": "APPL",
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleShortVersionString": version,
        "CFBundleVersion": version,
        "LSMinimumSystemVersion": "11.0",
        "LSUIElement": True,
        "NSHighResolutionCapable": True,
        "NSAppleEventsUsageDescription": "Chronicle asks your browser for a page's address, and "
        "whether its window is private, so that private windows are not recorded.",
    }
    identity = os.environ.get("MACOS_SIGNING_IDENTITY") or "-"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        executable, entitlements = scratch / APP_PROGRAM, scratch / "entitlements.plist"
        executable.parent.mkdir(parents=True)
        executable.write_bytes(binary.read_bytes())
        executable.chmod(0o755)
        (scratch / APP / "Contents/Info.plist").write_bytes(plistlib.dumps(info))
        # The hardened runtime keeps other code out of a process that may see the screen. Under it,
        # Apple events need this entitlement.
        entitlements.write_bytes(
            plistlib.dumps({"com.apple.security.automation.apple-events": True})
        )
        timestamp = "--timestamp=none" if identity == "-" else "--timestamp"
        options = ["--force", "--options=runtime", timestamp, "--entitlements", str(entitlements)]
        output("codesign", *options, "--sign", identity, str(scratch / APP))
        output("codesign", "--verify", "--strict", str(scratch / APP))
        found = sorted(file for file in (scratch / APP).rglob("*") if file.is_file())
        return {file.relative_to(scratch).as_posix(): file.read_bytes() for file in found}


def archive(out: Path, binary: Path | None, system: str, with_notices: bool) -> None:
    if binary is None:
        output("cargo", "build", "--locked", "--release", "--bin", "chronicle")
        binary = TARGET / "release" / program(system)
    pages = [ROOT / "README.md", ROOT / "LICENSE", *sorted((ROOT / "docs").rglob("*.*"))]
    files = {page.relative_to(ROOT).as_posix(): page.read_bytes() for page in pages}
    folder, links = f"chronicle-{system}", {}
    if system.startswith("macos"):
        files |= app(binary)
        links[f"{folder}/chronicle"] = APP_PROGRAM
    else:
        files[program(system)] = binary.read_bytes()
    if with_notices:
        files[NOTICES] = notices()
    out.mkdir(parents=True, exist_ok=True)
    path = out / archive_name(system)
    pack(path, {f"{folder}/{name}": content for name, content in files.items()}, links)
    print(path)


def wheel(out: Path, target: str | None) -> None:
    # maturin packs the licences that it finds beside pyproject.toml.
    licences = {
        PYTHON / "LICENSE": (ROOT / "LICENSE").read_bytes(),
        PYTHON / f"LICENSE-{NOTICES}": notices(),
    }
    command = ["maturin", "build", "--locked", "--release", "--strip", "--out", str(out.resolve())]
    try:
        for path, text in licences.items():
            path.write_bytes(text)
        subprocess.run(command + (["--target", target] if target else []), cwd=PYTHON, check=True)
    finally:
        for path in licences:
            path.unlink(missing_ok=True)


def bundle(out: Path, repository: str) -> Files:
    files = {"LICENSE": (ROOT / "LICENSE").read_bytes()}
    entries = {}
    for system, name in SYSTEMS.items():
        if name and (out / archive_name(system)).exists():
            entries[name] = f"server/{name}/{APP_PROGRAM if name == 'darwin' else program(system)}"
            for path, content in unpack(out / archive_name(system)).items():
                inner = path.partition("/")[2]
                if inner.partition("/")[0] in (program(system), APP, NOTICES):
                    files[f"server/{name}/{inner}"] = content
    if not entries:
        sys.exit(f"release: {out} has no archive for a bundle; run `archive` first")
    starts = {
        name: {"command": "${__dirname}/" + entry, "args": ["mcp"]}
        for name, entry in entries.items()
    }
    first = next(iter(entries))
    manifest = {
        "manifest_version": "0.3",
        "display_name": "Chronicle",
        **{key: plugin()[key] for key in ("name", "version", "description", "author", "license")},
        "repository": {"type": "git", "url": repository},
        "server": {
            "type": "binary",
            "entry_point": entries[first],
            "mcp_config": {**starts[first], "platform_overrides": starts},
        },
        "tools_generated": True,
        "prompts_generated": True,
        "compatibility": {"platforms": list(entries)},
    }
    return {"manifest.json": as_json(manifest), **files}


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def assemble(out: Path, repository: str, tag: str | None) -> None:
    owner, version = owner_of(repository), workspace()["package"]["version"]
    if tag not in (None, f"v{version}"):
        sys.exit(f"release: the tag is {tag}, but Cargo.toml has version {version}")
    release = f"{repository}/releases/download/v{version}"
    pack(out / BUNDLE, bundle(out, repository))

    server = read_json(ROOT / "server.json")
    server["name"] = server["name"].replace("OWNER", owner)
    server["repository"] = {"url": repository, "source": "github"}
    server["packages"][0] |= {
        "identifier": f"{release}/{BUNDLE}",
        "fileSha256": sha256(out / BUNDLE),
    }
    (out / "server.json").write_bytes(as_json(server))

    for name in ("install.sh", "install.ps1"):
        script = read_text(PLUGIN / "scripts" / name)
        (out / name).write_bytes(script.replace("release=''", f"release='{release}'").encode())
    listed = sorted(file for file in out.iterdir() if file.name != "SHA256SUMS")
    (out / "SHA256SUMS").write_bytes("".join(f"{sha256(f)}  {f.name}\n" for f in listed).encode())
    print(*sorted(out.iterdir()), sep="\n")


def crates(repository: str, publish: bool) -> None:
    owner_of(repository)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            ["tar", "-xf", "-"], input=output("git", "archive", "HEAD"), cwd=scratch, check=True
        )
        for member in workspace()["members"]:
            folder = Path(scratch) / member
            # The end-to-end tests and the examples belong to the repository, not to one crate.
            outside = r'\[\[\w+\]\]\n(?:.+\n)*?path = "\.\./.*\n(?:.+\n)*'
            manifest = re.sub(outside, "", read_text(folder / "Cargo.toml"))
            manifest = manifest.replace("[package]\n", f'[package]\nrepository = "{repository}"\n')
            (folder / "Cargo.toml").write_bytes(manifest.encode())
            (folder / "LICENSE").write_bytes((ROOT / "LICENSE").read_bytes())
        chosen = ["--workspace", "--exclude=chronicle-python", "--locked"]
        cargo = ["cargo", "package", *chosen, "--no-verify", "--color=never"]
        packaged = subprocess.run(
            cargo, cwd=scratch, stderr=subprocess.PIPE, text=True, check=False
        )
        sys.stderr.write(packaged.stderr)
        # What cargo says of a slow network is no fault of a package.
        if packaged.returncode or re.search(r"(?m)^warning: (?!spurious)", packaged.stderr):
            sys.exit("release: the crates do not package cleanly")
        if publish:
            subprocess.run(["cargo", "publish", *chosen], cwd=scratch, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    one, whole, source = (commands.add_parser(name) for name in ("archive", "assemble", "crates"))
    python = commands.add_parser("wheel")
    python.add_argument("--target", help="the system to build for, as maturin names it")
    one.add_argument("binary", type=Path, nargs="?")
    one.add_argument("--system", choices=list(SYSTEMS), default=this_system())
    one.add_argument("--no-notices", action="store_true", help="leave out the libraries' licences")
    whole.add_argument("--tag", help="fail unless this names the version")
    source.add_argument("--publish", action="store_true", help="then upload them to crates.io")
    for command in (one, python, whole):
        command.add_argument("--out", type=Path, default=TARGET / "dist")
    for command in (whole, source):
        command.add_argument(
            "--repository", default=plugin().get("repository"), help="another address, for a trial"
        )
    options = parser.parse_args()
    try:
        if options.command == "archive":
            archive(options.out, options.binary, options.system, not options.no_notices)
        elif options.command == "wheel":
            wheel(options.out, options.target)
        elif options.command == "assemble":
            assemble(options.out, options.repository, options.tag)
        else:
            crates(options.repository, options.publish)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"release: {error}")


if __name__ == "__main__":
    main()
