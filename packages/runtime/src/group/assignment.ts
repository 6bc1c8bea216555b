// What the members of the app's group tell each other, and how the leader places the tasks. The group only places them:
// who may commit for a task is settled in task/protocol.ts.
import {
  type Assignment as GroupAssignment,
  type Layout,
  MillraceError,
  placeOf,
  type TaskSpec,
  type TopicPartition,
} from '@millrace/core'
import { operatorsOf } from '../operators/task-state.ts'

export const GROUP_FORMAT = 2

/** What a process tells the group's leader. */
export interface Subscription {
  readonly version: number
  /** The fingerprint of its topology. */
  readonly program: string
  readonly address: string
  readonly running: readonly string[]
  /** The tasks whose state it has on disk, and those of them whose state it has up to date. */
  readonly held: readonly string[]
  readonly warm: readonly string[]
}

/** What the leader tells each process. */
export interface Assignment {
  readonly version: number
  readonly program: string
  readonly tasks: readonly string[]
  /** Those of its tasks that a live process is still running, and is about to release. */
  readonly handover: readonly string[]
  /** The tasks whose state it is to keep a copy of. */
  readonly standby: readonly string[]
  readonly others: readonly { readonly address: string; readonly tasks: readonly string[] }[]
}

export const NOTHING_ASSIGNED: Assignment = {
  version: GROUP_FORMAT,
  program: '',
  tasks: [],
  handover: [],
  standby: [],
  others: [],
}

/** What a member of another version says has another `program`, or none. */
export function parseGroupData<T>(group: string, data: string): T {
  const content = data.startsWith('{') ? JSON.parse(data) : undefined
  if (content?.version <= GROUP_FORMAT) return content
  if (content?.version > GROUP_FORMAT) {
    const reason = `the group "${group}" has a member that speaks format ${content.version}, and this version of millrace reads format ${GROUP_FORMAT}. Upgrade millrace.`
    throw new MillraceError('MR_FORMAT_VERSION', reason)
  }
  throw new MillraceError(
    'MR_GROUP_ACTIVE',
    `the group "${group}" has a member that is not millrace. Stop it, or give the app another name.`,
  )
}

/** The changelogs that a task has a partition of. */
const changelogsOf = (layout: Layout, task: TaskSpec): string[] =>
  operatorsOf(layout, task).flatMap((node) => layout.changelogOf(node) ?? [])

export function heldTasks(layout: Layout, copies: readonly TopicPartition[]): string[] {
  const held = new Set(copies.map(placeOf))
  const holds = (task: TaskSpec) =>
    changelogsOf(layout, task).some((topic) => held.has(placeOf({ topic, partition: task.partition })))
  return layout.tasks.filter(holds).map(({ id }) => id)
}

interface Member {
  readonly id: string
  readonly address: string
  readonly has: Record<'running' | 'held' | 'warm', ReadonlySet<string>>
  /** How many tasks it would have in an even spread. */
  load: number
  readonly tasks: TaskSpec[]
  readonly standby: string[]
}

/** Spreads a stage evenly. Within that, a task stays where it runs, or else goes where its state is. */
function spread(tasks: readonly TaskSpec[], members: readonly Member[], stateful: boolean): Map<TaskSpec, Member> {
  const targets = new Map<TaskSpec, Member>()
  const open = new Set(tasks)
  const each = Math.floor(open.size / members.length)
  let extra = open.size % members.length
  const taken = new Map(members.map((member) => [member, 0]))
  const fill = (wants: (member: Member, id: string) => boolean) => {
    for (const member of members.toSorted((a, b) => a.load - b.load)) {
      for (const task of open) {
        const count = taken.get(member)!
        if (count > each || (count === each && extra === 0)) break
        if (!wants(member, task.id)) continue
        if (count === each) extra--
        taken.set(member, count + 1)
        member.load++
        targets.set(task, member)
        open.delete(task)
      }
    }
  }
  // A lone task without state moves to even out the whole; anything more would cost more than it gains.
  const least = Math.min(...members.map(({ load }) => load))
  const crowded = ({ load }: Member) => !stateful && each === 0 && load > least + 1
  fill((member, id) => member.has.running.has(id) && !crowded(member))
  fill(({ has }, id) => has.warm.has(id))
  fill(({ has }, id) => has.held.has(id))
  fill(() => true)
  return targets
}

/** A task with state moves only to a process that has caught up on it. Until then it stays, or goes to one that has. */
function runnerOf({ id }: TaskSpec, target: Member, members: readonly Member[]): Member {
  const { running, warm, held } = target.has
  if (running.has(id) || warm.has(id)) return target
  const standby = held.has(id) ? undefined : members.find(({ has }) => has.warm.has(id))
  return members.find(({ has }) => has.running.has(id)) ?? standby ?? target
}

/** Members of another `program` are given nothing. Each task with state gets `replicas` standbys, where there are members enough. */
export function assign(
  layout: Layout,
  program: string,
  subscriptions: ReadonlyMap<string, Subscription>,
  replicas: number,
): Map<string, GroupAssignment> {
  const members = [...subscriptions]
    .filter(([, subscription]) => subscription.program === program)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([id, { address, running, held, warm }]): Member => {
      const has = { running: new Set(running), held: new Set(held), warm: new Set(warm) }
      return { id, address, has, load: 0, tasks: [], standby: [] }
    })
  for (const stage of members.length > 0 ? layout.stages : []) {
    const tasks = layout.tasks.filter((task) => task.stage === stage)
    const hasState = (task: TaskSpec) => changelogsOf(layout, task).length > 0
    for (const [task, target] of spread(tasks, members, tasks.some(hasState))) {
      const runner = hasState(task) ? runnerOf(task, target, members) : target
      runner.tasks.push(task)
      if (!hasState(task)) continue
      const rank = (member: Member) =>
        member === target ? -2 : member.has.warm.has(task.id) ? -1 : member.standby.length
      const candidates = members.filter((member) => member !== runner).sort((a, b) => rank(a) - rank(b))
      for (const member of candidates.slice(0, Math.max(replicas, Number(runner !== target))))
        member.standby.push(task.id)
    }
  }

  const idsOf = (tasks: readonly TaskSpec[]) => tasks.map(({ id }) => id)
  function assignmentOf(member: Member | undefined): GroupAssignment {
    const others = members.filter((other) => other !== member)
    const tasks = idsOf(member?.tasks ?? [])
    const assignment: Assignment = {
      version: GROUP_FORMAT,
      program,
      tasks,
      handover: tasks.filter((id) => others.some(({ has }) => has.running.has(id))),
      standby: member?.standby ?? [],
      others: others.map(({ address, tasks }) => ({ address, tasks: idsOf(tasks) })),
    }
    // Lag tools are shown the partitions whose offsets are in the app's own group.
    const partitions = member?.tasks.flatMap(({ stage, inputs }) => (stage.kind === 'processing' ? inputs : [])) ?? []
    return { partitions, data: JSON.stringify(assignment) }
  }
  return new Map([...subscriptions.keys()].map((id) => [id, assignmentOf(members.find((member) => member.id === id))]))
}
