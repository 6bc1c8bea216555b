import { checkOnError } from '../on-error.ts'
import { checkChoice, checkFunction, checkKeys, checkName } from '../options.ts'
import type {
  CommitterOptions,
  ExternalSink,
  OffsetOwningWriter,
  Opens,
  PlainWriter,
  PreparingWriter,
  Sink,
  SinkOptions,
  TwoPhaseWriter,
} from '../ports/sink.ts'
import { committerSink } from './committer.ts'

const OPTIONS = [
  'onError',
  'setsAside',
  'window',
  'tombstones',
  'description',
  'check',
  'forget',
  'collisions',
  'written',
]

function external<V, K>(kind: ExternalSink['kind'], name: string, writer: unknown, options: SinkOptions): Sink<V, K> {
  checkName('A sink: the name', name)
  checkKeys(`The sink "${name}"`, options, OPTIONS)
  checkChoice(`The sink "${name}": tombstones`, options.tombstones ?? 'keep', ['keep', 'skip', 'require'])
  checkFunction(`The sink "${name}": the second argument`, writer)
  return Object.freeze({
    ...options,
    onError: checkOnError(name, options.onError),
    kind,
    name,
    writer,
  }) as ExternalSink<V, K>
}

/**
 * A sink of one's own, which gets each bucket of each rolled window at least once. `writer` is called for each
 * partition that a process takes on.
 *
 * @example defineSink('webhook', () => ({ write: (batch) => post(batch.records.map((record) => record.value)) }))
 */
export function defineSink<V = unknown, K = unknown>(
  name: string,
  writer: Opens<V, K, PlainWriter<V, K>>,
  options: SinkOptions = {},
): Sink<V, K> {
  return external('plain', name, writer, options)
}

/** An exactly-once sink for a target that can hold output invisibly until it is told to show it. */
defineSink.twoPhase = <V = unknown, K = unknown, P = unknown>(
  name: string,
  writer: Opens<V, K, TwoPhaseWriter<V, K, P>>,
  options: SinkOptions = {},
): Sink<V, K> => external('two-phase', name, writer, options)

/** An exactly-once sink for a target that can store a position in the same transaction as the data. */
defineSink.owningOffsets = <V = unknown, K = unknown>(
  name: string,
  writer: Opens<V, K, OffsetOwningWriter<V, K>>,
  options: SinkOptions = {},
): Sink<V, K> => external('owning-offsets', name, writer, options)

/**
 * An exactly-once sink for a target that takes the output of all partitions in one commit, as a table format does.
 * Each task prepares its batches out of sight, and one committer makes them visible together.
 *
 * @example
 * defineSink.withCommitter('catalog', () => ({ prepare: (batch) => upload(batch.records) }), {
 *   commitInterval: '1m',
 *   committer: () => ({ commit: (entries, { id }) => register(id, entries) }),
 * })
 */
defineSink.withCommitter = <V = unknown, K = unknown, P = unknown>(
  name: string,
  writer: Opens<V, K, PreparingWriter<V, K, P>>,
  { commitInterval, committer, ...options }: CommitterOptions<P>,
): Sink<V, K> =>
  Object.freeze({
    ...external('preparing', name, writer, options),
    committer: committerSink(name, { commitInterval, committer }),
  }) as Sink<V, K>
