// The admin server of `millrace run`: each app's own routes, and those that concern the whole process.
import type { RequestListener } from 'node:http'
import { getRequestListener } from '@hono/node-server'
import { MillraceError, show } from '@millrace/core'
import type { Pipeline } from '@millrace/runtime'
import { type Context, Hono } from 'hono'
import type { Access } from '../admin/access.ts'
import { authorized, commonHeaders, errorResponse, METRICS_HEADERS, type NodeEnv } from '../admin/responses.ts'
import { adminRoutes } from '../admin/routes.ts'
import { STARTING_HEADERS, STARTING_PAGE, wantsPage } from '../admin/starting-page.ts'
import { failureText } from '../failure.ts'
import type { AppRunner } from './app-runner.ts'
import { type Connectors, connectRoutes } from './connect-routes.ts'
import { joinMetrics } from './join-metrics.ts'
import style from './page/apps.css?raw'
import page from './page/apps.html?raw'
import script from './page/apps.js?raw'

export interface Served extends Connectors {
  /** Where an app's own routes lie. It is empty for the only app of a process. */
  basePathOf(runner: AppRunner): string
  /** Makes the command's metrics of this process's own. */
  allMetrics(own: string): Promise<string>
}

export interface ProcessRoutes {
  readonly handler: RequestListener
  /** Begins to collect an app's metrics and history before anybody asks for them. */
  follow(runner: AppRunner): void
}

const notRunningMetric = ({ name }: AppRunner) =>
  `# HELP millrace_running 1 while the pipeline runs.\n# TYPE millrace_running gauge\nmillrace_running{app=${JSON.stringify(name)}} 0\n`

export function processRoutes(served: Served, access: Access): ProcessRoutes {
  const { runners, basePathOf } = served
  const known = new WeakMap<Pipeline, ReturnType<typeof adminRoutes>>()
  function routesOf(runner: AppRunner) {
    const { pipeline } = runner
    if (pipeline && !known.has(pipeline)) known.set(pipeline, adminRoutes(pipeline, access, basePathOf(runner)))
    return pipeline && known.get(pipeline)
  }
  const ownerOf = (path: string) => runners.find((runner) => `${path}/`.startsWith(`${basePathOf(runner)}/`))

  async function metricsOf(runner: AppRunner, { req, env }: Context<NodeEnv>): Promise<string> {
    const response = await routesOf(runner)?.fetch(new Request(new URL(`${basePathOf(runner)}/metrics`, req.url)), env)
    return response?.ok ? response.text() : notRunningMetric(runner)
  }

  const routes = new Hono<NodeEnv>({ strict: false })
  const guard = authorized(access)
  routes.use(async ({ req, env }, next) => {
    const runner = ownerOf(req.path)
    const waits = runner?.state === 'starting' && !runner.pipeline && wantsPage(env.incoming)
    return waits ? new Response(STARTING_PAGE, { status: 503, headers: STARTING_HEADERS }) : next()
  })
  routes.use(commonHeaders)

  routes.use('/connectors/*', guard)
  routes.route('/connectors', connectRoutes(served))
  routes.get('/metrics', guard, async (context) => {
    const own = joinMetrics(await Promise.all(runners.map((runner) => metricsOf(runner, context))))
    return context.body(await served.allMetrics(own), 200, METRICS_HEADERS)
  })
  routes.get('/apps', guard, (context) =>
    context.json(
      runners.map((runner) => ({
        name: runner.name,
        file: runner.file,
        state: runner.state,
        path: runner.pipeline ? `${basePathOf(runner)}/` : null,
        error: runner.failure ? failureText(runner.failure.error) : null,
      })),
    ),
  )
  routes.get('/apps.js', (context) => context.body(script, 200, { 'content-type': 'text/javascript; charset=utf-8' }))
  routes.get('/apps.css', (context) => context.body(style, 200, { 'content-type': 'text/css; charset=utf-8' }))

  routes.use(async ({ req, env }, next) => {
    const runner = ownerOf(req.path)
    return (runner && routesOf(runner)?.fetch(req.raw, env)) ?? next()
  })

  // A connector that has failed or is stopped must not fail a probe, or nobody could reach the process to restart it.
  const phase = () => (runners.some(({ state }) => state === 'starting') ? 'starting' : 'running')
  routes.get('/health', (context) => context.json({ phase: phase() }))
  routes.get('/ready', (context) => {
    const ready = phase() === 'running'
    return context.json({ phase: phase(), ready }, ready ? 200 : 503)
  })
  routes.get('/', (context) => context.html(page))
  routes.all('*', guard, ({ req }) => {
    const runner = ownerOf(req.path)
    if (runner) throw new MillraceError('MR_NOT_RUNNING', `"${runner.name}" is not running (${runner.state}).`)
    const paths = runners.map(basePathOf).join(', ')
    throw new MillraceError(
      'MR_NOT_FOUND',
      `there is no route ${show(req.path)}. Each app has its own, under ${paths}.`,
    )
  })
  routes.onError((error, context) =>
    errorResponse(error, context, context.req.path.startsWith('/connectors') ? 'connect' : 'millrace'),
  )

  return { handler: getRequestListener(routes.fetch, { overrideGlobalObjects: false }), follow: routesOf }
}
