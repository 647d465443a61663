"""Uses LangChain. The arguments are the server's URL, its password, and `empty` or `history`."""

import operator
import sys
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

import mock_model
from failures import Failures
from langchain_core.documents import Document
from langchain_neo4j import (
    GraphCypherQAChain,
    Neo4jChatMessageHistory,
    Neo4jGraph,
    Neo4jSaver,
    Neo4jVector,
)
from langchain_neo4j.graphs.graph_document import GraphDocument, Node, Relationship
from langchain_neo4j.vectorstores.utils import DistanceStrategy
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.graph import START, StateGraph
from neo4j.exceptions import ClientError

URL, PASSWORD, CONTENT = sys.argv[1:]
LOGIN = {"url": URL, "username": "neo4j", "password": PASSWORD}
MODEL = {"base_url": mock_model.start(), "api_key": "none", "model": "mock"}
# The check of a text's length would download a tokenizer.
EMBEDDER = OpenAIEmbeddings(**MODEL, check_embedding_ctx_length=False)
FAILURES = Failures()
# LangChain first tries every statement in a transaction, and runs it alone after this error.
BATCHES = "in an implicit transaction"
AGES = [("Ann", 31), ("Bob", 45)]
NOTES = [
    Document("Otters float on their backs", metadata={"year": 2020, "kind": "animal"}),
    Document("Volcanoes erupt molten rock", metadata={"year": 2021, "kind": "earth"}),
    Document("Beavers build dams of wood and rock", metadata={"year": 2022, "kind": "animal"}),
]


def column(graph: Neo4jGraph, query: str) -> list[Any]:
    return [next(iter(row.values())) for row in graph.query(query)]


def first_words(documents: list[Document]) -> list[str]:
    return [document.page_content.split()[0] for document in documents]


def staff() -> GraphDocument:
    ann, bob = (Node(id=name, type="Person", properties={"age": age}) for name, age in AGES)
    acme = Node(id="Acme", type="Company", properties={"tags": ["tools", "traps"]})
    jobs = [
        Relationship(source=person, target=acme, type="works at", properties={"since": year})
        for person, year in [(ann, 2019), (bob, 2023)]
    ]
    source = Document("Ann works at Acme. Bob works at Acme.")
    return GraphDocument(nodes=[ann, bob, acme], relationships=jobs, source=source)


def graph_documents(graph: Neo4jGraph) -> None:
    for has_base_label in [True, False]:
        graph.query("MATCH (n) DETACH DELETE n")
        for _ in range(2):
            graph.add_graph_documents([staff()], True, baseEntityLabel=has_base_label)
        types = column(graph, "MATCH ()-[r]->() RETURN type(r) ORDER BY type(r)")
        assert types == ["MENTIONS"] * 3 + ["WORKS_AT"] * 2, types
        assert column(graph, "MATCH (n) RETURN count(n)") == [4]
        assert column(graph, "MATCH (n:__Entity__) RETURN count(n)") == [3 * has_base_label]
    graph.refresh_schema()
    for line in ["Person {age: INTEGER, id: STRING}", "(:Person)-[:WORKS_AT]->(:Company)"]:
        assert line in graph.schema, graph.schema
    [constraint] = graph.structured_schema["metadata"]["constraint"]
    assert constraint["labelsOrTypes"] == ["__Entity__"]


def enhanced_schema(graph: Neo4jGraph) -> None:
    # LangChain asks an index for the values of a label that has 10,000 nodes or more.
    graph.query("CREATE INDEX FOR (n:Ticket) ON (n.state)")
    graph.query("UNWIND range(1, 10000) AS n CREATE (:Ticket {state: ['new', 'done'][n / 9000]})")
    schema = Neo4jGraph(**LOGIN, enhanced_schema=True).schema
    for line in [
        "`age`: INTEGER Min: 31, Max: 45",
        "`id`: STRING Available options: ['Ann', 'Bob']",
        "`tags`: LIST Min Size: 2, Max Size: 2",
        "`since`: INTEGER Min: 2019, Max: 2023",
        "`state`: STRING Available options: ['done', 'new']",
    ]:
        assert line in schema, schema


def question(graph: Neo4jGraph) -> None:
    chain = GraphCypherQAChain.from_llm(
        ChatOpenAI(**MODEL), graph=graph, validate_cypher=True, allow_dangerous_requests=True
    )
    assert chain.invoke({"query": "Who works at Acme?"})["result"] == "Ann and Bob"


def vector_search(_: Neo4jGraph) -> None:
    store = Neo4jVector.from_documents(NOTES, EMBEDDER, pre_delete_collection=True, **LOGIN)
    FAILURES.expect(BATCHES, "there is no index named `vector`")
    [(best, score), _] = store.similarity_search_with_score("Volcanoes erupt molten rock", k=2)
    assert best.page_content == NOTES[1].page_content
    assert best.metadata == {**NOTES[1].metadata, "id": best.metadata["id"]}, best
    assert abs(score - 1) < 1e-6
    for wanted, expected in [
        ({"kind": "animal"}, ["Beavers", "Otters"]),
        ({"year": {"$between": [2020, 2021]}}, ["Volcanoes", "Otters"]),
        ({"$or": [{"year": {"$in": [2020]}}, {"kind": {"$like": "ear"}}]}, ["Volcanoes", "Otters"]),
        ({"$and": [{"year": {"$gt": 2020}}, {"kind": {"$nin": ["earth"]}}]}, ["Beavers"]),
    ]:
        assert first_words(store.similarity_search("molten rock", filter=wanted)) == expected
    assert first_words(store.max_marginal_relevance_search("molten rock", k=1)) == ["Volcanoes"]
    store.add_texts(["Glaciers carve valleys"])
    again = Neo4jVector.from_existing_index(EMBEDDER, "vector", **LOGIN)
    assert first_words(again.similarity_search("valleys", k=1)) == ["Glaciers"]
    FAILURES.expect(BATCHES)


