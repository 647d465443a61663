"""A maintainer works on two Python modules, a C tool, an API client, an upload and a new hire.

The chats, notes and figures are synthetic.
"""

from collections.abc import Iterator
from pathlib import Path

from apps import (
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

DEVELOPERS_REFERENCE = Path("/usr/share/developers-reference/developers-reference.pdf")
CANDIDATES = [
    ("Candidate", "City", "Notice", "Asks", "Stage"),
    ("Beatriz Campos", "Porto", "one month", 68000, "second interview"),
    ("Henrik Dahl", "Aarhus", "three months", 74500, "take-home sent"),
    ("Mei Ling Zhou", "Leiden", "six weeks", 71000, "references"),
    ("Samir Belkacem", "Lyon", "two months", 66500, "phone screen"),
    ("Grace Adeyemi", "Dublin", "none", 79000, "withdrew"),
    ("Pavel Horak", "Brno", "two months", 61000, "second interview"),
]


def work(desk: Desk) -> Iterator[None]:
    palette = project(
        desk,
        "palette",
        {
            "colours.py": altered(PYTHON / "colorsys.py", ("s = rangec / maxc", "s = rangec / 2")),
            "test_colours.py": altered(
                PYTHON / "test/test_colorsys.py", ("import colorsys", "import colours as colorsys")
            ),
        },
    )
    move_origin_ahead(palette, "Add the dark theme")
    minigzip = project(
        desk,
        "minigzip",
        {
            "minigzip.c": altered(ZLIB_EXAMPLES / "minigzip.c"),
            "Makefile": "minigzip: minigzip.c\n\tcc -O2 -o minigzip minigzip.c -lz\n",
        },
    )
    requests = Manual(desk, "client", "python-requests-doc/html/user/advanced.html")
    partners = Chat(desk, "client", "carrier-api")
    python = Manual(desk, "invoices", "python3/html/library/decimal.html")
    notes = Notes(desk, "invoices", "invoice-rules.txt", "Invoice generator\n\n")
    reference = Pdf(desk, "upload", DEVELOPERS_REFERENCE)
    hiring = Chat(desk, "hiring", "hiring")
    candidates = Sheet(desk, "hiring", "candidates", CANDIDATES)
    builder = Terminal(desk, "minigzip", XFCE_TERMINAL, ROOT_PROMPT, minigzip)
    editor = Geany(desk, "palette", palette / "colours.py")
    shell = Terminal(desk, "palette", XTERM, USER_PROMPT, palette)
    yield

    shell.run("git log --oneline", "pytest-3 -q --tb=short")
    editor.scroll(2)
    partners.talk(
        "Dario Conti: The tracking sync hung for forty minutes last night.",
        "Hana Sato: The carrier says their sandbox stalls during the nightly reindex.",
        "Dario Conti: Anything else from them?",
        "Hana Sato: They will throttle us above 120 calls a minute.",
        "Hana Sato: And version 2 of their endpoint is switched off on 30 June.",
        "me: I will make the client give up after twenty seconds.",
    )
    requests.read("python-requests-doc/html/user/advanced.html#session-objects", 8)
    hiring.talk(
        "Clara Moreau: I spoke to Beatriz today and she was excellent on system design.",
        "Idris Bello: Agreed, though she has never been on call, which worries me a little.",
        "Clara Moreau: Henrik wants to work fully remote.",
        "Idris Bello: The ceiling for this role is 72000, finance will not move.",
        "Clara Moreau: Robin, can you take the next technical round?",
        "me: Sure, I can see Pavel on Monday at 15:00.",
        "Idris Bello: I am away next week, cycling across Slovenia.",
        "Clara Moreau: Enjoy it!",
    )
    reference.read(44, 5)
    builder.run("make")
    builder.vim(
        "minigzip.c",
        ("#define BUFLEN", "cc", "#define BUFLEN      65536"),
        ("outmode[3] = 0;", "o", "    log_settings(outmode, uncompr);"),
    )
    builder.run("make")
    python.read("python3/html/library/decimal.html#decimal-faq", 4)
    notes.add("Round each line half up, and add VAT only to the total.")

    editor.change("s = rangec / 2", "    s = rangec / maxc  # saturation is relative to the value")
    shell.run("clear", "pytest-3 -q --tb=short")
    candidates.look()
    candidates.fill(8, "Noemi Farkas", "Szeged", "one week", "64250", "referred by Clara")
    requests.read("python-requests-doc/html/user/advanced.html#timeouts", 0)
    partners.talk(
        "Dario Conti: Who is our contact over there now?",
        "Hana Sato: Wendell from integrations, he answers fastest in the morning.",
        "Dario Conti: Thanks.",
        "Hana Sato: I have added him to the shared channel.",
        "Dario Conti: The sync is running again.",
        "Hana Sato: The backlog should clear within the hour.",
        "Dario Conti: I will keep an eye on it.",
    )
    reference.read(51, 4)
    python.read("python3/html/library/datetime.html#strftime-and-strptime-format-codes", 5)
    notes.add("Numbers look like INV-year-week-serial, and payment is due in 45 days.")
    hiring.talk(
        "Clara Moreau: The references for Mei Ling came back glowing.",
        "Idris Bello: Then let us decide on Friday.",
        "Clara Moreau: Please have your scorecards in by then.",
        "Idris Bello: Mine are done.",
        "Clara Moreau: I have booked the small room.",
        "Idris Bello: I will dial in.",
    )
    editor.add(
        "return h, s, v",
        "\ndef is_grey(r, g, b, tolerance=0.02):\n    return rgb_to_hsv(r, g, b)[1] < tolerance",
    )
    shell.run("pytest-3 -q --tb=short", "git commit -am 'Correct the saturation'", "git push")
    shell.type("git fetch ori")
    shell.look()
