import { hasCode, isRetryable, type Layout, MillraceError, names, sleep } from '@millrace/core'
import type { App, Deployment } from '../context.ts'
import { describeError } from '../report.ts'
import { checkEdit } from './edits.ts'
import { fingerprintOf, MANIFEST_KEY, type Manifest, manifestOf, RESET_KEY, shapeOf } from './manifest.ts'
import { bookkeeping, changelogsOf, checkWidths, provision } from './provision.ts'
import { type Survey, survey, topicSinks } from './survey.ts'

const POLL = 250

/** Checks the plan against the log and the sinks, and makes ready all that its tasks need. */
export async function deploy(app: App): Promise<Deployment> {
  const { plan, host, report } = app
  const own = bookkeeping(plan)
  const checks = plan.nodes.map((node) =>
    node.kind === 'sink' && node.sink.kind !== 'topic' ? node.sink : node.kind === 'source' ? node.source : undefined,
  )
  const [found] = await Promise.all([
    survey(plan, host.log, [...changelogsOf(plan), ...own.map(({ name }) => name)]),
    checkTakeover(app),
    ...checks.map((each) => checkOutside(app, () => each?.check?.())),
  ])
  const { layout } = found
  for (const warning of layout.warnings) report.warn('MR_TOPOLOGY', warning)
  warnOfLookalikes(app, found)
  checkWidths(found)
  await openSerdes(layout)
  const missing = own.filter(({ name }) => !found.topics.has(name))
  if (missing.length > 0) await host.log.createTopics(missing)
  const why = 'this version has other state, sinks or sources, and cannot run beside them'
  const manifest = await agree(app, layout, why)
  return { layout, manifest, topics: await provision(app, found, true) }
}

/** The deployment for the topics as they are now, or the same one if nothing that matters has changed. */
export async function rediscover(app: App, current: Deployment): Promise<Deployment> {
  const found = await survey(app.plan, app.host.log, changelogsOf(app.plan))
  warnOfLookalikes(app, found)
  const differs = [...found.topics].some(([name, { id, partitions }]) => {
    const known = current.topics.get(name)
    return known?.id !== id || known.partitions !== partitions
  })
  const own = bookkeeping(app.plan).map(({ name }) => name)
  const gone = [...current.topics.keys()].filter((name) => !found.topics.has(name) && !own.includes(name))
  if (!differs && gone.length === 0) return current
  checkWidths(found)
  const { layout } = found
  const lost = [...changelogsOf(app.plan), ...layout.links.map(({ topic }) => topic)].find((name) =>
    gone.includes(name),
  )
  if (lost)
    throw new MillraceError('MR_TOPIC_MISSING', `the internal topic "${lost}" has been deleted. Run millrace reset.`)
  const why = 'an input has more partitions, and the repartition that it now needs is made at the next start'
  const same = fingerprintOf(shapeOf(layout)) === current.manifest.fingerprint
  const manifest = same ? current.manifest : await agree(app, layout, why)
  return { layout, manifest, topics: await provision(app, found, false) }
}

function warnOfLookalikes({ plan, report }: App, { lookalikes }: Survey): void {
  for (const name of lookalikes) {
    const message = `A pattern matches "${name}", which is not read, since it is named like an internal topic of "${plan.name}". If it is input, read it by its name.`
    report.warn('MR_TOPOLOGY', message)
  }
}

/**
 * A server that is away refuses a lone start, since its address may be wrong. It does not keep a process from joining a
 * running app, whose other stages need that process: the tasks concerned wait for the server, as the others' do.
 */
async function checkOutside({ plan, host, report }: App, check: () => unknown): Promise<void> {
  try {
    await check()
  } catch (error) {
    if (!isRetryable(error) || (await host.log.groupMembers(plan.name)).length === 0) throw error
    const { code, message } = describeError(error)
    report.warn(code, `Joining "${plan.name}" though a server is away: ${message}`)
  }
}

async function checkTakeover({ plan, host }: App): Promise<void> {
  const group = plan.settings.takeOverGroup
  const members = group === undefined ? [] : await host.log.groupMembers(group)
  if (members.length === 0) return
  const reason = `the group "${group}" still has members (${members.join(', ')}). Stop or delete that connector first; pausing it is not enough.`
  throw new MillraceError('MR_GROUP_ACTIVE', reason)
}

