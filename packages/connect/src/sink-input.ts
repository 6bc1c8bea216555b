import { bytes, checkTopic, MillraceError, type Stream, type Topology } from '@millrace/core'
import { Carried } from './carried.ts'
import type { Settings } from './config/settings.ts'
import type { Framework } from './connector.ts'
import type { ConnectRecord } from './data/record.ts'
import { type Data, NO_DATA } from './data/schema.ts'
import { wholeMatch } from './java/regex.ts'
import { applyTransforms } from './transforms/chain.ts'

interface Needs {
  /** Something reads the keys. Otherwise they are not decoded, and so cannot be bad. */
  readonly keys: boolean
  /** The converter's serde for bare values will do. */
  readonly bare: boolean
  /** A last change to each record. Null drops it. */
  readonly finish?: (record: ConnectRecord) => ConnectRecord | null
}

/** Connect puts no bound on how far ahead a timestamp may be. */
const ANY_FUTURE = 8.64e15

/** A sink connector's input: its topics, converted and transformed. */
export class SinkInput extends Carried {
  readonly topics: readonly string[] | RegExp

  constructor(
    settings: Settings,
    private readonly framework: Framework,
  ) {
    super()
    const names = settings.list('topics')
    for (const name of names) settings.attempt('topics', () => checkTopic('each name', name))
    const pattern = settings.parsed('topics.regex', wholeMatch)
    if (!settings.text('topics.regex')) settings.required('topics', 'unless topics.regex is given')
    else if (names.length > 0) settings.problem('topics.regex', 'it cannot be given together with topics.')
    this.topics = pattern ?? names
    const { onError } = framework
    if (typeof onError === 'object' && (names.includes(onError.topic) || pattern?.test(onError.topic))) {
      settings.problem('errors.deadletterqueue.topic.name', 'the connector would read its own dead letters.')
    }
  }

  /** The topic name that every record has after the transforms, if there is just one. */
  get onlyTopic(): string | undefined {
    const routed = this.framework.steps.some(({ changes }) => changes === 'topic')
    return routed || this.topics instanceof RegExp || this.topics.length !== 1 ? undefined : this.topics[0]
  }

  read(app: Topology, { keys, bare, finish = (record) => record }: Needs): Stream<unknown, unknown> {
    const { key, value, steps, onError, from } = this.framework
    const options = { onError, from, tombstones: true, maxFuture: ANY_FUTURE }
    if (bare && value.bare && steps.length === 0 && !keys) {
      return app.stream<unknown, unknown>(this.topics, { ...options, key: bytes(), value: value.bare })
    }
    const readsKeys = keys || steps.some((step) => step.type.endsWith('$Key'))
    const unread = { decode: () => NO_DATA, encode: key.serde.encode }
    const input = app.stream<Data, Data>(this.topics, {
      ...options,
      key: readsKeys ? key.serde : unread,
      value: value.serde,
    })
    return this.stream(input, (data, { key, origin, timestamp, headers }) => {
      const { topic, partition, offset } = origin
      const given = { topic, partition, offset, timestamp, headers, key: key ?? NO_DATA, value: data ?? NO_DATA }
      const record = applyTransforms(steps, given)
      return record && finish(record)
    })
  }
}

/** A step that sends each tombstone to `onError`. */
export const refuseNulls =
  (advice: string) =>
  (value: unknown): void => {
    if (value === null) throw new MillraceError('MR_VALUE', `the value is null (a tombstone). ${advice}`)
  }
