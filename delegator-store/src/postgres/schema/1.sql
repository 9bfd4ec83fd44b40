-- The log. Everything but `sealed` can be made again from it.
CREATE TABLE delegator.frames (
    seq bigint PRIMARY KEY,
    -- The hash of the frame before, so that each frame can be checked by itself.
    previous bytea NOT NULL,
    frame bytea NOT NULL
);

-- One row for each 256 frames that have been filed.
CREATE TABLE delegator.tiles (
    number bigint PRIMARY KEY,
    root bytea NOT NULL,
    fingerprints bytea NOT NULL
);

CREATE TABLE delegator.postings (
    key bytea,
    seq bigint,
    PRIMARY KEY (key, seq)
);

-- Secrets, encrypted under a key that only the hubs have.
CREATE TABLE delegator.sealed (
    name text PRIMARY KEY,
    value bytea NOT NULL
);

-- The checkpoint, and other values in clear.
CREATE TABLE delegator.notes (
    name text PRIMARY KEY,
    value bytea NOT NULL
);

CREATE TABLE delegator.version (
    schema integer NOT NULL,
    -- The wire version of the release that filed the tiles and postings.
    filed_by text NOT NULL
);

INSERT INTO delegator.version VALUES (0, '');