async function openSerdes({ plan, links }: Layout): Promise<void> {
  for (const { sink } of topicSinks(plan)) {
    for (const part of ['key', 'value'] as const) await sink[part].open?.({ topic: sink.topic, part })
  }
  for (const { placement } of links)
    await placement?.keysOf?.serde.open?.({ topic: placement.keysOf.topic, part: 'key' })
}

/** Fences every task that has ever committed, and those of `layout`, so that the checkpoints can no longer change. */
export async function fenceAll(app: App, layout: Layout): Promise<void> {
  const { plan, host, checkpoints } = app
  const ids = new Set([...checkpoints.keys().filter((key) => key.includes('/')), ...layout.tasks.map(({ id }) => id)])
  await Promise.all([...ids].map((id) => host.log.claim(names.transaction(plan, id))))
  await checkpoints.sync()
}

/** Waits out the session of a process that was killed. False if `settled` says so first. */
export async function awaitNoMembers(app: App, why: string, settled: () => Promise<boolean>): Promise<boolean> {
  const { plan, host, patience, signal } = app
  for (let waited = 0; ; waited += POLL) {
    const members = await host.log.groupMembers(plan.name)
    if (members.length === 0) return true
    if (await settled()) return false
    if (waited > host.settings.sessionTimeout * 1.5) {
      throw new MillraceError(
        'MR_APP_RUNNING',
        `${members.length} process(es) of "${plan.name}" are running. Stop them first: ${why}.`,
      )
    }
    await sleep(patience, POLL, signal)
    signal.throwIfAborted()
  }
}

function checkNoReset({ checkpoints }: App): void {
  const key = checkpoints.keys().find((each) => each.split(' ')[0] === RESET_KEY)
  if (key === undefined) return
  const reason = `a reset is under way or did not finish, so positions and state may not match. Run millrace ${key.replace(' ', ' --sink ')} again.`
  throw new MillraceError('MR_RESET', reason)
}

/** The manifest of this plan: the one in the log, or a new one if the edit from that is safe. `why` says why they differ. */
async function agree(app: App, layout: Layout, why: string): Promise<Manifest> {
  const { plan, host, checkpoints } = app
  const shape = shapeOf(layout)
  const stored = () => checkpoints.read<Manifest>(MANIFEST_KEY)
  const fits = () => stored()?.fingerprint === fingerprintOf(shape)
  const skimmed = async () => {
    await checkpoints.skim()
    checkNoReset(app)
    return fits()
  }
  while (!(await skimmed())) {
    if (stored() && !(await awaitNoMembers(app, why, skimmed))) break
    const writer = await host.log.claim(names.transaction(plan, MANIFEST_KEY))
    if (await skimmed()) break
    if (stored()) await fenceAll(app, layout)
    else await checkpoints.sync()
    if (fits()) break
    const old = stored()
    const leftovers = old ? await checkEdit(app, old, shape) : { topics: [], sinks: [] }
    const outbox = host.log.outbox()
    const now = host.clock.now()
    for (const key of checkpoints.keys()) {
      if (leftovers.sinks.some((sink) => key.startsWith(`sink/${sink}/`))) checkpoints.write(outbox, key, null, now)
      if (!key.startsWith('stage/')) continue
      const checkpoint = checkpoints.read(key)!
      const inputs = checkpoint.inputs.filter(({ topic }) => !leftovers.topics.includes(topic))
      const operators = checkpoint.operators?.filter(({ name }) => shape.states.some((state) => state.name === name))
      if (inputs.length < checkpoint.inputs.length || operators?.length !== checkpoint.operators?.length)
        checkpoints.write(outbox, key, { ...checkpoint, inputs, operators }, now)
    }
    checkpoints.write(outbox, MANIFEST_KEY, manifestOf(layout, host.token(), old, leftovers.sinks), now)
    try {
      await writer.commit({ outboxes: [outbox] })
      if (leftovers.topics.length > 0) await host.log.deleteTopics(leftovers.topics)
      for (const { name, route } of plan.settings.takeOverGroup === undefined ? (old?.sinks ?? []) : []) {
        if (route !== 'stage' && leftovers.sinks.includes(name))
          await host.log.deleteGroup(names.group(plan, { kind: 'sink', name }))
      }
    } catch (error) {
      // Another process is starting at the same moment.
      if (!hasCode(error, 'MR_FENCED') && !hasCode(error, 'MR_COMMIT_UNKNOWN')) throw error
      await sleep(app.patience, POLL, app.signal)
      await host.log.claim(names.transaction(plan, MANIFEST_KEY))
    }
    await checkpoints.sync()
  }
  return stored()!
}
