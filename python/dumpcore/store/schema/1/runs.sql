-- Saved triage runs. `symbols` is a JSON list of local folders. `scheme` names the signature rules in use.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    saved_at TEXT NOT NULL,
    is_complete INTEGER NOT NULL,
    sessions INTEGER,
    symbols TEXT NOT NULL,
    scheme TEXT NOT NULL
);
-- The distinct stacks of a run: see dumpcore.triage.entries.Stack. `head`, `frames` and `modules` are JSON.
CREATE TABLE run_stacks (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    signature TEXT NOT NULL,
    head TEXT NOT NULL,
    frames TEXT NOT NULL,
    modules TEXT NOT NULL,
    detail TEXT
);
CREATE INDEX run_stacks_by_run ON run_stacks (run);
-- The distinct descriptions of machines.
CREATE TABLE run_traits (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    traits TEXT NOT NULL
);
-- One row an input: see dumpcore.triage.entries.Entry. With no `stack`, `head` is JSON for an error's code
-- and message. An input that the latest save did not meet is kept, but is not `present`.
CREATE TABLE run_inputs (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL,
    stamp TEXT,
    stack INTEGER,
    dump_id TEXT,
    head TEXT NOT NULL,
    addresses TEXT,
    build TEXT,
    captured_at TEXT,
    machine TEXT,
    traits INTEGER,
    present INTEGER NOT NULL DEFAULT 1,
    -- JSON: see dumpcore.triage.verdicts.Verdict. Only buckets' samples have one.
    verdict TEXT,
    UNIQUE (run, path)
);
