import {
  type AnyRecord,
  checkTopic,
  looksInternal,
  MillraceError,
  type NodeOf,
  show,
  sourcesOf,
  type TopicSink,
} from '@millrace/core'
import type { OutputTopics } from './output-topics.ts'
import { TopicEncoder } from './topic-encoder.ts'

/** A function that makes a topic of every id must not fill the cluster. */
const MOST_TOPICS = 2000

/** The topics that one sink writes in one task: the one that it names, or those that it chooses for its records. */
export class TopicRouter {
  readonly sink: TopicSink
  /** A topic that has been chosen has no encoder until it is opened. */
  private readonly encoders = new Map<string, TopicEncoder | undefined>()

  constructor(
    private readonly app: string,
    private readonly node: NodeOf<'sink'>,
    private readonly topics: OutputTopics,
    private readonly partition: number,
  ) {
    const sink = node.sink as TopicSink
    this.sink = sink
    if (!sink.route) this.encoders.set(sink.topic, new TopicEncoder(sink, topics.info(sink.topic), topics, partition))
  }

  /** What it throws is for the sink's `onError`. */
  topicOf(record: AnyRecord): string {
    const { route, topic } = this.sink
    if (!route) return topic
    const name = route(record.value, record) as string
    if (!this.encoders.has(name)) this.encoders.set(this.checked(name), undefined)
    return name
  }

  /** Makes these topics ready for `encoderOf`. Undefined if they are. */
  open(names: Iterable<string>): Promise<void> | undefined {
    const { sink, topics, encoders } = this
    const fresh = [...names].filter((name) => !encoders.get(name))
    if (fresh.length === 0) return undefined
    return topics.open(this.node, sink, fresh).then((opened) => {
      for (const [name, topic] of opened) encoders.set(name, new TopicEncoder(sink, topic, topics, this.partition))
    })
  }

  encoderOf(name: string): TopicEncoder | undefined {
    return this.encoders.get(name)
  }

  private checked(name: string): string {
    const refuse = (what: string) => {
      const summary = `the sink "${this.sink.name}" chose a topic ${what}`
      return new MillraceError('MR_CALLBACK', `${summary} It is ${show(name)}.`, { summary })
    }
    try {
      checkTopic('', name)
    } catch {
      throw refuse('whose name is not 1 to 249 letters, digits, dots, dashes or underscores.')
    }
    if (name.startsWith('__') || looksInternal(this.app, name)) throw refuse('that is named like an internal one.')
    const loops = sourcesOf(this.node).some(
      (source) => source.kind === 'topics' && source.topics instanceof RegExp && source.topics.test(name),
    )
    if (loops) throw refuse('that its own pattern reads, so the record would go round for ever. Narrow the pattern.')
    if (this.encoders.size >= MOST_TOPICS) throw refuse(`beyond the limit of ${MOST_TOPICS}. Choose among fewer.`)
    return name
  }
}
