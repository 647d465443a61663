"""Uses Graphiti on an empty database. The arguments are the server's URL and its password."""

import asyncio
import sys
from datetime import UTC, datetime
from typing import Any

import mock_model
from failures import Failures
from graphiti_core import Graphiti
from graphiti_core.cross_encoder.openai_reranker_client import OpenAIRerankerClient
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder.openai import OpenAIEmbedder, OpenAIEmbedderConfig
from graphiti_core.llm_client.config import LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
from graphiti_core.nodes import EntityNode, EpisodeType, Node
from graphiti_core.search import search_config_recipes as recipes
from graphiti_core.search import search_utils
from graphiti_core.search.search_config import SearchConfig
from graphiti_core.search.search_filters import ComparisonOperator, DateFilter, SearchFilters
from graphiti_core.utils.bulk_utils import RawEpisode
from graphiti_core.utils.maintenance.graph_data_operations import clear_data
from pydantic import BaseModel

TEAM, OTHER, BULK = "team-1", "team-10", "bulk_load"
EVERYTHING = SearchFilters()
OLD_JOB, NEW_JOB = "Alice Smith works at Acme.", "Alice Smith works at Globex."


class Person(BaseModel):
    """Someone who does something."""

    initial: str | None = None


def month(number: int) -> datetime:
    return datetime(2025, number, 1, tzinfo=UTC)


def connect(url: str, password: str) -> Graphiti:
    model = mock_model.start()
    config = LLMConfig(api_key="none", base_url=model, model="mock", small_model="mock")
    return Graphiti(
        url,
        "neo4j",
        password,
        llm_client=OpenAIGenericClient(config),
        embedder=OpenAIEmbedder(OpenAIEmbedderConfig(api_key="none", base_url=model)),
        cross_encoder=OpenAIRerankerClient(config),
    )


async def column(graphiti: Graphiti, query: str) -> list[Any]:
    return [row[0] for row in (await graphiti.driver.execute_query(query)).records]


async def entities(graphiti: Graphiti, group: str) -> dict[str, EntityNode]:
    return {it.name: it for it in await graphiti.nodes.entity.get_by_group_ids([group])}


async def facts(graphiti: Graphiti, group: str) -> dict[str, EntityEdge]:
    found = await graphiti.edges.entity.get_by_group_ids([group])
    assert len({it.fact for it in found}) == len(found), found
    return {it.fact: it for it in found}


async def build_indexes(graphiti: Graphiti) -> None:
    await graphiti.build_indices_and_constraints()
    types = await column(graphiti, "SHOW INDEXES YIELD type")
    assert (types.count("RANGE"), types.count("FULLTEXT")) == (27, 4), types


async def add_episodes(graphiti: Graphiti) -> None:
    episodes = [
        (TEAM, f"{OLD_JOB} Bob Jones lives in Oslo."),
        (TEAM, "Alice works at Acme. Alice mentors Bob Jones."),
        (TEAM, NEW_JOB),
        (OTHER, "Alice Smith works at Initech."),
    ]
    for number, (group, text) in enumerate(episodes, 1):
        await graphiti.add_episode(
            f"note {number}",
            text,
            "a synthetic note",
            month(number),
            source=EpisodeType.text if number % 2 else EpisodeType.message,
            group_id=group,
            entity_types={"Person": Person},
            saga="careers",
        )
    people = await entities(graphiti, TEAM)
    assert sorted(people) == ["Acme", "Alice Smith", "Bob Jones", "Globex", "Oslo"], people
    assert sorted(people["Bob Jones"].labels) == ["Entity", "Person"]
    assert people["Bob Jones"].attributes["initial"] == "B"
    known = await facts(graphiti, TEAM)
    assert len(known) == 4, known
    assert len(known[OLD_JOB].episodes) == 2, "the repeated fact is merged"
    assert (known[OLD_JOB].valid_at, known[OLD_JOB].invalid_at) == (month(1), month(3))
    assert known[NEW_JOB].invalid_at is None, "another group's fact does not end this one"
    earlier = await graphiti.retrieve_episodes(month(2), group_ids=[TEAM], saga="careers")
    assert [it.name for it in earlier] == ["note 1", "note 2"]


