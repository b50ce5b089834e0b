CREATE TABLE calls (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL, -- milliseconds since 1970
  client TEXT NOT NULL,
  connection INTEGER NOT NULL,
  turn TEXT,
  profile TEXT NOT NULL,
  workspace TEXT,
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  read_only INTEGER NOT NULL,
  guarded INTEGER NOT NULL, -- a guard or a pin decided it, not the profile
  decision TEXT NOT NULL,
  reason TEXT NOT NULL,
  outcome TEXT NOT NULL,
  duration_us INTEGER,
  run INTEGER
) STRICT;

CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX refusals_by_time ON calls (at, outcome) WHERE outcome IN ('refused', 'missed');
CREATE INDEX calls_by_run ON calls (run) WHERE run IS NOT NULL;
CREATE INDEX running_calls ON calls (id) WHERE outcome = 'running';

-- Apart from `calls`, so that a filter reads no payload.
CREATE TABLE payloads (
  id INTEGER PRIMARY KEY,
  arguments_size INTEGER NOT NULL,
  result_size INTEGER,
  arguments TEXT NOT NULL,
  result TEXT
) STRICT;

-- The calls of each server in each hour since 1970.
CREATE TABLE hours (hour INTEGER, server TEXT, calls INTEGER NOT NULL, PRIMARY KEY (hour, server)) STRICT, WITHOUT ROWID;

-- What there is to filter by, and the last call that had it.
CREATE TABLE names (kind TEXT, name TEXT, last_id INTEGER NOT NULL, PRIMARY KEY (kind, name)) STRICT, WITHOUT ROWID;

CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, detail = none);

-- Calls up to this one are in `words`.
CREATE TABLE indexed (last_id INTEGER NOT NULL) STRICT;
INSERT INTO indexed VALUES (0);
