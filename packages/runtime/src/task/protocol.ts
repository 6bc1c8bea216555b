// The commit protocol.
//
// The tasks of a process commit together, in the transactions of a session. A session has a transactional id that is
// never used again, and each task's checkpoint names the session that owns it. Whoever wants a task fences that session
// first. So nothing here trusts the consumer group: two processes may both believe that a task is theirs, and one of
// them is wrong at no cost.
//
// After a commit that failed in any way, nobody knows whether it took effect, and nobody guesses. The session ends, its
// tasks are dropped with all that they hold in memory, and they fail over as they would to another process.
import { hasCode, MillraceError, names, type Outbox, type Position, placeOf, retry, type Writer } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { abortable, batched, controller, type Deferred, deferred } from '../base/waiting.ts'
import { claimLock, fence, pauseFor } from '../checkpoint/fencing.ts'
import type { Checkpoint, Progress } from '../checkpoint/format.ts'
import { MANIFEST_KEY, type Manifest } from '../checkpoint/manifest.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import { GroupMirror } from './group-mirror.ts'

/** Finds the offset after the last record that a commit wrote to a partition. */
export type Written = (topic: string, partition: number) => Position | undefined

/** All that becomes durable together for one task. */
export interface Commit {
  readonly task: string
  /** Results, changelog entries and dead letters. */
  readonly outboxes: Iterable<Outbox>
  /** Without it, the records are not covered by a checkpoint, and so are written at least once. */
  readonly progress?: Progress | undefined
  /** It gives the task up. */
  readonly release?: Pick<Checkpoint, 'reserved'> | undefined
  /** The consumer group in which lag tools are to find its positions. */
  readonly group?: string | undefined
  /** How many input records it covers. */
  readonly read?: number | undefined
}

/** A task that has something to commit. It is asked for it as the next transaction begins. */
export type Sealer = () => void

const QUIET_INTERVALS = 5

/** A transactional id, and the tasks that commit under it. It ends with its first failure. */
export class Session {
  /** Aborts with the reason when the session ends. */
  readonly signal: AbortSignal
  private readonly blocked = new Set<unknown>()
  private readonly life: AbortController
  private readonly mirror: GroupMirror
  private readonly sealers = new Set<Sealer>()
  private queue: { readonly commit: Commit; readonly done: Deferred<Written> }[] = []
  private state: 'ready' | 'gathering' | 'committing' = 'ready'
  private hurried = false
  /** When the present run of closing windows began, and when one closed last. */
  private readonly closings = { first: -Infinity, last: -Infinity }
  private intervalEnd = -Infinity
  /** Set while the commit interval runs. */
  private cancelInterval: (() => void) | undefined

  constructor(
    private readonly env: Env,
    private readonly checkpoints: CheckpointStore,
    readonly id: string,
    private readonly writer: Writer,
  ) {
    this.life = controller(env.signal)
    this.signal = this.life.signal
    this.mirror = new GroupMirror(env.clock, this.signal, () => this.schedule())
    this.signal.addEventListener('abort', () => {
      this.cancelInterval?.()
      for (const { done } of this.queue.splice(0)) done.reject(this.signal.reason)
    })
  }

  /** Has `sealer` called when the next transaction begins, so that the task can seal as late as possible. */
  enlist(sealer: Sealer): void {
    this.sealers.add(sealer)
    this.schedule()
  }

  /** Resolves once the commit is durable. The commits of one task become so in the order in which they were sent. */
  send(commit: Commit): Promise<Written> {
    const done = deferred<Written>()
    if (this.signal.aborted) done.reject(this.signal.reason)
    else this.queue.push({ commit, done })
    this.schedule()
    return done.promise
  }

  /** Begins the next transaction without waiting for the commit interval. Positions are mirrored in it. */
  hurry(): void {
    this.hurried = true
    this.schedule()
  }

  /**
   * Windows have closed, and their results have waited for the watermark already. So they do not wait for the interval
   * too, unless windows close all the time.
   */
  windowsClosed(): void {
    const { clock, settings } = this.env
    const now = clock.now()
    if (now - this.closings.last > QUIET_INTERVALS * settings.commitInterval) this.closings.first = now
    this.closings.last = now
    if (now - this.closings.first < settings.commitInterval) this.hurry()
  }

  /** While any task is waiting for the others' commits, those do not wait for the interval. */
  awaitedBy(task: unknown, waits: boolean): void {
    if (!waits) return void this.blocked.delete(task)
    this.blocked.add(task)
    this.schedule()
  }

  /** Resolves once all that a task has sent is durable. */
  async settled(task: string): Promise<void> {
    const last = this.queue.findLast(({ commit }) => commit.task === task)
    if (last) this.hurry()
    await last?.done.promise
  }

