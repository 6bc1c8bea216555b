import type { Socket } from 'node:net'
import { MillraceError } from '@millrace/core'
// @ts-expect-error kafkajs has no types for its internals; `Internals` describes what we use.
import KafkajsConnection from 'kafkajs/src/network/connection.js'
import type { Settings } from '../options.ts'

/** This is the only module that reaches into kafkajs, whose version is pinned. */
interface Internals {
  reauthenticationThreshold: number
  readonly sessionLifetime: { toNumber(): number }
  readonly bytesNeeded: number
  readonly requestQueue: {
    readonly pending: readonly unknown[]
    readonly throttledUntil: number
    push(request: { entry: object; expectResponse: true; sendRequest(): void }): void
    maybeThrottle(ms: number): void
    scheduleCheckPendingRequests(): void
    destroy(): void
  }
  connect(): Promise<unknown>
  authenticate(): Promise<void>
  isAuthenticated(): boolean
  setVersions(versions: Record<number, { minVersion: number; maxVersion: number }>): void
  setSupportAuthenticationProtocol(supported: boolean): void
  nextCorrelationId(): number
  processData(chunk: Buffer): void
  rejectRequests(error: Error): void
}

/** The range of versions that a broker takes, by request key. */
export type Versions = ReadonlyMap<number, { readonly least: number; readonly most: number }>

export interface ChannelEvents {
  /** Opens the socket. */
  dial(onConnect: () => void): Socket
  /** A request with this key has been handed to the socket. */
  sent(key: number): void
  /** Some bytes came. */
  heard(): void
  /** What came is not Kafka's protocol. */
  garbled(why: string): void
}

const LARGEST_REPLY = 256 << 20
const NEVER = 2 ** 31 - 1
const ignore = () => {}
const silent = { debug: ignore, info: ignore, warn: ignore, error: ignore, namespace: () => silent }

/** A kafkajs connection: its framing, its queue of requests with throttling, and SASL with re-authentication. */
export class Channel {
  readonly #inner: Internals
  readonly #clientId: Buffer
  readonly #needsLogin: boolean
  readonly #events: ChannelEvents
  #socket!: Socket

  constructor(host: string, port: number, { clientId, sasl }: Settings, events: ChannelEvents) {
    this.#clientId = Buffer.from(clientId)
    this.#events = events
    this.#needsLogin = sasl !== undefined
    const inner: Internals = new KafkajsConnection({
      host,
      port,
      clientId,
      // kafkajs writes to this object.
      sasl: sasl && { ...sasl },
      logger: silent,
      socketFactory: ({ onConnect }: { onConnect(): void }) => {
        this.#socket = events.dial(onConnect)
        return this.#socket
      },
      // Its timeouts count the time that the event loop was blocked, so the caller keeps its own.
      connectionTimeout: NEVER,
      requestTimeout: NEVER,
      enforceRequestTimeout: false,
    })
    const queue = inner.requestQueue
    if (![queue?.scheduleCheckPendingRequests, inner.processData, inner.setVersions].every(Boolean)) {
      throw new MillraceError('MR_KAFKA_VERSION', 'millrace needs kafkajs 2.2.4 exactly. Remove any override of it.')
    }

    // Left alone, this re-arms a 1 ms timer for ever.
    const schedule = queue.scheduleCheckPendingRequests.bind(queue)
    queue.scheduleCheckPendingRequests = () => {
      if (queue.pending.length > 0) schedule()
    }
    // Left alone, a frame with an impossible size throws out of the socket's listener, and ends the process.
    const receive = inner.processData.bind(inner)
    inner.processData = (chunk) => {
      events.heard()
      try {
        receive(chunk)
        if (inner.bytesNeeded > LARGEST_REPLY) events.garbled(`it claims to hold ${inner.bytesNeeded} bytes`)
      } catch {
        events.garbled('it has an impossible size')
      }
    }
    this.#inner = inner
  }

  async connect(): Promise<void> {
    await this.#inner.connect()
  }

  /** Whether `login` must come before the next request. */
  get expired(): boolean {
    return this.#needsLogin && !this.#inner.isAuthenticated()
  }

  get throttledUntil(): number {
    return this.#inner.requestQueue.throttledUntil
  }

  async login(versions: Versions): Promise<void> {
    const inner = this.#inner
    const ranges = [...versions].map(([key, { least, most }]) => [key, { minVersion: least, maxVersion: most }])
    inner.setVersions(Object.fromEntries(ranges))
    inner.setSupportAuthenticationProtocol(true)
    await inner.authenticate()
    // Its fixed margin of 10 s would log in before every request of a short session, which brokers refuse.
    inner.reauthenticationThreshold = Math.ceil(inner.sessionLifetime.toNumber() / 5)
  }

  /** Gives what follows the reply's correlation id. The header is ours, since kafkajs would copy `body` twice. */
  send(key: number, version: number, body: readonly Buffer[]): Promise<{ payload: Buffer }> {
    const correlationId = this.#inner.nextCorrelationId()
    const header = Buffer.allocUnsafe(14 + this.#clientId.length)
    header.writeInt32BE(body.reduce((size, part) => size + part.length, header.length - 4))
    header.writeInt16BE(key, 4)
    header.writeInt16BE(version, 6)
    header.writeInt32BE(correlationId, 8)
    header.writeInt16BE(this.#clientId.length, 12)
    header.set(this.#clientId, 14)
    const sendRequest = () => {
      this.#socket.cork()
      this.#socket.write(header)
      for (const part of body) this.#socket.write(part)
      this.#socket.uncork()
      this.#events.sent(key)
    }
    return new Promise((resolve, reject) => {
      this.#inner.requestQueue.push({ entry: { correlationId, resolve, reject }, expectResponse: true, sendRequest })
    })
  }

  /** Holds back further requests, as a broker asks of a client that is over its quota. */
  throttle(ms: number): void {
    this.#inner.requestQueue.maybeThrottle(ms)
  }

  destroy(error: Error): void {
    this.#inner.rejectRequests(error)
    this.#inner.requestQueue.destroy()
    // With an error, so that kafkajs clears the timer of a connection that is still being made.
    this.#socket?.destroy(error)
  }
}
