import { formatDuration, MillraceError, type TopicInfo, type TopicSink } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { abortable } from '../base/waiting.ts'

/** The topics that a process writes. One that the app created is made to keep records whose event time is old. */
export class OutputTopics {
  private readonly toKeep = new Set<string>()
  private readonly keeping = new Set<string>()

  constructor(
    private readonly env: Env,
    private readonly topics: () => ReadonlyMap<string, TopicInfo>,
    private readonly created: readonly string[],
  ) {}

  info(name: string): TopicInfo {
    return this.topics().get(name)!
  }

  /** Called for a record that the topic's retention of `kept` would soon delete. It throws if that cannot be prevented. */
  admitOld({ topic, config }: TopicSink, kept: number): void {
    if (config['retention.ms'] !== undefined || this.keeping.has(topic)) return
    if (this.created.includes(topic)) return void this.toKeep.add(topic)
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
