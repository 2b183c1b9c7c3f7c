-- `options` is JSON: see dumpcore.server.registry.Options. A later registration has a higher `sequence`.
CREATE TABLE registered_dumps (
    sequence INTEGER PRIMARY KEY,
    dump_id TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    options TEXT NOT NULL
);
