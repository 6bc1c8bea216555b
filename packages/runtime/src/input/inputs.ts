import { type Entry, isLink, type NodeOf, type ProcessingStage, type TopicPartition } from '@millrace/core'
import type { Checkpoint, Root } from '../commit/checkpoint.ts'
import type { Progress } from '../commit/protocol.ts'
import type { StartingPoint, Wanted } from '../commit/starting-points.ts'
import type { TaskContext } from '../context.ts'
import type { Batch } from '../flow/circuit.ts'
import type { Outputs } from '../output/outputs.ts'
import { Gate, type Inlet } from './inlet.ts'
import { LinkInlet } from './link-inlet.ts'
import { entriesBehind, LookupGuard } from './lookup-guard.ts'
import { fetchBytes, type Reader } from './reader.ts'
import { SourceInlet } from './source-inlet.ts'
import { TopicInlet } from './topic-inlet.ts'

/** The partitions that a processing task reads. */
export function wantedBy({ spec, layout }: TaskContext): Wanted[] {
  const { partition } = spec
  const entries = new Map<string, Entry[]>()
  for (const entry of (spec.stage as ProcessingStage).entries) {
    for (const { name, partitions } of layout.topicsOf(entry)) {
      if (partition < partitions) entries.set(name, [...(entries.get(name) ?? []), entry])
    }
  }
  return [...entries].map(([topic, list]) => ({ topic, partition, entries: list }))
}

interface Lane {
  readonly inlet: Inlet
  readonly reader: Reader | undefined
  readonly guard: LookupGuard | undefined
  /** The user's sources in this task that feed a table which this input looks things up in. */
  readonly loading: readonly SourceInlet[]
}

/** All inputs of a processing task. It makes batches of them, in timestamp order. */
export class Inputs {
  readonly topics: TopicInlet[] = []
  readonly links: LinkInlet[] = []
  readonly sources: SourceInlet[] = []
  readonly readers: readonly Reader[]
  readonly lanes: readonly Lane[]
  private readonly gates: ReadonlyMap<Entry, Gate>

  constructor(
    context: TaskContext,
    wanted: readonly Wanted[],
    starts: readonly StartingPoint[],
    private readonly saved: Checkpoint | undefined,
    outputs: Outputs,
    ring: () => void,
  ) {
    const stage = context.spec.stage as ProcessingStage
    const hooks = { ring, maxBytes: () => fetchBytes(context.share(), wanted.length) }
    const gateOf = (entry: Entry) => this.gates.get(entry)!
    this.gates = new Map(stage.entries.map((entry) => [entry, new Gate()]))
    wanted.forEach(({ entries }, index) => {
      const [first] = entries as [Entry]
      if (isLink(first)) this.links.push(new LinkInlet(context, starts[index]!, first, gateOf(first), outputs, hooks))
      else
        this.topics.push(new TopicInlet(context, starts[index]!, entries as NodeOf<'topics'>[], gateOf, outputs, hooks))
    })
    for (const node of stage.nodes) {
      if (node.kind !== 'source' || context.spec.partition > 0) continue
      const position = saved?.sources?.find(({ name }) => name === node.source.name)
      this.sources.push(new SourceInlet(context, node, position, gateOf(node), outputs, ring))
    }
    this.readers = [...this.topics, ...this.links].map(({ reader }) => reader)
    this.lanes = lanesOf(context, stage, this)
  }

  poll(): void {
    for (const reader of this.readers) reader.poll()
    for (const { pump } of this.sources) pump.poll()
  }

  /** Up to `limit` records. `taken` is false if there was nothing, not even a mark or a source's position. */
  take(limit: number, now: number): { readonly batch: Batch; readonly size: number; readonly taken: boolean } {
    for (const gate of this.gates.values()) gate.open()
    let size = 0
    let taken = false
    for (let inlet: Inlet | undefined; size < limit; taken = true) {
      inlet = this.earliest(now)
      if (!inlet) break
      size = inlet.take(size)
    }
    return { batch: new Map([...this.gates].map(([entry, gate]) => [entry, gate.close(size)])), size, taken }
  }

