"""Runs the examples of Neo4j's Cypher manual, and counts those that bind and give its results."""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pages import Example, examples
from session import Answer, Ask, bare, localised, session, statements
from values import agrees, printed

# These pages show fragments, removed syntax and bad style, and are counted apart.
APART = ("deprecations-additions-removals-compatibility.adoc", "styleguide.adoc")
# The result of such a query holds ids, random values, the time or a plan.
VARIES = re.compile(
    r"\b(id|elementId|rand|randomUUID|timestamp)\s*\(|^\s*(EXPLAIN|PROFILE)\b"
    r"|\b(local)?(date|time|datetime)(\.(realtime|statement|transaction)\b"
    r"|\(\s*(\{\s*timezone\s*:\s*_+\s*\})?\s*\))",
    re.IGNORECASE,
)
SCHEMA = re.compile(r"\s*(CREATE|DROP)\s+(\w+\s+)?(INDEX|CONSTRAINT)\b", re.IGNORECASE)


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    # This maps a heading to its causes, and each cause to its examples.
    findings: dict[str, dict[str, list[str]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )

    def note(self, heading: str, cause: str, where: str) -> None:
        self.findings[heading][cause].append(where)


def plans(ask: Ask, statement: str, message: str) -> bool:
    """Tells whether a statement that failed got as far as running."""
    if SCHEMA.match(bare(statement)):  # It has no plan, so only the cause tells.
        return bool(re.search("already exists|^there is no ", message))
    query = re.sub(r"^(EXPLAIN|PROFILE)\b", "", statement, flags=re.IGNORECASE)
    return "error" not in ask(f"EXPLAIN {query}", {})


def execute(ask: Ask, example: Example, folder: Path) -> tuple[Answer, bool]:
    """Returns the last answer or the first error, and whether every statement binds."""
    answer: Answer = {"columns": [], "rows": []}
    failure, binds = None, True
    for statement in statements(localised(example.cypher, folder)):
        answer = ask(statement, example.params)
        if error := answer.get("error"):
            refused = error["kind"] == "SyntaxError" or not plans(ask, statement, error["message"])
            if not failure or (refused and binds):
                failure = answer
            binds &= not refused
    return failure or answer, binds


def cause(answer: Answer) -> str:
    return re.sub(r"/\S*/(?=\S+\.(csv|zip))", "", answer["error"]["message"]).split("\n")[0][:130]


def check_result(example: Example, answer: Answer, where: str, tally: Tally) -> None:
    cypher = bare(example.cypher)
    if example.table is None:
        return
    if re.search("test-(result-)?skip", example.roles) or VARIES.search(cypher):
        tally.counts["ignored"] += 1
        return
    tally.counts["tables"] += 1
    if "error" in answer:
        tally.counts["errors"] += 1
        return
    ignored = re.findall(r"test-exclude-cols=(\w+)", example.roles)
    while (outer := re.sub(r"\{[^{}]*\}", "", cypher)) != cypher:  # A subquery's order is its own.
        cypher = outer
    ordered = bool(re.search(r"ORDER\s+BY", cypher.upper().rpartition("RETURN")[2]))
    if agrees(example.table, answer, ignored, ordered, any_lists=False):
        tally.counts["agree"] += 1
        return
    why = "other rows"
    if agrees(example.table, answer, ignored, ordered=False, any_lists=True):
        why = "another order of the rows or of a list"
    wanted = " | ".join(example.table[len(answer["columns"]) :])
    got = " | ".join(printed(value, True) for row in answer["rows"] for value in row)
    tally.note(
        "Mismatches", why, f"{where}\n        manual: {wanted:.400}\n        got:    {got:.400}"
    )


def run_page(page: Path, name: str, tally: Tally) -> None:
    with tempfile.TemporaryDirectory() as scratch, session(folder := Path(scratch)) as ask:
        for example in examples(page):
            where = f"{name}:{example.line}"
            for file, text in example.files.items():
                (folder / file).write_text(text, "utf-8")
            if "test-skip" in example.roles:  # The page's later results do not allow for it.
                with session(folder) as aside:
                    answer, binds = execute(aside, example, folder)
            else:
                answer, binds = execute(ask, example, folder)
            failed = "error" in answer
            if "test-setup" in example.roles:
                if failed:
                    tally.note("Failed set-up blocks", cause(answer), where)
                continue
            tally.counts["examples"] += 1
            if "test-fail" in example.roles:
                tally.counts["must fail"] += 1
                tally.counts["bind"] += failed
                if not failed:
                    tally.note("Accepted", "the manual says that it fails", where)
                continue
            tally.counts["bind"] += binds
            if failed:
                tally.note("Bound, then failed" if binds else "Refusals", cause(answer), where)
            check_result(example, answer, where, tally)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of neo4j/docs-cypher")
    parser.add_argument("--only", default="", help="run the pages whose path contains this")
    parser.add_argument("--verbose", action="store_true", help="give each file and line")
    args = parser.parse_args()
    root = args.checkout / "modules/ROOT/pages"
    pages = {str(page.relative_to(root)): page for page in sorted(root.rglob("*.adoc"))}
    pages = {name: page for name, page in pages.items() if args.only in name}
    if not pages:
        parser.error(f"no such pages in {root}")
    tally, apart = Tally(), Tally()
    for name, page in pages.items():
        run_page(page, name, apart if name in APART else tally)
    for heading, causes in sorted(tally.findings.items(), reverse=True):
        print(f"{heading}: {sum(map(len, causes.values()))}")
        for why, places in sorted(causes.items(), key=lambda item: -len(item[1])):
            print(f"  {len(places):3} {why}")
            for place in places if args.verbose else []:
                print(f"      {place}")
        print()
    n = tally.counts
    print(
        f"{n['bind']} of {n['examples']} examples bind, or fail as {n['must fail']} of them must."
    )
    print(
        f"{n['agree']} of {n['tables']} give the manual's table, and {n['errors']} end in an error."
        f" Another {n['ignored']} tables are not compared."
    )
    print(
        f"Apart from those, {apart.counts['bind']} of the {apart.counts['examples']} blocks"
        " in the style guide and the list of changes bind."
    )


if __name__ == "__main__":
    main()
