import { type ErrorCode, hasCode, MillraceError, reasonOf, suggest } from '@millrace/core'
import { dataDirOf } from '@millrace/host'
import type { Overview, Status } from '@millrace/runtime'
import { endpointsIn } from './endpoint.ts'

export interface TargetFlags {
  readonly url?: readonly string[]
  readonly token?: string
  readonly dataDir?: string
  readonly app?: string
}

type Query = Readonly<Record<string, string | number | undefined>>

/** A running process. */
export interface Target {
  readonly status: Status & { readonly overview: Overview }
  ask<Answer>(method: 'GET' | 'POST', route: string, query?: Query, timeoutMs?: number): Promise<Answer>
}

const ANSWER_MS = 10_000

function baseOf(url: string): URL {
  const text = /^\d+$/.test(url) ? `http://127.0.0.1:${url}` : url.includes('://') ? url : `http://${url}`
  if (/^https?:/.test(text) && URL.canParse(text)) return new URL(`${new URL(text).pathname.replace(/\/$/, '')}/`, text)
  throw new MillraceError('MR_OPTION', '--url must be an address such as http://127.0.0.1:8080.')
}

async function call(method: string, url: URL, token: string | undefined, timeoutMs?: number): Promise<unknown> {
  const { request } = await import('undici')
  const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs)
  const headers = token ? { authorization: `Bearer ${token}` } : {}
  // A flush behind a backlog may take longer than the five minutes that undici and fetch wait by default.
  const { statusCode, body } = await request(url, { method, headers, signal, headersTimeout: 0, reset: true })
    .then(async ({ statusCode, body }) => ({ statusCode, body: await body.text() }))
    .catch((cause) => {
      const reason = signal?.aborted
        ? `${url.origin} did not answer within ${timeoutMs} ms. What was asked may still happen; see millrace status.`
        : `cannot reach ${url.origin}: ${reasonOf(cause)}. Is the pipeline running there, with --port?`
      throw new MillraceError('MR_ADMIN_UNREACHABLE', reason, { cause })
    })
  let answer: { error?: { code?: ErrorCode; message: string }; ok?: boolean; app?: string } | undefined
  try {
    answer = JSON.parse(body)
  } catch {
    // Named below, with any other answer that is not ours.
  }
  if (statusCode === 200 && (answer?.ok || answer?.app || Array.isArray(answer))) return answer
  const { code, message = '' } = answer?.error ?? {}
  if (code === 'MR_UNAUTHORIZED') {
    throw new MillraceError(code, `${url.origin} wants its admin token. Set MILLRACE_ADMIN_TOKEN, or give --token.`)
  }
  if (String(code).startsWith('MR_')) throw new MillraceError(code!, message)
  throw new MillraceError('MR_ADMIN_UNREACHABLE', `${url.origin} is not a millrace admin server (HTTP ${statusCode}).`)
}

async function reach(url: string, token: string | undefined): Promise<Target> {
  const base = baseOf(url)
  const ask: Target['ask'] = (method, route, query = {}, timeoutMs = undefined) => {
    const address = new URL(route, base)
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) address.searchParams.set(name, String(value))
    return call(method, address, token, timeoutMs) as Promise<never>
  }
  const status = await ask<Target['status']>('GET', 'status', {}, ANSWER_MS)
  if (status.overview) return { status, ask }
  throw new MillraceError(
    'MR_ADMIN_UNREACHABLE',
    `${base.origin} runs an earlier millrace. Use that version's command.`,
  )
}

/** The app at an address, or all apps if it is the root of a process that runs several. */
async function reachAll(url: string, token: string | undefined): Promise<Target[]> {
  try {
    return [await reach(url, token)]
  } catch (error) {
    if (!hasCode(error, 'MR_NOT_FOUND')) throw error
    const base = baseOf(url)
    const listed = await call('GET', new URL('apps', base), token, ANSWER_MS).catch(() => [])
    const paths = (listed as { path: string | null }[]).flatMap(({ path }) => path ?? [])
    if (paths.length === 0) throw error
    return Promise.all(paths.map((path) => reach(new URL(`.${path}`, base).href, token)))
  }
}

async function discover(dataDir: string, token: string | undefined): Promise<Target[]> {
  const found = await Promise.all(
    endpointsIn(dataDir).map(async (endpoint) => {
      try {
        const target = await reach(endpoint.url, endpoint.token ?? token)
        return target.status.instance === endpoint.instance ? [target] : []
      } catch (error) {
        if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNREFUSED') return []
        // Another app may have the port of one that was killed.
        if (hasCode(error, 'MR_NOT_FOUND') || hasCode(error, 'MR_NOT_RUNNING')) return []
        throw error
      }
    }),
  )
  if (found.flat().length > 0) return found.flat()
  throw new MillraceError(
    'MR_NOT_RUNNING',
    `no "millrace run" is at work on the data folder ${dataDir}. Name its folder with --data-dir, or an admin server with --url.`,
  )
}

/** The processes at `--url`, or else those that run on the data folder. */
export async function findTargets({ url, token, dataDir, app }: TargetFlags): Promise<Target[]> {
  const urls = url ?? (dataDir === undefined ? process.env.MILLRACE_URL?.split(',').filter(Boolean) : undefined)
  const all = urls?.length
    ? (await Promise.all(urls.map((one) => reachAll(one.trim(), token)))).flat()
    : await discover(dataDirOf({ dataDir }), token)
  const chosen = all.filter(({ status }) => app === undefined || status.app === app)
  if (chosen.length > 0) return chosen
  const apps = [...new Set(all.map(({ status }) => status.app))]
  throw new MillraceError('MR_NOT_RUNNING', `"${app}" is not running, only ${apps.join(', ')}.${suggest(app!, apps)}`)
}
