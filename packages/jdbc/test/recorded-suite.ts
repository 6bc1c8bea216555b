// Mirrors what real Debezium connectors published, with every partition written at once and in small windows.
import { parseJson } from '@millrace/core'
import { bytes, debezium, topology } from 'millrace'
import { parquet, s3 } from 'millrace/s3'
import { testDriver } from 'millrace/testing'
import { describe, expect, it } from 'vitest'
import { rebuild } from '../../../test/cdc/archive.ts'
import { mysqlSource } from '../../../test/cdc/mysql-source.ts'
import { postgresSource } from '../../../test/cdc/postgres-source.ts'
import { type Recording, readRecording } from '../../../test/cdc/recording.ts'
import { rowsOf } from '../../../test/cdc/source.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { jdbc } from '../src/index.ts'
import { type Kind, openDatabase, type Shared } from './database.ts'
import { takeTask } from './task.ts'

const WINDOW = 4
const tableOf = (topic: string) => topic.split('.')[2]!

/** Gives each dead letter as its table and its message. */
async function mirror(url, { events }: Recording, prefix, { mirrored = {}, tables, serde, ...more } = {}) {
  const options = {
    table: ({ origin }) => ({ name: tableOf(origin.topic) }),
    debezium: { waitTimeout: '20s', ...mirrored },
    autoCreate: true,
    autoEvolve: true,
    onError: 'skip',
    ...(serde && { schema: ({ value }) => serde.schemaOf(value) }),
    ...more,
  }
  const sink = jdbc(url, options)
  const wanted = events.filter(
    ({ topic }) => topic.startsWith(`${prefix}.`) && (tables?.includes(tableOf(topic)) ?? true),
  )
  const partitions = new Map(wanted.map(({ topic, partition }) => [`${topic} ${partition}`, { topic, partition }]))
  const letters: string[] = []
  await Promise.all(
    [...partitions.values()].map(async ({ topic, partition }) => {
      const task = await takeTask(url, options, partition, { topic, sink })
      const read = (text) => (serde ? serde.decode(Buffer.from(text), { topic, part: 'value' }) : parseJson(text))
      const records = wanted
        .filter((event) => event.topic === topic && event.partition === partition)
        .map(({ key, value, headers }) => ({
          key,
          value: value && read(value),
          headers: headers.map(([name, text]) => [name, Buffer.from(text)]),
        }))
      for (let at = 0; at < records.length; at += WINDOW) {
        const rejected = await task.send(records.slice(at, at + WINDOW), { more: at + WINDOW < records.length })
        letters.push(...rejected.map(([, message]) => `${tableOf(topic)}: ${message}`))
      }
    }),
  )
  return letters.sort()
}

/** Gives the folder. */
async function archived({ events }: Recording) {
  const stock = events.filter(({ topic }) => topic.startsWith('stock.'))
  const folder = temporaryFolder('archive')
  const app = topology('archive')
  app
    .stream([...new Set(stock.map(({ topic }) => topic))], { value: debezium() })
    .to(s3(`file:${folder}`, { format: parquet(), path: '{topic}' }))
  const driver = await testDriver(app, { partitions: 3 })
  for (const { topic, partition, value } of stock)
    await driver.send(topic, [{ partition, value: value && Buffer.from(value) }], { value: bytes() })
  await driver.flush()
  await driver.close()
  return folder
}

const without = (tables, ...names) =>
  Object.fromEntries(Object.entries(tables).filter(([name]) => !names.includes(name)))

export function recordedSuite(kind: Kind, db: Shared) {
  const source = kind === 'postgresql' ? postgresSource : mysqlSource
  const recording = readRecording(source.name)
  const doubts = source.doubt ? [expect.stringMatching(source.doubt)] : []

  async function expectMirrored(prefix, { dumped = false, leftOut = [] as string[], ...options } = {}) {
    const server = db().server!
    const url = await server.createDatabase()
    for (const sql of dumped ? source.schema : []) await server.query(sql, url)
    const tables = without(recording.tables, ...leftOut)
    const letters = await mirror(url, recording, prefix, { tables: Object.keys(tables), ...options })
    expect(letters).toEqual('samples' in tables ? doubts : [])
    expect(await rowsOf(source, server, url, tables)).toEqual(without(recording.rows, ...leftOut))
  }

  describe.runIf(kind === 'postgresql' || kind === 'mysql')('a mirror of recorded events equals its source', () => {
    it('in tables that it creates', () => expectMirrored('stock'))

    it('in tables from a schema dump', () => expectMirrored('stock', { dumped: true }))

    it('when debezium() has decoded them', () => expectMirrored('stock', { dumped: true, serde: debezium() }))

    it('when the connector has flattened them', () => expectMirrored('flat', { dumped: true, leftOut: ['audit'] }))

    it('when they have no schema, and the dump gives their types', () =>
      expectMirrored('bare', {
        dumped: true,
        leftOut: ['evolving'],
        mirrored: { timePrecisionMode: kind === 'mysql' ? 'adaptive_time_microseconds' : 'adaptive' },
      }))
  })

  if (kind === 'postgresql' || kind === 'mysql')
    describeWith(['readers'], 'the Parquet archive of recorded events', () => {
      it("gives DuckDB the source's rows", async () => {
        const folder = await archived(recording)
        expect(await rebuild(source, db().server!, folder, recording.tables)).toEqual(recording.rows)
      })
    })

  describe('recorded events of another kind of database', () => {
    async function elsewhere(name, tables) {
      const database = await openDatabase(
        kind,
        db().server && { ...db().server!, url: await db().server!.createDatabase() },
      )
      const letters = await mirror(database.url, readRecording(name), 'stock', { tables })
      return { letters, rows: (sql: string) => database.rows(sql).finally(() => database.close()) }
    }

    it.runIf(kind !== 'mysql')("mirror MySQL's types", async () => {
      const { letters, rows } = await elsewhere('mysql', ['every_type', 'audit', 'names', 'evolving'])
      // PostgreSQL has no U+0000, which the rows 1 and 11 have, and so also the row 30 that 11 becomes.
      expect(letters).toEqual(Array(kind === 'postgresql' ? 4 : 0).fill(expect.stringMatching(/value\.body must be/)))
      const longest = { postgresql: '838:59:59', sqlite: 'P0M0DT838H59M59S' }[kind] ?? '838:59:59.000000'
      expect(
        await rows(`SELECT clock, (SELECT count(*) FROM audit), (SELECT min(name) FROM names),
          (SELECT c FROM evolving WHERE id = 8) FROM every_type WHERE id = 13`),
      ).toEqual([[longest, 4, 'NAME1', '011']])
    })

    it.runIf(kind !== 'postgresql')("mirror PostgreSQL's large values, key changes and schema changes", async () => {
      const { letters, rows } = await elsewhere('postgresql', ['large', 'orders', 'audit', 'evolving'])
      expect(letters).toEqual([])
      expect(
        await rows(`SELECT id, rev, length(body), length("blob"), (SELECT count(*) FROM audit),
          (SELECT sum(flag) = 70 FROM evolving) FROM large ORDER BY id`),
      ).toEqual([
        [1, 1, 2400, 2200, 4, 1],
        [12, 0, 3200, 2200, 4, 1],
        [23, 2, 2400, 2200, 4, 1],
      ])
    })
  })
}
