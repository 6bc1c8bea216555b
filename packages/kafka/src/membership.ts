import { randomUUID } from 'node:crypto'
import { type Member, type Membership, reasonOf } from '@millrace/core'
import type { Cluster, Coordinated } from './cluster.ts'
import type { Connection } from './network/connection.ts'
import { closedError } from './network/failures.ts'
import {
  decodeAssignment,
  decodeSubscription,
  encodeAssignment,
  encodeSubscription,
} from './protocol/consumer-protocol.ts'
import { Code } from './protocol/error-codes.ts'
import { Heartbeat, JoinGroup, LeaveGroup, SyncGroup } from './protocol/group-apis.ts'
import { check, isRefusal, type Purpose } from './protocol/refusal.ts'
import { isRetriable } from './retry.ts'

/** Members learn of a rebalance by their heartbeats, so this bounds how long one takes. */
const LONGEST_HEARTBEAT_MS = 400
/** A member that cannot say goodbye in this time is dropped when its session ends. */
const LEAVE_MS = 3000
const OUTAGE_WARNING_MS = 5000
const OUT_OF_DATE = [
  Code.REBALANCE_IN_PROGRESS,
  Code.ILLEGAL_GENERATION,
  Code.UNKNOWN_MEMBER_ID,
  Code.MEMBER_ID_REQUIRED,
]

/** A static member of a classic consumer group. It joins and beats on a timer and a connection of its own. */
export class KafkaMembership implements Membership {
  readonly #connectionName = `group ${randomUUID()}`
  readonly #coordinated: Coordinated
  readonly #purpose: Purpose
  #memberId = ''
  #generation = -1
  #mustJoin = true
  #joinSent = false
  #ended: Error | undefined
  #leaving: Promise<void> | undefined
  #confirmations: Array<{ resolve(): void; reject(error: Error): void }> = []
  #wake = () => {}
  readonly #onClose = () => this.#end(closedError())

