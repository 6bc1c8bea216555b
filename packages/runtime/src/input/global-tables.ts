import { decodeValue, encodeValue, keyId, type LogRecord, type NodeOf, type TopicInfo } from '@millrace/core'
import type { App, Deployment } from '../context.ts'
import { nullKey } from '../flow/stateful.ts'
import { writeDeadLetter } from '../output/dead-letters.ts'
import { failureAt, stopping } from '../output/rejections.ts'
import type { GlobalCopy } from '../state/port.ts'
import { abortable, controller, deferred, ignore, persist } from '../waiting.ts'
import { Decoder, Unreadable } from './decoder.ts'

const FETCH_BYTES = 512 * 1024

interface Table {
  readonly node: NodeOf<'topics'>
  readonly topic: TopicInfo
  readonly copy: GlobalCopy
  /** By partition. */
  readonly positions: number[]
}

/** This process's copies of the global tables. Each follows its whole topic, outside any task. */
export class GlobalTables {
  /** Resolves once every copy has reached the end that its topic had at the start. */
  readonly loaded: Promise<void>
  private readonly tables = new Map<string, Table>()
  private readonly life: AbortController
  private readonly opened: Promise<void>
  private moved = deferred()

  constructor(
    private readonly app: App,
    private readonly deployment: Deployment,
    /** Commits records outside any task. */
    private readonly send: (fill: (outbox: ReturnType<App['host']['log']['outbox']>) => void) => Promise<void>,
    fail: (error: unknown) => void,
  ) {
    this.life = controller(app.signal)
    const failed = (error: unknown) => !this.life.signal.aborted && fail(error)
    this.opened = this.open(failed)
    this.loaded = this.reachEnds()
    this.loaded.catch(failed)
  }

  get(topic: string, key: unknown): unknown {
    const bytes = this.tables.get(topic)?.copy.get(keyId(key))
    return bytes && decodeValue(bytes)
  }

  /** Closing ends the wait: tasks start again only once the copies that replace these have loaded. */
  async catchUp(): Promise<void> {
    try {
      await this.reachEnds()
    } catch (error) {
      if (!this.life.signal.aborted) throw error
    }
  }

  private async reachEnds(): Promise<void> {
    await this.opened
    for (const { topic, positions } of this.tables.values()) {
      const partitions = positions.map((_, partition) => ({ topic: topic.name, partition }))
      const ends = await this.persist(() => this.app.host.log.bounds(partitions))
      while (ends.some(({ stable }, partition) => positions[partition]! < stable))
        await abortable(this.moved.promise, this.life.signal)
    }
  }

  async close(): Promise<void> {
    this.life.abort()
    await this.opened.catch(ignore)
    await Promise.all([...this.tables.values()].map(({ copy }) => copy.close()))
    this.tables.clear()
  }

  private async open(failed: (error: unknown) => void): Promise<void> {
    const { log, clock, storage } = this.app.host
    for (const node of this.deployment.layout.globals) {
      const topic = this.deployment.topics.get(String(node.topics))!
      if (this.tables.has(topic.name)) continue
      const copy = await this.persist(() => storage.global({ log, clock, topic }))
      const table = {
        node,
        topic,
        copy,
        positions: Array.from({ length: topic.partitions }, (_, index) => copy.position(index) ?? 0),
      }
      this.tables.set(topic.name, table)
      table.positions.forEach((_, partition) => {
        this.persist(() => this.follow(table, partition)).catch(failed)
      })
    }
  }

  private async follow(table: Table, partition: number): Promise<void> {
    const { log, settings } = this.app.host
    const { signal } = this.life
    const from = { topic: table.topic.name, partition }
    const decoder = new Decoder({ ...table.node, tombstones: true }, from)
    const [bounds] = await log.bounds([from])
    for (let offset = Math.max(table.positions[partition]!, bounds!.start); ; ) {
      table.positions[partition] = offset
      this.moved.resolve()
      this.moved = deferred()
      const { records, next } = await log.fetch(
        { ...from, offset },
        { maxBytes: FETCH_BYTES, waitMs: settings.fetchWait, signal },
      )
      if (records.length > 0) await decoder.load(records)
      const changes: [string, Buffer | null][] = []
      for (const raw of records) {
        const record = decoder.decode(raw, Infinity)!
        if (record instanceof Unreadable) await this.reject(table, partition, raw, record.error)
        else if (record.key === null) await this.reject(table, partition, raw, nullKey(from.topic))
        else {
          try {
            changes.push([keyId(record.key), record.value === null ? null : Buffer.from(encodeValue(record.value))])
          } catch (error) {
            await this.reject(table, partition, raw, error)
          }
        }
      }
      signal.throwIfAborted()
      if (next > offset) table.copy.apply(changes, partition, next)
      offset = next
    }
  }

  /** Every process reads the record, so its dead letter is written at least once. */
  private async reject({ node, topic }: Table, partition: number, raw: LogRecord, thrown: unknown): Promise<void> {
    const { report, host } = this.app
    const { onError } = node
    const origin = { topic: topic.name, partition, offset: raw.offset }
    const error = failureAt(node, origin, thrown)
    if (onError === 'fail') throw stopping(node, error)
    if (onError !== 'skip') {
      const letters = this.deployment.topics.get(onError.topic)!
      await this.send((outbox) => writeDeadLetter(outbox, onError, letters, raw, error, host.clock.now()))
    }
    const action = onError === 'skip' ? onError : onError.kind
    report.emit({
      type: 'rejected',
      task: `global/${topic.name}`,
      action,
      code: error.code,
      message: error.message,
      origin,
    })
  }

  private persist<T>(work: () => Promise<T>): Promise<T> {
    const { patience, report } = this.app
    return persist(work, { clock: patience, signal: this.life.signal, retrying: report.retrying('global tables') })
  }
}
