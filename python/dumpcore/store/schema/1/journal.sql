-- The newest tool calls of `dumpcore serve --journal`. `started` is in milliseconds since 1970.
-- `arguments` and `result` are JSON, or NULL where too large to keep; a cancelled call has no result.
CREATE TABLE journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    started INTEGER NOT NULL,
    milliseconds REAL NOT NULL,
    client TEXT,
    tool TEXT NOT NULL,
    outcome TEXT NOT NULL,
    arguments TEXT,
    result TEXT
);
