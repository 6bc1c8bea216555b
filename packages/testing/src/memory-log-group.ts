import { type Clock, type GroupOffset, type Member, type Membership, MillraceError } from '@millrace/core'
import type { MemoryLink } from './memory-log-link.ts'

/** A consumer group of a `MemoryCluster`. As in Kafka, a rebalance waits for a silent member until its session expires. */
export class MemoryGroup {
  readonly offsets = new Map<string, GroupOffset>()
  /** By instance id. The first is the leader. */
  readonly members = new Map<string, MemoryMembership>()
  rebalancing = false

  constructor(
    readonly name: string,
    readonly clock: Clock,
  ) {}

  join(member: Member, link: MemoryLink, clientId: string): Membership {
    return new MemoryMembership(this, member, link, clientId)
  }

  rebalance(): void {
    this.rebalancing = true
    void Promise.resolve().then(() => this.complete())
  }

  private complete(): void {
    const members = [...this.members.values()]
    if (!this.rebalancing || members.some(({ link }) => link.state !== 'up')) return
    this.rebalancing = false
    let acting = members[0]
    if (!acting) return
    try {
      const subscriptions = new Map<string, string>()
      for (acting of members) subscriptions.set(acting.member.instanceId, acting.member.subscription().data)
      acting = members[0]!
      const assignments = acting.member.assign(subscriptions)
      for (acting of members) {
        if (!acting.ended) acting.member.assigned(assignments.get(acting.member.instanceId)?.data ?? '')
      }
    } catch (error) {
      acting.fail(error as Error)
    }
    for (const each of members) each.answer()
  }
}

class MemoryMembership implements Membership {
  ended = false
  private failure: Error | undefined
  private joinedBefore = false
  private cancelExpiry: (() => void) | undefined
  private readonly confirms: { resolve(): void; reject(error: Error): void }[] = []

  constructor(
    private readonly group: MemoryGroup,
    readonly member: Member,
    readonly link: MemoryLink,
    readonly clientId: string,
  ) {
    link.watchers.add(this.follow)
    this.follow()
  }

  confirm(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.confirms.push({ resolve, reject })
      this.answer()
    })
  }

  rejoin(): void {
    if (this.isMember && !this.ended) this.group.rebalance()
  }

  async leave(): Promise<void> {
    this.end()
    // A request to leave that cannot get through leaves the session to expire.
    if (this.link.state === 'up') this.removeFromGroup()
  }

  fail(error: Error): void {
    if (this.ended) return
    this.failure = error
    this.end()
    this.removeFromGroup()
    this.member.failed(error)
  }

  answer(): void {
    if (!this.ended && (this.link.state !== 'up' || !this.isMember || this.group.rebalancing)) return
    for (const { resolve, reject } of this.confirms.splice(0)) {
      if (this.failure) reject(this.failure)
      else resolve()
    }
  }

  private get isMember(): boolean {
    return this.group.members.get(this.member.instanceId) === this
  }

  private readonly follow = (): void => {
    const { group, member, link } = this
    if (link.state !== 'up') {
      if (this.isMember) this.cancelExpiry ??= group.clock.timer(member.sessionTimeoutMs, () => this.removeFromGroup())
      if (link.state === 'closed') this.end()
      return
    }
    this.stopExpiry()
    const holder = group.members.get(member.instanceId)
    if (holder === this) {
      if (group.rebalancing) group.rebalance()
      this.answer()
    } else if (holder && this.joinedBefore) {
      const reason = `Another process joined the group "${group.name}" as "${member.instanceId}". Give each process its own data folder.`
      this.fail(new MillraceError('MR_INSTANCE_TAKEN', reason))
    } else {
      this.joinedBefore = true
      group.members.set(member.instanceId, this)
      holder?.stopExpiry()
      if (holder && !holder.ended) holder.follow()
      group.rebalance()
    }
  }

  private end(): void {
    this.ended = true
    this.link.watchers.delete(this.follow)
    this.answer()
  }

  private stopExpiry(): void {
    this.cancelExpiry?.()
    this.cancelExpiry = undefined
  }

  private removeFromGroup(): void {
    this.stopExpiry()
    if (!this.isMember) return
    this.group.members.delete(this.member.instanceId)
    this.group.rebalance()
  }
}
