// `graph_overview` and `entity_details` name the built-in types that they follow, and call this query
// for the others. A type that is added to this list must be added to their patterns too, unless they
// should not follow it.
CREATE QUERY custom_edge_types()
DESCRIPTION 'The types of edge in the graph that are your own and not built in'
AS
CALL db.relationshipTypes() YIELD relationshipType AS type
WITH type WHERE NOT type IN [
  'seen_in', 'captured', 'has_screen', 'holds', 'next', 'includes',
  'co_occurs', 'about', 'copied', 'discussed', 'done_in', 'has_passage', 'has_window', 'on_site', 'searched',
  'shown_in', 'shows', 'spoke_in', 'switched_to', 'then', 'typed', 'visited',
  'is_a', 'part_of', 'works_on', 'competes_with', 'located_in', 'researching', 'mentions', 'listed_in', 'uses', 'related_to'
]
RETURN type
