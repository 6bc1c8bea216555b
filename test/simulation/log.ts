import { type Log, type Member, type Membership, MillraceError, type Writer } from '@millrace/core'
import type { MemoryLog } from '../../packages/testing/src/memory-log.ts'
import type { CommitStep } from '../../packages/testing/src/memory-log-writer.ts'
import type { Life } from './life.ts'
import type { Scenario } from './scenario.ts'

const unavailable = () => new MillraceError('MR_UNAVAILABLE', 'The log did not answer.', { retryable: true })
const unknown = () => new MillraceError('MR_COMMIT_UNKNOWN', 'The log did not answer.', { retryable: true })

/** A writer whose every step is a request of its own. A step that arrives late is still carried out. */
async function claim(life: Life, id: string, lateMarkers: boolean): Promise<Writer> {
  const { cluster, markers } = life.world
  let reached!: (step: { readonly next: CommitStep; readonly proceed: () => void }) => void
  const hook = (next: CommitStep) =>
    next === 'appended' || next === 'ended' ? undefined : new Promise<void>((proceed) => reached({ next, proceed }))
  const writer = await cluster.connect({ hook }).claim(id)
  await markers.written(id)
  const nextStep = () =>
    new Promise<Parameters<typeof reached>[0]>((resolve) => {
      reached = resolve
    })
  let spent = false
  return {
    async commit({ outboxes, offsets }) {
      if (spent) throw unknown()
      spent = true
      const first = nextStep()
      const outcome = writer.commit({ outboxes: [...outboxes], offsets })
      outcome.catch(() => {})
      const begin = await Promise.race([first, outcome as Promise<never>])
      const ending = await life.request(`write ${id}`, 2, unknown, async () => {
        await markers.written(id)
        const next = nextStep()
        begin.proceed()
        return Promise.race([next, outcome as Promise<never>])
      })
      const written = await life.request(`commit ${id}`, 3, unknown, () => {
        if (lateMarkers) markers.delay(id)
        ending.proceed()
        return outcome
      })
      spent = false
      return written
    },
  }
}

/** Members hear of a rebalance at different times, each in order. */
function join(life: Life, groups: MemoryLog, group: string, member: Member): Membership {
  let heard = Promise.resolve()
  const later = (call: () => void) => {
    heard = heard.then(() => new Promise<void>((resolve) => life.timer(life.latency(), resolve))).then(call)
    return heard
  }
  const membership = groups.join(group, {
    instanceId: member.instanceId,
    sessionTimeoutMs: member.sessionTimeoutMs,
    subscription: () => member.subscription(),
    assign: (members) => member.assign(members),
    assigned: (data) => void later(() => member.assigned(data)),
    failed: (error) => void later(() => member.failed(error)),
  })
  return {
    confirm: () => membership.confirm().then(() => later(() => {})),
    rejoin: () => membership.rejoin(),
    leave: () => later(() => {}).then(() => membership.leave()),
  }
}

/** The in-memory log as one process sees it. `groups` is its connection to the coordinator, for heartbeats. */
export function logOf(
  life: Life,
  groups: MemoryLog,
  { smallFetches, lateMarkers }: Pick<Scenario, 'smallFetches' | 'lateMarkers'>,
): Log {
  const { cluster, random } = life.world
  const server = cluster.connect()
  const ask = <T>(what: string, apply: () => Promise<T>, weight = 0.3) => life.request(what, weight, unavailable, apply)
  return {
    id: server.id,
    description: server.description,
    listTopics: () => ask('list topics', () => server.listTopics()),
    describeTopics: (names) => ask('describe topics', () => server.describeTopics(names)),
    createTopics(topics) {
      life.world.repartitioned ||=
        life.world.counts.has('commit') && topics.some(({ name }) => name.endsWith('-repartition'))
      return ask('create topics', () => server.createTopics(topics))
    },
    growTopic: (name, partitions) => ask(`grow ${name}`, () => server.growTopic(name, partitions)),
    configureTopic: (name, config) => ask(`configure ${name}`, () => server.configureTopic(name, config)),
    deleteTopics: (names) => ask('delete topics', () => server.deleteTopics(names)),
    bounds: (partitions) => ask('bounds', () => server.bounds(partitions)),
    ends: (partitions) => ask('ends', () => server.ends(partitions)),
    recentEnds: (partitions) => ask('recent ends', () => server.recentEnds(partitions)),
    diverges: (positions) => ask('diverges', () => server.diverges(positions)),
    offsetAt: (partition, timestamp) => ask('offset at', () => server.offsetAt(partition, timestamp)),
    fetch(from, options) {
      const maxBytes = Math.min(options.maxBytes, smallFetches ? random.pick([300, 1000, 4000]) : Infinity)
      const what = `fetch ${from.topic}[${from.partition}]@${from.offset}`
      return ask(what, () => server.fetch(from, { ...options, maxBytes }), 0.5)
    },
    trim: (positions) => ask('trim', () => server.trim(positions), 1),
    outbox: () => server.outbox(),
    claim: (id) => ask(`claim ${id}`, () => claim(life, id, lateMarkers), 1),
    groupOffsets: (group) => ask('group offsets', () => server.groupOffsets(group)),
    groupMembers: (group) => ask('group members', () => server.groupMembers(group)),
    deleteGroup: (group) => ask('delete group', () => server.deleteGroup(group)),
    join: (group, member) => join(life, groups, group, member),
    close: () => Promise.all([server.close(), groups.close()]).then(() => {}),
  }
}