def hybrid_search(_: Neo4jGraph) -> None:
    store = Neo4jVector.from_documents(
        NOTES,
        EMBEDDER,
        search_type="hybrid",
        distance_strategy=DistanceStrategy.EUCLIDEAN_DISTANCE,
        pre_delete_collection=True,
        **LOGIN,
    )
    FAILURES.expect(BATCHES)
    # The vector and the words point to different notes, so each index must find one.
    found = store.similarity_search_by_vector(mock_model.embed("Otters"), k=2, query="dams?")
    assert sorted(first_words(found)) == ["Beavers", "Otters"]


def existing_graph(graph: Neo4jGraph) -> None:
    store = Neo4jVector.from_existing_graph(
        EMBEDDER,
        "Person",
        "embedding",
        ["id", "age"],
        index_name="people",
        keyword_index_name="names",
        search_type="hybrid",
        **LOGIN,
    )
    assert store.similarity_search("Bob", k=1)[0].page_content == "\nid: Bob\nage: 45"
    graph.query(
        "UNWIND $rows AS row MATCH (:Person {id: row.id})-[r:WORKS_AT]->() SET r.text = row.text "
        "WITH r, row CALL db.create.setRelationshipVectorProperty(r, 'embedding', row.vector)",
        {
            "rows": [
                {"id": name, "text": text, "vector": mock_model.embed(text)}
                for name, text in [("Ann", "designs traps"), ("Bob", "sells anvils")]
            ]
        },
    )
    graph.query("CREATE VECTOR INDEX jobs FOR ()-[r:WORKS_AT]-() ON r.embedding")
    jobs = Neo4jVector.from_existing_relationship_index(EMBEDDER, "jobs", **LOGIN)
    [job] = jobs.similarity_search("anvils", k=1)
    assert (job.page_content, job.metadata) == ("sells anvils", {"since": 2023})


def chat_history(graph: Neo4jGraph) -> None:
    chat, other = (Neo4jChatMessageHistory(name, window=1, **LOGIN) for name in ["one", "two"])
    other.add_user_message("elsewhere")
    for number in range(2):
        chat.add_user_message(f"question {number}")
        chat.add_ai_message(f"answer {number}")
    assert [it.content for it in chat.messages] == ["answer 0", "question 1", "answer 1"]
    chat.clear()
    assert (chat.messages, len(other.messages)) == ([], 1)
    other.clear(delete_session_node=True)
    assert column(graph, "MATCH (n:Session|Message) RETURN n.id") == ["one"]


class Tally(TypedDict):
    items: Annotated[list[Any], operator.add]


def checkpoints(graph: Neo4jGraph) -> None:
    steps = StateGraph(Tally).add_node("count", lambda state: {"items": [len(state["items"])]})
    steps.add_edge(START, "count")
    thread = {"configurable": {"thread_id": "one"}}
    for given, expected in [("a", ["a", 1]), (b"\xff", ["a", 1, b"\xff", 3])]:
        with Neo4jSaver.from_conn_string(URL, "neo4j", PASSWORD) as saver:
            saver.setup()
            assert steps.compile(saver).invoke({"items": [given]}, thread)["items"] == expected
    with Neo4jSaver.from_conn_string(URL, "neo4j", PASSWORD) as saver:
        assert [it.metadata["step"] for it in saver.list(thread)] == [4, 3, 2, 1, 0, -1]
        saver.delete_thread("one")
    assert column(graph, "MATCH (n:Thread|Checkpoint|ChannelState) RETURN count(n)") == [0]


def history_schema(_: Neo4jGraph) -> None:
    graph = Neo4jGraph(**LOGIN, enhanced_schema=True)
    assert set(graph.structured_schema["node_props"]) == set(column(graph, "CALL db.labels()"))
    assert "Available options" in graph.schema and "]->(:frame)" in graph.schema, graph.schema
    assert graph.structured_schema["metadata"]["index"]
    try:
        graph.add_graph_documents([staff()])
    except ClientError:
        FAILURES.expect("the history is read-only")
    assert column(graph, "MATCH (n:Person|Company) RETURN count(n)") == [0]


STEPS: dict[str, list[Callable[[Neo4jGraph], None]]] = {
    "empty": [
        graph_documents,
        enhanced_schema,
        question,
        vector_search,
        hybrid_search,
        existing_graph,
        chat_history,
        checkpoints,
    ],
    "history": [history_schema],
}

with Neo4jGraph(**LOGIN) as shared:
    for step in STEPS[CONTENT]:
        step(shared)
        FAILURES.expect()
        print("passed", step.__name__)
