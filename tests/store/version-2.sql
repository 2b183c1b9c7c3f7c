-- Written by `python -m scripts.store_sample`. Once its version is released, it never changes.
PRAGMA application_id = 1684893795;
PRAGMA user_version = 2;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE facts (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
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
CREATE TABLE graph_terms (
    term TEXT PRIMARY KEY,
    problems INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE graph_crash_keys (
    key TEXT NOT NULL,
    document INTEGER NOT NULL REFERENCES graph_documents ON DELETE CASCADE,
    PRIMARY KEY (key, document)
) WITHOUT ROWID;
CREATE INDEX graph_crash_keys_by_document ON graph_crash_keys (document);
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
CREATE TABLE patch_previews (
    path TEXT NOT NULL,
    request TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (path, request)
);
CREATE TABLE patches (id INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL, folders TEXT NOT NULL);
CREATE TABLE patch_files (
    patch INTEGER NOT NULL REFERENCES patches ON DELETE CASCADE,
    path TEXT NOT NULL,
    before BLOB,
    after BLOB NOT NULL,
    PRIMARY KEY (patch, path)
);
CREATE TABLE patch_products (digest TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE registered_dumps (
    sequence INTEGER PRIMARY KEY,
    dump_id TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    options TEXT NOT NULL
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    saved_at TEXT NOT NULL,
    is_complete INTEGER NOT NULL,
    sessions INTEGER,
    symbols TEXT NOT NULL,
    scheme TEXT NOT NULL
);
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
CREATE TABLE run_traits (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    traits TEXT NOT NULL
);
CREATE TABLE run_batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    states TEXT NOT NULL,
    folder TEXT NOT NULL,
    paths TEXT NOT NULL,
    outcomes BLOB NOT NULL
);
CREATE INDEX run_batches_by_run ON run_batches (run);
CREATE TABLE run_verdicts (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL,
    dump_id TEXT NOT NULL,
    verdict TEXT NOT NULL,
    UNIQUE (run, path)
);
INSERT INTO facts VALUES ('imported /WORKSPACE/.debug-thinking-mcp', '2027-01-05T20:25:04.982Z');
INSERT INTO graph_nodes VALUES ('imported', 'problem', '起動時にミキサーが固まる 0xC0000374', '{}', NULL, '');
INSERT INTO graph_nodes VALUES ('09cce1a5-2369-4a81-b3d8-d226c821c20e', 'problem', 'Rockets crash in FWeapon::GetOwner', '{"tags": [], "status": "solved", "createdAt": "2027-01-05T20:25:05.006Z", "isRoot": true, "updatedAt": "2027-01-05T20:25:05.148Z", "dumpcoreCrash": {"dumpId": "c86023606acebb4f81ed2539", "signature": "access violation | Combat::Apply", "verdict": "Read of null + 0x48: `w->owner` (`Pawn*`) is null, reading `Pawn::health`, in `Combat::Apply` at combat.cpp:24.", "exception": "0xC0000005 EXCEPTION_ACCESS_VIOLATION", "frames": ["game.exe!Combat::Apply (C:\\dev\\src\\game\\combat.cpp:24)", "game.exe!Combat::Detonate (C:\\dev\\src\\game\\combat.cpp:36)", "game.exe!Combat::UpdateProjectile (C:\\dev\\src\\game\\combat.cpp:42)", "game.exe!World::Tick (C:\\dev\\src\\game\\world.cpp:31)", "game.exe!RunFrame (C:\\dev\\src\\game\\main.cpp:48)", "game.exe!main (C:\\dev\\src\\game\\main.cpp:61)", "game.exe!mainCRTStartup (C:\\dev\\src\\runtime\\startup.cpp:92)", "kernel32.dll+0x27e49", "ntdll.dll+0x5dca8"], "stack": ["Combat::Apply", "Combat::Detonate", "Combat::UpdateProjectile", "World::Tick", "RunFrame", "main", "mainCRTStartup"], "builds": [{"module": "game.exe", "id": "FA39AC280D8AB6CC4C4C44205044422E1"}], "capturedAt": "2026-09-22T22:24:27Z"}, "solvedAt": "2027-01-05T20:25:05.148Z"}', NULL, '2027-01-05T20:25:05.006Z');
INSERT INTO graph_nodes VALUES ('6807f0da-4be9-4f7c-b5aa-ac549b55bc09', 'solution', 'Check the owner', '{"tags": [], "createdAt": "2027-01-05T20:25:05.146Z", "updatedAt": "2027-01-05T20:25:05.146Z", "verified": true}', '09cce1a5-2369-4a81-b3d8-d226c821c20e', '2027-01-05T20:25:05.146Z');
INSERT INTO graph_edges VALUES ('bc216027-d390-48b6-8408-bbada5ed046a', 'solves', '6807f0da-4be9-4f7c-b5aa-ac549b55bc09', '09cce1a5-2369-4a81-b3d8-d226c821c20e', 1.0, '{"createdAt": "2027-01-05T20:25:05.147Z"}');
INSERT INTO graph_documents VALUES (1, 'imported', 'ーが 起 c0000374 起動 まる にミ が固 キサ ミキサ 動 固 固ま 時に 動時 ミキ サー 時 キサー', '', 5.6199999999999992184e+00, 1329800494);
INSERT INTO graph_documents VALUES (2, '09cce1a5-2369-4a81-b3d8-d226c821c20e', 'fweapon get rocket getown owner in weapon f crash', 'access of projectil tick startup world exceptionaccessviol is frame pawn updat violat combat except deton health cpp run read maincrtstartup main w 24 runfram c0000005 appli crt updateprojectil null at check the', 5.86, 3299689668);
INSERT INTO graph_terms VALUES ('', 2);
INSERT INTO graph_terms VALUES ('24', 1);
INSERT INTO graph_terms VALUES ('access', 1);
INSERT INTO graph_terms VALUES ('appli', 1);
INSERT INTO graph_terms VALUES ('at', 1);
INSERT INTO graph_terms VALUES ('c0000005', 1);
INSERT INTO graph_terms VALUES ('c0000374', 1);
INSERT INTO graph_terms VALUES ('check', 1);
INSERT INTO graph_terms VALUES ('combat', 1);
INSERT INTO graph_terms VALUES ('cpp', 1);
INSERT INTO graph_terms VALUES ('crash', 1);
INSERT INTO graph_terms VALUES ('crt', 1);
INSERT INTO graph_terms VALUES ('deton', 1);
INSERT INTO graph_terms VALUES ('except', 1);
INSERT INTO graph_terms VALUES ('exceptionaccessviol', 1);
INSERT INTO graph_terms VALUES ('f', 1);
INSERT INTO graph_terms VALUES ('frame', 1);
INSERT INTO graph_terms VALUES ('fweapon', 1);
INSERT INTO graph_terms VALUES ('get', 1);
INSERT INTO graph_terms VALUES ('getown', 1);
INSERT INTO graph_terms VALUES ('health', 1);
INSERT INTO graph_terms VALUES ('in', 1);
INSERT INTO graph_terms VALUES ('is', 1);
INSERT INTO graph_terms VALUES ('main', 1);
INSERT INTO graph_terms VALUES ('maincrtstartup', 1);
INSERT INTO graph_terms VALUES ('null', 1);
INSERT INTO graph_terms VALUES ('of', 1);
INSERT INTO graph_terms VALUES ('owner', 1);
INSERT INTO graph_terms VALUES ('pawn', 1);
INSERT INTO graph_terms VALUES ('projectil', 1);
INSERT INTO graph_terms VALUES ('read', 1);
INSERT INTO graph_terms VALUES ('rocket', 1);
INSERT INTO graph_terms VALUES ('run', 1);
INSERT INTO graph_terms VALUES ('runfram', 1);
INSERT INTO graph_terms VALUES ('startup', 1);
INSERT INTO graph_terms VALUES ('the', 1);
INSERT INTO graph_terms VALUES ('tick', 1);
INSERT INTO graph_terms VALUES ('updat', 1);
INSERT INTO graph_terms VALUES ('updateprojectil', 1);
INSERT INTO graph_terms VALUES ('violat', 1);
INSERT INTO graph_terms VALUES ('w', 1);
INSERT INTO graph_terms VALUES ('weapon', 1);
INSERT INTO graph_terms VALUES ('world', 1);
INSERT INTO graph_terms VALUES ('が固', 1);
INSERT INTO graph_terms VALUES ('にミ', 1);
INSERT INTO graph_terms VALUES ('まる', 1);
INSERT INTO graph_terms VALUES ('キサ', 1);
INSERT INTO graph_terms VALUES ('キサー', 1);
INSERT INTO graph_terms VALUES ('サー', 1);
INSERT INTO graph_terms VALUES ('ミキ', 1);
INSERT INTO graph_terms VALUES ('ミキサ', 1);
INSERT INTO graph_terms VALUES ('ーが', 1);
INSERT INTO graph_terms VALUES ('動', 1);
INSERT INTO graph_terms VALUES ('動時', 1);
INSERT INTO graph_terms VALUES ('固', 1);
INSERT INTO graph_terms VALUES ('固ま', 1);
INSERT INTO graph_terms VALUES ('時', 1);
INSERT INTO graph_terms VALUES ('時に', 1);
INSERT INTO graph_terms VALUES ('起', 1);
INSERT INTO graph_terms VALUES ('起動', 1);
INSERT INTO graph_crash_keys VALUES ('Combat::Apply', 2);
INSERT INTO graph_crash_keys VALUES ('Combat::Detonate', 2);
INSERT INTO graph_crash_keys VALUES ('Combat::UpdateProjectile', 2);
INSERT INTO graph_crash_keys VALUES ('World::Tick', 2);
INSERT INTO graph_crash_keys VALUES ('access violation | Combat::Apply', 2);
INSERT INTO graph_crash_keys VALUES ('c86023606acebb4f81ed2539', 2);
INSERT INTO journal VALUES (1, 0, 1.0, 'client', 'get_buckets', 'ok', '{"run":"night"}', '{}');
INSERT INTO patch_previews VALUES ('/WORKSPACE/a.cpp', 'a91b872a146eac015257a5cc6c3f954d97d37ad5491798f19567b983bba933ee', '523347b22cb5df315498bb9f09b2aa42891ffce2903429c01255f3ce1c60a866');
INSERT INTO patch_previews VALUES ('/WORKSPACE/a.cpp', '', '523347b22cb5df315498bb9f09b2aa42891ffce2903429c01255f3ce1c60a866');
INSERT INTO patches VALUES (1, '/WORKSPACE', '[]');
INSERT INTO patch_files VALUES (1, '/WORKSPACE/a.cpp', X'696E74206265666F72653B', X'696E742061667465723B');
INSERT INTO patch_products VALUES ('523347b22cb5df315498bb9f09b2aa42891ffce2903429c01255f3ce1c60a866');
INSERT INTO registered_dumps VALUES (1, 'c86023606acebb4f81ed2539', '/WORKSPACE/crashes/null_owner.dmp', '{"symbols":["/WORKSPACE/symbols"]}');
INSERT INTO runs VALUES (1, 'night', '2027-01-05T20:25:04.729895+00:00', 1, NULL, '["/WORKSPACE/symbols", "/WORKSPACE/symbols"]', '2-bb5fd4026d8a');
INSERT INTO run_stacks VALUES (-4487799327318054223, 1, 'access violation | Combat::Apply', '"dump_id":"c86023606acebb4f81ed2539","kind":"crash","build":"FA39AC280D8AB6CC4C4C44205044422E1","captured_at":"2026-09-22T22:24:27Z","exception":{"code":"0xC0000005","name":"EXCEPTION_ACCESS_VIOLATION","fault_type":"access_violation","access":"read","fault_address":"0x48","instruction_address":"0x7ff6233017e1","parameters":["0x0","0x48"]}', '[{"index":0,"address":"0x7ff6233017e1","module":"game.exe","module_offset":"0x17e1","function":"Combat::Apply","file":"C:\\dev\\src\\game\\combat.cpp","line":24,"inlined":false,"trust":"context"},{"index":1,"address":"0x7ff6233018d2","module":"game.exe","module_offset":"0x18d2","function":"Combat::Detonate","file":"C:\\dev\\src\\game\\combat.cpp","line":36,"inlined":true,"trust":"unwind_info"},{"index":2,"address":"0x7ff6233018d2","module":"game.exe","module_offset":"0x18d2","function":"Combat::UpdateProjectile","file":"C:\\dev\\src\\game\\combat.cpp","line":42,"inlined":false,"trust":"unwind_info"},{"index":3,"address":"0x7ff623301734","module":"game.exe","module_offset":"0x1734","function":"World::Tick","file":"C:\\dev\\src\\game\\world.cpp","line":31,"inlined":false,"trust":"unwind_info"},{"index":4,"address":"0x7ff6233011d3","module":"game.exe","module_offset":"0x11d3","function":"RunFrame","file":"C:\\dev\\src\\game\\main.cpp","line":48,"inlined":false,"trust":"unwind_info"},{"index":5,"address":"0x7ff623301095","module":"game.exe","module_offset":"0x1095","function":"main","file":"C:\\dev\\src\\game\\main.cpp","line":61,"inlined":false,"trust":"unwind_info"},{"index":6,"address":"0x7ff623302448","module":"game.exe","module_offset":"0x2448","function":"mainCRTStartup","file":"C:\\dev\\src\\runtime\\startup.cpp","line":92,"inlined":false,"trust":"unwind_info"},{"index":7,"address":"0x7b627e49","module":"kernel32.dll","module_offset":"0x27e49","function":null,"file":null,"line":null,"inlined":false,"trust":"unwind_info"},{"index":8,"address":"0x17005dca8","module":"ntdll.dll","module_offset":"0x5dca8","function":null,"file":null,"line":null,"inlined":false,"trust":"scan"}]', '[["game.exe", "E2D3A95F8000", "game.pdb", "FA39AC280D8AB6CC4C4C44205044422E1", false, true, "full"], ["ntdll.dll", "63F14E2B361000", "ntdll.pdb", "7BDA09A394131AE22539D0AE0A6309451", true, false, null], ["kernel32.dll", "63F14E2B195000", "kernel32.pdb", "A6AC673045D2CD71CABB45DDDAC955121", true, false, null]]', NULL);
INSERT INTO run_traits VALUES (1136339041853705384, 1, '');
INSERT INTO run_traits VALUES (3578626215483438360, 1, 'module: game.exe
module: kernel32.dll	10.0.19041.3636
module: kernelbase.dll	10.0.19041.3636
module: ntdll.dll	10.0.19041.3636
module: physics.dll
module: ucrtbase.dll	10.0.19041.3636
os: Windows 10.0.19045');
INSERT INTO run_batches VALUES (1, 1, 'p', '/work/wt/triage', '["/WORKSPACE/crashes/cut.dmp"]', X'9C000000FF115B5B22343A31373939313830373034343736323632383535225D2C5B6E756C6C07000CF527313133363333393034313835333730353338345D5D0A5B227472756E63617465645F64756D70222C20227468652064756D70206973201E00F00F3A20697420656E647320696E736964652069747320686561646572225D0A');
INSERT INTO run_batches VALUES (2, 1, 'p', '/work/wt/triage', '["/WORKSPACE/crashes/null_owner.dmp"]', X'84020000FFAB5B5B2231383737363A31373939313830373034343735373534393732225D2C5B2D343438373739393332373331383035343232335D2C5B22633836303233363036616365626234663831656432353339225D2C5B22464133394143323830443841423643433443344334343230353034343432324531225D2C5B22323032362D30392D32325432323A32343A32375A225D2C5B6E756C6C5D2C5B333537383632363231353438333433383336305D5D0A2264756D705F6964223A830007FF092C226B696E64223A226372617368222C226275696C64223A980010FF002C2263617074757265645F6174223AA40003F10B2C22657863657074696F6E223A7B22636F6465223A22307843300100F54635222C226E616D65223A22455843455054494F4E5F4143434553535F56494F4C4154494F4E222C226661756C745F74797065223A226163636573735F76696F6C6174696F6E222C22616363657373223A2272656164300042616464721700F90330783438222C22696E737472756374696F6E1D00FA1C376666363233333031376531222C22706172616D6574657273223A5B22307830222C2230783438225D7D0A2D0017203C003F3864320F0008383733341E00383164330F00373039350F00F00C323434382030783762363237653439203078313730303564636138');
INSERT INTO run_verdicts VALUES (1, '/WORKSPACE/crashes/null_owner.dmp', 'c86023606acebb4f81ed2539', '{"findings": [{"kind": "null_dereference", "summary": "Read of null + 0x48: `w->owner` (`Pawn*`) is null, reading `Pawn::health`, in `Combat::Apply` at combat.cpp:24.", "confidence": "proven", "evidence": ["The instruction reads 4 bytes at [rax+0x48], with rax = 0x0."], "thread_id": 0, "frame_index": 0}], "stack_frames": [{"index": 0, "address": "0x7ff6233017e1", "module": "game.exe", "module_offset": "0x17e1", "function": "Combat::Apply", "file": "C:\\dev\\src\\game\\combat.cpp", "line": 24, "inlined": false, "trust": "context"}, {"index": 1, "address": "0x7ff6233018d2", "module": "game.exe", "module_offset": "0x18d2", "function": "Combat::Detonate", "file": "C:\\dev\\src\\game\\combat.cpp", "line": 36, "inlined": true, "trust": "unwind_info"}, {"index": 2, "address": "0x7ff6233018d2", "module": "game.exe", "module_offset": "0x18d2", "function": "Combat::UpdateProjectile", "file": "C:\\dev\\src\\game\\combat.cpp", "line": 42, "inlined": false, "trust": "unwind_info"}, {"index": 3, "address": "0x7ff623301734", "module": "game.exe", "module_offset": "0x1734", "function": "World::Tick", "file": "C:\\dev\\src\\game\\world.cpp", "line": 31, "inlined": false, "trust": "unwind_info"}, {"index": 4, "address": "0x7ff6233011d3", "module": "game.exe", "module_offset": "0x11d3", "function": "RunFrame", "file": "C:\\dev\\src\\game\\main.cpp", "line": 48, "inlined": false, "trust": "unwind_info"}, {"index": 5, "address": "0x7ff623301095", "module": "game.exe", "module_offset": "0x1095", "function": "main", "file": "C:\\dev\\src\\game\\main.cpp", "line": 61, "inlined": false, "trust": "unwind_info"}, {"index": 6, "address": "0x7ff623302448", "module": "game.exe", "module_offset": "0x2448", "function": "mainCRTStartup", "file": "C:\\dev\\src\\runtime\\startup.cpp", "line": 92, "inlined": false, "trust": "unwind_info"}, {"index": 7, "address": "0x7b627e49", "module": "kernel32.dll", "module_offset": "0x27e49", "inlined": false, "trust": "unwind_info"}, {"index": 8, "address": "0x17005dca8", "module": "ntdll.dll", "module_offset": "0x5dca8", "inlined": false, "trust": "scan"}], "crash": {"dumpId": "c86023606acebb4f81ed2539", "signature": "access violation | Combat::Apply", "verdict": "Read of null + 0x48: `w->owner` (`Pawn*`) is null, reading `Pawn::health`, in `Combat::Apply` at combat.cpp:24.", "exception": "0xC0000005 EXCEPTION_ACCESS_VIOLATION", "frames": ["game.exe!Combat::Apply (C:\\dev\\src\\game\\combat.cpp:24)", "game.exe!Combat::Detonate (C:\\dev\\src\\game\\combat.cpp:36)", "game.exe!Combat::UpdateProjectile (C:\\dev\\src\\game\\combat.cpp:42)", "game.exe!World::Tick (C:\\dev\\src\\game\\world.cpp:31)", "game.exe!RunFrame (C:\\dev\\src\\game\\main.cpp:48)", "game.exe!main (C:\\dev\\src\\game\\main.cpp:61)", "game.exe!mainCRTStartup (C:\\dev\\src\\runtime\\startup.cpp:92)", "kernel32.dll+0x27e49", "ntdll.dll+0x5dca8"], "stack": ["Combat::Apply", "Combat::Detonate", "Combat::UpdateProjectile", "World::Tick", "RunFrame", "main", "mainCRTStartup"], "builds": [{"module": "game.exe", "id": "FA39AC280D8AB6CC4C4C44205044422E1"}], "capturedAt": "2026-09-22T22:24:27Z"}, "problem": null}');
INSERT INTO graph_search (graph_search) VALUES ('rebuild');
COMMIT;
