import { type Duration, MillraceError, type Outline, parseDuration } from '@millrace/core'
import { printable } from '@millrace/host'
import type { SampledRecord } from '@millrace/runtime'
import { type Command, Option } from 'commander'
import { findTargets, type Target, type TargetFlags } from '../admin-client.ts'
import { dataDirFlag, duration, wholeNumber } from '../log-flags.ts'
import { statusText } from '../status-text.ts'

interface Flags extends TargetFlags {
  readonly sink?: string
  readonly json?: boolean
  readonly limit?: number
  readonly timeout?: Duration
}

/** Any process speaks for its whole app, so this keeps one of each, and one that is at work if there is any. */
function onePerApp(targets: readonly Target[]): Target[] {
  const isAtWork = ({ status }: Target) => Number(status.phase === 'running' && !status.superseded)
  const chosen: Target[] = []
  for (const target of targets.toSorted((a, b) => isAtWork(b) - isAtWork(a))) {
    const { app, log, instance } = target.status
    const speaksForIt = ({ status }: Target) =>
      status.app === app &&
      (status.log === log || status.overview.members.some(({ process }) => process?.instance === instance))
    if (!chosen.some(speaksForIt)) chosen.push(target)
  }
  return chosen
}

async function theApp(flags: Flags): Promise<Target> {
  const targets = onePerApp(await findTargets(flags))
  if (targets.length === 1) return targets[0]!
  const apps = targets.map(({ status }) => status.app).join(', ')
  throw new MillraceError('MR_OPTION', `several apps are running: ${apps}. Choose one with --app.`)
}

async function status(flags: Flags): Promise<void> {
  const targets = await findTargets(flags)
  const textOf = async ({ status, ask }: Target) => printable(statusText(status, await ask<Outline>('GET', 'topology')))
  if (flags.json) for (const target of targets) console.log(JSON.stringify(target.status))
  else console.log((await Promise.all(onePerApp(targets).map(textOf))).join('\n\n'))
}

const steer = (action: keyof typeof OUTCOMES) => async (flags: Flags) => {
  const { sink } = flags
  const timeout = flags.timeout === undefined ? undefined : parseDuration('--timeout', flags.timeout, 1)
  const { ask, status } = await theApp(flags)
  const { notes } = await ask<{ notes: string[] }>('POST', action, { sink }, timeout)
  console.error(printable([OUTCOMES[action](status.app, sink ?? 'every sink', notes.length > 0), ...notes].join('\n')))
}

const OUTCOMES = {
  flush: (app: string, sink: string, leftOpen: boolean) =>
    leftOpen
      ? `Flushed ${app}. Every finished result is visible in ${sink}, but a flush does not close event-time windows:`
      : `Flushed ${app}. All input so far is visible in ${sink}.`,
  pause: (app: string, sink: string) => `Paused ${sink} of ${app}, in every process and until it is resumed.`,
  resume: (app: string, sink: string) => `Resumed ${sink} of ${app}.`,
}

async function sample(step: string, flags: Flags): Promise<void> {
  const { ask } = await theApp(flags)
  const timeout = `${parseDuration('--timeout', flags.timeout ?? '5s', 1)}ms`
  const { records } = await ask<{ records: SampledRecord[] }>('GET', 'sample', { step, limit: flags.limit, timeout })
  // The key and the value are JSON already, with numbers that may be too long to parse, unless they were cut.
  const asJson = (text: string) => (text.endsWith('…') ? JSON.stringify(text) : text)
  for (const { key, value, ...about } of records)
    console.log(`{"key":${asJson(key)},"value":${asJson(value)},${JSON.stringify(about).slice(1)}`)
  if (records.length === 0) console.error(`No record passed ${step} in that time. Wait longer with --timeout.`)
}

/** The commands that talk to a running pipeline. */
export function addControlCommands(program: Command): void {
  const add = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option(
        '--url <url>',
        'an admin server; may be repeated (default: MILLRACE_URL, or the processes on the data folder)',
        (url: string, earlier: string[] = []) => [...earlier, url],
      )
      .addOption(new Option('--token <text>', 'the admin token').env('MILLRACE_ADMIN_TOKEN'))
      .addOption(dataDirFlag())
      .option('--app <name>', 'which app, when several are running')
  const sink = ['--sink <name>', 'only this sink'] as const

  add('status', 'show the health and lag of the whole app, and what each open window waits for')
    .option('--json', 'one JSON object for each process')
    .action(status)
  add('flush', 'make all present input visible in the sinks, in every process')
    .option(...sink)
    .option('--timeout <duration>', 'fail if it takes longer', duration)
    .action(steer('flush'))
  add('pause', 'stop sinks that have a rolling window, in every process and until they are resumed')
    .option(...sink)
    .action(steer('pause'))
  add('resume', 'read on for paused sinks')
    .option(...sink)
    .action(steer('resume'))
  add('sample', 'print the next records that pass a step')
    .argument('<step>', 'the name of an input, operator or sink, or an id such as n3')
    .option('--limit <n>', 'how many records (default: 10)', wholeNumber(1, 100))
    .option('--timeout <duration>', 'how long to wait for them (default: 5s)', duration)
    .action(sample)
}
