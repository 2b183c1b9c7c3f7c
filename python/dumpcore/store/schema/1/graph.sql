-- The debugging graph. `metadata` is a JSON object. Types are not constrained and edges may dangle,
-- because an imported graph is kept as it was written.
CREATE TABLE graph_nodes (
    id TEXT PRIMARY KEY NOT NULL,
    type TEXT NOT NULL,
    content TEXT NOT NULL,
    metadata TEXT NOT NULL,
    parent TEXT,
    created_at TEXT NOT NULL
);
CREATE INDEX graph_nodes_by_parent ON graph_nodes (parent) WHERE parent IS NOT NULL;
CREATE INDEX graph_nodes_by_time ON graph_nodes (created_at);

CREATE TABLE graph_edges (
    id TEXT PRIMARY KEY NOT NULL,
    type TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    strength REAL NOT NULL,
    metadata TEXT NOT NULL
);
CREATE INDEX graph_edges_by_source ON graph_edges (source);
CREATE INDEX graph_edges_by_target ON graph_edges (target);

-- The rest is derived from the two tables above.

-- A problem's search terms: those of its own text, and those of what was learned about it.
CREATE TABLE graph_documents (
    key INTEGER PRIMARY KEY,
    problem TEXT NOT NULL UNIQUE,
    own TEXT NOT NULL,
    learned TEXT NOT NULL,
    own_weight REAL NOT NULL,
    own_checksum INTEGER NOT NULL
);
CREATE INDEX graph_documents_by_checksum ON graph_documents (own_checksum);
CREATE VIRTUAL TABLE graph_search USING fts5 (
    own, learned, content = graph_documents, content_rowid = key, tokenize = ascii
);

-- How many problems hold each term. The empty term counts them all.
CREATE TABLE graph_terms (
    term TEXT PRIMARY KEY,
    problems INTEGER NOT NULL
) WITHOUT ROWID;

-- The signature and top frames of each problem's crash.
CREATE TABLE graph_crash_keys (
    key TEXT NOT NULL,
    document INTEGER NOT NULL REFERENCES graph_documents ON DELETE CASCADE,
    PRIMARY KEY (key, document)
) WITHOUT ROWID;
CREATE INDEX graph_crash_keys_by_document ON graph_crash_keys (document);
