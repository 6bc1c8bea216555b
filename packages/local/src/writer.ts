import { randomUUID } from 'node:crypto'
import { crc32 } from 'node:zlib'
import {
  type Clock,
  type Commit,
  type GroupPositions,
  MillraceError,
  type Position,
  placeOf,
  type TopicPartition,
  type Writer,
} from '@millrace/core'
import type { LogFolder } from './log-folder.ts'
import type { LocalOutbox } from './outbox.ts'
import { Partition, topicRow } from './partition.ts'
import type { Tables } from './tables.ts'
import type { Load, Write, WriteQueue } from './write-queue.ts'

/** A transaction's pages wait in memory, so a larger commit writes its bodies ahead, this much at a time. */
const STAGE_BYTES = 16 << 20

export interface WriterContext {
  readonly folder: LogFolder
  readonly queue: WriteQueue
  readonly clock: Clock
  /** For topics that set none. */
  readonly flush: Pick<Load, 'flushMs' | 'flushMessages'>
}

interface Pending extends TopicPartition {
  readonly count: number
  readonly bytes: number
  readonly crc: number
  readonly maxTimestamp: number
  /** Its number, once it is stored. */
  body: Buffer | number
}

/** The holder of a transactional id. A commit is one LMDB transaction, so none is ever open or aborted in the log. */
export class LocalWriter implements Writer {
  private readonly token = randomUUID()
  private spent = false

  constructor(
    private readonly id: string,
    private readonly context: WriterContext,
  ) {}

  readonly claim: Write<void> = (tables) => () => {
    tables.writers.putSync(this.id, this.token)
    dropStaged(tables, ({ writer }) => writer === this.id)
  }

  /** An id that nobody holds fences as well, and takes no room. */
  readonly release: Write<void> = (tables) => () => {
    if (tables.writers.get(this.id) !== this.token) return
    tables.writers.removeSync(this.id)
    dropStaged(tables, ({ writer }) => writer === this.id)
  }

  async commit({ outboxes, offsets = [] }: Commit): Promise<Position[]> {
    const { folder, queue } = this.context
    if (this.spent) {
      folder.read((tables) => this.checkOwner(tables))
      const reason = `The writer "${this.id}" is spent: an earlier commit failed or is still open.`
      throw new MillraceError('MR_COMMIT_UNKNOWN', reason, { retryable: true })
    }
    this.spent = true
    const batches: Pending[] = []
    let staged = 0
    let bytes = 0
    for (const outbox of outboxes) {
      for (const { topic, partition, builder } of (outbox as LocalOutbox).batches) {
        if (bytes >= STAGE_BYTES) {
          await queue.run(this.stage(batches.slice(staged)))
          staged = batches.length
          bytes = 0
        }
        const { body, count, maxTimestamp } = builder
        batches.push({ topic, partition, count, bytes: body.length, crc: crc32(body), maxTimestamp, body })
        bytes += body.length
      }
    }
    const written = await queue.run(this.append(batches, offsets), this.loadOf(batches, bytes))
    this.spent = false
    return written
  }

  private stage(batches: readonly Pending[]): Write<void> {
    return (tables) => {
      this.checkOwner(tables)
      return () => {
        storeBodies(tables, batches)
        const mark = { writer: this.id, at: this.context.clock.now() }
        for (const { body } of batches) tables.staged.putSync(body as number, mark)
      }
    }
  }

  private append(batches: readonly Pending[], offsets: readonly GroupPositions[]): Write<Position[]> {
    return (tables) => {
      this.checkOwner(tables)
      const partitions = new Map<string, Partition>()
      const targets = batches.map(({ topic, partition }) => {
        const name = placeOf({ topic, partition })
        if (!partitions.has(name)) partitions.set(name, new Partition(tables, { topic, partition }))
        return partitions.get(name)!
      })
      for (const { positions } of offsets) for (const { topic } of positions) topicRow(tables, topic)
      const staged = batches.flatMap(({ body }) => (typeof body === 'number' ? [body] : []))
      if (!staged.every((body) => tables.staged.doesExist(body))) throw this.fenced('its commit took more than a day')
      return () => {
        for (const body of staged) tables.staged.removeSync(body)
        storeBodies(tables, batches.slice(staged.length))
        const writtenAt = this.context.clock.now()
        batches.forEach(({ count, body, bytes, crc, maxTimestamp }, index) => {
          const base = targets[index]!.row.end
          targets[index]!.add({ base, end: base + count, body: body as number, bytes, crc, maxTimestamp, writtenAt })
        })
        for (const { group, positions } of offsets) {
          for (const { topic, partition, offset, metadata } of positions) {
            tables.offsets.putSync([group, topic, partition], { offset, metadata })
          }
        }
        for (const partition of partitions.values()) partition.save()
        return [...partitions.values()].map(({ place, row }) => ({ ...place, offset: row.end }))
      }
    }
  }

  /** Of the topics that say when to flush, the most urgent decides. */
  private loadOf(batches: readonly Pending[], bytes: number): Load {
    const { folder, flush } = this.context
    const names = [...new Set(batches.map(({ topic }) => topic))]
    const configs = folder.read((tables) => names.map((name) => topicRow(tables, name).config))
    const least = (name: string, otherwise: number) => {
      const set = configs.filter((config) => name in config).map((config) => Number(config[name]))
      return set.length > 0 ? Math.min(...set) : otherwise
    }
    return {
      records: batches.reduce((sum, { count }) => sum + count, 0),
      bytes,
      flushMs: least('flush.ms', flush.flushMs),
      flushMessages: least('flush.messages', flush.flushMessages),
    }
  }

  private checkOwner({ writers }: Tables): void {
    if (writers.get(this.id) !== this.token) throw this.fenced('another writer claimed its id')
  }

  private fenced(why: string): MillraceError {
    return new MillraceError('MR_FENCED', `The writer "${this.id}" is fenced: ${why}.`, { retryable: true })
  }
}

function storeBodies(tables: Tables, batches: readonly Pending[]): void {
  if (batches.length === 0) return
  let number = tables.takeNumbers(batches.length)
  for (const batch of batches) {
    tables.bodies.putSync(number, batch.body as Buffer)
    batch.body = number++
  }
}

/** Removes the bodies of large commits that will never finish. */
export function dropStaged(tables: Tables, abandoned: (mark: { writer: string; at: number }) => boolean): void {
  for (const { key, value } of [...tables.staged.getRange()]) {
    if (!abandoned(value)) continue
    tables.staged.removeSync(key)
    tables.bodies.removeSync(key)
  }
}
