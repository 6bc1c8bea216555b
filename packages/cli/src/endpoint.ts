// How `millrace run` is reached, and how `flush`, `status`, `pause` and `resume` find it.
import { randomBytes } from 'node:crypto'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Logger } from '@millrace/core'
import { instanceFolders, type MachineHost } from '@millrace/host'
import type { ListenOptions } from './admin/listen.ts'
import type { AppRunner } from './run/app-runner.ts'
import type { ProcessRoutes, Served } from './run/routes.ts'

const FILE = 'endpoint.json'
const VERSION = 1

/** What a process leaves in its private folder. */
export interface EndpointFile {
  readonly version: number
  readonly instance: string
  readonly url: string
  /** Only a token that the process made up. The user's own is never stored. */
  readonly token?: string | undefined
}

export interface Endpoint {
  /** Undefined when it only serves the commands on this machine. */
  readonly publicUrl: string | undefined
  readonly localUrl: string
  /** The token that the process made up, if it has no port of the user's. */
  readonly ownToken: string | undefined
  /** Says in the host's folder where the runner's pipeline is reached, for as long as it runs. */
  announce(runner: AppRunner, host: MachineHost): void
  close(): Promise<void>
}

/**
 * Listens on `port`. With none it takes a free loopback port, behind a token that only this user can read.
 * Nobody may ever call such a private endpoint, so its routes load on demand unless it is `scraped`.
 */
export async function openEndpoint(
  { port, host, token }: Partial<ListenOptions>,
  scraped: boolean,
  logger: Logger,
  served: Omit<Served, 'workerId'>,
): Promise<Endpoint> {
  const ownToken = port === undefined ? randomBytes(24).toString('base64url') : undefined
  const access = { token: ownToken ?? (token || undefined) }
  const { listen } = await import('./admin/listen.ts')
  const listener = await listen({ ...access, port: port ?? 0, host })
  let loading: Promise<ProcessRoutes> | undefined
  function routes(): Promise<ProcessRoutes> {
    const workerId = new URL(listener.url).host
    loading ??= import('./run/routes.ts').then(({ processRoutes }) => processRoutes({ ...served, workerId }, access))
    return loading
  }
  const eager = scraped || !ownToken ? await routes() : undefined
  listener.serve(async (request, response) => (await routes()).handler(request, response))
  if (!ownToken) logger.info({ url: listener.url }, `The dashboard is at ${listener.url}`)
  return {
    publicUrl: ownToken ? undefined : listener.url,
    localUrl: listener.localUrl,
    ownToken,
    announce(runner, { folder, instanceId }) {
      const file = join(folder, FILE)
      if (!runner.pipeline) return rmSync(file, { force: true })
      eager?.follow(runner)
      const url = listener.localUrl + served.basePathOf(runner)
      const endpoint: EndpointFile = { version: VERSION, instance: instanceId, url, token: ownToken }
      writeFileSync(file, JSON.stringify(endpoint), { mode: 0o600 })
      // The folder has been released by then, and a successor may have written its own.
      const withdraw = () => readEndpointFile(file)?.url === url && rmSync(file, { force: true })
      runner.pipeline.done.then(withdraw, withdraw)
    },
    close: listener.close,
  }
}

function readEndpointFile(file: string): EndpointFile | undefined {
  try {
    const endpoint: EndpointFile = JSON.parse(readFileSync(file, 'utf8'))
    return endpoint.version === VERSION ? endpoint : undefined
  } catch {
    return undefined
  }
}

/** The endpoints in a data folder. One may be left from a process that was killed. */
export const endpointsIn = (dataDir: string): EndpointFile[] =>
  instanceFolders(dataDir).flatMap((folder) => readEndpointFile(join(folder, FILE)) ?? [])
