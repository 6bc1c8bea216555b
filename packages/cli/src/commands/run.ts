import { type ByteSize, type Duration, MillraceError, type PlanNode, parseDuration } from '@millrace/core'
import { openHost, type RunOptions } from '@millrace/host'
import { type Pipeline, start } from '@millrace/runtime'
import { type Command, Option } from 'commander'
import { openEndpoint } from '../endpoint.ts'
import { loadApp } from '../load-app.ts'
import { addLogFlags, duration, type LogFlags, logOptionsOf, wholeNumber } from '../log-flags.ts'
import { showProgress } from '../progress.ts'

interface RunFlags extends LogFlags {
  readonly untilIdle?: boolean
  readonly closeWindows?: boolean
  readonly port?: number
  readonly host?: string
  readonly token?: string
  readonly address?: string
  readonly memory?: ByteSize
  readonly commitInterval?: Duration
  readonly sessionTimeout?: Duration
  readonly startTimeout?: Duration
  readonly stopTimeout: Duration
}

/** npm passes a terminal's Ctrl-C on, so one key press arrives twice. */
const ECHO_MS = 1000

/** The first SIGINT or SIGTERM calls `stop`. A later one ends the process at once, which is as safe as a crash. */
function onSignal(stop: (signal: string) => void): void {
  let first: number | undefined
  for (const [signal, code] of [
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const) {
    process.on(signal, () => {
      if (first === undefined) {
        first = performance.now()
        stop(signal)
      } else if (performance.now() - first > ECHO_MS) process.exit(code)
    })
  }
}

const WINDOWS_STAY_OPEN =
  'Event-time windows that no later record has closed stay open for the next run. If the input is complete, use --close-windows.'
const isWindowed = (node: PlanNode) =>
  node.kind === 'state' && / by (tumbling|hopping|sliding|session)\(/.test(node.label)

async function drain(pipeline: Pipeline, closeWindows: boolean | undefined): Promise<void> {
  await pipeline.ready
  await pipeline.flush({ closeWindows })
}

async function runFile(file: string, flags: RunFlags): Promise<void> {
  const { untilIdle, closeWindows, memory, commitInterval, sessionTimeout, startTimeout } = flags
  const timeout = parseDuration('--stop-timeout', flags.stopTimeout, 1)
  if (flags.host !== undefined && flags.port === undefined) {
    throw new MillraceError('MR_OPTION', '--host is where the admin server listens. Add --port.')
  }
  let interrupt: (signal: string) => void = () => process.exit(0)
  onSignal((signal) => interrupt(signal))

  const { plan, warnings } = await loadApp(file)
  const endpoint = untilIdle && flags.port === undefined ? undefined : await openEndpoint(flags)
  const address = flags.address ?? endpoint?.publicUrl
  const options: RunOptions = {
    ...(await logOptionsOf(flags)),
    memory,
    commitInterval,
    sessionTimeout,
    startTimeout,
    address,
  }
  const host = await openHost(plan, options)
  for (const warning of warnings) host.logger.warn({ file }, warning)

  const pipeline = start(plan, host)
  const hideProgress = process.stderr.isTTY ? showProgress(() => pipeline.status(), process.stderr) : undefined
  const interrupted = new Promise<void>((resolve) => {
    interrupt = (signal) => {
      host.logger.info({ signal }, 'Stopping: rolling open windows and committing')
      resolve()
    }
  })
  pipeline.ready.catch(() => {})
  try {
    endpoint?.serve(pipeline, host)
    await Promise.race([pipeline.done, interrupted, ...(untilIdle ? [drain(pipeline, closeWindows)] : [])])
    if (untilIdle && !closeWindows && plan.nodes.some(isWindowed)) host.logger.info({}, WINDOWS_STAY_OPEN)
  } finally {
    // `done` holds the first cause of a failure, which `stop` may only repeat.
    const [done, stopped] = await Promise.allSettled([pipeline.done, pipeline.stop({ timeout })])
    hideProgress?.()
    await endpoint?.close()
    await Promise.all([done, stopped].map((end) => end.status === 'rejected' && Promise.reject(end.reason)))
  }
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run a topology or a Kafka Connect config')
    .argument('<file>', 'topology.ts, or connector.json')
    .option('--until-idle', 'read to the end of the input, roll what is open and exit')
    .addOption(
      new Option('--close-windows', 'as --until-idle, and close the event-time windows too').implies({
        untilIdle: true,
      }),
    )
    .option('--port <n>', 'serve the dashboard, metrics and admin routes; 0 takes a free port', wholeNumber(0, 65_535))
    .option('--host <address>', 'where the admin server listens (default: 127.0.0.1); any other needs a token')
    .addOption(new Option('--token <text>', 'what the admin server asks of its callers').env('MILLRACE_ADMIN_TOKEN'))
    .option('--address <text>', 'what other processes call this one when it owns a key')
    .option('--memory <size>', 'the budget for buffers and caches (default: 128MB)')
    .option('--commit-interval <duration>', 'how often a processing stage commits (default: 100ms)', duration)
    .option('--session-timeout <duration>', 'how long a silent process keeps its tasks (default: 10s)', duration)
    .option('--start-timeout <duration>', 'how long a start waits for a server that is away (default: 0)', duration)
    .option('--stop-timeout <duration>', 'how long a graceful stop may take', duration, '30s')
    .action(runFile)
  addLogFlags(command)
}
