import {
  badOption,
  checkCount,
  checkKeys,
  type Headers,
  json,
  type Log,
  type LogRecord,
  loadParts,
  MillraceError,
  names,
  type Origin,
  type Payload,
  type Plan,
  parseTimestamp,
  partitionFor,
  partReader,
  recordsBetween,
  type Serde,
  suggest,
  type Timestamp,
  text,
  type WindowBounds,
} from '@millrace/core'
import type { MemoryCluster } from './memory-log-cluster.ts'

/** A record for `send`. A Buffer is written as it is, and a null value is a tombstone. */
export interface InputRecord {
  readonly key?: unknown
  readonly value: unknown
  /** By default the wall clock. */
  readonly timestamp?: Timestamp | undefined
  readonly headers?: ReadonlyArray<readonly [string, Buffer | string | null]> | undefined
  /** By default the key's. */
  readonly partition?: number | undefined
}

/**
 * A committed record. Only its key, value and timestamp are enumerable, with its window and headers where it has any,
 * so that `toEqual` need not repeat offsets.
 */
export interface OutputRecord<V = unknown, K = string | null> {
  readonly key: K
  readonly value: V
  readonly timestamp: number
  readonly headers: Headers
  readonly window?: WindowBounds | undefined
  readonly origin: Origin
}

/** By default those that the app uses for the topic. */
export interface TopicSerdes {
  readonly key?: Serde<never> | Serde<unknown> | Pick<Serde<unknown>, 'decode'> | undefined
  readonly value?: Serde<never> | Serde<unknown> | Pick<Serde<unknown>, 'decode'> | undefined
}

type Part = 'key' | 'value'
const WINDOW = ['millrace.window.start', 'millrace.window.end']

/** A dead letter may hold anything. */
function lenient(part: Part): Serde<unknown> {
  const tries = part === 'key' ? [text()] : [json(), text()]
  return {
    encode: tries[0]!.encode as Serde<unknown>['encode'],
    decode(bytes, context) {
      for (const serde of tries) {
        try {
          return serde.decode(bytes, context)
        } catch {}
      }
      return bytes
    },
  }
}

/** The test's side of the driver's log. */
export class DriverTopics {
  private readonly log: Log
  private plan!: Plan

  constructor(
    plan: Plan,
    private readonly cluster: MemoryCluster,
    private readonly partitions: number | Readonly<Record<string, number>>,
  ) {
    this.log = cluster.connect()
    if (typeof partitions === 'object') for (const name of Object.keys(partitions)) this.create(name)
    this.follow(plan)
  }

  /** Creates the inputs of a plan, other than those that it writes itself. */
  follow(plan: Plan): void {
    this.plan = plan
    for (const node of plan.nodes) {
      if (node.kind !== 'topics' || node.topics instanceof RegExp) continue
      for (const name of node.topics) if (!this.sinkOf(name)) this.create(name)
    }
  }

  async write(topics: ReadonlyMap<string, readonly InputRecord[]>, serdes: TopicSerdes = {}): Promise<void> {
    const outbox = this.log.outbox()
    for (const [topic, records] of topics) {
      if (!Array.isArray(records)) throw badOption('send: the records', 'a list of { key, value }', records)
      if (this.sourceOf(topic)) this.create(topic)
      const { partitions } = this.existing(topic)
      const [key, value] = await Promise.all(
        (['key', 'value'] as const).map((part) => this.encoder(topic, part, serdes)),
      )
      for (const record of records as readonly InputRecord[]) {
        checkKeys('send: a record', record, ['key', 'value', 'timestamp', 'headers', 'partition'])
        const [keyBytes, keyHeaders] = key!(record.key)
        const [valueBytes, valueHeaders] = value!(record.value)
        const partition = record.partition ?? (keyBytes === null ? 0 : partitionFor(keyBytes, partitions))
        if (!(partition in Array(partitions).fill(0)))
          throw badOption('send: partition', `from 0 to ${partitions - 1}`, partition)
        const headers = record.headers?.map(
          ([name, bytes]) => [name, bytes === null ? null : Buffer.from(bytes)] as const,
        )
        const timestamp = parseTimestamp(record.timestamp ?? this.cluster.clock.now())
        outbox.append(topic, partition, keyBytes, valueBytes, timestamp, [
          ...(headers ?? []),
          ...keyHeaders,
          ...valueHeaders,
        ])
      }
    }
    if (outbox.count > 0) await (await this.log.claim('test-driver')).commit({ outboxes: [outbox] })
  }

