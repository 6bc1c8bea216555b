import { type ByteSize, type Duration, MillraceError, parseDuration } from '@millrace/core'
import { openLogger } from '@millrace/host'
import { type Command, Option } from 'commander'
import { failureText } from '../failure.ts'
import { addLogFlags, duration, type LogFlags, logOptionsOf, wholeNumber } from '../log-flags.ts'
import { takeRole, tellParent } from '../run/children.ts'
import { type RunSettings, runApps, withFields } from '../run/run-apps.ts'
import { stopRequest } from '../run/stop-request.ts'

interface RunFlags extends LogFlags {
  readonly untilIdle?: boolean
  readonly closeWindows?: boolean
  readonly watch?: boolean
  readonly workers?: number
  readonly port?: number
  readonly host?: string
  readonly token?: string
  readonly address?: string
  readonly memory?: ByteSize
  readonly commitInterval?: Duration
  readonly standbyReplicas?: number
  readonly sessionTimeout?: Duration
  readonly startTimeout?: Duration
  readonly stopTimeout: Duration
}

const MOST_WORKERS = 256

async function runFiles(paths: string[], flags: RunFlags): Promise<void> {
  const { untilIdle, closeWindows, port, host, token, workers = 1 } = flags
  const stopTimeout = parseDuration('--stop-timeout', flags.stopTimeout, 1)
  if (host !== undefined && port === undefined) {
    throw new MillraceError('MR_OPTION', '--host is where the admin server listens. Add --port.')
  }
  const role = takeRole()
  const stopped = stopRequest(role !== undefined)
  const logger = openLogger({ logLevel: flags.logLevel })
  if (flags.watch && !role) {
    const { runWatched } = await import('../run/watch.ts')
    return runWatched(flags.config ? [...paths, flags.config] : paths, logger, stopped)
  }

  const { memory, commitInterval, sessionTimeout, startTimeout, standbyReplicas, address } = flags
  const options = {
    ...(await logOptionsOf(flags)),
    memory,
    commitInterval,
    sessionTimeout,
    startTimeout,
    standbyReplicas,
    address,
  }
  const settings: RunSettings = {
    role,
    logger,
    options,
    listen: untilIdle && port === undefined ? undefined : { port, host, token },
    atEnd: closeWindows ? 'close windows' : untilIdle ? 'flush' : undefined,
    workers,
    stopTimeout,
  }
  if (role?.kind !== 'worker') return runApps(paths, settings, stopped)

  // The first process has the port, finds the end of the input, and has the last word.
  const own = { logger: withFields(logger, { worker: role.number }), listen: {}, atEnd: undefined, workers: 1 }
  await runApps(paths, { ...settings, ...own }, stopped).catch(async (error) => {
    if (process.connected) await tellParent({ type: 'failed', text: failureText(error) })
    process.exitCode = 1
  })
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run topologies or Kafka Connect configs')
    .argument('<file...>', 'topology.ts, connector.json, or a folder of connector configs')
    .option('--until-idle', 'read to the end of the input, roll what is open and exit')
    .addOption(
      new Option('--close-windows', 'as --until-idle, and close the event-time windows too').implies({
        untilIdle: true,
      }),
    )
    .option('--watch', 'start again after each edit of the files, or of what they import')
    .option('--workers <n>', 'share the tasks among this many processes (default: 1)', wholeNumber(1, MOST_WORKERS))
    .option('--port <n>', 'serve the dashboard, metrics and admin routes; 0 takes a free port', wholeNumber(0, 65_535))
    .option('--host <address>', 'where the admin server listens (default: 127.0.0.1); any other needs a token')
    .addOption(new Option('--token <text>', 'what the admin server asks of its callers').env('MILLRACE_ADMIN_TOKEN'))
    .option('--address <text>', 'what other processes call this one when it owns a key')
    .option('--memory <size>', "each app's budget for buffers and caches, in each worker (default: 128MB)")
    .option(
      '--standby-replicas <n>',
      "how many other processes keep each task's state ready (default: 0)",
      wholeNumber(0, 100),
    )
    .option('--commit-interval <duration>', 'how often a processing stage commits (default: 100ms)', duration)
    .option('--session-timeout <duration>', 'how long a silent process keeps its tasks (default: 10s)', duration)
    .option('--start-timeout <duration>', 'how long a start waits for a server that is away (default: 0)', duration)
    .option('--stop-timeout <duration>', 'how long a graceful stop may take', duration, '30s')
    .action(runFiles)
  addLogFlags(command)
}
