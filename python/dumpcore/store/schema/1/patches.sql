-- What each file held when a change to it was last previewed. A digest is SHA-256; '' means no file.
-- `request` identifies the changes; the row with '' stands for the file's last preview of any changes.
CREATE TABLE patch_previews (
    path TEXT NOT NULL,
    request TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (path, request)
);

-- `folders` is a JSON list of the folders that the patch created.
CREATE TABLE patches (id INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL, folders TEXT NOT NULL);

CREATE TABLE patch_files (
    patch INTEGER NOT NULL REFERENCES patches ON DELETE CASCADE,
    path TEXT NOT NULL,
    before BLOB,
    after BLOB NOT NULL,
    PRIMARY KEY (patch, path)
);

-- Everything that a patch ever wrote, so that it is never run as an allowed program.
CREATE TABLE patch_products (digest TEXT PRIMARY KEY) WITHOUT ROWID;
