"""A developer fixes a Python bug, breaks a C build, reads three manuals and plans an offsite.

The chats, notes and figures are synthetic.
"""

from collections.abc import Iterator

from apps import (
    MANUALS,
    ROOT_PROMPT,
    USER_PROMPT,
    XFCE_TERMINAL,
    XTERM,
    Geany,
    Manual,
    Notes,
    Pdf,
    Sheet,
    Terminal,
)
from chat import Chat
from desk import Desk
from projects import PYTHON, ZLIB_EXAMPLES, altered, move_origin_ahead, project

BUDGET = [
    ("Item", "Supplier", "Euros", "Status"),
    ("Rooms for two nights", "Lakeview Lodge", 4380, "deposit paid"),
    ("Meeting room", "Lakeview Lodge", 650, "confirmed"),
    ("Coach from the office", "Brightway Travel", 1240, "quote only"),
    ("Dinner on the first night", "Osteria Ponte", 1575, "confirmed"),
    ("Lunches", "Green Fork Catering", 890, "invoice due"),
    ("Printed badges", "Copy Corner", 85, "ordered"),
    ("Facilitator", "Northlight Coaching", 2100, "contract sent"),
    ("Projector hire", "Stagehand Rentals", 160, "not needed"),
    ("Travel insurance", "Harbour Mutual", 312, "paid"),
]


def work(desk: Desk) -> Iterator[None]:
    wrapkit = project(
        desk,
        "wrapkit",
        {
            "wrapping.py": altered(PYTHON / "textwrap.py", ("end = hyphen + 1", "end = hyphen")),
            "test_wrapping.py": altered(
                PYTHON / "test/test_textwrap.py", ("from textwrap", "from wrapping")
            ),
        },
    )
    move_origin_ahead(wrapkit, "Prepare release 2.4")
    zpipe = project(
        desk,
        "zpipe",
        {
            "zpipe.c": altered(ZLIB_EXAMPLES / "zpipe.c"),
            "Makefile": "zpipe: zpipe.c\n\tcc -Wall -O2 -o zpipe zpipe.c -lz\n",
        },
    )
    logging = Manual(desk, "logging", "python3/html/library/logging.handlers.html")
    notes = Notes(desk, "logging", "logging-plan.txt", "Logging for the ingest service\n\n")
    postgres = Manual(desk, "index", "postgresql-doc-15/html/sql-createindex.html")
    policy = Pdf(desk, "packaging", MANUALS / "debian-policy/policy.pdf.gz")
    offsite = Chat(desk, "offsite", "offsite")
    budget = Sheet(desk, "offsite", "offsite-budget", BUDGET)
    c_shell = Terminal(desk, "zpipe", XTERM, ROOT_PROMPT, zpipe)
    team = Chat(desk, "wrapkit", "maintainers")
    editor = Geany(desk, "wrapkit", wrapkit / "wrapping.py")
    shell = Terminal(desk, "wrapkit", XFCE_TERMINAL, USER_PROMPT, wrapkit)
    yield

    shell.run("git status", "pytest-3 -q --tb=line")
    team.talk(
        "Ines Duarte: A customer says long part numbers now split before the dash, not after it.",
        "Ines Duarte: It is ticket WRAP-318, and they print shipping labels with it.",
        "me: I can reproduce it, looking now.",
    )
    editor.look()
    editor.scroll(2)

    logging.read("python3/html/library/logging.handlers.html#rotatingfilehandler", 7)
    offsite.talk(
        "Marta Lindqvist: Good news, the lodge confirmed us for 14 and 15 May.",
        "Tomas Okafor: Great. Is there parking?",
        "Marta Lindqvist: Only nine spaces, so most of us should take the coach.",
        "Priya Raman: For the dinner, please remember that I am allergic to walnuts.",
        "Tomas Okafor: Noted. Anyone up for something outdoors?",
        "Priya Raman: After a long week I unwind by throwing pots at a ceramics studio.",
        "Jonas Weber: I would vote for kayaks, the lake is right there.",
        "me: Kayaks sound good. I will ask for a price.",
    )
    c_shell.run("make", "./zpipe < zpipe.c | wc -c")
    c_shell.vim("zpipe.c", ("#define CHUNK", "cc", "#define CHUNK 262144"))
    c_shell.run("make")
    postgres.look()
    postgres.scroll(6)
    policy.read(82, 3)

    editor.change(
        "end = hyphen", "                    end = hyphen + 1  # keep the dash on this line"
    )
    shell.run("pytest-3 -q --tb=line")
    budget.look()
    budget.fill(11, "Kayak tour", "Paddle Works", "735", "awaiting approval")
    logging.read("python3/html/library/logging.handlers.html#queuehandler", 3)
    notes.add("Decision: rotate at midnight UTC and keep 21 days of files.")
    notes.add("Still to ask ops: is the shared volume big enough?")
    offsite.talk(
        "Marta Lindqvist: The coach leaves at 07:45 from the north entrance.",
        "Jonas Weber: That is early.",
        "Tomas Okafor: You can sleep on the way.",
        "Marta Lindqvist: Robin, could you send finance the final headcount?",
        "me: Yes, I will send it to Helga by Thursday noon.",
        "Priya Raman: Do we need to bring laptops?",
        "Marta Lindqvist: No, leave them at home.",
        "Jonas Weber: Best thing I have read all day.",
        "Tomas Okafor: I will bring board games.",
    )
    policy.read(87, 3)
    c_shell.vim(
        "zpipe.c",
        (
            "ret = def(stdin, stdout",
            "cc",
            "        ret = def(stdin, stdout, chosen_level);",
        ),
    )
    c_shell.run("make")
    postgres.read("postgresql-doc-15/html/indexes-index-only-scans.html", 1)
    policy.read(100, 3)

    editor.add(
        "return ''.join(prefixed_lines())",
        "\n\ndef wrap_label(text, columns=32):\n    return wrap(text, width=columns, max_lines=4)",
    )
    shell.run(
        "clear",
        "pytest-3 -q --tb=line",
        "git commit -am 'Break long words after the hyphen'",
        "git push",
    )
    team.talk(
        "Ines Duarte: Heads up, I put the 2.4 version bump on main a moment ago.",
        "Ines Duarte: Please rebase on top of it, and never force anything there.",
    )
    shell.type("git pull --reb")
    shell.look()
