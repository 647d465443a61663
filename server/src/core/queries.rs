//! The stored queries of `server/queries/`, compiled into the binary.

macro_rules! queries {
    ($($folder:ident / $name:ident),* $(,)?) => {
        &[$((
            stringify!($name),
            include_str!(concat!("../../queries/", stringify!($folder), "/", stringify!($name), ".cypher")),
        )),*]
    };
}

/// Each query's name, which is its file's, and its source.
pub const QUERIES: &[(&str, &str)] = queries![
    context / get_context,
    context / context_sources,
    context / task_sources,
    context / task_clues,
    context / threads,
    context / context_gaps,
    context / context_activity,
    context / context_screen,
    context / context_graph,
    context / context_notes,
    context / context_quotes,
    history / search_history,
    history / list_sessions,
    history / list_tasks,
    history / list_merges,
    history / find_entities,
    history / get_entity,
    history / entity_neighbours,
    history / graph_counts,
    history / main_entities,
    history / main_transitions,
    history / history_span,
    models / cited_frames,
    models / heavy_entities,
    models / heavy_screens,
    models / heavy_speech,
    models / main_activities,
    models / main_relations,
    export / export_graph,
    export / export_outline,
    agent / get_frame,
    agent / frame_surroundings,
    agent / get_evidence,
    agent / learn_from_recording,
    agent / activity_summary,
    agent / list_meetings,
    agent / meeting_transcript,
    agent / memory_links,
];
