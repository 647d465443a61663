//! Lists the names that a user's stored query cannot have.
//!
//! They are the stored queries and procedures of the first release, which refused the same names.
//! Do not add to the lists. A script that creates a query must keep working after a later release
//! builds in something of the same name.

const IN_ANY_DATABASE: &str = "\
    budget.pack db.awaitIndexes db.constraints db.functions db.index.fulltext.queryNodes \
    db.indexes db.labels db.procedures db.propertyKeys db.queries db.relationshipTypes \
    graph.communities graph.counts graph.pagerank text.fold text.lines text.rarity text.search \
    time.period";

const IN_A_HISTORY: &str = "\
    activity_summary cited_frames coding_file context_activity context_gaps context_graph \
    context_notes context_quotes context_screen context_sources customer_work_file \
    data_analysis_file describe_context entity_neighbours export_graph export_outline \
    file_copies file_follow_ups file_frame file_lines file_meetings file_places file_sources \
    file_things file_work find_entities frame_surroundings general_file get_context get_entity \
    get_evidence get_frame graph_counts heavy_entities heavy_screens heavy_speech history.edits \
    history.find history.similar history_span job_application_file learn_from_recording \
    list_meetings list_merges list_sessions list_tasks main_activities main_entities \
    main_relations main_transitions meeting_follow_up_file meeting_transcript memory_links \
    read_task research_file search_history standup_file task_clues task_sources threads \
    time_sheet time_sheet_day work_topics workflow_frames workflow_step writing_file";

pub fn in_any_database(name: &str) -> bool {
    IN_ANY_DATABASE.split(' ').any(|reserved| reserved == name)
}

pub fn in_a_history(name: &str) -> bool {
    in_any_database(name) || IN_A_HISTORY.split(' ').any(|reserved| reserved == name)
}