async def search(graphiti: Graphiti) -> None:
    async def found(query: str, group: str = TEAM, **options: Any) -> list[str]:
        return [it.fact for it in await graphiti.search(query, group_ids=[group], **options)]

    assert (await found("Who lives in Oslo?"))[0] == "Bob Jones lives in Oslo."
    assert await found("Where Alice Smith works", OTHER) == ["Alice Smith works at Initech."]
    is_null = DateFilter(comparison_operator=ComparisonOperator.is_null)
    assert await found("works at", search_filter=SearchFilters(invalid_at=[[is_null]])) == [NEW_JOB]
    before = DateFilter(date=month(2), comparison_operator=ComparisonOperator.less_than)
    early_jobs = SearchFilters(valid_at=[[before]], edge_types=["WORKS_AT"])
    assert await found("Alice", search_filter=early_jobs) == [OLD_JOB]
    between_people = SearchFilters(node_labels=["Person"])
    assert await found("Alice", search_filter=between_people) == ["Alice mentors Bob Jones."]


async def search_words(graphiti: Graphiti) -> None:
    """Checks the full-text search alone, which a hybrid search would cover up for."""
    driver = graphiti.driver
    for query, groups, expected in [
        ("Acme", [TEAM], [OLD_JOB]),
        ('ACME AND NOT (x:y) -z* "w/ [a] {b}~^!?\\', [TEAM], [OLD_JOB]),
        ("Initech", [TEAM], []),
        ("Initech", [OTHER], ["Alice Smith works at Initech."]),
        ("Globex OR Oslo", None, [NEW_JOB, "Bob Jones lives in Oslo."]),
        ("LIVES_IN", [TEAM], ["Bob Jones lives in Oslo."]),
    ]:
        edges = await search_utils.edge_fulltext_search(driver, query, EVERYTHING, groups)
        assert sorted(it.fact for it in edges) == expected, (query, edges)
    episodes = await search_utils.episode_fulltext_search(driver, "mentors", EVERYTHING, [TEAM])
    assert [it.name for it in episodes] == ["note 2"]


async def communities_and_recipes(graphiti: Graphiti) -> None:
    communities, members = await graphiti.build_communities(group_ids=[TEAM])
    assert communities and len(members) == 5, (communities, members)
    stored = await column(graphiti, "MATCH (:Community)-[:HAS_MEMBER]->(n) RETURN n.name")
    people = await entities(graphiti, TEAM)
    assert sorted(stored) == sorted(people)
    configs = {name: it for name, it in vars(recipes).items() if isinstance(it, SearchConfig)}
    assert len(configs) == 16
    alice = people["Alice Smith"].uuid
    for name, config in configs.items():
        results = await graphiti.search_("Oslo", config, [TEAM], center_node_uuid=alice)
        if config.edge_config:
            assert "Bob Jones lives in Oslo." in [it.fact for it in results.edges], name
        if config.node_config:
            assert "Oslo" in [it.name for it in results.nodes], name
        if config.community_config:
            assert any("Oslo" in it.name for it in results.communities), name
    for depth, expected in [(1, set()), (2, {"Oslo"})]:
        near = await search_utils.node_bfs_search(graphiti.driver, [alice], EVERYTHING, depth)
        assert {it.name for it in near} == {"Acme", "Globex", "Bob Jones"} | expected


async def candidates(graphiti: Graphiti) -> None:
    driver, old = graphiti.driver, (await facts(graphiti, TEAM))[OLD_JOB]
    await old.load_fact_embedding(driver)
    [same] = await search_utils.get_relevant_edges(driver, [old], EVERYTHING)
    assert [it.fact for it in same] == [OLD_JOB]
    [rivals] = await search_utils.get_edge_invalidation_candidates(driver, [old], EVERYTHING, 0.8)
    assert [it.fact for it in rivals] == [OLD_JOB, NEW_JOB]


