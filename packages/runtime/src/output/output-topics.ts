import {
  formatDuration,
  MillraceError,
  type Outbox,
  type PlanNode,
  type TopicInfo,
  type TopicSink,
} from '@millrace/core'
import type { Env, Fitted } from '../base/env.ts'
import { abortable } from '../base/waiting.ts'
import { CREATED_PREFIX } from '../checkpoint/manifest.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'

/** The topics that a process writes. One that the app created is made to keep records whose event time is old. */
export class OutputTopics {
  /** The topics that sinks have chosen for records. */
  readonly chosen = new Set<string>()
  private readonly toKeep = new Set<string>()
  private readonly keeping = new Set<string>()

  constructor(
    private readonly env: Env,
    private readonly fitted: () => Fitted,
    private readonly created: readonly string[],
    private readonly checkpoints: CheckpointStore,
    private readonly send: (fill: (outbox: Outbox) => void) => Promise<void>,
  ) {}

  info(name: string): TopicInfo {
    return this.fitted().topics.get(name)!
  }

  /** Does for topics that a sink has chosen what a start does for those that it names: creates or configures them. */
  async open(node: PlanNode, sink: TopicSink, names: readonly string[]): Promise<Map<string, TopicInfo>> {
    const { log } = this.env
    const { partitions = this.fitted().layout.parallelismOf(node), replicationFactor, config } = sink
    const found = await log.describeTopics(names)
    const missing = names.filter((name) => !found.has(name))
    if (missing.length > 0) {
      // The entry comes first, so that whoever sees the topic can also see whose it is.
      await this.send((outbox) => {
        for (const name of missing) this.checkpoints.write(outbox, CREATED_PREFIX + name, {})
      })
      await log.createTopics(missing.map((name) => ({ name, partitions, replicationFactor, config })))
    }
    if (names.some((name) => !this.chosen.has(name))) await abortable(this.checkpoints.sync(), this.env.signal)
    const differing = [...found.values()].filter(
      (topic) => topic.config && Object.entries(config).some(([key, value]) => topic.config![key] !== value),
    )
    for (const { name } of differing) await log.configureTopic(name, config)
    const topics = missing.length + differing.length > 0 ? await log.describeTopics(names) : found
    for (const topic of names) {
      if (!topics.has(topic))
        throw new MillraceError('MR_TOPIC_MISSING', `the topic "${topic}" vanished after it was created.`, {
          retryable: true,
        })
      this.chosen.add(topic)
      for (const part of ['key', 'value'] as const) await sink[part].open?.({ topic, part })
    }
    return topics
  }

  /** Called for a record that the topic's retention of `kept` would soon delete. It throws if that cannot be prevented. */
  admitOld({ config }: TopicSink, topic: string, kept: number): void {
    if (config['retention.ms'] !== undefined || this.keeping.has(topic)) return
    if (this.created.includes(topic) || this.checkpoints.read(CREATED_PREFIX + topic))
      return void this.toKeep.add(topic)
    const summary = `"${topic}" keeps records for ${formatDuration(kept)} by their timestamps, so this old one would be deleted within minutes. Give the sink timestamp: 'now' to write the present time, or config: { 'retention.ms': -1 } to keep all records.`
    throw new MillraceError('MR_RETENTION', summary, { summary })
  }

  /** Awaited before what has been encoded is committed. Undefined if there is nothing to do. */
  prepare(): Promise<void> | undefined {
    return this.toKeep.size === 0 ? undefined : this.keep()
  }

  private async keep(): Promise<void> {
    const { log, report, signal } = this.env
    for (const topic of this.toKeep) {
      await abortable(log.configureTopic(topic, { 'retention.ms': '-1' }), signal)
      this.keeping.add(topic)
      this.toKeep.delete(topic)
      const message = `"${topic}" is given records whose event time is older than its retention, so it now keeps all records. To bound it, set retention.ms in the sink's config.`
      report.warn('MR_RETENTION', message)
    }
  }
}
