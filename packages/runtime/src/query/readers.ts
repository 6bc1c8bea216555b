// What `store` and `windows` give: reads of committed state, wherever its partitions are.
import {
  badOption,
  checkKeys,
  hasTextKeys,
  INTERNAL,
  keyId,
  keyMismatch,
  keyOf,
  LAST_KEY,
  loaderOf,
  MillraceError,
  type NodeOf,
  type OpenTotal,
  type Plan,
  type PlanNode,
  parseDuration,
  type Row,
  show,
  suggest,
  type TableLookup,
  takeValue,
} from '@millrace/core'
import { partitionOf } from '../repartition/writer.ts'
import type { ReaderOptions, TableReader, WindowReader } from '../running.ts'
import type { Entry, Queries, Question } from './queries.ts'

/** Runs `work` once the app has started, and fails if it ends first. */
export type WithQueries = <T>(work: (queries: Queries) => Promise<T>) => Promise<T>

type Paged = Extract<Question, { from: string }>

function noSuch(plan: Plan, what: string, given: unknown, known: readonly string[]): MillraceError {
  const help =
    (typeof given === 'string' && suggest(given, known)) ||
    ` It has ${known.map((name) => `"${name}"`).join(', ') || 'none'}.`
  const reason = `"${plan.name}" has no such ${what} as ${typeof given === 'string' ? show(given) : 'this'}.${help}`
  return new MillraceError('MR_NO_SUCH_TABLE', reason)
}

/** Reads the partitions of one operator. */
function partitionsOf(node: NodeOf<'state'>, withQueries: WithQueries, call: string, options: ReaderOptions) {
  checkKeys(call, options, ['timeout'])
  const timeout = parseDuration(`${call}: timeout`, options.timeout ?? '5s', 1)
  const layout = () => withQueries(async ({ supervisor }) => supervisor.deployment.layout)
  const ask = (partition: number, question: Question) =>
    withQueries((queries) => queries.ask(node, partition, question, timeout))

  async function* inOne(partition: number, question: Paged): AsyncGenerator<Entry> {
    for (let from: string | undefined = question.from; from !== undefined; ) {
      const { entries, next }: Awaited<ReturnType<typeof ask>> = await ask(partition, { ...question, from })
      yield* entries
      from = next
    }
  }

  /** Merges the partitions in the order of their cursors. */
  async function* inAll(question: Paged): AsyncGenerator<Entry> {
    const parts = Array.from({ length: (await layout()).parallelismOf(node) }, (_, at) => inOne(at, question))
    const heads = await Promise.all(parts.map(async (part): Promise<Entry | undefined> => (await part.next()).value))
    for (;;) {
      const least = heads.reduce((best, head, at) => (head && (best < 0 || head[0] < heads[best]![0]) ? at : best), -1)
      if (least < 0) return
      yield heads[least]!
      heads[least] = (await parts[least]!.next()).value
    }
  }

  return { ask, inOne, inAll, holding: async (key: unknown) => partitionOf((await layout()).placementOf(node)!, key) }
}

function idOf(node: PlanNode, name: string, key: unknown): string {
  if (key === null || key === undefined) throw badOption('get: the key', 'a key', key)
  if (typeof key !== 'string' && hasTextKeys(node)) throw keyMismatch(name, key, '')
  return keyId(key)
}

interface Rows {
  one(key: unknown, id: string): Promise<unknown>
  between(from: string, to: string): AsyncIterable<Entry>
}

function globalRows(topic: string, withQueries: WithQueries): Rows {
  const loaded = () => withQueries(({ supervisor: { globals } }) => globals.loaded.then(() => globals))
  return {
    one: async (_, id) => (await loaded()).row(topic, id),
    async *between(from, to) {
      for (const entry of (await loaded()).rows(topic, from)) {
        if (entry[0] >= to) return
        yield entry
      }
    },
  }
}

function storedRows({ ask, inAll, holding }: ReturnType<typeof partitionsOf>): Rows {
  return {
    one: async (key, id) => (await ask(await holding(key), { kind: 'row', id })).entries[0]![1],
    between: (from, to) => inAll({ kind: 'rows', from, to }),
  }
}

