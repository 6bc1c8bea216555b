import { type Edge, type Entry, type Layout, type PlanNode, type Stage, snapshot, sourcesOf } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { emptyBatch, interleave, type RecordBatch, type Reject, withParts } from '../base/record-batch.ts'
import { abortable } from '../base/waiting.ts'
import type { Lag } from '../input/stream-lag.ts'
import type { Outputs } from '../output/outputs.ts'
import type { InternalWriter } from '../repartition/writer.ts'
import { combineTimelines, standingStill } from '../time/watermark.ts'
import type { FanOut } from './fan-out.ts'
import { runMapAsync } from './map-async.ts'
import { runPipe } from './pipe.ts'
import { type Purpose, portsOf, type StatefulOperator } from './stateful.ts'
import { runBranch, runPerRecord } from './stateless.ts'

/** One batch as it enters a stage: by entry, or in a backfill by the table whose rows it holds. */
export interface Batch {
  readonly size: number
  readonly entering: ReadonlyMap<Entry | PlanNode, RecordBatch>
  /** By join with a table. */
  readonly lags?: ReadonlyMap<PlanNode, Lag>
}

/** The part of a stage that a batch goes through. While there is a backfill, live records leave its targets out. */
export interface Route {
  runs(node: PlanNode): boolean
  /** Whether records pass into this input, or into the internal topic that stands in for it. */
  isOpen(node: PlanNode, input: number): boolean
}

export const WHOLE_STAGE: Route = { runs: () => true, isOpen: () => true }

export interface ChainParts {
  readonly operators: ReadonlyMap<PlanNode, StatefulOperator>
  readonly writers: readonly InternalWriter[]
  readonly outputs: Outputs
  readonly fanOut: FanOut
}

/** One node, and where its inputs come from. */
interface Step {
  readonly node: PlanNode
  readonly inputs: readonly { readonly from: Edge; readonly internal: Entry | undefined; readonly copies: boolean }[]
  readonly writers: readonly InternalWriter[]
  readonly reject: Reject
}

const recovers = (node: PlanNode): boolean =>
  sourcesOf(node).some((each) => ((each.kind === 'source' ? each.source : each).onError ?? 'fail') !== 'fail')

const copyOf = ({ records, traces, timeline }: RecordBatch): RecordBatch => ({
  records: records.map((record) => withParts(record, snapshot(record.key), snapshot(record.value))),
  traces,
  timeline,
})

/** The operators of a processing stage in one partition, wired from its entries to its outputs. */
export class OperatorChain {
  private readonly steps: readonly Step[]

  constructor(
    private readonly env: Env,
    layout: Layout,
    stage: Stage,
    private readonly parts: ChainParts,
  ) {
    // A sink encodes right after its input is made, before another branch could change the values in place.
    const rank = (node: PlanNode) => (node.kind === 'sink' ? node.inputs[0]!.node.id + 0.5 : node.id)
    const nodes = stage.nodes.toSorted((a, b) => rank(a) - rank(b))
    const readers = nodes.flatMap((node) =>
      node.inputs.filter((_, input) => !layout.topicInto(node, input)).map((from) => ({ node, from })),
    )
    let place = 0
    this.steps = nodes.map((node) => ({
      node,
      inputs: node.inputs.map((from, input) => {
        const internal = layout.topicInto(node, input)
        if (internal) return { from, internal, copies: false }
        // A callback may change a value in place, so only the last branch gets the records themselves.
        const shared = readers
          .slice(++place)
          .some((later) => later.from.node === from.node && later.from.port === from.port)
        const onlyReads = node.kind === 'sink' || (node.kind === 'state' && node.tableInputs?.[input] !== undefined)
        return { from, internal, copies: shared && !onlyReads }
      }),
      writers: parts.writers.filter(({ internal }) => internal.from.node === node),
      reject: parts.outputs.rejecter(node),
    }))
  }

  /** Runs a batch to its end. Gives the most records that were on any edge. */
  async run(batch: Batch, route: Route, purposeOf: (node: PlanNode) => Purpose): Promise<number> {
    const { outputs, operators, fanOut } = this.parts
    const results: RecordBatch[][] = []
    const bytesBefore = outputs.outbox.bytes
    let most = 0
    for (const { node, inputs, writers, reject } of this.steps) {
      if (!route.runs(node)) continue
      const given = inputs.map(({ from, internal, copies }, input) => {
        const arriving = internal ? batch.entering.get(internal) : results[from.node.id]?.[from.port]
        if (!arriving || !(internal || route.isOpen(node, input))) return emptyBatch(standingStill(batch.size))
        return copies && arriving.records.length > 0 ? copyOf(arriving) : arriving
      })
      const entering = batch.entering.get(node)
      const result = entering ?? this.step(node, given, reject, purposeOf(node), batch.lags?.get(node))
      const made =
        result instanceof Promise ? await abortable<RecordBatch | RecordBatch[]>(result, this.env.signal) : result
      const ports = Array.isArray(made) ? made : [made]
      results[node.id] = ports
      ports.forEach(({ records }, port) => {
        most = Math.max(most, records.length)
        outputs.observe({ node, port }, records)
      })
      outputs.passed(node, given, node.kind === 'sink' ? given : node.kind === 'state' ? ports.slice(0, 1) : ports)
      for (const writer of writers) {
        const { from, to, input } = writer.internal
        if (route.isOpen(to, input)) writer.write(ports[from.port]!)
      }
      if (outputs.outbox.bytes - bytesBefore > fanOut.bytes)
        throw fanOut.exceeded(
          'bytes',
          [...given, ...ports].find(({ records }) => records.length > 0)?.records[0]?.origin,
        )
    }
    for (const operator of operators.values()) operator.rows.endBatch()
    outputs.settle(Infinity)
    return most
  }

  private step(node: PlanNode, inputs: readonly RecordBatch[], reject: Reject, purpose: Purpose, lag: Lag | undefined) {
    const { retryClock: clock, settings, signal } = this.env
    const input = inputs[0]!
    switch (node.kind) {
      case 'topics':
      case 'source':
        throw new Error(`A batch has nothing for the entry ${node.id}.`)
      case 'branch':
        return runBranch(node, input, reject)
      case 'merge': {
        const { records, traces } = interleave(inputs)
        return { records, traces, timeline: combineTimelines(inputs.map(({ timeline }) => timeline)) }
      }
      case 'mapAsync':
        return input.records.length === 0 ? input : runMapAsync(node, input, reject, clock, signal)
      case 'pipe':
        if (input.records.length === 0) return input
        return runPipe(node, input, reject, { clock, timeout: settings.pipeTimeout, signal, recovers: recovers(node) })
      case 'state':
        // An operator with fewer partitions than its stage has no input here, and passes on its idleness.
        return (
          this.parts.operators.get(node)?.run(inputs, purpose, lag) ?? Array<RecordBatch>(portsOf(node)).fill(input)
        )
      case 'sink':
        return this.parts.outputs.toTopic(node, input, reject)?.then((): RecordBatch[] => []) ?? []
      default:
        return runPerRecord(node, input, reject, this.parts.fanOut)
    }
  }
}