  end(reason: unknown): void {
    this.life.abort(reason)
  }

  private schedule(): void {
    if (this.state !== 'ready' || this.signal.aborted) return
    if (this.queue.length + this.sealers.size === 0 && !this.mirror.isDue) return
    if (this.cancelInterval && !this.hurried && this.blocked.size === 0) return
    this.state = 'gathering'
    // Tasks that became ready at the same moment join it.
    void this.env.clock.yield().then(() => this.transact().catch((error) => this.end(error)))
  }

  /** Timers fire a little late, which must not add up: under steady traffic, an interval begins where the last ended. */
  private beginInterval(): void {
    const { clock, settings } = this.env
    const late = clock.now() - this.intervalEnd
    const ms = settings.commitInterval - (late > 0 && late < settings.commitInterval / 10 ? late : 0)
    this.intervalEnd = clock.now() + ms
    this.cancelInterval?.()
    this.cancelInterval = clock.timer(ms, () => {
      this.cancelInterval = undefined
      this.schedule()
    })
  }

  /** One transaction for all that is ready. */
  private async transact(): Promise<void> {
    const { clock, log, settings } = this.env
    if (this.signal.aborted) return
    this.beginInterval()

    // 1. The tasks get what has just arrived. Then each that is between two batches seals what it has, and one that is
    //    not joins a later transaction.
    if (log.pollNow && this.sealers.size > 0 && !this.hurried && this.blocked.size === 0) {
      await log.pollNow(settings.commitInterval)
      await clock.yield()
      if (this.signal.aborted) return
    }
    const sealers = [...this.sealers]
    this.sealers.clear()
    for (const sealer of sealers) sealer()
    const { queue, hurried } = this
    this.state = 'committing'
    this.hurried = false

    // 2. The checkpoints name this session as their owner, unless they release their task.
    const commits = queue.map(({ commit }) => commit)
    const checkpoints = new Map<string, Checkpoint>()
    for (const { task, progress, release } of commits) {
      if (progress) checkpoints.set(task, { log: log.id, ...progress, ...(release ?? { owner: this.id }) })
    }
    const last = log.outbox()
    for (const [task, checkpoint] of checkpoints) this.checkpoints.write(last, task, checkpoint)

    // 3. Records, checkpoints and the groups' offsets become visible together, or not at all.
    const offsets = this.mirror.offsetsFor(commits, hurried)
    const isEmpty = commits.length + offsets.length === 0
    const written = isEmpty
      ? []
      : await abortable(this.writer.commit({ outboxes: outboxesOf(commits, last), offsets, wantsEpoch }), this.signal)

    // 4. Only now may anything outside the log follow, such as a local copy of state.
    this.checkpoints.committed(checkpoints, written)
    const ends = new Map(written.map((end) => [placeOf(end), end]))
    for (const { done } of this.queue.splice(0, commits.length))
      done.resolve((topic, partition) => ends.get(placeOf({ topic, partition })))
    this.state = 'ready'
    this.schedule()
  }
}

/** Only a changelog's end is kept, and checked for truncation later. */
const wantsEpoch = (topic: string) => topic.endsWith('-changelog')

function* outboxesOf(commits: readonly Commit[], last: Outbox): Iterable<Outbox> {
  for (const { outboxes } of commits) for (const outbox of outboxes) if (outbox.count > 0) yield outbox
  if (last.count > 0) yield last
}

/** Sinks have a session of their own, so that a large window for a topic does not hold up the processing tasks. */
export type SessionKind = 'processing' | 'sink'

interface Claim {
  readonly task: string
  readonly session: Session
  readonly manifest: string
  readonly signal: AbortSignal
}

/** Which tasks this process owns, and how it comes to own one. */
export class Ownership {
  private readonly sessions = new Map<SessionKind, Promise<Session>>()
  private readonly owned = new Map<string, Session>()
  /** The claims that are being made, and those that wait for their turn. */
  private readonly wanted = new Set<Claim>()

  constructor(
    private readonly env: Env,
    private readonly checkpoints: CheckpointStore,
  ) {
    // An idle task commits nothing, so this may be the only sign that its session has been fenced.
    checkpoints.listeners.add((keys, written) => {
      for (const task of written ? [] : keys) {
        const session = this.owned.get(task)
        if (session && checkpoints.checkpoint(task)?.owner !== session.id) session.end(fenced(task))
      }
    })
  }

