import { connect, type Socket } from 'node:net'
import { ApiVersions } from '../src/protocol/data-apis.ts'
import { WireReader } from '../src/protocol/wire.ts'
import { APIS } from './mock-broker.ts'

/** The highest version to offer of some requests, by name. */
export type Caps = Readonly<Record<string, number>>

/** What a broker from before version 2 of the transaction protocol offers. */
export const TRANSACTIONS_V1: Caps = { Produce: 11, TxnOffsetCommit: 4, EndTxn: 4 }

/** The lowest version that we speak of each request. None is above what Redpanda 24 offers. */
export const OLDEST: Caps = Object.fromEntries(APIS.map(({ name, versions }) => [name, versions[0]]))

/** What becomes of a request: its reply is lost with the connection, or it is kept back until `release`. */
type Fate = 'lose reply' | 'hold' | undefined

/** A `socketFactory` that sees each request of a log, and can lose its reply, delay it, or cap the versions on offer. */
export class Tap {
  /** Every request so far, without its size. */
  readonly #frames: Buffer[] = []
  readonly #ports: number[] = []
  fate: (key: number) => Fate = () => undefined
  #held: Array<() => Promise<unknown>> = []

  constructor(private readonly caps: Caps = {}) {}

  count(key: number): number {
    return this.#frames.filter((frame) => frame.readInt16BE(0) === key).length
  }

  /** Where each request of one kind went. */
  ports(key: number): number[] {
    return this.#ports.filter((_, index) => this.#frames[index].readInt16BE(0) === key)
  }

  /** The requests of one kind so far, decoded, each with its version. */
  sent(api) {
    return this.#frames
      .filter((frame) => frame.readInt16BE(0) === api.key)
      .map((frame) => {
        const version = frame.readInt16BE(2)
        const from = new WireReader(frame.subarray(10 + frame.readInt16BE(8)), version >= api.flexibleFrom, version)
        from.skipTags()
        return { version, ...api.request.read(from) }
      })
  }

  /** Decides the fate of the next `times` requests with this key. */
  next(key: number, fate: Fate, times = 1): void {
    let left = times
    this.fate = (seen) => (seen === key && left-- > 0 ? fate : undefined)
  }

  /** Delivers what was kept back, over new connections, and waits for the broker's replies. */
  async release(): Promise<number> {
    return (await Promise.all(this.#held.splice(0).map((deliver) => deliver()))).length
  }

  /** Changes a reply to ApiVersions in place: after its header, each request has its key and two versions. */
  readonly #cap = (reply: Buffer): void => {
    for (let at = 14; at < reply.length; at += 6) {
      const cap = this.caps[APIS.find(({ key }) => key === reply.readInt16BE(at))?.name]
      if (cap !== undefined) reply.writeInt16BE(Math.min(cap, reply.readInt16BE(at + 4)), at + 4)
    }
  }

  readonly socketFactory = ({ host, port, onConnect }): Socket => {
    const socket = connect({ host, port }, onConnect)
    const write = socket.write.bind(socket)
    let request = Buffer.alloc(0)
    socket.write = (part: Buffer) => {
      request = Buffer.concat([request, part])
      if (request.length < 4 + request.readInt32BE(0)) return true
      const whole = request
      request = Buffer.alloc(0)
      const key = whole.readInt16BE(4)
      this.#frames.push(whole.subarray(4))
      this.#ports.push(port)
      if (key === ApiVersions.key && whole.readInt16BE(6) === 0) socket.prependOnceListener('data', this.#cap)
      const fate = this.fate(key)
      if (fate === 'hold') {
        this.#held.push(
          () =>
            new Promise((resolve) => {
              const late = connect({ host, port }, () => late.write(whole))
              late.once('data', () => resolve(late.destroy()))
            }),
        )
        socket.destroy()
        return true
      }
      if (fate === 'lose reply') socket.removeAllListeners('data').once('data', () => socket.destroy())
      return write(whole)
    }
    return socket
  }
}
