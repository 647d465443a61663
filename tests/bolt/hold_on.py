"""Keeps several busy write transactions open on a server, and begins each again when it fails."""

import contextlib
import sys
import threading

import neo4j
from neo4j.exceptions import ClientError


def hold_on(driver: neo4j.Driver, holding: threading.Event) -> None:
    while True:
        with contextlib.suppress(ClientError), driver.session() as session:
            transaction = session.begin_transaction()
            while True:
                transaction.run("CREATE (:Held)").consume()
                holding.set()
                threading.Event().wait(0.1)


def main() -> None:
    driver, holding = neo4j.GraphDatabase.driver(sys.argv[1]), threading.Event()
    for _ in range(4):
        threading.Thread(target=hold_on, args=(driver, holding)).start()
    holding.wait()
    print("holding", flush=True)


if __name__ == "__main__":
    main()