  /** Failover. On return, the task's checkpoint can be changed only through the session that it gives. */
  async take(task: string, kind: SessionKind, manifest: Manifest, signal: AbortSignal): Promise<Session> {
    const session = await abortable(this.sessionFor(kind), signal)
    // A task that this session dropped is still its own, but its last commit may be under way.
    if (this.owned.get(task) === session) await abortable(session.settled(task), signal)
    else {
      const claim = { task, session, manifest: manifest.id, signal }
      this.wanted.add(claim)
      await abortable(this.claim([claim]), signal).finally(() => this.wanted.delete(claim))
    }
    this.checkManifest(manifest.id)
    if (this.owned.get(task) !== session || session.signal.aborted) throw fenced(task)
    return session
  }

  owns(task: string): boolean {
    return this.owned.get(task)?.signal.aborted === false
  }

  /** Gives a task up, so that its next owner need not fence the session and the other tasks in it. */
  async release(task: string, reserved: Checkpoint['reserved']): Promise<void> {
    const session = this.owned.get(task)
    if (!session) return
    await session.settled(task)
    const { owner, ...progress } = this.checkpoints.checkpoint(task)!
    this.owned.delete(task)
    if (owner !== session.id) return
    const sent = session.send({ task, outboxes: [], progress, release: { reserved } })
    session.hurry()
    await sent
  }

  /** Ends the sessions, as when a deployment has fenced them. */
  endSessions(): void {
    for (const [task, session] of this.owned) session.end(fenced(task))
  }

  /** Tasks that are wanted at the same moment are claimed together. */
  private readonly claim = batched(async (claims: readonly Claim[]) => {
    const { env, checkpoints } = this
    const attempt = async () => {
      // 1. Take the app's lock. A rival that is claiming tasks, or deploying, can no longer commit under it.
      const lock = await claimLock(env)

      // 2. Fence the owners, and read the checkpoints to their end. Those of the wanted tasks can then no longer change.
      //    The owners of the tasks that are next in turn are fenced too, since their open transactions would hide the end.
      const isLive = ({ signal, session }: Claim) => !signal.aborted && !session.signal.aborted
      const wanted = claims.filter(isLive)
      const rivals = () =>
        [...wanted, ...[...this.wanted].filter(isLive)].flatMap(({ task, session }) => {
          const owner = checkpoints.checkpoint(task)?.owner
          return owner === undefined || owner === session.id ? [] : [owner]
        })
      await fence(env, checkpoints, rivals)

      // 3. Under the lock, commit the same checkpoints with the new owner. That fails if anybody has taken the lock since.
      const current = checkpoints.read<Manifest>(MANIFEST_KEY)?.id
      const granted = wanted.filter(({ manifest }) => manifest === current)
      const claimed = new Map<string, Checkpoint>()
      const outbox = env.log.outbox()
      for (const { task, session } of granted) {
        const { reserved: _, ...checkpoint } = checkpoints.checkpoint(task) ?? { log: env.log.id, inputs: [] }
        claimed.set(task, { ...checkpoint, sends: stillIdle(checkpoint), owner: session.id })
        checkpoints.write(outbox, task, claimed.get(task)!)
      }
      if (granted.length > 0) checkpoints.committed(claimed, await lock.commit({ outboxes: [outbox] }))
      for (const { task, session } of granted) this.owned.set(task, session)
    }
    const lostLock = (error: unknown) => hasCode(error, 'MR_FENCED')
    await retry(attempt, { clock: env.retryClock, signal: env.signal, retries: lostLock, pause: pauseFor(env) })
    return claims
  })

  private checkManifest(id: string): void {
    if (this.checkpoints.read<Manifest>(MANIFEST_KEY)?.id === id) return
    throw new MillraceError('MR_PLAN_CHANGED', `"${this.env.plan.name}" has been deployed anew.`, { retryable: true })
  }

  private async sessionFor(kind: SessionKind): Promise<Session> {
    const { env, checkpoints, sessions } = this
    const open = async () => {
      const id = `session/${env.token()}`
      return new Session(env, checkpoints, id, await env.log.claim(names.transaction(env.plan, id)))
    }
    for (;;) {
      const opening = sessions.get(kind) ?? open()
      sessions.set(kind, opening)
      const forget = () => sessions.get(kind) === opening && sessions.delete(kind)
      opening.catch(forget)
      const session = await opening
      if (!session.signal.aborted || env.signal.aborted) return session
      forget()
    }
  }
}

/** A custom source starts afresh with its new owner, so nothing says that it is still idle. */
function stillIdle({ sends, sources }: Progress): Progress['sends'] {
  if (!sends || !sources?.length) return sends
  return Object.fromEntries(Object.entries(sends).map(([topic, { watermark }]) => [topic, { watermark, busy: true }]))
}

const fenced = (task: string) => new MillraceError('MR_FENCED', `Another owner has taken ${task}.`, { retryable: true })
