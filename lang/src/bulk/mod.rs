//! Bulk loading of CSV files with neo4j-admin headers.
