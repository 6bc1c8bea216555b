import { randomUUID } from 'node:crypto'
import { DAY, formatDuration, type Log, MillraceError, partitionFor, type TopicInfo, type Writer } from '@millrace/core'
import { badLine, type Notify } from './item.ts'
import type { Outgoing } from './to-record.ts'

const MOST_PARTITIONS_BY_ENVELOPE = 1000

const oldestOf = (records: readonly Outgoing[]) =>
  records.reduce((oldest, { timestamp }) => Math.min(oldest, timestamp ?? Infinity), Infinity)

/** Writes records to a topic, each call in one transaction. */
export class TopicWriter {
  written = 0
  /** How many more may have been written, after a commit that gave no answer. */
  uncertain = 0
  created = false
  private writer: Writer | undefined
  private info: TopicInfo | undefined
  private unkeyed = 0
  private warned = false

  constructor(
    private readonly log: Log,
    private readonly topic: string,
    private readonly partitions: number | undefined,
    private readonly notify: Notify,
  ) {}

  /** Creates the topic, if it is missing, to fit the first records. */
  async open(first: readonly Outgoing[]): Promise<TopicInfo> {
    this.info ??= (await this.describe()) ?? (await this.create(first))
    if (this.partitions === undefined || this.partitions === this.info.partitions) return this.info
    throw new MillraceError(
      'MR_OPTION',
      `The topic "${this.topic}" exists with ${this.info.partitions} partitions, not ${this.partitions}. Leave out --partitions.`,
    )
  }

  /** Refuses a record that the open topic cannot take. */
  check({ line, bytes, partition, key }: Outgoing): void {
    const { maxRecordBytes, partitions, config = {} } = this.info!
    if (bytes > maxRecordBytes) {
      const help = 'If it holds a list of records, pass that list alone; otherwise raise max.message.bytes.'
      throw badLine(line, `the record has ${bytes} bytes, and the topic takes ${maxRecordBytes}. ${help}`)
    }
    if (partition !== undefined && partition >= partitions) {
      throw badLine(line, `there is no partition ${partition}: the topic has ${partitions}, counted from 0.`)
    }
    if (key === null && config['cleanup.policy']?.includes('compact')) {
      throw badLine(line, 'the topic is compacted, so each record needs a key. Pass --key FIELD.')
    }
  }

  async write(records: readonly Outgoing[]): Promise<void> {
    const { partitions } = await this.open(records)
    if (records.length === 0) return
    const outbox = this.log.outbox()
    const now = Date.now()
    for (const record of records) {
      this.check(record)
      const { key, value, timestamp = now, headers } = record
      const partition = record.partition ?? (key === null ? this.unkeyed++ % partitions : partitionFor(key, partitions))
      outbox.append(this.topic, partition, key, value, timestamp, headers)
    }
    this.warnOfAge(oldestOf(records), now)
    // An id of its own, so that two commands never fence each other.
    this.writer ??= await this.log.claim(`millrace-produce-${randomUUID()}`)
    this.uncertain = records.length
    await this.writer.commit({ outboxes: [outbox] })
    this.uncertain = 0
    this.written += records.length
  }

  private async describe(): Promise<TopicInfo | undefined> {
    return (await this.log.describeTopics([this.topic])).get(this.topic)
  }

  private async create(first: readonly Outgoing[]): Promise<TopicInfo> {
    const named = first.reduce((most, { partition }) => Math.max(most, (partition ?? -1) + 1), 0)
    const partitions = this.partitions ?? (named > 1 ? Math.min(named, MOST_PARTITIONS_BY_ENVELOPE) : undefined)
    // Retention goes by the records' own time, so Kafka would delete old data within minutes.
    const config = oldestOf(first) < Date.now() - DAY ? { 'retention.ms': '-1' } : undefined
    await this.log.createTopics([{ name: this.topic, partitions, config }])
    this.created = true
    return (await this.describe())!
  }

  private warnOfAge(oldest: number, now: number): void {
    if (this.warned) return
    const { 'retention.ms': retention = -1, 'cleanup.policy': policy = 'delete' } = this.info!.config ?? {}
    const inSeconds = oldest >= 1e9 && oldest < 1e10
    const expired = Number(retention) >= 0 && policy.includes('delete') && oldest < now - Number(retention)
    if (inSeconds) this.notify(`The timestamp ${oldest} is read as milliseconds, which is in 1970. Is it in seconds?`)
    if (expired) {
      const kept = formatDuration(Number(retention))
      this.notify(`Some records are older than the ${kept} that the topic keeps, and may be deleted soon.`)
    }
    this.warned = inSeconds || expired
  }
}
