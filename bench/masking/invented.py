"""Invents secrets of the kinds that `layouts.txt` names. None of them is real."""

from __future__ import annotations

import string
import uuid
from collections.abc import Callable
from random import Random

HEX = "0123456789abcdef"
BASE32 = string.ascii_uppercase + "234567"
BASE62 = string.ascii_letters + string.digits
NOUNS = "amber birch cobalt dune ember fjord grove heron indigo juniper kettle lantern marble \
nectar otter plum quartz raven saffron thistle umber velvet walnut yarrow zephyr"
WORDS = NOUNS.split()
WIDE = str.maketrans(string.digits, "０１２３４５６７８９")


def chars(random: Random, alphabet: str, count: int) -> str:
    return "".join(random.choices(alphabet, k=count))


def shaped(random: Random, shape: str) -> str:
    """Replaces each `9` with a digit, and each `A` with a capital."""
    alphabets = {"9": string.digits, "A": string.ascii_uppercase}
    return "".join(random.choice(alphabets.get(char, char)) for char in shape)


def groups(text: str, separator: str, size: int = 4) -> str:
    return separator.join(text[at : at + size] for at in range(0, len(text), size))


def password(random: Random) -> str:
    """Returns a password as a person or a generator would make it."""
    first, second = random.sample(WORDS, 2)
    number = random.randrange(10, 10_000)
    return random.choice(
        [
            f"{first}{second.title()}{number}",
            f"{first.title()}{number}!",
            f"{first}-{second}-{number}",
            f"{first}{number}",
            chars(random, BASE62, 14),
            chars(random, BASE62, 5) + random.choice("!#*%^+") + chars(random, BASE62, 7),
        ]
    )


def card(random: Random, start: str = "", length: int = 16) -> str:
    start = start or random.choice(["4", "51", "55", "35", "62"])
    body = start + chars(random, string.digits, length - 1 - len(start))
    doubled = [int(digit) * (2 - at % 2) for at, digit in enumerate(reversed(body))]
    return body + str(-sum(value // 10 + value % 10 for value in doubled) % 10)


def iban(random: Random) -> str:
    shapes = {"DE": "9" * 18, "GB": "AAAA" + "9" * 14, "FR": "9" * 23, "NL": "AAAA" + "9" * 10}
    shapes |= {"ES": "9" * 20, "NO": "9" * 11, "IT": "A" + "9" * 22, "PL": "9" * 24}
    country = random.choice(sorted(shapes))
    account = shaped(random, shapes[country])
    number = int("".join(str(int(char, 36)) for char in f"{account}{country}00"))
    return f"{country}{98 - number % 97:02}{account}"


KINDS: dict[str, Callable[[Random], str]] = {
    "password": password,
    "word": lambda r: "".join(r.sample(WORDS, 3)),
    "passphrase": lambda r: "-".join(r.sample(WORDS, 4)),
    "seed": lambda r: " ".join(r.sample(WORDS, 12)),
    "hex32": lambda r: chars(r, HEX, 32),
    "hex40": lambda r: chars(r, HEX, 40),
    "hex64": lambda r: chars(r, HEX, 64),
    "uuid": lambda r: str(uuid.UUID(int=r.getrandbits(128), version=4)),
    "base32": lambda r: chars(r, BASE32, 16),
    "base32_groups": lambda r: groups(chars(r, r.choice([BASE32, BASE32.lower()]), 32), " "),
    "base62": lambda r: chars(r, BASE62, 28),
    "base64": lambda r: chars(r, BASE62 + "+/", 40),
    "letter_groups": lambda r: groups(chars(r, string.ascii_lowercase, 16), " "),
    "product_key": lambda r: groups(chars(r, BASE32, 25), "-", 5),
    "code": lambda r: groups(chars(r, HEX, 10), "-", 5),
    "digit_code": lambda r: shaped(r, "9999 9999"),
    "bitlocker": lambda r: groups(chars(r, string.digits, 48), "-", 6),
    "digits3": lambda r: shaped(r, "999"),
    "digits6": lambda r: shaped(r, "999999"),
    "digits11": lambda r: shaped(r, "9" * 11),
    "digits12": lambda r: shaped(r, "9999 9999 9999"),
    "card_wide": lambda r: groups(card(r), r.choice(["", "　", "－"])).translate(WIDE),
    "card_tabs": lambda r: groups(card(r), "\t"),
    "card_thin": lambda r: groups(card(r), r.choice("\u2009\u202f")),
    "card_dashes": lambda r: groups(card(r), r.choice("–‑—")),
    "card_spaces": lambda r: groups(card(r), " "),
    "card_lines": lambda r: groups(card(r), "\n"),
    "card_dots": lambda r: groups(card(r), "."),
    "card_spaced_dashes": lambda r: groups(card(r), " - "),
    "amex": lambda r: card(r, "37", 15),
    "iban": iban,
    "iban_groups": lambda r: groups(iban(r), " "),
    "iban_lower": lambda r: iban(r).lower(),
    "ssn": lambda r: shaped(r, "999-99-9999"),
    "nino": lambda r: shaped(r, "AA 99 99 99 A"),
    "dni": lambda r: shaped(r, "99999999A"),
    "cpf": lambda r: shaped(r, "999.999.999-99"),
    "nir": lambda r: shaped(r, "1 99 99 99 999 999 99"),
    "chinese_id": lambda r: shaped(r, "9" * 17 + "X"),
    "korean_id": lambda r: shaped(r, "999999-9999999"),
    "swedish_id": lambda r: shaped(r, "999999-9999"),
    "italian_id": lambda r: shaped(r, "AAAAAA99A99A999A"),
    "passport": lambda r: shaped(r, "A99999999"),
}
