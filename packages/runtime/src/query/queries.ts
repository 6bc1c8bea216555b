// Puts a question about committed state to the task that holds it, in this process or through the control topic.
import {
  decodeValue,
  type ErrorCode,
  encodeValue,
  formatDuration,
  MillraceError,
  type NodeOf,
  ROWS,
  type Stored,
  sleep,
} from '@millrace/core'
import type { Env } from '../base/env.ts'
import { describeError } from '../base/report.ts'
import { abortable, deferred, within } from '../base/waiting.ts'
import type { ControlTopic } from '../checkpoint/control-topic.ts'
import type { Supervisor } from '../group/supervisor.ts'
import type { StatefulOperator } from '../operators/stateful.ts'

const PAGE_ENTRIES = 500
const PAGE_BYTES = 512 * 1024
const REPEAT = 1000
/** How soon it looks again while a task is on its way to this process. */
const LOOK_AGAIN = 50

/** Keys are given by `keyId`. `from` is a cursor. */
export type Question =
  | { readonly kind: 'row'; readonly id: string }
  | { readonly kind: 'rows'; readonly from: string; readonly to: string }
  | { readonly kind: 'windows'; readonly from: string; readonly id?: string | undefined }

/** A row by its `keyId`, or an open window by its cursor. */
export type Entry = readonly [cursor: string, found: unknown]

export interface Page {
  readonly entries: readonly Entry[]
  /** The cursor to go on from, if there is more. */
  readonly next?: string | undefined
}

interface Query {
  readonly type: 'query'
  readonly id: string
  readonly task: string
  readonly operator: string
  readonly question: Question
}

interface Reply {
  readonly type: 'reply'
  readonly id: string
  /** Each entry is in the value codec. */
  readonly entries?: readonly string[]
  readonly next?: string | undefined
  readonly error?: { readonly code: ErrorCode; readonly reason: string }
}

function* entriesFor({ node, rows, stores }: StatefulOperator, question: Question): Iterable<Entry> {
  const stored = ((store) => ({ range: (from, to) => stores!.committedRange(store, from, to) })) as Stored
  if (question.kind === 'row') yield [question.id, rows.committed(question.id) ?? null]
  else if (question.kind === 'windows') yield* node.openWindows!(stored, question.id, question.from)
  else for (const [id] of stored(ROWS).range(question.from, question.to)) yield [id, rows.committed(id) ?? null]
}

function pageFor(operator: StatefulOperator, question: Question): Page {
  const entries: Entry[] = []
  for (const entry of entriesFor(operator, question)) {
    if (entries.length === PAGE_ENTRIES) return { entries, next: entry[0] }
    entries.push(entry)
  }
  return { entries }
}

/** As much of a page as one message should hold. */
function replyWith(id: string, page: Page): Reply {
  const entries: string[] = []
  let bytes = 0
  for (const entry of page.entries) {
    if (bytes > PAGE_BYTES) return { type: 'reply', id, entries, next: entry[0] }
    entries.push(String(encodeValue(entry)))
    bytes += entries.at(-1)!.length
  }
  return { type: 'reply', id, entries, next: page.next }
}

export class Queries {
  private readonly calls = new Map<string, (reply: Reply) => void>()

  constructor(
    private readonly env: Env,
    readonly supervisor: Supervisor,
    private readonly control: ControlTopic,
  ) {
    control.on<Query>('query', (query) => void this.serve(query))
    control.on<Reply>('reply', (reply) => this.calls.get(reply.id)?.(reply))
  }

  /** It waits for a task of this process to be restored, and for any other up to `timeout`. */
  async ask(node: NodeOf<'state'>, partition: number, question: Question, timeout: number): Promise<Page> {
    const { supervisor, env } = this
    const { retryClock: clock, signal } = env
    const id = env.token()
    const replied = deferred<Reply>()
    const deadline = clock.now() + timeout
    this.calls.set(id, replied.resolve)
    try {
      for (;;) {
        const { tasks } = supervisor.deployment.layout
        const task = tasks.find((each) => each.partition === partition && each.stage.nodes.includes(node))!.id
        const own = await this.read(task, node.name, question)
        if (own) return own
        const address = supervisor.assignment.others.find((other) => other.tasks.includes(task))?.address
        const left = deadline - clock.now()
        if (left <= 0) throw unanswered(node.name, partition, address, timeout)
        if (address === undefined) {
          await abortable(sleep(clock, Math.min(left, LOOK_AGAIN), signal), signal)
          continue
        }
        void this.control.say<Query>({ type: 'query', id, task, operator: node.name, question })
        if (!(await within(clock, Math.min(left, REPEAT), abortable(replied.promise, signal)))) continue
        const { entries = [], next, error } = await replied.promise
        if (error) throw new MillraceError(error.code, error.reason, { address })
        return { entries: entries.map((entry) => decodeValue(Buffer.from(entry)) as Entry), next }
      }
    } finally {
      this.calls.delete(id)
    }
  }

  /** Undefined if the task is not in this process. */
  private async read(task: string, name: string, question: Question): Promise<Page | undefined> {
    const found = await this.supervisor.runners.get(task)?.read(({ operators }) => {
      const operator = [...operators.values()].find(({ node }) => node.name === name)
      return operator && pageFor(operator, question)
    })
    return found?.answer
  }

  private async serve({ id, task, operator, question }: Query): Promise<void> {
    try {
      const page = await this.read(task, operator, question)
      if (page) await this.control.say(replyWith(id, page))
    } catch (thrown) {
      const { code, message } = describeError(thrown)
      const error = { code: code as ErrorCode, reason: thrown instanceof MillraceError ? thrown.reason : message }
      await this.control.say<Reply>({ type: 'reply', id, error })
    }
  }
}

function unanswered(name: string, partition: number, address: string | undefined, timeout: number): MillraceError {
  const owner =
    address === undefined
      ? 'no running process at the moment'
      : `the process at ${address}, which did not answer within ${formatDuration(timeout)}`
  const reason = `partition ${partition} of "${name}" belongs to ${owner}. Try again, or give the reader a longer timeout.`
  return new MillraceError('MR_KEY_ELSEWHERE', reason, { address, retryable: true })
}