async def operations(graphiti: Graphiti) -> None:
    """Reads and writes through the driver's operations, which have statements of their own."""
    driver, ops = graphiti.driver, graphiti.driver.search_ops
    people, oslo = await entities(graphiti, TEAM), mock_model.embed("Oslo")
    bob = people["Bob Jones"].uuid
    for nodes in [
        await ops.node_fulltext_search(driver, "Oslo", EVERYTHING, [TEAM]),
        await ops.node_similarity_search(driver, oslo, EVERYTHING, [TEAM]),
        await ops.node_bfs_search(driver, [bob], EVERYTHING, 1, [TEAM]),
        await ops.community_fulltext_search(driver, "Oslo", [TEAM]),
        await ops.community_similarity_search(driver, oslo, [TEAM], min_score=0.51),
    ]:
        assert any("Oslo" in it.name for it in nodes), nodes
    for edges in [
        await ops.edge_fulltext_search(driver, "Oslo", EVERYTHING, [TEAM]),
        await ops.edge_similarity_search(driver, oslo, bob, None, EVERYTHING, [TEAM]),
        await ops.edge_bfs_search(driver, [bob], 1, EVERYTHING, [TEAM]),
    ]:
        assert {it.fact for it in edges} == {"Bob Jones lives in Oslo."}, edges
    nodes, edges = graphiti.nodes, graphiti.edges
    kinds = [nodes.entity, nodes.episode, nodes.community, nodes.saga, edges.entity]
    for kind in [*kinds, edges.episodic, edges.community, edges.has_episode, edges.next_episode]:
        stored = await kind.get_by_group_ids([TEAM])
        page = await kind.get_by_group_ids([TEAM], 1, stored[0].uuid)
        assert [it.uuid for it in page] == [it.uuid for it in stored[1:2]], kind
        [one] = await kind.get_by_uuids([stored[0].uuid])
        assert one.uuid == (await kind.get_by_uuid(one.uuid)).uuid == stored[0].uuid, kind
        # This release leaves out some parameters of the statement that saves a saga.
        if kind is not nodes.saga:
            await kind.save(one)
        assert len(await kind.get_by_group_ids([TEAM])) == len(stored), kind


async def sagas(graphiti: Graphiti) -> None:
    [saga] = await graphiti.nodes.saga.get_by_group_ids([TEAM])
    assert NEW_JOB in (await graphiti.summarize_saga(saga.uuid)).summary
    chain = "MATCH (a)-[:NEXT_EPISODE]->(b) RETURN [a.name, b.name] ORDER BY a.name"
    assert await column(graphiti, chain) == [["note 1", "note 2"], ["note 2", "note 3"]]


async def bulk_and_triplets(graphiti: Graphiti) -> None:
    episodes = [
        RawEpisode(
            name=f"line {number}",
            content=text,
            source_description="a synthetic file",
            source=EpisodeType.message,
            reference_time=month(number),
        )
        for number, text in enumerate(["Carol lives in Lima.", "Carol teaches Dan."], 1)
    ]
    await graphiti.add_episode_bulk(episodes, group_id=BULK, saga="file")
    people = await entities(graphiti, BULK)
    assert sorted(people) == ["Carol", "Dan", "Lima"]
    quito = EntityNode(name="Quito", group_id=BULK, labels=["Entity"])
    move = EntityEdge(
        source_node_uuid=people["Carol"].uuid,
        target_node_uuid=quito.uuid,
        name="LIVES_IN",
        fact="Carol lives in Quito.",
        group_id=BULK,
        created_at=month(6),
        valid_at=month(6),
    )
    await graphiti.add_triplet(people["Carol"], move, quito)
    ends = {fact: it.invalid_at for fact, it in (await facts(graphiti, BULK)).items()}
    assert ends == {"Carol lives in Lima.": month(6), "Carol teaches Dan.": None, move.fact: None}


async def remove(graphiti: Graphiti) -> None:
    [last] = await graphiti.retrieve_episodes(month(12), last_n=1, group_ids=[TEAM])
    await graphiti.remove_episode(last.uuid)
    assert "Globex" not in await entities(graphiti, TEAM)
    assert NEW_JOB not in await facts(graphiti, TEAM)
    assert not await search_utils.edge_fulltext_search(graphiti.driver, "Globex", EVERYTHING)
    groups = "MATCH (n:Entity|Episodic) RETURN DISTINCT n.group_id ORDER BY n.group_id"
    await Node.delete_by_group_id(graphiti.driver, BULK, batch_size=2)
    assert await column(graphiti, groups) == [TEAM, OTHER]
    await clear_data(graphiti.driver, [TEAM])
    assert await column(graphiti, groups) == [OTHER]
    await clear_data(graphiti.driver)
    assert await column(graphiti, "MATCH (n) RETURN count(n)") == [0]


async def main(url: str, password: str) -> None:
    failures, graphiti = Failures(), connect(url, password)
    for step in [
        build_indexes,
        add_episodes,
        search,
        search_words,
        communities_and_recipes,
        candidates,
        operations,
        sagas,
        bulk_and_triplets,
        remove,
    ]:
        await step(graphiti)
        failures.expect()
        print("passed", step.__name__)
    await graphiti.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:3]))
