import type { Cluster } from '../cluster.ts'
import type { Address } from '../network/address.ts'
import type { Leader } from '../topology.ts'
import type { PartitionState } from './partition-state.ts'

/** After this long the leader is asked again, since a follower that has fallen out of sync does not say so. */
const FOLLOWER_MS = 60_000
/** After a follower has failed, leaders are read for this long. They would name it again until they miss it. */
const LEADERS_ONLY_MS = 30_000

/** Chooses the replica to read from (KIP-392). A leader that is told our rack may send us to a follower in it. */
export class Replicas {
  #leadersOnlyUntil = 0

  constructor(private readonly cluster: Cluster) {}

  /** What to tell the brokers. With an empty one, the leader serves the records itself. */
  get rack(): string {
    return performance.now() < this.#leadersOnlyUntil ? '' : this.cluster.settings.rack
  }

  addressOf(state: PartitionState, leader: Leader): Address {
    const { replica } = state
    const address = replica && replica.until > performance.now() && this.cluster.topology.brokers.get(replica.id)
    if (address && (address.host !== leader.address.host || address.port !== leader.address.port)) return address
    state.replica = undefined
    return leader.address
  }

  async redirect(state: PartitionState, id: number): Promise<void> {
    const { topology } = this.cluster
    if (!topology.brokers.has(id)) await topology.refresh()
    if (topology.brokers.has(id)) state.replica = { id, until: performance.now() + FOLLOWER_MS }
    else this.failed(state)
  }

  failed(state: PartitionState): void {
    state.replica = undefined
    this.#leadersOnlyUntil = performance.now() + LEADERS_ONLY_MS
  }
}
