import { MillraceError } from '../errors.ts'
import { type Batch, batches } from '../operators/batches.ts'
import { LATE_PORT, type LatePolicy } from '../operators/late.ts'
import { badOption } from '../options.ts'
import { type Handle, INTERNAL } from '../plan/graph.ts'
import type { Sink } from '../ports/sink.ts'
import type { Rolling } from '../rolling/policy.ts'
import { Stream } from './stream.ts'

const SINK_KINDS = ['topic', 'plain', 'two-phase', 'owning-offsets', 'preparing']

/** Ends the edge of `handle` in a sink. */
export function addSink<V, K>(
  { graph, edge }: Handle,
  given: readonly [Sink<V, K>],
  window: Rolling | undefined,
): void {
  const [sink] = given
  if (!SINK_KINDS.includes(sink?.kind))
    throw badOption('to: the argument', `a sink, such as topic('name'), s3(url) or jdbc(url, options)`, sink)
  if (given.length > 1) {
    throw new MillraceError(
      'MR_OPTION',
      'to takes one sink. Call it once for each sink, and give options to the sink, as in topic(name, options).',
    )
  }
  const written = graph.add({ kind: 'sink', sink: sink as Sink, window }, edge)
  if (sink.kind === 'preparing') graph.add({ kind: 'sink', sink: sink.committer, window: undefined }, written)
}

/** Gives the operator at `handle` its sink for late records, if its policy is one. */
export function addLateSink({ graph, edge }: Handle, policy: LatePolicy): void {
  if (typeof policy !== 'string') addSink({ graph, edge: { node: edge.node, port: LATE_PORT } }, [policy], undefined)
}

/** A stream in a rolling window. */
export class Rolled<V, K = string | null> {
  /** @internal */
  readonly [INTERNAL]: Handle & { readonly window: Rolling }

  /** @internal */
  constructor(handle: Handle, window: Rolling) {
    this[INTERNAL] = { ...handle, window }
  }

  /** Writes each window to the sink when it rolls, in one commit. */
  to(sink: Sink<V, K>): void
  to(...given: [Sink<V, K>]): void {
    addSink(this[INTERNAL], given, this[INTERNAL].window)
  }

  /**
   * Keeps each window's records in state, and gives one record for each of its buckets when it rolls.
   *
   * @example orders.window(rolling({ flushSize: 500, rotateInterval: '5s' })).batches('bulk').mapAsync(post)
   */
  batches(name: string): Stream<Batch<V, K>, null> {
    const { graph, edge, window } = this[INTERNAL]
    return new Stream({ graph, edge: graph.add(batches(name, window), edge) })
  }
}
