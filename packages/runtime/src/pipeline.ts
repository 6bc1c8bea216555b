import {
  ASSUMED_TOPICS,
  badOption,
  checkKeys,
  formatDuration,
  INTERNAL,
  isLink,
  type Layout,
  layOut,
  MillraceError,
  outline,
  type Plan,
  parseDuration,
} from '@millrace/core'
import { from, ignoreElements, Observable, share } from 'rxjs'
import { appOf } from './app.ts'
import { Announcer } from './control/announcer.ts'
import { checkSinkName, endsOf, type FlushRequest, flush, type Plant } from './control/flush.ts'
import { Switchboard } from './control/switchboard.ts'
import { lookupOf, readRow } from './control/table-reader.ts'
import { deploy } from './deploy/deploy.ts'
import { Supervisor } from './group/supervisor.ts'
import type { Host } from './host.ts'
import { describeError } from './report.ts'
import type { Pipeline } from './running.ts'
import type { Observer, Status } from './status.ts'
import { statusOf } from './status-of.ts'
import { abortable, controller, deferred, ignore, persist, within } from './waiting.ts'

/** At a stop, how long each stage may go on reading what the stages before it have sent. */
const LAST_CALL = 2000
const LEAVE_TIMEOUT = 10_000

/** Starts a plan on a host. */
export function start(plan: Plan, host: Host): Pipeline {
  const life = controller()
  const app = appOf(plan, host, life.signal)
  const { report, patience } = app
  const startedAt = host.clock.now()
  const done = deferred()
  // A promise never lets go of those who wait for it, so observers share one wait.
  const ended$ = from(done.promise).pipe(ignoreElements(), share({ resetOnRefCountZero: false }))
  const paused = new Set<string>()
  let phase: Status['phase'] = 'starting'
  let plant: Plant | undefined
  let ending: Promise<void> | undefined
  let stopping: Promise<void> | undefined
  let assumed: Layout | undefined

  function end(failure?: { readonly error: unknown }): Promise<void> {
    ending ??= (async () => {
      phase = failure ? 'failed' : 'stopped'
      plant?.supervisor.close()
      life.abort(failure?.error ?? new MillraceError('MR_STOPPED', `"${plan.name}" has stopped.`))
      await within(patience, LEAVE_TIMEOUT, plant?.supervisor.leave() ?? Promise.resolve()).catch(ignore)
      await host.close().catch(ignore)
      report.emit(failure ? { type: 'failed', ...describeError(failure.error) } : { type: 'stopped' })
      report.events.complete()
      if (failure) done.reject(failure.error)
      else done.resolve()
    })()
    return ending
  }
  const fail = (error: unknown) => void end({ error })

  async function open(): Promise<Plant> {
    const deployment = await persist(() => abortable(deploy(app), life.signal), {
      clock: patience,
      signal: life.signal,
      limit: host.settings.startTimeout,
      retrying: report.retrying('start'),
    })
    const announcer = new Announcer(app)
    const supervisor = new Supervisor(app, deployment, announcer, paused, fail)
    plant = { app, supervisor, switchboard: new Switchboard(app, supervisor, announcer) }
    await abortable(supervisor.opened.promise, life.signal)
    if (phase === 'starting') phase = 'running'
    return plant
  }

  /** Whatever ends the pipeline ends this too, and only once the pipeline has let go of its resources. */
  async function whileRunning<T>(work: (plant: Plant) => Promise<T>): Promise<T> {
    try {
      return await abortable(opened.then(work), life.signal)
    } catch (error) {
      await ending
      throw error
    }
  }

  const opened = open()
  opened.catch(fail)
  const ready = opened.then(ignore, async () => {
    await ending
    await done.promise
  })
  ready.catch(ignore)

  function drain(request: Partial<FlushRequest>): Promise<void> {
    const whole = { asked: app.tick(), settle: true, roll: false, closeWindows: false, ...request }
    return whileRunning((running) => flush(running, whole))
  }

  async function windDown({ supervisor }: Plant): Promise<void> {
    supervisor.close()
    const { layout } = supervisor.deployment
    const stop = async (stage: Layout['stages'][number]) => {
      const seats = supervisor.seatsOf(stage)
      const fed = stage.kind === 'sink' ? isLink(stage.entry) : stage.entries.every(isLink)
      const lastCall = async () => {
        const request = {
          ends: await endsOf(app, layout, stage),
          asked: -1,
          settle: false,
          roll: false,
          closeWindows: false,
        }
        await Promise.all(seats.map((seat) => seat.ask((task) => task.drain(request))))
      }
      if (fed && seats.length > 0) await within(patience, LAST_CALL, lastCall()).catch(ignore)
      await supervisor.stop(seats)
    }
    const apart = layout.stages.filter((stage) => stage.kind === 'sink' && !isLink(stage.entry))
    const direct = Promise.all(apart.map(stop))
    for (const stage of layout.stages) if (stage.kind === 'processing') await stop(stage)
    await Promise.all([
      direct,
      ...layout.stages.filter((stage) => stage.kind === 'sink' && !apart.includes(stage)).map(stop),
    ])
  }

  async function stop(timeout: number): Promise<void> {
    if (!ending && plant) {
      phase = 'stopping'
      if (!(await within(patience, timeout, abortable(windDown(plant), life.signal).catch(ignore)))) {
        const reason = `"${plan.name}" did not finish its open work within ${formatDuration(timeout)}. Nothing is lost: the next start takes it up.`
        fail(new MillraceError('MR_STOP_TIMEOUT', reason))
      }
    }
    await end()
    await done.promise
  }

  function layout(): Layout {
    assumed ??= layOut(plan, ASSUMED_TOPICS)
    return plant?.supervisor.deployment.layout ?? assumed
  }

  function setPaused(call: string, options: { readonly sink?: string | undefined }, pause: boolean): void {
    checkKeys(call, options, ['sink'])
    const sinks = layout().stages.flatMap(({ kind, name }) => (kind === 'sink' ? [name] : []))
    if (options.sink !== undefined) checkSinkName(sinks, options.sink)
    for (const sink of options.sink === undefined ? sinks : [options.sink]) paused[pause ? 'add' : 'delete'](sink)
    for (const seat of plant?.supervisor.seats.values() ?? []) seat.task?.wake()
  }

  return {
    ready,
    done: done.promise,
    events$: report.events.asObservable(),
    async flush(options = {}) {
      checkKeys('flush', options, ['sink', 'closeWindows'])
      await drain({ roll: true, sink: options.sink, closeWindows: options.closeWindows === true })
    },
    idle: () => drain({}),
    settle: (options) => drain({ asked: 0, ...options }),
    async stop(options = {}) {
      checkKeys('stop', options, ['timeout'])
      stopping ??= stop(parseDuration('stop: timeout', options.timeout ?? '30s'))
      await stopping
    },
    abandon: () => end(),
    pause: (options = {}) => setPaused('pause', options, true),
    resume: (options = {}) => setPaused('resume', options, false),
    store(table) {
      const lookup = lookupOf(plan, table)
      return { get: (key) => whileRunning(({ supervisor }) => readRow(supervisor, lookup, key)) as Promise<never> }
    },
    observe(stream) {
      const edge = stream?.[INTERNAL]?.edge
      if (!edge || !plan.nodes.includes(edge.node))
        throw badOption('observe: the argument', `a stream of "${plan.name}"`, stream)
      return new Observable((subscriber) => {
        const observers = report.observersOf(edge)
        const observer: Observer = (records) => {
          for (const record of records) subscriber.next(record as never)
        }
        observers.add(observer)
        ended$.subscribe(subscriber)
        return () => observers.delete(observer)
      })
    },
    status: () => statusOf({ app, layout: layout(), supervisor: plant?.supervisor, paused, phase, startedAt }),
    outline: () => outline(plan, layout()),
  }
}
