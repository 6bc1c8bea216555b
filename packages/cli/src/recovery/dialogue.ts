// What the commands that repair an app have in common: they open it, say what they will do, ask, and show progress.
import { setTimeout as sleep } from 'node:timers/promises'
import {
  badOption,
  formatOrigin,
  MillraceError,
  type Plan,
  type Position,
  parseTimestamp,
  readDuration,
} from '@millrace/core'
import { openHost, printable } from '@millrace/host'
import type { BackfillProgress, Host } from '@millrace/runtime'
import type { Command } from 'commander'
import { loadApp } from '../load-app.ts'
import { addLogFlags, type LogFlags, logOptionsOf } from '../log-flags.ts'
import { count, plural } from '../text.ts'

const POLL = 500
const TELL_EVERY = 2000

export interface AskingFlags extends LogFlags {
  readonly yes?: boolean
  readonly dryRun?: boolean
}

export function addAskingFlags(command: Command): void {
  addLogFlags(command.option('--dry-run', 'only show what it would do').option('-y, --yes', 'do not ask'))
}

export async function withApp(file: string, flags: LogFlags, use: (plan: Plan, host: Host) => Promise<void>) {
  const { plan } = await loadApp(file)
  const host = await openHost(plan, await logOptionsOf(flags))
  try {
    await use(plan, host)
  } finally {
    await host.close()
  }
}

/** An ISO 8601 time, or a duration ago. `expected` names what else the flag takes. */
export function timeOf(flag: string, text: string, expected = ''): number {
  const ago = readDuration(text)
  try {
    return ago === undefined ? parseTimestamp(text) : Math.floor(Date.now() - ago)
  } catch {
    throw badOption(flag, `${expected}an ISO 8601 time, or a duration ago such as 2h`, text)
  }
}

/** A heading and its indented items, or nothing if there are none. */
export const listed = (heading: string, items: readonly string[]): string[] =>
  items.length === 0 ? [] : [heading, ...new Set(items.map((item) => `  ${item}`))]

/** The lines that say where history comes from. */
export const sourcesOf = (planned: Record<'reads' | 'lost', readonly Position[]> & { tables: readonly string[] }) => [
  ...listed('It reads again from:', planned.reads.map(formatOrigin)),
  ...listed('It reads the present rows of:', planned.tables),
  ...listed('Retention has deleted the records before:', planned.lost.map(formatOrigin)),
]

async function answer(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline')
  process.stderr.write(`${question} [y/N] `)
  for await (const line of createInterface({ input: process.stdin })) return /^y(es)?$/i.test(line.trim())
  process.stderr.write('\n')
  return false
}

/** Prints the lines, and says whether to go on. It throws, saying `undone`, if the answer is no. */
export async function agreed(lines: readonly string[], flags: AskingFlags, question: string, undone: string) {
  console.log(printable(lines.join('\n')))
  if (flags.dryRun) return false
  if (flags.yes || (await answer(question))) return true
  throw new MillraceError('MR_NOT_CONFIRMED', `${undone}. Answer y, or add --yes.`)
}

/** Shows how the running processes get on, until they are done or have stopped. */
export async function follow(what: string, progress: () => Promise<BackfillProgress>): Promise<void> {
  let [most, toldAt] = [0, -Infinity]
  for (; ; await sleep(POLL)) {
    const { tasks, offsets, isRunning } = await progress()
    if (tasks === 0) return console.error(`The ${what} is done.`)
    if (!isRunning) return console.error(`The app is not running. Its next run finishes the ${what}.`)
    most = Math.max(most, offsets)
    if (performance.now() - toldAt < TELL_EVERY) continue
    toldAt = performance.now()
    const share =
      most > 0 ? `${Math.floor(100 - (100 * offsets) / most)}%, ${count(offsets)} offsets to go in ` : 'Waiting for '
    console.error(`${share}${plural(tasks, 'task')}. The ${what} goes on if you press Ctrl-C.`)
  }
}