  /** Partition by partition. */
  async read(topic: string, serdes: TopicSerdes = {}): Promise<OutputRecord<unknown, unknown>[]> {
    const { partitions } = this.existing(topic)
    const own = this.sinkOf(topic) ?? this.sourceOf(topic) ?? this.routingSink(topic)
    const records: OutputRecord<unknown, unknown>[] = []
    const serdeOf = (part: Part) => {
      const serde = (serdes[part] ?? own?.[part]) as Serde<unknown> | undefined
      return serde?.decode ? serde : lenient(part)
    }
    const readKey = partReader(serdeOf('key'), { topic, part: 'key' })
    const readValue = partReader(serdeOf('value'), { topic, part: 'value' })
    for (let partition = 0; partition < partitions; partition++) {
      const { start, stable } = this.cluster.partition({ topic, partition }).bounds
      for await (const raws of recordsBetween(this.log, { topic, partition, offset: start }, stable)) {
        for (const part of ['key', 'value'] as const) await loadParts(serdeOf(part), raws, { topic, part })
        for (const raw of raws) records.push(shown(raw, readKey(raw), readValue(raw), topic, partition))
      }
    }
    return records
  }

  private create(name: string): void {
    const partitions = typeof this.partitions === 'number' ? this.partitions : (this.partitions[name] ?? 1)
    this.cluster.createTopic({ name, partitions: checkCount('testDriver: partitions', partitions) })
  }

  private existing(topic: string) {
    if (this.cluster.topics.has(topic)) return this.cluster.describe(topic)
    const hint = suggest(topic, [...this.cluster.topics.keys()])
    throw new MillraceError(
      'MR_TOPIC_MISSING',
      `"${this.plan.name}" neither reads nor writes a topic "${topic}".${hint}`,
    )
  }

  private sourceOf(topic: string) {
    return this.plan.nodes
      .filter((node) => node.kind === 'topics')
      .find(({ topics }) => (topics instanceof RegExp ? topics.test(topic) : topics.includes(topic)))
  }

  /** The serdes of a topic that no sink names are those of the sink that chooses topics, if there is just one. */
  private routingSink(topic: string) {
    const isOwn =
      topic === names.late(this.plan.name) ||
      this.plan.nodes.some((node) => {
        const { onError } = node.kind === 'sink' ? node.sink : node.kind === 'source' ? node.source : Object(node)
        return onError?.topic === topic
      })
    const sinks = this.plan.nodes.flatMap((node) =>
      node.kind === 'sink' && node.sink.kind === 'topic' && node.sink.route ? [node.sink] : [],
    )
    return sinks.length === 1 && !isOwn ? sinks[0] : undefined
  }

  private sinkOf(topic: string) {
    const sinks = this.plan.nodes.flatMap((node) =>
      node.kind === 'sink' && node.sink.kind === 'topic' ? [node.sink] : [],
    )
    return sinks.find((sink) => sink.topic === topic)
  }

  /** A value that its JSON schema refuses is still written, since a test may want to see what becomes of it. */
  private async encoder(topic: string, part: Part, serdes: TopicSerdes) {
    const given = (serdes[part] ?? this.sourceOf(topic)?.[part]) as Serde<unknown> | undefined
    const checksJson = !serdes[part] && given?.encode && !given.load && given.schemaOf?.({})?.kind === 'standard'
    const serde = checksJson ? json() : given?.encode ? given : lenient(part)
    await serde.open?.({ topic, part })
    return (value: unknown = null): [Payload | null, Headers] =>
      value === null || Buffer.isBuffer(value)
        ? [value, []]
        : [serde.encode(value, { topic, part }), serde.headersFor?.(value, { topic, part }) ?? []]
  }
}

function shown(
  { timestamp, headers: all, offset }: LogRecord,
  key: unknown,
  value: unknown,
  topic: string,
  partition: number,
) {
  const [start, end] = WINDOW.map((wanted) => all.find(([name]) => name === wanted)?.[1])
  const headers = all.filter(([name]) => !WINDOW.includes(name))
  const window = start && end ? { window: { start: Number(start), end: Number(end) } } : {}
  return Object.defineProperties(
    { key, value, timestamp, ...window },
    { headers: { value: all, enumerable: headers.length > 0 }, origin: { value: { topic, partition, offset } } },
  ) as OutputRecord<unknown, unknown>
}
