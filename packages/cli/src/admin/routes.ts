import { setTimeout } from 'node:timers/promises'
import {
  checkChoice,
  type Duration,
  MillraceError,
  parseJson,
  reasonOf,
  show,
  stringifyJson,
  suggest,
} from '@millrace/core'
import type { Running } from '@millrace/runtime'
import { type Context, Hono } from 'hono'
import { leftOpen, pauseWarnings } from '../explain.ts'
import type { Access } from './access.ts'
import { prometheusMetrics } from './metrics.ts'
import { PAGE, PAGE_FILES } from './page-files.ts'
import { authorized, commonHeaders, errorResponse, METRICS_HEADERS, type NodeEnv } from './responses.ts'
import { followView } from './view.ts'

type Routes = Hono<NodeEnv>

const STORE_TIMEOUT = 10_000

/** A misspelt `sink` must not pause every sink, so parameters that a route does not know are refused. */
function parameters(context: Context, known: readonly string[]): Record<string, string | undefined> {
  for (const [name, values] of Object.entries(context.req.queries())) {
    if (values.length > 1) throw new MillraceError('MR_OPTION', `the parameter ${show(name)} is given twice.`)
    if (known.includes(name)) continue
    throw new MillraceError('MR_OPTION', `there is no parameter ${show(name)}.${suggest(name, known)}`)
  }
  return context.req.query()
}

function checkRunning(running: Running): void {
  const { phase } = running.status()
  if (phase !== 'running') throw new MillraceError('MR_NOT_RUNNING', `the pipeline is not running (${phase}).`)
}

/** A pause waits for the log for as long as that is away, and its caller should not. */
async function stored(action: string, storing: Promise<void>): Promise<void> {
  if (await Promise.race([storing.then(() => true), setTimeout(STORE_TIMEOUT, false, { ref: false })])) return
  const reason = `the log does not answer, so the ${action} holds only in this process for now. It is stored for the others once the log is back.`
  throw new MillraceError('MR_NOT_STORED', reason, { retryable: true })
}

function addControls(routes: Routes, running: Running): void {
  /** `act` gives what the caller should know beside its success. */
  const control = (path: string, act: (sink: string | undefined) => Promise<string[]>) =>
    routes.post(path, async (context) => {
      const { sink } = parameters(context, ['sink'])
      const { 'content-length': length, 'transfer-encoding': chunked } = context.env.incoming.headers
      if (
        (Number(length) > 0 || chunked) &&
        !/^\s*(\{\s*\})?\s*$/.test(Number(length) < 16 ? await context.req.text() : '?')
      ) {
        throw new MillraceError('MR_OPTION', `this route takes no body. Name a sink as ${path}?sink=<name>.`)
      }
      checkRunning(running)
      return context.json({ ok: true, notes: await act(sink) })
    })
  control('/flush', async (sink) => {
    await running.flush({ sink })
    return leftOpen(await running.overview(), running.outline(), sink)
  })
  for (const action of ['pause', 'resume'] as const) {
    control(`/${action}`, async (sink) => {
      await stored(action, running[action]({ sink }))
      return pauseWarnings(await running.overview(), sink)
    })
  }
}

function addRecords(routes: Routes, running: Running): void {
  routes.get('/sample', async (context) => {
    const { step, limit, timeout } = parameters(context, ['step', 'limit', 'timeout'])
    if (step === undefined) throw new MillraceError('MR_OPTION', 'name a step, as in /sample?step=<name>.')
    checkRunning(running)
    const options = { limit: limit === undefined ? undefined : Number(limit), timeout: timeout as Duration | undefined }
    return context.json({ ok: true, records: await running.sample(step, options) })
  })
  routes.get('/dead-letters/:topic', async (context) =>
    context.json({ ok: true, letters: await running.deadLetters(context.req.param('topic')) }),
  )
}

function addStores(routes: Routes, running: Running): void {
  routes.get('/stores/:name/:key{.+}?', async (context) => {
    const { key: text = context.req.param('key'), format = 'text' } = parameters(context, ['key', 'format'])
    if (text === undefined) throw new MillraceError('MR_OPTION', 'name a key, as in /stores/<name>/<key>.')
    let key: unknown = text
    if (checkChoice('format', format, ['text', 'json']) === 'json') {
      try {
        key = parseJson(text)
      } catch (cause) {
        throw new MillraceError('MR_OPTION', `the key is not JSON: ${reasonOf(cause)}`)
      }
    }
    const name = context.req.param('name')
    const value = await running.store(name).get(key)
    if (value === undefined) throw new MillraceError('MR_NOT_FOUND', `${show(name)} has no key ${show(key)}.`)
    return context.body(stringifyJson({ key, value }), 200, { 'content-type': 'application/json' })
  })
}

function addPage(routes: Routes): void {
  routes.get('/', (context) => {
    // The page names its files relative to itself. Express strips the mount path, and keeps the whole in `originalUrl`.
    const { originalUrl, url } = context.env.incoming as { originalUrl?: string; url?: string }
    const path = (originalUrl ?? url ?? '/').split('?')[0]!
    return path.endsWith('/') ? context.html(PAGE) : context.redirect(`./${path.split('/').at(-1)}/`)
  })
  for (const [name, { type, text }] of PAGE_FILES) {
    routes.get(`/page/${name}`, (context) => context.body(text, 200, { 'content-type': type }))
  }
}

/** Every route of the admin server. Those before `authorized` tell nothing about the data. */
export function adminRoutes(running: Running, access: Access, basePath: string): Routes {
  const metrics = prometheusMetrics(running)
  const view = followView(running)
  const routes: Routes = new Hono<NodeEnv>({ strict: false }).basePath(basePath)

  routes.use(commonHeaders)
  routes.get('/health', (context) => {
    const { phase } = running.status()
    return context.json({ phase }, phase === 'failed' || phase === 'stopped' ? 503 : 200)
  })
  routes.get('/ready', (context) => {
    const { phase, tasks } = running.status()
    const ready = phase === 'running' && tasks.every((task) => task.phase !== 'starting' && task.phase !== 'restoring')
    return context.json({ phase, ready }, ready ? 200 : 503)
  })
  addPage(routes)

  routes.use(authorized(access))
  routes.get('/status', async (context) => {
    const overview = await running.overview()
    const status = running.status()
    return context.json({ ...status, tasks: overview.tasks.filter(({ owner }) => owner === status.instance), overview })
  })
  routes.get('/topology', (context) => context.json(running.outline()))
  routes.get('/metrics', async (context) => context.body(await metrics(), 200, METRICS_HEADERS))
  routes.get('/page/view.json', async (context) => context.json(await view(context.req.query('next') !== undefined)))
  addControls(routes, running)
  addRecords(routes, running)
  addStores(routes, running)

  routes.all('*', ({ req, header }) => {
    const method = routes.routes.find(({ path, method }) => path === req.path && method !== 'ALL')?.method
    if (!method) throw new MillraceError('MR_NOT_FOUND', `there is no route ${req.method} ${show(req.path)}.`)
    header('allow', method)
    throw new MillraceError('MR_METHOD', `${req.path} takes ${method}, not ${req.method}.`)
  })
  routes.onError((error, context) => errorResponse(error, context))
  return routes
}
