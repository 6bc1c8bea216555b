// The part of Kafka Connect's REST API that looks at connectors and steers them.
import { checkChoice, MillraceError, show, stringifyJson, suggest } from '@millrace/core'
import { type Context, Hono } from 'hono'
import { failureText } from '../failure.ts'
import { isConfigFile } from '../load-app.ts'
import type { AppRunner, AppState } from './app-runner.ts'

const STATES: Record<AppState, string> = {
  starting: 'UNASSIGNED',
  running: 'RUNNING',
  paused: 'PAUSED',
  stopped: 'STOPPED',
  failed: 'FAILED',
}

const nameOf = (runner: AppRunner) => runner.app?.connector?.name ?? runner.name
const typeOf = (runner: AppRunner) => runner.app?.connector?.type ?? 'unknown'
const configOf = (runner: AppRunner) => runner.app?.connector?.config ?? { name: runner.name }

/** One task stands for all the work of a connector. As in Connect, a stopped one has none. */
const taskIds = (runner: AppRunner) => (runner.state === 'stopped' ? [] : [0])

const infoOf = (runner: AppRunner) => ({
  name: nameOf(runner),
  config: configOf(runner),
  tasks: taskIds(runner).map((task) => ({ connector: nameOf(runner), task })),
  type: typeOf(runner),
})

const flag = ({ req }: Context, name: string) =>
  checkChoice(name, req.query(name)?.toLowerCase() ?? 'false', ['true', 'false']) === 'true'

export interface Connectors {
  readonly runners: readonly AppRunner[]
  /** The address of this process. */
  readonly workerId: string
  restart(runner: AppRunner, onlyFailed: boolean): Promise<void>
}

/** The routes under `/connectors`. */
export function connectRoutes({ runners, workerId, restart }: Connectors): Hono {
  const connectors = runners.filter(({ file }) => isConfigFile(file))
  const routes = new Hono({ strict: false })

  function connectorOf({ req }: Context): AppRunner {
    const name = req.param('name')!
    const found = connectors.find((runner) => nameOf(runner) === name)
    if (found) return found
    throw new MillraceError(
      'MR_NOT_FOUND',
      `there is no connector ${show(name)}.${suggest(name, connectors.map(nameOf))}`,
    )
  }

  function withTask(context: Context): AppRunner {
    const runner = connectorOf(context)
    const task = context.req.param('task')
    if (taskIds(runner).some((id) => String(id) === task)) return runner
    throw new MillraceError('MR_NOT_FOUND', `the connector ${show(nameOf(runner))} has no task ${show(task)}.`)
  }

  const stateOf = ({ state, failure }: AppRunner) => ({
    state: STATES[state],
    worker_id: workerId,
    ...(failure && { trace: failureText(failure.error) }),
  })
  const statusOf = (runner: AppRunner) => ({
    name: nameOf(runner),
    connector: stateOf(runner),
    tasks: taskIds(runner).map((id) => ({ id, ...stateOf(runner) })),
    type: typeOf(runner),
  })

  routes.get('/', (context) => {
    const parts = context.req.queries('expand')
    if (!parts) return context.json(connectors.map(nameOf))
    const expanded = (runner: AppRunner) => ({
      ...(parts.includes('status') && { status: statusOf(runner) }),
      ...(parts.includes('info') && { info: infoOf(runner) }),
    })
    return context.json(Object.fromEntries(connectors.map((runner) => [nameOf(runner), expanded(runner)])))
  })
  routes.get('/:name', (context) => context.json(infoOf(connectorOf(context))))
  routes.get('/:name/config', (context) => context.json(configOf(connectorOf(context))))
  routes.get('/:name/status', (context) => context.json(statusOf(connectorOf(context))))
  routes.get('/:name/tasks', (context) => {
    const { tasks, config } = infoOf(connectorOf(context))
    return context.json(tasks.map((id) => ({ id, config })))
  })
  routes.get('/:name/tasks/:task/status', (context) => context.json({ id: 0, ...stateOf(withTask(context)) }))
  routes.get('/:name/offsets', async (context) => {
    const offsets = await connectorOf(context).offsets()
    return context.body(stringifyJson({ offsets }), 200, { 'content-type': 'application/json' })
  })

  for (const [action, status] of [
    ['pause', 202],
    ['resume', 202],
    ['stop', 204],
  ] as const) {
    routes.put(`/:name/${action}`, async (context) => {
      await connectorOf(context)[action]()
      return context.body(null, status)
    })
  }
  routes.post('/:name/restart', async (context) => {
    const runner = connectorOf(context)
    const [withTasks, onlyFailed] = [flag(context, 'includeTasks'), flag(context, 'onlyFailed')]
    await restart(runner, onlyFailed)
    return withTasks || onlyFailed ? context.json(statusOf(runner), 202) : context.body(null, 204)
  })
  routes.post('/:name/tasks/:task/restart', async (context) => {
    await restart(withTask(context), false)
    return context.body(null, 204)
  })

  const refuse = (methods: string[], paths: string[], advice: string) =>
    routes.on(methods, paths, ({ header }) => {
      header('allow', 'GET')
      throw new MillraceError('MR_METHOD', advice)
    })
  refuse(['POST', 'DELETE'], ['/', '/:name'], 'connectors are the files that millrace run was started with.')
  refuse(['PUT', 'PATCH'], ['/:name/config'], "edit the connector's file, and then restart the connector.")
  refuse(['PATCH', 'DELETE'], ['/:name/offsets'], 'stop the connector, and move it with millrace reset.')
  routes.all('*', ({ req }) => {
    throw new MillraceError('MR_NOT_FOUND', `there is no route ${req.method} ${show(req.path)}.`)
  })
  return routes
}
