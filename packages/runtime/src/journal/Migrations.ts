/** Call numbers in `commit_index`, for a row with an attempt's start, one that SQLite cannot parse, and a survey. */
export const [ATTEMPT_START, UNPARSED, SURVEY] = [0, -1, -2]

/**
 * Indexes `row`, a row of `commits`. `OR IGNORE` also skips the events of no call. JSON that is damaged, or nested too
 * deeply for SQLite, must not fail the statement.
 */
const indexing = (row: string, from = ""): string =>
  `INSERT OR IGNORE INTO commit_index
    SELECT ${row}.run, coalesce(value ->> 'call',
      CASE value ->> '_tag' WHEN 'AttemptStarted' THEN ${ATTEMPT_START} WHEN 'FilesSurveyed' THEN ${SURVEY} END), ${row}.seq
    FROM ${from} json_each(iif(json_valid(${row}.data), jsonb(${row}.data), '[{"call":${UNPARSED}}]'))`

/**
 * The journal's tables. Migration N takes format N - 1 to N, and `PRAGMA user_version` holds the format. A released
 * migration is never edited: add another.
 */
export const MIGRATIONS: ReadonlyArray<ReadonlyArray<string>> = [
  [
    // `summary` is a cache of the fold of the run's events, for listing. It is NULL while that could be out of date.
    `CREATE TABLE runs (
      number  INTEGER PRIMARY KEY,
      id      TEXT NOT NULL UNIQUE,
      project TEXT NOT NULL,
      dry     INTEGER NOT NULL,
      summary TEXT
    )`,
    `CREATE INDEX runs_by_project ON runs (project)`,
    // `data` is a JSON array of the RunEvents that were committed together, and `crc` its CRC-32. `seq` counts the
    // run's events up to the last of them. A row for each event would cost more than the sync does.
    `CREATE TABLE commits (
      run  TEXT NOT NULL,
      seq  INTEGER NOT NULL,
      crc  INTEGER NOT NULL,
      data TEXT NOT NULL,
      PRIMARY KEY (run, seq)
    )`,
    // For people who query the journal.
    `CREATE VIEW events AS
      SELECT run, seq - json_array_length(data) + key + 1 AS seq, value ->> '_tag' AS type, value ->> 'call' AS call,
        value AS data
      FROM commits, json_each(commits.data)`,
    // `data` is a Control as JSON.
    `CREATE TABLE inbox (
      number INTEGER PRIMARY KEY AUTOINCREMENT,
      run    TEXT NOT NULL,
      data   TEXT NOT NULL,
      read   INTEGER NOT NULL DEFAULT 0
    )`,
  ],
  [
    // Which rows of `commits` hold events of each call.
    `CREATE TABLE commit_index (
      run  TEXT NOT NULL,
      call INTEGER NOT NULL,
      seq  INTEGER NOT NULL,
      PRIMARY KEY (run, call, seq)
    ) WITHOUT ROWID`,
    indexing("commits", "commits,"),
    `CREATE TRIGGER index_commit AFTER INSERT ON commits BEGIN ${indexing("new")}; END`,
    // The long fields of the event at `seq`, as a JSON object in zlib's format.
    `CREATE TABLE bodies (
      run  TEXT NOT NULL,
      seq  INTEGER NOT NULL,
      data BLOB NOT NULL,
      PRIMARY KEY (run, seq)
    )`,
    // The answers that `--reuse` may take, each at its newest copy. `hash` covers all that the model was given.
    `CREATE TABLE offers (
      number INTEGER PRIMARY KEY,
      hash   TEXT NOT NULL,
      origin TEXT NOT NULL,
      run    TEXT NOT NULL,
      call   INTEGER NOT NULL,
      UNIQUE (hash, origin)
    )`,
    `CREATE INDEX offers_by_hash ON offers (hash)`,
    `CREATE INDEX offers_by_run ON offers (run)`,
    `CREATE TRIGGER index_offers AFTER INSERT ON commits
      WHEN instr(new.data, '"AnswerOffered"') AND json_valid(new.data) AND NOT (SELECT dry FROM runs WHERE id = new.run)
    BEGIN
      INSERT OR REPLACE INTO offers (hash, origin, run, call)
        SELECT value ->> 'hash', (value ->> '$.origin.run') || ' ' || (value ->> '$.origin.call') || ' ' || (value ->> '$.origin.attempt'),
          new.run, value ->> 'call'
        FROM json_each(new.data) WHERE value ->> '_tag' = 'AnswerOffered';
    END`,
  ],
]
