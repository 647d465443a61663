"""Reads a GraphML file with networkx, and prints the graph as JSON."""

import json
import sys

import networkx  # type: ignore[import-untyped]

graph = networkx.read_graphml(sys.argv[1])
edges = [data for _, _, data in graph.edges(data=True)]
print(json.dumps({"nodes": dict(graph.nodes(data=True)), "edges": edges}))
