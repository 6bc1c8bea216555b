import { randomUUID } from 'node:crypto'
import { type Clock, type Member, type Membership, MillraceError } from '@millrace/core'
import type { Changes } from './changes.ts'
import type { Heartbeats } from './heartbeats.ts'
import type { LogFolder } from './log-folder.ts'
import type { GroupRow, MemberRow } from './tables.ts'

const NO_GROUP: GroupRow = { generation: 0, seats: [] }
/** A member notices at its own heartbeat that another has died. */
const LONGEST_HEARTBEAT_MS = 400

export interface GroupContext {
  readonly folder: LogFolder
  readonly changes: Changes
  readonly heartbeats: Heartbeats
  readonly clock: Clock
}

/**
 * One member of a group that has no coordinator: each member moves the group's row on. A change of members raises the
 * generation, every member then states its subscription for that generation, and the first assigns.
 */
export class LocalMembership implements Membership {
  private readonly token = randomUUID()
  private readonly confirms: { resolve(): void; reject(error: Error): void }[] = []
  private readonly stopListening: () => void
  private cancelBeat = () => {}
  private joinedBefore = false
  private wantsRebalance = false
  private delivered = 0
  private scheduled = false
  private ended = false
  private failure: Error | undefined

  constructor(
    private readonly group: string,
    private readonly member: Member,
    private readonly context: GroupContext,
  ) {
    this.stopListening = context.changes.listen(this.schedule)
    this.beat()
  }

  confirm(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.confirms.push({ resolve, reject })
      if (this.ended) this.answer()
      else this.schedule()
    })
  }

  rejoin(): void {
    this.wantsRebalance = true
    this.schedule()
  }

  async leave(): Promise<void> {
    this.end()
  }

  private beat(): void {
    const { clock, heartbeats } = this.context
    const interval = Math.min(this.member.sessionTimeoutMs / 4, LONGEST_HEARTBEAT_MS)
    this.cancelBeat = clock.timer(interval, () => this.beat())
    try {
      heartbeats.beat(this.token)
    } catch {
      // The others take over until the disk is back, and commits report it.
    }
    this.schedule()
  }

  /** The member's callbacks never run inside one of its own calls. */
  private readonly schedule = (): void => {
    if (this.scheduled) return
    this.scheduled = true
    queueMicrotask(() => {
      this.scheduled = false
      try {
        while (!this.ended && this.advance());
      } catch (error) {
        this.failure = error as Error
        this.end()
        this.member.failed(this.failure)
      }
    })
  }

  /** Takes this member's next step, and says whether there may be another. */
  private advance(): boolean {
    const { folder, heartbeats } = this.context
    const { member, token } = this
    const row = folder.read(({ groups }) => groups.get(this.group) ?? NO_GROUP)
    const { generation, seats: members } = row
    const holder = members.find(({ instanceId }) => instanceId === member.instanceId)
    if (holder && holder.token !== token && this.joinedBefore) {
      const reason = `Another process joined the group "${this.group}" as "${member.instanceId}". Give each process its own instance id.`
      throw new MillraceError('MR_INSTANCE_TAKEN', reason)
    }
    const others = members.filter((each) => each !== holder && heartbeats.isAlive(each))
    const rebalances = holder?.token !== token || others.length < members.length - 1 || this.wantsRebalance
    if (rebalances || holder.generation < generation) {
      const { instanceId, sessionTimeoutMs } = member
      const next = generation + Number(rebalances)
      this.wantsRebalance = false
      heartbeats.beat(token)
      const { data } = member.subscription()
      const own: MemberRow = { instanceId, token, sessionTimeoutMs, ...heartbeats.self, generation: next, data }
      if (this.replace(row, { generation: next, seats: [...others, own] })) this.joinedBefore = true
      else this.wantsRebalance ||= rebalances
      return true
    }
    if (holder.assignment === undefined) {
      if (holder !== members[0] || members.some((each) => each.generation < generation)) return false
      const assignments = member.assign(new Map(members.map(({ instanceId, data }) => [instanceId, data])))
      const assigned = members.map((each) => ({ ...each, assignment: assignments.get(each.instanceId)?.data ?? '' }))
      this.replace(row, { generation, seats: assigned })
      return true
    }
    if (this.delivered !== generation) {
      this.delivered = generation
      member.assigned(holder.assignment)
      return true
    }
    this.answer()
    return false
  }

  /** Writes `next` unless another member has written first. */
  private replace(seen: GroupRow, next: GroupRow): boolean {
    const { folder, heartbeats, changes } = this.context
    const replaced = folder.write(({ groups }) => {
      if (JSON.stringify(groups.get(this.group) ?? NO_GROUP) !== JSON.stringify(seen)) return false
      groups.putSync(this.group, next)
      return true
    })
    if (!replaced) return false
    for (const { token } of seen.seats) if (!next.seats.some((each) => each.token === token)) heartbeats.forget(token)
    changes.notify()
    return true
  }

  private answer(): void {
    for (const { resolve, reject } of this.confirms.splice(0)) {
      if (this.failure) reject(this.failure)
      else resolve()
    }
  }

  /** A row without a heartbeat is no member. The others clear it away. */
  private end(): void {
    if (this.ended) return
    this.ended = true
    this.cancelBeat()
    this.stopListening()
    this.answer()
    try {
      this.context.heartbeats.forget(this.token)
      this.context.folder.write(() => {})
    } catch {
      // The others notice at their next poll, or when the session runs out.
    }
  }
}
