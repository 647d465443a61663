"""Finds the content words that a task shares with the lines that hold its facts."""

import sqlite3
from contextlib import closing

STOP_WORDS = """
    a about after again all am an and any are as at be been before but by can cannot could did do
    does for from had has have he her him his how i if in into is it its me my no not of on or our s
    she should so t than that the their them then there these they this to us was we were what when
    where which who why will with would you your
"""


def stems(text: str) -> set[str]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE passage USING fts5(text, tokenize='porter unicode61')")
        db.execute("CREATE VIRTUAL TABLE stem USING fts5vocab(passage, row)")
        db.execute("INSERT INTO passage VALUES (?)", [text])
        return {stem for (stem,) in db.execute("SELECT term FROM stem")}


def shared_stems(one: str, other: str) -> set[str]:
    return (stems(one) & stems(other)) - stems(STOP_WORDS)
