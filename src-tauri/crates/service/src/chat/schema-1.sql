CREATE TABLE conversations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  title TEXT NOT NULL,
  workspace TEXT,
  updated INTEGER NOT NULL, -- milliseconds since 1970
  removed INTEGER NOT NULL DEFAULT 0 -- it can be brought back until the service ends
) STRICT;

CREATE INDEX conversations_by_time ON conversations (updated);

CREATE TABLE messages (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  at INTEGER NOT NULL,
  role TEXT NOT NULL,
  typed TEXT,
  author TEXT, -- of a comment that is no run's
  text TEXT NOT NULL
) STRICT;

CREATE INDEX messages_by_conversation ON messages (conversation);

-- The audit's `run` holds these ids.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  message INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE,
  conversation INTEGER NOT NULL,
  agent TEXT NOT NULL,
  profile TEXT NOT NULL,
  state TEXT NOT NULL,
  own_tools INTEGER NOT NULL,
  question TEXT,
  report TEXT, -- JSON
  error TEXT -- JSON
) STRICT;

CREATE INDEX runs_by_conversation ON runs (conversation, message);

CREATE TABLE proposals (
  id TEXT NOT NULL UNIQUE,
  at INTEGER NOT NULL,
  author TEXT NOT NULL,
  origin TEXT NOT NULL, -- proposals can see and refer to those with the same
  conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
  run INTEGER,
  action TEXT NOT NULL, -- JSON
  reason TEXT,
  needs TEXT NOT NULL, -- JSON: the ids that it refers to
  state TEXT NOT NULL,
  changes TEXT NOT NULL -- JSON: its diff, as it was when it was proposed or applied
) STRICT;

CREATE INDEX proposals_by_origin ON proposals (origin);
CREATE INDEX proposals_by_conversation ON proposals (conversation);

CREATE TABLE tasks (
  id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  text TEXT NOT NULL,
  agent TEXT,
  profile TEXT,
  marked TEXT, -- the state that someone has set since its last run began
  schedule TEXT,
  zone TEXT,
  due INTEGER,
  advanced INTEGER, -- when `due` was set
  memory TEXT, -- JSON
  proposal TEXT -- the one that made it
) STRICT;

CREATE TABLE facts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  author TEXT NOT NULL,
  text TEXT NOT NULL,
  type TEXT NOT NULL,
  stale INTEGER NOT NULL DEFAULT 0,
  dismissed INTEGER NOT NULL DEFAULT 0 -- it can be brought back until the service ends
) STRICT;
