import { describe, expect, it, onTestFinished } from 'vitest'
import { startStandby } from '../../../test/servers/postgres-standby.ts'
import { until } from '../../../test/servers/process.ts'
import { jdbcSource } from '../src/index.ts'
import { createTable, freshName, type Kind, type Shared, wordsOf } from './database.ts'
import { pollSource } from './poll.ts'

const ids = (values: { id: unknown }[]) => values.map(({ id }) => id)

/** Polls for longer than a row with no open transaction before it would be held back, and gives what came. */
async function pollPastMargin(poll: ReturnType<typeof pollSource>) {
  const values = []
  for (const end = performance.now() + 1300; performance.now() < end; ) values.push(...(await poll.next()).values)
  return [...values, ...(await poll.next()).values]
}

/** A row that commits after a later one is read all the same, or the source refuses to start. */
export function lateCommitSuite(kind: Kind, db: Shared) {
  const { serial, isMysql } = wordsOf(kind)
  const check = (url, options) => jdbcSource(url, options).check!()

  async function connect() {
    const connection = await db().connect()
    onTestFinished(() => connection.close())
    return connection
  }

  /** The URL of a new user who may only select from the table. */
  async function reader(table: string) {
    const user = `reader_${freshName()}`
    const account = isMysql ? `${user}@'127.0.0.1'` : user
    await db().rows(`CREATE USER ${account} ${isMysql ? 'IDENTIFIED BY' : 'PASSWORD'} 'secret'`)
    await db().rows(`GRANT SELECT ON ${table} TO ${account}`)
    return { account, url: db().url.replace(/\/\/\w+@/, `//${user}:secret@`) }
  }

  /** Leaves row 1 uncommitted behind the committed row 2, and expects both once it commits. */
  async function expectBothRows(poll, table: string, setUp?: string) {
    const [slow, quick] = [await connect(), await connect()]
    for (const each of setUp ? [slow, quick] : []) await each.rows(setUp!)
    await slow.rows('BEGIN')
    for (const each of [slow, quick]) await each.rows(`INSERT INTO ${table} (n) VALUES (0)`)
    expect(await pollPastMargin(poll)).toEqual([])
    await slow.rows('COMMIT')
    expect(ids(await poll.drain())).toEqual([1, 2])
  }

  describe('a row that commits late', () => {
    if (kind === 'postgresql') {
      it.each([
        ['America/Los_Angeles', 'America/Los_Angeles'],
        ['UTC', 'America/Los_Angeles'],
      ])('is read from a column with no zone, on a server in %s with writers in %s', async (server, writers) => {
        const table = await createTable(db(), `id ${serial}, n INT, at TIMESTAMP DEFAULT now()`)
        const poll = pollSource(`${db().url}?options=-c%20TimeZone=${server}`, { table, timestamp: 'at' })
        await expectBothRows(poll, table, `SET TimeZone = '${writers}'`)
      })

      it('does not hold back rows for hours on a server east of UTC', async () => {
        const table = await createTable(db(), `id INT, at TIMESTAMP DEFAULT (now() AT TIME ZONE 'Asia/Tokyo')`)
        await db().rows(`INSERT INTO ${table} VALUES (1)`)
        const poll = pollSource(`${db().url}?options=-c%20TimeZone=Asia/Tokyo`, { table, timestamp: 'at' })
        expect(ids(await poll.drain())).toEqual([1])
      })

      it("is read from since: 'now' on, west of UTC and past a row that is dated in the future", async () => {
        const table = await createTable(db(), `id INT, at TIMESTAMP DEFAULT (now() AT TIME ZONE 'America/Denver')`)
        await db().rows(`INSERT INTO ${table} VALUES (1, DEFAULT), (9, '2999-01-01')`)
        const poll = pollSource(db().url, { table, timestamp: 'at', since: 'now' })
        expect(await poll.drain()).toEqual([])
        await db().rows(`INSERT INTO ${table} VALUES (2)`)
        expect(ids(await poll.drain())).toEqual([2])
      })

      it("is read by a user who may not see other users' sessions", async () => {
        const table = await createTable(db(), `id ${serial}, n INT, at TIMESTAMPTZ DEFAULT now()`)
        await expectBothRows(pollSource((await reader(table)).url, { table, timestamp: 'at' }), table)
      })

      it('is refused where sessions take ids in advance', async () => {
        const table = await createTable(db(), 'id BIGINT GENERATED ALWAYS AS IDENTITY (CACHE 20)')
        await expect(check(db().url, { table })).rejects.toThrow(/MR_SQL_DELAY.*ALTER SEQUENCE \w+_id_seq CACHE 1/)
        await db().rows(`ALTER SEQUENCE ${table}_id_seq CACHE 1`)
        await check(db().url, { table })
      })

      it('is refused where a query, a view, a partition or a function hides such a sequence', async () => {
        const table = freshName()
        const plain = await createTable(db(), `id ${serial}`)
        await db().rows(`CREATE TABLE ${table} (id BIGINT GENERATED ALWAYS AS IDENTITY (CACHE 20)) PARTITION BY RANGE (id);
          CREATE TABLE ${table}_part PARTITION OF ${table} DEFAULT;
          CREATE VIEW ${table}_view AS SELECT id FROM ${table};
          CREATE FUNCTION ${table}_rows() RETURNS SETOF ${table} LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE ${table}; END'`)
        const queries = [
          `SELECT id FROM ${table} WHERE id > 0`,
          `SELECT id + 0 AS id FROM ${table}`,
          `SELECT id FROM ${table}_view`,
          `SELECT id FROM ${table}_rows()`,
        ]
        const sources = [{ table: `${table}_view` }, { table: `${table}_part` }, ...queries.map((query) => ({ query }))]
        const checkAll = (some) =>
          Promise.all(some.map((each) => check(db().url, { ...each, incrementing: 'id' }).then(() => 'starts', String)))
        const refusal = expect.stringMatching(`MR_SQL_DELAY.*ALTER SEQUENCE ${table}_id_seq CACHE 1`)
        expect(await checkAll(sources)).toEqual(sources.map(() => refusal))
        const others = [`SELECT p.id FROM ${plain} p JOIN ${table} USING (id)`, `SELECT id + 0 AS id FROM ${plain}`]
        expect(await checkAll(others.map((query) => ({ query })))).toEqual(['starts', 'starts'])
        await db().rows(`ALTER SEQUENCE ${table}_id_seq CACHE 1`)
        expect(await checkAll(sources)).toEqual(sources.map(() => 'starts'))
      })

      it('is refused where a query reads a foreign table or a materialized view', async () => {
        const name = freshName()
        await db().rows(`CREATE EXTENSION IF NOT EXISTS file_fdw; CREATE SERVER ${name} FOREIGN DATA WRAPPER file_fdw;
          CREATE FOREIGN TABLE ${name}_far (id INT) SERVER ${name} OPTIONS (filename '/dev/null');
          CREATE MATERIALIZED VIEW ${name}_kept AS SELECT 1 AS id`)
        const from = (table) => check(db().url, { query: `SELECT id FROM ${table}`, incrementing: 'id' })
        await expect(from(`${name}_far`)).rejects.toThrow(/MR_SQL_DELAY.*from another server/)
        await expect(from(`${name}_kept`)).rejects.toThrow(/MR_SQL_DELAY.*materialized view/)
      })

      it('is not left to chance when the last row is gone and the sequence is hidden', async () => {
        const table = await createTable(db(), `id ${serial}`)
        const { url, account } = await reader(table)
        await db().rows(`INSERT INTO ${table} DEFAULT VALUES`)
        const poll = pollSource(url, { table })
        expect(ids(await poll.drain())).toEqual([1])
        await db().rows(`DELETE FROM ${table}`)
        const grant = `GRANT SELECT ON SEQUENCE ${table}_id_seq TO ${account}`
        await expect(poll.drain()).rejects.toThrow(grant)
        await db().rows(grant)
        await poll.restart()
        expect(await poll.drain()).toEqual([])
      })

      it('is refused on a standby, and read there under a delay, however far replay lags', async () => {
        const table = await createTable(db(), `id ${serial}, at TIMESTAMPTZ DEFAULT now()`)
        const standby = await startStandby(db().server!)
        onTestFinished(standby.stop)
        const modes = [{ table }, { table, timestamp: 'at' }]
        for (const options of modes) {
          await expect(check(standby.url, options)).rejects.toThrow(/MR_SQL_DELAY.*is a standby.*or set delay/)
        }
        await check(standby.url, { table, mode: 'bulk' })

        const slow = await connect()
        await slow.rows(`BEGIN; INSERT INTO ${table} DEFAULT VALUES`)
        await db().rows(`INSERT INTO ${table} DEFAULT VALUES`)
        await standby.reach('replay')
        await standby.query('SELECT pg_wal_replay_pause()')
        await until(async () => (await standby.query('SELECT pg_get_wal_replay_pause_state() s'))[0].s === 'paused')
        await slow.rows('COMMIT')
        await standby.reach('receive')
        const polls = modes.map((options) => pollSource(standby.url, { ...options, delay: '500ms' }))
        expect(await Promise.all(polls.map(pollPastMargin))).toEqual([[], []])
        await standby.query('SELECT pg_wal_replay_resume()')
        for (const poll of polls) expect(ids(await poll.drain())).toEqual([1, 2])
      })
    }

    if (isMysql) {
      it('is read when its statement had its id and its time, and waited for a lock', async () => {
        const table = await createTable(db(), `id ${serial}, n INT, at TIMESTAMP(6) DEFAULT NOW(6)`)
        // A trigger runs after the statement's time is fixed, and its ids are all taken with its first row.
        const wait = `IF NEW.n = 1 THEN SET @got = GET_LOCK('${table}', 600); END IF`
        await db().rows(`CREATE TRIGGER ${table}_waits BEFORE INSERT ON ${table} FOR EACH ROW ${wait}`)
        const [holder, slow] = [await connect(), await connect()]
        await holder.rows(`DO GET_LOCK('${table}', 0)`)
        const { url, account } = await reader(table)
        await db().rows(`GRANT PROCESS ON *.* TO ${account}`)
        const isWaiting = async () => (await db().rows('SHOW PROCESSLIST')).some((row) => row[6] === 'User lock')

        const late = slow.rows(`INSERT INTO ${table} (n) VALUES (1)`)
        await until(isWaiting)
        await db().rows(`INSERT INTO ${table} (n) VALUES (0)`)
        const byTime = pollSource(url, { table, timestamp: 'at' })
        expect(await pollPastMargin(byTime)).toEqual([])
        await holder.rows(`DO RELEASE_LOCK('${table}')`)
        await late
        expect((await byTime.drain()).map(({ n }) => n)).toEqual([1, 0])
      })

      it('is read when its insert waited for a gap lock', async () => {
        const table = await createTable(db(), `id ${serial}`)
        await db().rows(`INSERT INTO ${table} VALUES (1), (3)`)
        const [holder, slow] = [await connect(), await connect()]
        await holder.rows('BEGIN')
        await holder.rows(`SELECT * FROM ${table} WHERE id = 2 FOR UPDATE`)
        const late = slow.rows(`INSERT INTO ${table} VALUES (2)`)
        await until(async () => (await db().rows('SHOW PROCESSLIST')).some((row) => /^INSERT/.test(String(row[7]))))
        const poll = pollSource(db().url, { table })
        const early = await pollPastMargin(poll)
        await holder.rows('COMMIT')
        await late
        expect(ids([...early, ...(await poll.drain())])).toEqual([1, 2, 3])
      })

      it('is read from a DATETIME west of UTC', async () => {
        const table = await createTable(db(), `id ${serial}, n INT, at DATETIME(6) DEFAULT NOW(6)`)
        await expectBothRows(pollSource(db().url, { table, timestamp: 'at' }), table, `SET time_zone = '-08:00'`)
      })

      it('is refused without PROCESS and on a replica, until there is a delay', async () => {
        const table = await createTable(db(), `id ${serial}`)
        await db().rows(`INSERT INTO ${table} VALUES (1), (3)`)
        const { url } = await reader(table)
        await expect(check(url, { table })).rejects.toThrow(/MR_SQL_DELAY.*GRANT PROCESS.*or set delay/)
        expect(ids(await pollSource(url, { table, delay: '200ms' }).drain())).toEqual([1, 3])

        const poll = pollSource(db().url, { table })
        await poll.drain()
        await db().rows('SET GLOBAL read_only = 1')
        onTestFinished(async () => void (await db().rows('SET GLOBAL read_only = 0')))
        await expect(poll.drain()).rejects.toThrow(/MR_SQL_DELAY.*is a replica/)
      })
    }

    if (kind === 'sqlite') {
      it('is read when it has the same second as a row that committed before it', async () => {
        const table = await createTable(db(), 'id INTEGER PRIMARY KEY NOT NULL, at TIMESTAMP')
        await db().rows(`INSERT INTO ${table} VALUES (2, '2024-01-01 10:00:00')`)
        const slow = await connect()
        await slow.rows(`BEGIN; INSERT INTO ${table} VALUES (1, '2024-01-01 10:00:00')`)
        const drained = pollSource(db().url, { table, timestamp: 'at' }).drain()
        // Another source, whose delay spares it the wait for the writer, shows what the first would have read by now.
        expect(ids(await pollSource(db().url, { table, timestamp: 'at', delay: 0 }).drain())).toEqual([2])
        await slow.rows('COMMIT')
        expect(ids(await drained)).toEqual([1, 2])
      })
    }
  })
}
