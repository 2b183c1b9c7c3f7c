-- A run's inputs, a few hundred to a row: see dumpcore.triage.packing. `paths` is a JSON list, in which a
-- relative path starts from `folder`. `states` has a letter for each input: `p` if it is present, `a` if the
-- latest save did not meet it, and `r` if a later row has replaced it.
CREATE TABLE run_batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    states TEXT NOT NULL,
    folder TEXT NOT NULL,
    paths TEXT NOT NULL,
    outcomes BLOB NOT NULL
);
CREATE INDEX run_batches_by_run ON run_batches (run);
-- The verdicts of buckets' samples, as JSON: see dumpcore.triage.verdicts.Verdict.
CREATE TABLE run_verdicts (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL,
    dump_id TEXT NOT NULL,
    verdict TEXT NOT NULL,
    UNIQUE (run, path)
);

-- Version 1 had a row for each input. It lacks the type of a C++ exception, so such a dump loses its stamp and
-- is read once more when its run is saved again.
INSERT INTO run_batches (run, states, folder, paths, outcomes)
SELECT
    run, group_concat(iif(present, 'p', 'a'), ''), '', json_group_array(path_without_credentials(path)),
    packed(
        json_array(
            json_group_array(iif(instr(head, '"code":"0xE06D7363"'), NULL, stamp)), json_group_array(stack),
            json_group_array(dump_id), json_group_array(build), json_group_array(captured_at),
            json_group_array(machine), json_group_array(traits)
        )
        || char(10) || group_concat(iif(stack IS NULL, text_without_credentials(head), head), char(10))
        || char(10) || group_concat(coalesce(addresses, ''), char(10))
    )
FROM run_inputs JOIN (
    SELECT id, (row_number() OVER (PARTITION BY run ORDER BY id) - 1) / 256 AS batch FROM run_inputs
) USING (id)
GROUP BY run, batch;
INSERT OR REPLACE INTO run_verdicts
SELECT run, path_without_credentials(path), dump_id, verdict FROM run_inputs WHERE verdict IS NOT NULL;
DROP TABLE run_inputs;
