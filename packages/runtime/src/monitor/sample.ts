// Takes a few of the records that pass a step, as text.
import {
  type AnyRecord,
  badOption,
  checkCount,
  checkKeys,
  type Duration,
  decodedValues,
  type Layout,
  loaderOf,
  MillraceError,
  type Origin,
  type PlanNode,
  parseDuration,
  type Row,
  reasonOf,
  type Stage,
  show,
  snapshot,
  stringifyJson,
  suggest,
  type TableView,
  takeValue,
  titleOf,
} from '@millrace/core'
import type { Env } from '../base/env.ts'
import type { Tap } from '../base/status.ts'
import { abortable, deferred, within } from '../base/waiting.ts'

const MOST_RECORDS = 100
const LONGEST_WAIT = 60_000
const LONGEST_TEXT = 4000

export interface SampleOptions {
  /** How many records to take: 10 by default, and at most 100. */
  readonly limit?: number | undefined
  /** How long to wait for them: 5 s by default, and at most a minute. */
  readonly timeout?: Duration | undefined
}

export interface SampledRecord {
  /** JSON. Past 4,000 characters it is cut, and ends in `…`. */
  readonly key: string
  readonly value: string
  readonly timestamp: number
  /** The input record that it came from. What a timer emitted has the operator's name and the offset -1. */
  readonly origin: Origin
  readonly window?: AnyRecord['window']
}

export interface SampleRequest {
  readonly node: number
  readonly limit: number
  readonly waitMs: number
}

/** `step` is an id of the outline, or a name that only one step has. */
function nodeOf({ plan, internalTopics }: Layout, step: string): PlanNode {
  const steps = [
    ...plan.nodes.map((node) => ({ id: `n${node.id}`, label: titleOf(node), node })),
    ...internalTopics.map(({ topic, from }, index) => ({ id: `t${index}`, label: topic, node: from.node })),
  ]
  const named = steps.filter(({ label }) => label === step)
  const found = steps.find(({ id }) => id === step) ?? (named.length === 1 ? named[0] : undefined)
  if (found) return found.node
  const listed = (named.length > 0 ? named : steps).map(
    ({ id, label, node }) => `${id} (${named.length > 0 ? node.kind : label})`,
  )
  const labels = steps.map(({ label }) => label)
  const fault =
    named.length > 0
      ? `several steps are called ${show(step)}.`
      : `there is no step ${show(step)}.${suggest(String(step), labels)}`
  throw new MillraceError('MR_NO_SUCH_STEP', `${fault} Name one of ${listed.join(', ')}.`)
}

export function sampleRequest(layout: Layout, step: string, options: SampleOptions = {}): SampleRequest {
  checkKeys('sample', options, ['limit', 'timeout'])
  const limit = checkCount('sample: limit', options.limit ?? 10)
  const waitMs = parseDuration('sample: timeout', options.timeout ?? '5s', 1)
  if (limit > MOST_RECORDS) throw badOption('sample: limit', `at most ${MOST_RECORDS}`, limit)
  if (waitMs > LONGEST_WAIT) throw badOption('sample: timeout', 'at most a minute', options.timeout)
  return { node: nodeOf(layout, step).id, limit, waitMs }
}

function textOf(part: unknown): string {
  let text: string
  try {
    text = stringifyJson(part ?? null)
  } catch {
    text = JSON.stringify(show(part))
  }
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT).toWellFormed()}…` : text
}

/** The changes of a table carry rows, which only its view can read. */
function viewOf({ plan }: Env, node: PlanNode, { origin }: AnyRecord): TableView | undefined {
  if (node.kind === 'topics') return node.rows ? decodedValues(node.value, origin.topic) : undefined
  return [...plan.tables.values()].find((table) => table.node === node)?.view
}

async function sampled(env: Env, node: PlanNode, record: AnyRecord): Promise<SampledRecord> {
  const { key, value, timestamp, origin, window } = record
  const about = { key: textOf(key), timestamp, origin, ...(window && { window }) }
  const view = viewOf(env, node, record)
  // A later step may change the value in place, so it is turned into text or copied before anything is awaited.
  if (!view) return { ...about, value: textOf(value) }
  try {
    const row = snapshot(value) as Row | null
    await loaderOf(view)?.([row])
    return { ...about, value: textOf(takeValue(view, row, key)) }
  } catch (error) {
    return { ...about, value: textOf(`This row cannot be read: ${reasonOf(error)}`) }
  }
}

/** What passes in this process, until there is enough, the time is up or `enough` resolves. */
export async function takeSample(env: Env, request: SampleRequest, enough = deferred()): Promise<SampledRecord[]> {
  const { plan, report, retryClock, signal } = env
  const node = plan.nodes[request.node]!
  const taken: Promise<SampledRecord>[] = []
  let reader: Stage | undefined
  const tap: Tap = (records, stage) => {
    if (records.length === 0) return
    // Several stages may read a source, and each sees every record.
    reader ??= stage
    if (stage !== reader) return
    for (const record of records.slice(0, request.limit - taken.length)) taken.push(sampled(env, node, record))
    if (taken.length >= request.limit) enough.resolve()
  }
  report.taps.set(tap, node)
  try {
    await within(retryClock, request.waitMs, abortable(enough.promise, signal))
  } finally {
    report.taps.delete(tap)
  }
  return Promise.all(taken)
}
