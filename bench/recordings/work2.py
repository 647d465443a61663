"""An administrator repairs a database, patches a C tool and a script, and plans the on-call rota.

The chats, notes and figures are synthetic.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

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
from projects import ZLIB_EXAMPLES, altered, project, refuse_pushes

ROTA = [
    ("Week", "Primary", "Backup", "Pages last time", "Remark"),
    ("Week 2", "Amara Nwosu", "Felix Brandt", 14, "freeze ends"),
    ("Week 3", "Felix Brandt", "Yuki Tanabe", 6, ""),
    ("Week 4", "Yuki Tanabe", "Oskar Nyman", 23, "data centre move"),
    ("Week 5", "Oskar Nyman", "Robin Vale", 9, ""),
    ("Week 6", "Robin Vale", "Amara Nwosu", 11, "audit"),
    ("Week 7", "Leila Haddad", "Felix Brandt", 4, "first shift"),
    ("Week 8", "Amara Nwosu", "Yuki Tanabe", 17, ""),
]
UNIQUE_INDEX = "sqlite3 shop.db 'create unique index one_charge on payments(order_ref)' && echo ok"


def shop(desk: Desk) -> Path:
    folder = desk.home / "shop"
    folder.mkdir()
    with closing(sqlite3.connect(folder / "shop.db")) as db, db:
        db.execute("CREATE TABLE payments(id INTEGER PRIMARY KEY, order_ref, cents)")
        orders = [*range(70400, 70900), 70412, 70655, 70871]
        rows = [(f"ORD-{order}", order * 37 % 9000 + 500) for order in orders]
        db.executemany("INSERT INTO payments(order_ref, cents) VALUES (?, ?)", rows)
    return folder


def work(desk: Desk) -> Iterator[None]:
    fitblk = project(
        desk,
        "fitblk",
        {
            "fitblk.c": altered(ZLIB_EXAMPLES / "fitblk.c"),
            # Without Z_U4, zlib.h would include limits.h, and the first build would not fail.
            "Makefile": "fitblk: fitblk.c\n\tcc -Wall -O2 -DZ_U4=unsigned -o fitblk fitblk.c -lz\n",
        },
    )
    refuse_pushes(fitblk, "main is protected: open a merge request instead")
    scripts = project(desk, "ops-scripts", {"savelog.sh": altered(Path("/usr/bin/savelog"))})
    sqlite = Manual(desk, "payments", "sqlite3/wal.html")
    python = Manual(desk, "runner", "python3/html/library/subprocess.html")
    notes = Notes(desk, "runner", "job-runner.md", "# Job runner design\n\n")
    git = Manual(desk, "bisect", "git-doc/git-bisect.html")
    standard = Pdf(desk, "savelog", MANUALS / "debian-policy/fhs/fhs-3.0.pdf.gz")
    ops = Terminal(desk, "savelog", XFCE_TERMINAL, USER_PROMPT, scripts)
    rota = Sheet(desk, "rota", "on-call-rota", ROTA)
    on_call = Chat(desk, "rota", "on-call")
    editor = Geany(desk, "fitblk", fitblk / "fitblk.c")
    build = Terminal(desk, "fitblk", XTERM, USER_PROMPT, fitblk)
    server = Terminal(desk, "payments", XFCE_TERMINAL, ROOT_PROMPT, shop(desk))
    incident = Chat(desk, "payments", "incident-204")
    yield

    incident.talk(
        "Amara Nwosu: Support has three customers who were billed twice this morning.",
        "Felix Brandt: It began at 06:12, right after the gateway deploy.",
        "Amara Nwosu: Do we know the cause?",
        "Felix Brandt: The webhook is retried after five seconds and we never check for repeats.",
        "me: I will add a constraint so that it cannot happen again.",
    )
    server.run(
        UNIQUE_INDEX,
        "sqlite3 shop.db 'select order_ref, cents from payments group by 1 having count(*) > 1'",
    )
    python.read("python3/html/library/subprocess.html#using-the-subprocess-module", 7)
    editor.scroll(2)
    editor.add(
        "size = (unsigned)ret;", '    if (size > UINT_MAX / 2)\n        quit("block too big");'
    )
    build.run("make")
    on_call.talk(
        "Yuki Tanabe: I cannot do week 4 after all, my sister is getting married in Sapporo.",
        "Oskar Nyman: Congratulations to her!",
        "Leila Haddad: I can take it if somebody covers my week 7.",
        "Yuki Tanabe: Deal, thank you.",
        "Oskar Nyman: Reminder that weekend shifts now pay 180 euros a day.",
        "Leila Haddad: How do I claim that?",
        "Oskar Nyman: Use form HR-27 before the fifth of the next month.",
        "me: I will update the sheet.",
    )
    rota.look()
    rota.fill(4, "Week 4", "Leila Haddad", "Oskar Nyman", "23", "swapped for the wedding")
    sqlite.read("sqlite3/wal.html#ckpt", 4)
    standard.read(16, 3)
    git.read("git-doc/git-bisect.html#_bisect_skip", 3)

    editor.add("#include <assert.h>", "#include <limits.h>")
    build.run("clear", "make", "./fitblk 2048 < fitblk.c > block.z")
    server.run(
        "sqlite3 shop.db 'delete from payments where id > 500; select changes()'",
        UNIQUE_INDEX,
    )
    incident.talk(
        "me: The extra rows are gone and the unique index is in place.",
        "Amara Nwosu: Thanks. Who gives the money back?",
        "Felix Brandt: Noor in billing does, but she needs the order numbers from Robin.",
        "Amara Nwosu: The postmortem is on Wednesday at 10:30.",
        "Felix Brandt: I will bring the timeline.",
        "Amara Nwosu: The status page is green again.",
        "Felix Brandt: Closing the bridge call.",
        "Amara Nwosu: Good work, everyone.",
    )
    python.read("python3/html/library/subprocess.html#subprocess.Popen.wait", 4)
    notes.add("Every job gets a hard limit of 90 seconds, then SIGKILL.")
    notes.add("Keep only the last 200 lines of output for each job.")
    build.run("git commit -am 'Reject oversized blocks'", "git push")
    sqlite.read("sqlite3/lang_vacuum.html", 1)
    standard.read(35, 4)
    on_call.talk(
        "Leila Haddad: The pager app keeps logging me out.",
        "Oskar Nyman: Turn off battery saving for it, that cured mine.",
        "Leila Haddad: That worked.",
        "Yuki Tanabe: Lunch, anyone?",
        "Oskar Nyman: In ten minutes.",
        "Leila Haddad: Save me a seat.",
    )
    ops.vim(
        "savelog.sh",
        ("count=7", "cc", "count=30  # the auditors want a month"),
        ("exitcode=0", "o", 'if [ -e /run/backup.lock ]; then echo "backup running"; exit 75'),
    )
    ops.run("sh -n savelog.sh")
    ops.type("git commit -am 'Wait for ba")
    ops.look()
