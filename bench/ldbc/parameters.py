"""Draws parameters from the first copy of the network, so that every read has an answer."""

import random
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise

from engines import Params, Rows
from network import Network

DAY = 86_400_000


class Sampler:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.links = cache(self.read_links)
        self.values = cache(self.read_values)

    def read_links(self, name: str) -> dict[str, list[str]]:
        """Maps ids along a table of edges, or against it if the name starts with `<`."""
        links = defaultdict(list)
        for a, b, *_ in self.network[name.lstrip("<")].rows:
            if name.startswith("<"):
                a, b = b, a
            links[a].append(b)
        return links

    def read_values(self, kind: str, column: str) -> dict[str, str]:
        table = self.network[kind]
        at = 1 + list(table.columns).index(column)
        return {row[0]: row[at] for row in table.rows}

    def walk(self, nodes: list[str], *names: str) -> list[str]:
        for name in names:
            nodes = [end for node in nodes for end in self.links(name)[node]]
        return nodes

    def friends(self, people: list[str]) -> list[str]:
        knows = "Person_knows_Person"
        return sorted({*self.walk(people, knows), *self.walk(people, f"<{knows}")})

    def countries(self, person: str) -> list[str]:
        """Returns the foreign countries from which a person wrote."""
        visited = {
            country
            for kind in ("Post", "Comment")
            for country in self.walk(
                [person], f"<{kind}_hasCreator_Person", f"{kind}_isLocatedIn_Country"
            )
        }
        home = self.walk([person], "Person_isLocatedIn_City", "City_isPartOf_Country")
        return sorted(visited - {*home})

    def around(self, person: str, rng: random.Random) -> Params:
        """Raises IndexError if some query would find nothing around this person."""
        pick, walk, value = rng.choice, self.walk, self.values
        friends = self.friends([person])
        second = sorted({*self.friends(friends)} - {person, *friends})
        third = sorted({*self.friends(second)} - {person, *friends, *second})
        comments = walk([person], "<Comment_hasCreator_Person")
        pick(walk(comments, "<Person_likes_Comment"))
        posts = walk(friends, "<Post_hasCreator_Person")
        tagged = pick([post for post in posts if len(walk([post], "Post_hasTag_Tag")) > 1])
        x, y = rng.sample(pick([c for c in map(self.countries, second) if len(c) > 1]), 2)
        born = datetime.fromtimestamp(int(value("Person", "birthday")[pick(second)]) / 1000, UTC)
        company = pick(walk(friends, "Person_workAt_Company"))
        answered = walk(friends, "<Comment_hasCreator_Person", "Comment_replyOf_Post")
        topic = pick(walk(answered, "Post_hasTag_Tag", "Tag_hasType_TagClass"))
        dates = sorted(map(int, value("Post", "creationDate").values()))
        friendships = sorted({int(row[2]) for row in self.network["Person_knows_Person"].rows})
        return {
            "personId": int(person),
            "person1Id": int(person),
            "person2Id": int(pick(third)),
            "messageId": int(pick([c for c in comments if walk([c], "<Comment_replyOf_Comment")])),
            "firstName": value("Person", "firstName")[pick(second)],
            "maxDate": dates[len(dates) * 3 // 4],
            "minDate": dates[len(dates) // 2],
            "startDate": dates[0] + 30 * DAY,
            "endDate": dates[-1] + DAY,
            "countryXName": value("Country", "name")[x],
            "countryYName": value("Country", "name")[y],
            "tagName": value("Tag", "name")[pick(walk([tagged], "Post_hasTag_Tag"))],
            "month": born.month if born.day >= 21 else (born.month - 2) % 12 + 1,
            "countryName": value("Country", "name")[
                pick(walk([company], "Company_isLocatedIn_Country"))
            ],
            "workFromYear": 2014,
            "tagClassName": value("TagClass", "name")[topic],
            "companyName": value("Company", "name")[company],
            "dates": rng.sample(friendships, 200),
        }

    def draw(self, count: int, seed: int) -> list[Params]:
        rng = random.Random(seed)
        people = [row[0] for row in self.network["Person"].rows]
        rng.shuffle(people)
        drawn = []
        for person in people:
            try:
                drawn.append(self.around(person, rng))
            except IndexError:
                continue
            if len(drawn) == count:
                return drawn
        raise SystemExit(f"the data has only {len(drawn)} people for whom every read has an answer")

    def weighted_paths(self, params: Params) -> Rows:
        """Answers IC14: each shortest path, weighted by the replies between its neighbours."""
        start, goal = str(params["person1Id"]), str(params["person2Id"])
        paths, seen = [[start]], {start}
        while paths and goal not in seen:
            paths = [[*p, n] for p in paths for n in self.friends(p[-1:]) if n not in seen]
            seen |= {path[-1] for path in paths}

        def weight(a: str, b: str) -> float:
            comments = self.walk([a], "<Comment_hasCreator_Person")
            return sum(
                worth
                * self.walk(comments, f"Comment_replyOf_{to}", f"{to}_hasCreator_Person").count(b)
                for to, worth in (("Post", 1.0), ("Comment", 0.5))
            )

        weighted = [
            (sum(weight(a, b) + weight(b, a) for a, b in pairwise(path)), path)
            for path in paths
            if path[-1] == goal
        ]
        return [[[*map(int, path)], total] for total, path in sorted(weighted, reverse=True)]
