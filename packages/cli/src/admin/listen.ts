import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { hostname } from 'node:os'
import { badOption, MillraceError, reasonOf } from '@millrace/core'
import { checkToken, isLoopback } from './access.ts'
import { STARTING_HEADERS, STARTING_PAGE, wantsPage } from './starting-page.ts'

export interface ListenOptions {
  /** 0 takes a free port. */
  readonly port: number
  /** By default `127.0.0.1`. Any address but a loopback one needs a token. */
  readonly host?: string | undefined
  /** Callers must send `Authorization: Bearer <token>`. */
  readonly token?: string | undefined
}

export interface Listener {
  readonly url: string
  /** The same server, as this machine reaches it. */
  readonly localUrl: string
  serve(handler: RequestListener): void
  close(): Promise<void>
}

const starting: RequestListener = (request, response) => {
  // A liveness probe must not end a process that waits for Kafka.
  if (request.url === '/health')
    return void response.writeHead(200, { 'content-type': 'application/json' }).end('{"phase":"starting"}')
  if (wantsPage(request)) return void response.writeHead(503, STARTING_HEADERS).end(STARTING_PAGE)
  const error = { code: 'MR_NOT_RUNNING', message: 'the pipeline is starting.' }
  response.writeHead(503, { 'content-type': 'application/json' }).end(JSON.stringify({ error }))
}

/** Takes the port before there is anything to serve, so that a busy one is found before the pipeline starts. */
export async function listen({ port, host = '127.0.0.1', token }: ListenOptions): Promise<Listener> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535) throw badOption('port', 'from 0 to 65535', port)
  checkToken(token)
  if (token === undefined && !isLoopback(host)) {
    throw new MillraceError(
      'MR_ADMIN_TOKEN',
      `other machines can reach "${host}", so the admin server needs a token. Give one with MILLRACE_ADMIN_TOKEN and the command, or with the token option.`,
    )
  }
  let handler = starting
  const server = createServer((request, response) => handler(request, response))
  try {
    await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve))
  } catch (cause) {
    const busy = (cause as NodeJS.ErrnoException).code === 'EADDRINUSE'
    const reason = busy ? 'the port is in use. Choose another, or 0 for a free one' : reasonOf(cause)
    throw new MillraceError('MR_ADMIN_PORT', `cannot listen on ${host}:${port}: ${reason}.`, { cause })
  }
  const bound = server.address() as AddressInfo
  const urlOf = (name: string) => `http://${name.includes(':') ? `[${name}]` : name}:${bound.port}`
  const everywhere = bound.address === '0.0.0.0' || bound.address === '::'
  return {
    url: urlOf(everywhere ? hostname() : host),
    localUrl: urlOf(everywhere ? '127.0.0.1' : bound.address),
    serve(next) {
      handler = next
    },
    async close() {
      // An answer that is on its way gets a moment; a browser's idle connection gets none.
      const cut = setTimeout(() => server.closeAllConnections(), 1000)
      await new Promise((resolve) => server.close(resolve))
      clearTimeout(cut)
    },
  }
}
