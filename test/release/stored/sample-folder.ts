import { join } from 'node:path'
import { type Log, type LogRecord, NO_HEADERS, type Payload } from '@millrace/core'
import { openLog } from '@millrace/host'
import Database from 'libsql'
import { type Running, type RunOptions, run, type Topology } from 'millrace'
import { runProcess } from '../../servers/process.ts'
import type { ORDERS } from './input.ts'

/** The object that a sample has committed and not yet published. */
export const PENDING_OBJECT = 'lake/orders+0+0000000005.jsonl'

/** Where the archives are. */
export const SAMPLES = join(import.meta.dirname, 'samples')

export interface Appended {
  readonly key: Payload | null
  readonly value: Payload | null
  readonly timestamp?: number
  readonly partition?: number
}

/** A folder with a data folder, and whatever the sinks of a sample write: a SQLite database, folders of objects. */
export class SampleFolder {
  private readonly options

  constructor(readonly path: string) {
    this.options = { dataDir: join(path, 'data'), logLevel: 'silent' } as const
  }

  /** Leaves out locks, which hold no data, and the names of this machine's users. */
  async pack(file: string): Promise<void> {
    const flags = ['--owner=0', '--group=0', '--numeric-owner', '--exclude=*.sock', '--exclude=*-lock']
    await runProcess('tar', ['-czf', file, ...flags, '.'], { cwd: this.path })
  }

  async unpack(name: string): Promise<this> {
    await runProcess('tar', ['-xzf', join(SAMPLES, name)], { cwd: this.path })
    return this
  }

  start(app: Topology, options: RunOptions = {}): Promise<Running> {
    return run(app, { ...this.options, address: 'sample', ...options })
  }

  /** Runs an app to the end of its input, and gives what `read` then finds. */
  async run<T>(app: Topology, flush: { closeWindows?: boolean } = {}, read?: (running: Running) => Promise<T>) {
    // A flush waits this long for the partitions to fall idle.
    const running = await this.start(app, { idleAfter: '20ms' })
    try {
      await Promise.race([running.flush(flush), running.done])
      return await read?.(running)
    } finally {
      await running.stop()
    }
  }

  async withLog<T>(use: (log: Log) => Promise<T>): Promise<T> {
    const log = await openLog(this.options)
    return use(log).finally(() => log.close())
  }

  append(topic: string, records: readonly Appended[]) {
    return this.withLog(async (log) => {
      const outbox = log.outbox()
      for (const { key, value, timestamp = Date.now(), partition = 0 } of records)
        outbox.append(topic, partition, key, value, timestamp, NO_HEADERS)
      await (await log.claim('sample')).commit({ outboxes: [outbox] })
    })
  }

  /** Sends orders, and adds a row to `refunds` for each. */
  async send(orders: typeof ORDERS): Promise<void> {
    await this.append(
      'orders',
      orders.map((order) => ({ ...order, value: JSON.stringify(order.value) })),
    )
    this.sql(`INSERT INTO refunds VALUES ${orders.map(({ value }) => `(${value.id})`)}`)
  }

  read(topic: string, partition = 0): Promise<LogRecord[]> {
    return this.withLog(async (log) => {
      const { start, end } = (await log.bounds([{ topic, partition }]))[0]!
      const all: LogRecord[] = []
      for (let offset = start; offset < end; ) {
        const { records, next } = await log.fetch({ topic, partition, offset }, { maxBytes: 1 << 20, waitMs: 0 })
        all.push(...records)
        offset = next
      }
      return all
    })
  }

  /** The last entry under each key of an app's checkpoint topic. */
  async checkpoints(app: string): Promise<Map<string, string>> {
    const records = await this.read(`${app}-checkpoints`)
    return new Map(records.filter(({ value }) => value).map(({ key, value }) => [String(key), String(value)]))
  }

  sql(statement: string): unknown[] {
    const database = new Database(join(this.path, 'shop.db'))
    try {
      if (statement.startsWith('SELECT')) return database.prepare(statement).pluck().all()
      database.exec(statement)
      return []
    } finally {
      database.close()
    }
  }
}
