// Mirrors and archives a changing database through a real Connect worker, while that and the app are killed.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { KafkaServer } from '../servers/kafka.ts'
import { type StartedProcess, temporaryFolder, until } from '../servers/process.ts'
import type { SqlServer } from '../servers/sql-server.ts'
import { project, spawnMillrace } from '../support/cli.ts'
import { rebuild } from './archive.ts'
import { capture } from './capture.ts'
import { transaction, withPgbench } from './pgbench.ts'
import { rowsOf, type Source, tablesOf } from './source.ts'

export interface Size {
  readonly accounts: number
  readonly transactions: number
  /** How often a process of the app is killed. The worker is killed once. */
  readonly kills: number
}

const PATIENCE = { timeout: 600_000, interval: 2000 }

/** Two processes of the app. */
function fleet(kafka: KafkaServer, env: Record<string, string>) {
  const cwd = project({ 'app.ts': readFileSync(new URL('app.ts', import.meta.url), 'utf8') })
  const running: StartedProcess[] = []
  const start = (id: number, ...more: string[]) => {
    const flags = ['--brokers', kafka.bootstrap, '--data-dir', `data-${id}`, '--session-timeout', '6s']
    return spawnMillrace(['run', 'app.ts', ...flags, '--log-level', 'warn', ...more], { cwd, env })
  }
  const check = () => {
    for (const { child, output } of running) assert.equal(child.exitCode, null, `The app has stopped:\n${output()}`)
  }
  const stop = (signal?: NodeJS.Signals) => Promise.all(running.splice(0).map((process) => process.stop(signal)))
  return {
    check,
    stop,
    async restart(id: number) {
      check()
      await running[id]?.stop()
      running[id] = await start(id)
    },
    /** Stops them, and has one more write what is left. */
    async finish() {
      check()
      await stop('SIGTERM')
      const { code, stdout, stderr } = await (await start(0, '--until-idle')).exited
      assert.equal(code, 0, stdout + stderr)
    },
  }
}

/** Shows the first row that differs, since a diff of whole tables would fill the terminal. */
function assertSame(what: string, found: Record<string, unknown[]>, expected: Record<string, unknown[]>): void {
  for (const [table, rows] of Object.entries(expected)) {
    const own = found[table]!
    const at = (own.length > rows.length ? own : rows).findIndex((_, n) => !isDeepStrictEqual(own[n], rows[n]))
    if (at < 0) continue
    const counts = `${what} has ${own.length} rows in ${table}, and the source ${rows.length}.`
    throw new Error(`${counts} It has\n${JSON.stringify(own[at])}\nwhere the source has\n${JSON.stringify(rows[at])}`)
  }
}

/** Throws unless both mirrors and the archive equal the source. */
export async function live(plain: Source, server: SqlServer, kafka: KafkaServer, size: Size): Promise<void> {
  const began = Date.now()
  const say = (text: string) => console.log(`${plain.name} ${Math.round((Date.now() - began) / 1000)} s: ${text}`)
  const source = withPgbench(plain, size.accounts)
  const [url, created, dumped] = [
    await server.createDatabase(),
    await server.createDatabase(),
    await server.createDatabase(),
  ]
  for (const sql of [...source.schema, ...source.rows]) await server.query(sql, url)
  for (const sql of source.schema) await server.query(sql, dumped)
  const archive = temporaryFolder('archive')
  const app = fleet(kafka, { CREATED_URL: created, DUMPED_URL: dumped, ARCHIVE: archive })
  const worker = await capture(source, url, kafka.bootstrap, { stock: {} })
  try {
    say('the snapshot is taken')
    for (const id of [0, 1]) await app.restart(id)
    await worker.stored()

    const steps = source.changes.length
    const share = (total: number, step: number) => Math.floor((total * step) / steps)
    for (const [step, change] of source.changes.entries()) {
      const [first, next] = [share(size.transactions, step), share(size.transactions, step + 1)]
      const load = Array.from({ length: next - first }, (_, at) => transaction(first + at, size.accounts))
      await server.query([change, ...load].join(';\n'), url)
      await sleep(500)
      if (share(size.kills, step + 1) > share(size.kills, step)) {
        await app.restart(share(size.kills, step) % 2)
        say('killed a process of the app')
        await sleep(5000)
      }
      if (step === Math.floor(steps * 0.6)) {
        await worker.crash()
        say('killed the worker, which is back')
      }
    }

    const tables = await tablesOf(source, server, url)
    const expected = await rowsOf(source, server, url, tables)
    const differing = async (mirror: string) => {
      const found = await rowsOf(source, server, mirror, tables).catch(() => ({}) as typeof expected)
      return Object.keys(tables).filter((table) => !isDeepStrictEqual(found[table], expected[table]))
    }
    let behind: string[] = []
    const hasSettled = async () => {
      behind = [...(await differing(created)), ...(await differing(dumped))]
      return behind.length === 0
    }
    await until(hasSettled, { ...PATIENCE, what: () => `the mirrors of ${behind}` }).catch(console.error)
    await app.finish()

    const letters = (await kafka.javaConsume('dead')).map(
      ({ headers }) => headers.find(([name]) => name === 'millrace.error.message')?.[1],
    )
    assert.deepEqual(
      letters.filter((letter) => !source.doubt?.test(letter!)),
      [],
    )
    assertSame('The mirror in created tables', await rowsOf(source, server, created, tables), expected)
    assertSame('The mirror in dumped tables', await rowsOf(source, server, dumped, tables), expected)
    assertSame('The archive', await rebuild(source, server, archive, tables), expected)
    const rows = Object.values(expected).reduce((sum, { length }) => sum + length, 0)
    const counted = `${rows} rows in ${Object.keys(tables).length} tables, ${letters.length} expected dead letters`
    say(`both mirrors and the archive equal the source: ${counted}`)
  } finally {
    await Promise.all([app.stop(), worker.stop()])
  }
}