  /** How far the source partitions behind these entries have been read, or undefined if a sender has not said or a user's source has more. */
  rootsOf(entries: readonly Entry[]): Root[] | undefined {
    const feeds = (inlet: Inlet) => inlet.entries.some((entry) => entries.includes(entry))
    const own = this.topics.filter(feeds).map(({ reader }): Root => [reader.topic, reader.partition, reader.position])
    const relayed = this.links.filter(feeds).map((link) => link.roots())
    if (relayed.includes(undefined) || this.sources.some((source) => feeds(source) && !source.caughtUp))
      return undefined
    const least = new Map<string, Root>()
    for (const root of [...own, ...relayed.flatMap((roots) => roots ?? [])]) {
      const key = `${root[0]}/${root[1]}`
      if (root[2] < (least.get(key)?.[2] ?? Infinity)) least.set(key, root)
    }
    return [...least.values()]
  }

  save(): Pick<Progress, 'inputs' | 'sources'> {
    const inputs = [...this.topics, ...this.links].map((inlet) => inlet.save())
    const sources = this.sources.map((inlet) => inlet.save())
    const read = ({ topic }: TopicPartition) => inputs.some((input) => input.topic === topic)
    const retired = this.saved?.sources?.filter(({ name }) => !sources.some((source) => source.name === name)) ?? []
    return {
      inputs: [...inputs, ...(this.saved?.inputs.filter((input) => !read(input)) ?? [])],
      sources: sources.length + retired.length > 0 ? [...sources, ...retired] : undefined,
    }
  }

  /** None while an input is known to have records on their way, which may be earlier. */
  private earliest(now: number): Inlet | undefined {
    let best: Inlet | undefined
    let bestTime = Infinity
    for (const { inlet, reader, guard, loading } of this.lanes) {
      const time = inlet.peek(now)
      if (time === undefined) {
        if (reader?.behind) return undefined
      } else if (time < bestTime && (!guard || guard.lets(time))) {
        if (loading.length > 0 && loading.some((source) => source.mayPrecede(time))) continue
        best = inlet
        bestTime = time
      }
    }
    return best
  }
}

/** Tables come first, so that they win a tie. They are never held back, so that no two inputs wait for each other. */
function lanesOf({ layout }: TaskContext, stage: ProcessingStage, { topics, links, sources }: Inputs): Lane[] {
  const joins = stage.nodes.flatMap((node) => {
    if (node.kind !== 'state' || node.lookupInput === undefined) return []
    const behind = (input: number) => entriesBehind(stage.entries, node, input)
    const streams = node.inputs.flatMap((_, input) => (input === node.lookupInput ? [] : behind(input)))
    return [{ tables: behind(node.lookupInput), streams }]
  })
  const feeds = (inlet: Inlet, entries: readonly Entry[]) => inlet.entries.some((entry) => entries.includes(entry))
  const isTable = (inlet: Inlet) => joins.some(({ tables }) => feeds(inlet, tables))
  const lanes = [...topics, ...links].map((inlet): Lane => {
    const isAwaited = (table: Inlet) =>
      !isTable(inlet) && joins.some((join) => feeds(table, join.tables) && feeds(inlet, join.streams))
    const awaited = links.filter(isAwaited)
    const guard = awaited.length === 0 ? undefined : new LookupGuard(layout, inlet.reader, awaited)
    return { inlet, reader: inlet.reader, guard, loading: sources.filter(isAwaited) }
  })
  return [...lanes, ...sources.map((inlet) => ({ inlet, reader: undefined, guard: undefined, loading: [] }))].toSorted(
    (a, b) => Number(isTable(b.inlet)) - Number(isTable(a.inlet)),
  )
}
