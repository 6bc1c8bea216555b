import type { Settings } from '../options.ts'
import { type Address, formatAddress } from './address.ts'
import { Connection } from './connection.ts'
import { closedError } from './failures.ts'

/** A broker works on one request of a connection at a time, so tasks that commit at once need several. */
const SHARED_PER_BROKER = 5

/** Chooses the connection to a broker. */
export type Route = (address: Address) => Connection

/** All of a log's connections. Each is opened when first needed, and replaced when spent. */
export class Pool {
  readonly #connections = new Map<string, Connection[]>()
  #closed = false

  constructor(private readonly settings: Settings) {}

  /** The least busy connection for requests that a broker answers promptly. */
  shared(address: Address): Connection {
    return this.#pick(address, '', SHARED_PER_BROKER)
  }

  /** Keeps to one shared connection for each broker, which then takes these requests one after the other, with no round trip between. */
  pipeline(): Route {
    const chosen = new Map<string, Connection>()
    return (address) => {
      const key = formatAddress(address)
      if (chosen.get(key)?.spent !== false) chosen.set(key, this.shared(address))
      return chosen.get(key)!
    }
  }

  /** The one connection of this name, for requests that wait or must not wait behind others. */
  dedicated(address: Address, name: string): Connection {
    return this.#pick(address, name, 1)
  }

  closeDedicated(name: string): void {
    for (const key of this.#connections.keys()) if (key.endsWith(` ${name}`)) this.#drop(key)
  }

  close(): void {
    this.#closed = true
    for (const key of this.#connections.keys()) this.#drop(key)
  }

  #pick(address: Address, name: string, most: number): Connection {
    if (this.#closed) throw closedError()
    const key = `${formatAddress(address)} ${name}`
    const open = this.#connections.get(key)?.filter(({ spent }) => !spent) ?? []
    this.#connections.set(key, open)
    if (open.length < most && open.every(({ load }) => load > 0)) open.push(new Connection(address, this.settings))
    return open.reduce((best, other) => (other.load < best.load ? other : best))
  }

  #drop(key: string): void {
    for (const connection of this.#connections.get(key)!) connection.close(closedError())
    this.#connections.delete(key)
  }
}