export function tableReader(
  plan: Plan,
  table: unknown,
  options: ReaderOptions,
  withQueries: WithQueries,
): TableReader<unknown, unknown> {
  const lookup: TableLookup | undefined =
    typeof table === 'string' ? plan.tables.get(table) : Object(table)[INTERNAL]?.lookup
  if (!lookup || !plan.nodes.includes(lookup.node)) throw noSuch(plan, 'table', table, [...plan.tables.keys()])
  const { node, view } = lookup
  const name = node.kind === 'state' ? node.name : String((node as NodeOf<'topics'>).topics)
  const rows =
    node.kind === 'state'
      ? storedRows(partitionsOf(node, withQueries, 'store', options))
      : globalRows(name, withQueries)

  async function read(row: unknown, key: unknown): Promise<unknown> {
    await loaderOf(view)?.([row])
    return takeValue(view, row as Row | undefined, key) ?? undefined
  }

  async function* between(from: string, to: string, wanted: (key: unknown) => boolean) {
    for await (const [id, row] of rows.between(from, to)) {
      const key = keyOf(id)
      const value = wanted(key) ? await read(row, key) : undefined
      if (value !== undefined) yield { key, value }
    }
  }
  const isText = (key: unknown) => typeof key === 'string'

  /** Numbers are not stored in their order, so every row is looked at. */
  async function* betweenNumbers(from: number | bigint, to: number | bigint) {
    const found = []
    const inRange = (key: unknown) => (typeof key === 'number' || typeof key === 'bigint') && key >= from && key < to
    for await (const entry of between('', LAST_KEY, inRange)) found.push(entry)
    yield* found.sort((a, b) => ((a.key as number) < (b.key as number) ? -1 : 1))
  }

  return {
    get: async (key) => read(await rows.one(key, idOf(node, name, key)), key),
    all: () => between('', LAST_KEY, () => true),
    prefix(start) {
      if (typeof start !== 'string') throw badOption('prefix: the argument', 'text', start)
      return between(keyId(start), keyId(start) + LAST_KEY, isText)
    },
    range(from, to) {
      const bounds = [from, to].filter((bound) => bound !== undefined)
      if (bounds.length === 0) return between('', LAST_KEY, () => true)
      const [low, high] = [from, to].map((bound) => (bound === undefined ? undefined : idOf(node, name, bound)))
      if (bounds.every(isText)) return between(low ?? '', high ?? LAST_KEY, isText)
      if (bounds.every((bound) => typeof bound === 'number' || typeof bound === 'bigint'))
        return betweenNumbers((from as number) ?? -Infinity, (to as number) ?? Infinity)
      throw badOption('range: the bounds', 'both text or both numbers', bounds)
    },
  }
}

export function windowReader(
  plan: Plan,
  results: unknown,
  options: ReaderOptions,
  withQueries: WithQueries,
): WindowReader<unknown, unknown> {
  const known = plan.nodes.filter((node) => node.kind === 'state').filter((node) => node.openWindows)
  const node = known.find((each) => each.name === results || each === Object(results)[INTERNAL]?.edge?.node)
  if (!node)
    throw noSuch(
      plan,
      'windowed aggregate',
      results,
      known.map(({ name }) => name),
    )
  const { inOne, inAll, holding } = partitionsOf(node, withQueries, 'windows', options)
  async function* totals(entries: AsyncIterable<Entry>) {
    for await (const [, found] of entries) {
      const { id, value, window } = found as OpenTotal
      yield { key: keyOf(id), value, window: { start: window.start, end: window.end } }
    }
  }
  return {
    all: () => totals(inAll({ kind: 'windows', from: '' })),
    async get(key, { from = -Infinity, to = Infinity } = {}) {
      const id = idOf(node, node.name, key)
      const found = []
      for await (const total of totals(inOne(await holding(key), { kind: 'windows', from: '', id })))
        if (total.window.start >= from && total.window.start < to) found.push(total)
      return found
    },
  }
}