  constructor(
    private readonly cluster: Cluster,
    private readonly group: string,
    private readonly member: Member,
  ) {
    this.#coordinated = { kind: 'group', key: group, operation: 'READ' }
    this.#purpose = { to: `keep this process in the group "${group}"`, group: ['READ', group] }
    cluster.closed.addEventListener('abort', this.#onClose)
    // The member is first called when its owner holds this object.
    Promise.resolve()
      .then(() => this.#run())
      .catch((error) => {
        if (this.#ended) return
        this.#end(error)
        member.failed(error)
      })
  }

  confirm(): Promise<void> {
    if (this.#ended) return Promise.reject(this.#ended)
    return new Promise((resolve, reject) => {
      this.#confirmations.push({ resolve, reject })
      this.#wake()
    })
  }

  rejoin(): void {
    this.#mustJoin = true
    this.#wake()
  }

  leave(): Promise<void> {
    this.#leaving ??= this.#leave()
    return this.#leaving
  }

  async #run(): Promise<void> {
    const { cluster } = this
    let warned = false
    while (!this.#ended) {
      try {
        await cluster.retry(() => this.#step(), OUTAGE_WARNING_MS)
        warned = false
        if (!this.#mustJoin && this.#confirmations.length === 0) await this.#rest()
      } catch (error) {
        if (this.#ended || !isRetriable(error)) throw error
        if (!warned) cluster.settings.logger.warn({ group: this.group, code: error.code }, error.reason)
        warned = true
        await this.#rest()
      }
    }
  }

  /** Joins the group, or sends one heartbeat. */
  async #step(): Promise<void> {
    if (this.#ended) return
    try {
      await this.cluster.atCoordinator(this.#coordinated, async (address) => {
        if (this.#ended) return
        const connection = this.cluster.pool.dedicated(address, this.#connectionName)
        await (this.#mustJoin ? this.#join(connection) : this.#beat(connection))
      })
    } catch (error) {
      if (isRefusal(error, Code.UNKNOWN_MEMBER_ID)) this.#memberId = ''
      if (isRefusal(error, ...OUT_OF_DATE)) this.#mustJoin = true
      throw error
    }
  }

  async #join(connection: Connection): Promise<void> {
    const { group, member } = this
    const { sessionTimeoutMs } = member
    const rebalanceTimeoutMs = Math.max(3 * sessionTimeoutMs, 30_000)
    // The new id also makes the subscription differ, without which a follower's join starts no rebalance.
    const joinId = randomUUID()
    this.#mustJoin = false
    let current = false
    try {
      const { topics, data } = member.subscription()
      const protocols = [{ name: 'millrace', subscription: encodeSubscription(topics, { joinId, data }) }]
      const request = { ...this.#identity(), sessionTimeoutMs, rebalanceTimeoutMs, protocolType: 'consumer', protocols }
      this.#joinSent = true
      const joined = await connection.call(JoinGroup, request, rebalanceTimeoutMs)
      if (joined.error === 0 || joined.error === Code.MEMBER_ID_REQUIRED) this.#memberId = joined.memberId
      check(joined.error, { ...this.#purpose, to: `let this process join the group "${group}"` })
      this.#generation = joined.generation
      const assignments = joined.leader === joined.memberId ? this.#assign(joined.members) : []
      const synced = await connection.call(SyncGroup, { ...this.#identity(), assignments }, sessionTimeoutMs)
      check(synced.error, this.#purpose)
      // A restart is handed its predecessor's assignment with no rebalance, whatever has changed since.
      const note = decodeAssignment(synced.assignment)
      current = note === undefined || note.joinId === joinId
      if (current && !this.#ended) member.assigned(note?.data ?? '')
    } finally {
      if (!current) this.#mustJoin = true
    }
  }

  #assign(members: ReadonlyArray<{ readonly memberId: string; readonly subscription: Buffer }>) {
    const notes = new Map(members.map(({ memberId, subscription }) => [memberId, decodeSubscription(subscription)]))
    const shares = this.member.assign(new Map([...notes].map(([memberId, { data }]) => [memberId, data])))
    return [...notes].map(([memberId, { joinId }]) => {
      const { partitions = [], data = '' } = shares.get(memberId) ?? {}
      return { memberId, assignment: encodeAssignment(partitions, { joinId, data }) }
    })
  }

  async #beat(connection: Connection): Promise<void> {
    const asked = this.#confirmations.length
    check((await connection.call(Heartbeat, this.#identity())).error, this.#purpose)
    if (!this.#mustJoin) for (const { resolve } of this.#confirmations.splice(0, asked)) resolve()
  }

  #rest(): Promise<void> {
    if (this.#ended) return Promise.resolve()
    return new Promise((resolve) => {
      const interval = Math.min(this.member.sessionTimeoutMs / 5, LONGEST_HEARTBEAT_MS)
      const cancel = this.cluster.settings.clock.timer(interval, resolve)
      this.#wake = () => {
        cancel()
        resolve()
      }
    })
  }

  async #leave(): Promise<void> {
    // The instance id of a member that was replaced now stands for its successor.
    const replaced = isRefusal(this.#ended, Code.FENCED_INSTANCE_ID)
    this.#end(closedError())
    if (replaced || !this.#joinSent || this.cluster.closed.aborted) return
    const { cluster, group } = this
    const request = { group, members: [this.#identity()] }
    const send = async (connection: Connection) =>
      check((await connection.call(LeaveGroup, request)).error, this.#purpose)
    await new Promise<void>((resolve) => {
      const cancel = cluster.settings.clock.timer(LEAVE_MS, resolve)
      void cluster
        .withCoordinator(this.#coordinated, send, LEAVE_MS)
        .catch((error) => cluster.settings.logger.debug({ group }, `Could not leave the group: ${reasonOf(error)}`))
        .then(cancel)
        .then(resolve)
    })
  }

  #identity() {
    return {
      group: this.group,
      generation: this.#generation,
      memberId: this.#memberId,
      instanceId: this.member.instanceId,
    }
  }

  #end(reason: Error): void {
    this.#ended ??= reason
    this.cluster.closed.removeEventListener('abort', this.#onClose)
    this.cluster.pool.closeDedicated(this.#connectionName)
    this.#wake()
    for (const { reject } of this.#confirmations.splice(0)) reject(this.#ended)
  }
}
