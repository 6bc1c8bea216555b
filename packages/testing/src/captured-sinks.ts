// Stands in for the sinks outside the log, and keeps what each would have been given to write.
import {
  type Bucket,
  defineSink,
  type ExternalSink,
  MillraceError,
  type Plan,
  type PlanNode,
  type Sink,
  type SinkBatch,
  type SinkRecord,
  suggest,
} from '@millrace/core'

/** One bucket of a window that has rolled: what would become one file, or be written in one transaction. */
export interface CapturedBatch<V = unknown, K = unknown> {
  readonly partition: number
  /** Its span of event time, under a `partitionDuration`. */
  readonly bucket: Pick<Bucket, 'start' | 'end'>
  readonly trigger: string
  /** As from `read`, `origin` and empty `headers` are not enumerable. */
  readonly records: SinkRecord<V, K>[]
}

function captured({ partition, bucket: { start, end }, trigger, records }: SinkBatch): CapturedBatch {
  const shown = records.map((record) =>
    Object.defineProperties(
      { ...record },
      { origin: { enumerable: false }, headers: { enumerable: record.headers.length > 0 } },
    ),
  )
  return { partition, bucket: start === undefined ? {} : { start, end }, trigger, records: shown }
}

export class CapturedSinks {
  /** By sink, and then by where each batch begins, since a crash may have one written again. */
  private readonly batches = new Map<string, Map<string, CapturedBatch>>()

  /** `wanted` is true for all sinks, or their names. */
  constructor(private readonly wanted: boolean | readonly string[]) {}

  /** The plan with a stand-in for each sink that is to be captured. Each keeps the sink's name and window. */
  applyTo(plan: Plan): Plan {
    const { wanted } = this
    const outer = plan.nodes
      .filter((node) => node.kind === 'sink')
      .filter(({ sink, inputs }) => sink.kind !== 'topic' && inputs[0]!.node.kind !== 'sink')
    const names = outer.map(({ sink }) => sink.name)
    if (typeof wanted !== 'boolean') for (const name of wanted) if (!names.includes(name)) throw noSuchSink(name, names)
    const replaced = new Map<PlanNode, PlanNode>()
    for (const node of outer) {
      const sink = node.sink as ExternalSink
      if (typeof wanted === 'boolean' ? wanted : wanted.includes(sink.name))
        replaced.set(node, { ...node, sink: this.standIn(sink) })
    }
    const nodes = plan.nodes.map((node) => {
      const prepared = node.kind === 'sink' && replaced.get(node.inputs[0]!.node)
      if (!prepared) return replaced.get(node) ?? node
      return {
        ...node,
        inputs: [{ node: prepared, port: 0 }],
        sink: defineSink(node.sink.name, () => ({ write() {} })),
      }
    })
    return { ...plan, nodes }
  }

  of(sink: { readonly name: string } | string | undefined): CapturedBatch[] {
    const names = [...this.batches.keys()]
    const name = typeof sink === 'object' ? sink.name : (sink ?? (names.length === 1 ? names[0] : undefined))
    const batches = this.batches.get(name ?? '')
    if (!batches) throw noSuchSink(name, names)
    return [...batches.values()].sort((a, b) => a.partition - b.partition)
  }

  private standIn({ kind, name, window, tombstones, onError }: ExternalSink): Sink {
    const batches = this.batches.get(name) ?? new Map<string, CapturedBatch>()
    this.batches.set(name, batches)
    const keep = (batch: SinkBatch) =>
      void batches.set(`${batch.topic} ${batch.partition} ${batch.firstOffset} ${batch.bucket.start}`, captured(batch))
    const options = { window, tombstones, onError }
    return kind === 'preparing'
      ? defineSink.withCommitter(name, () => ({ prepare: keep }), {
          ...options,
          commitInterval: 0,
          committer: () => ({ commit() {} }),
        })
      : defineSink(name, () => ({ write: keep }), options)
  }
}

function noSuchSink(name: string | undefined, known: readonly string[]): MillraceError {
  const all = known.map((each) => `"${each}"`).join(', ')
  const help =
    suggest(name ?? '', known) || (all ? ` Name one of ${all}.` : ' Give testDriver the option capture: true.')
  return new MillraceError('MR_NO_SUCH_SINK', `the driver captures no such sink${name ? ` as "${name}"` : ''}.${help}`)
}
