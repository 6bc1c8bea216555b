import { setTimeout as sleep } from 'node:timers/promises'
import type { Message } from 'kafkajs'
import { type Figures, finish, launch } from './backlog-run.ts'
import { type LiveOutput, TransformedOrders, WindowTotals } from './live-outputs.ts'
import { orderAt } from './orders.ts'
import type { Rig } from './rig.ts'
import { keyOf, partitionsOf, rowOf } from './topics.ts'
import { cpuSeconds, peakMemory } from './usage.ts'

const CUSTOMERS = 10_000
const PRODUCTS = 1000
const TICK = 10
const WARM_UP_SPANS = 4
const SPANS = 3
/** How long after the last timed window has closed its rows may still come. */
const LAST_ROWS_MS = 10_000
const TIMEOUT = { timeout: 120_000 }

export interface Pace {
  readonly job: 'transform' | 'regroup'
  /** Records a second. */
  readonly rate: number
  /** The length of a span, and of a window. */
  readonly seconds: number
  readonly partitions: number
  /** The program reaches the broker through the rig's proxy. */
  readonly distant?: boolean
  /** The input is this many topics of one partition, which are fed for one span and are silent while it is measured. */
  readonly idleTopics?: number
  /** Rows may be short of records, and the share that they count is reported. */
  readonly mayDrop?: boolean
}

/**
 * Feeds a job at a steady rate, and times each result from when it was due until a read_committed reader has it.
 * Timing from when it was due keeps a stall of the sender from hiding slow records.
 */
export async function runLive(rig: Rig, pace: Pace, command: readonly string[]): Promise<Figures> {
  const { job, rate, seconds, partitions, idleTopics } = pace
  const spanMs = Math.round(seconds * 1000)
  const [APP, ORDERS, OUTPUT] = [rig.name('app'), rig.name('live'), rig.name('output')]
  const inputs = idleTopics ? Array.from({ length: idleTopics }, (_, at) => `${ORDERS}-${at}`) : [ORDERS]
  const width = idleTopics ? 1 : partitions
  await rig.warmBroker()
  await rig.log.createTopics([...inputs.map((name) => ({ name, partitions: width })), { name: OUTPUT, partitions }])
  // kafkajs would send records twice if it had to try again, so every partition must have its leader first.
  await rig.log.bounds([...inputs.flatMap((name) => partitionsOf(name, width)), ...partitionsOf(OUTPUT, partitions)])
  const producer = await rig.producer()
  const graceMs = Math.round(spanMs / 5)
  const peer = launch(command, {
    ...{ JOB: job, APP, OUTPUT, LIVE: 'true', WINDOW_MS: String(spanMs), GRACE_MS: String(graceMs) },
    ...(idleTopics ? { PATTERN: `^${ORDERS}-\\d+$` } : { ORDERS }),
    BROKERS: pace.distant ? rig.distantBrokers : rig.brokers,
  })
  const output: LiveOutput = job === 'regroup' ? new WindowTotals(spanMs, graceMs) : new TransformedOrders()
  const [feeding, reading] = [new AbortController(), new AbortController()]
  const latencies = Array.from({ length: SPANS }, (): number[] => [])
  let timedFrom = Infinity

  async function feed() {
    const began = Date.now()
    for (let sent = 0; !feeding.signal.aborted; ) {
      const pause = sleep(TICK)
      const due = Math.min(sent + 2000, Math.floor(((Date.now() - began) * rate) / 1000))
      const topicMessages = inputs.map((topic) => ({ topic, messages: [] as Message[] }))
      for (; sent < due; sent++) {
        const time = began + Math.floor((sent * 1000) / rate)
        const order = { ...orderAt(sent, PRODUCTS), customer: orderAt(sent, CUSTOMERS).customer, time }
        output.sent(order)
        const message = { key: order.customer, value: JSON.stringify(order), timestamp: String(time) }
        topicMessages[sent % inputs.length]!.messages.push(message)
      }
      const filled = topicMessages.filter(({ messages }) => messages.length > 0)
      if (filled.length > 0) await producer.sendBatch({ topicMessages: filled })
      await pause
    }
  }
  async function read(place: { topic: string; partition: number }) {
    const options = { maxBytes: 1 << 20, waitMs: 60_000, signal: reading.signal }
    for (let offset = 0; !reading.signal.aborted; ) {
      const { records, next } = await rig.log.fetch({ ...place, offset }, options)
      const now = Date.now()
      offset = next
      for (const record of records) {
        const { time, due } = output.got(keyOf(record), rowOf(record))
        latencies[Math.floor((time - timedFrom) / spanMs)]?.push(now - due)
      }
    }
  }
  const fed = feed()
  function stopFeeding() {
    feeding.abort()
    return fed
  }
  const loops = [fed, ...partitionsOf(OUTPUT, partitions).map(read)]
  const ended = Promise.allSettled(loops)

  try {
    await peer.until(() => output.rows > 0, TIMEOUT)
    if (idleTopics) {
      await sleep(spanMs)
      await stopFeeding()
      await peer.until(() => output.complete(0, Infinity), TIMEOUT)
      reading.abort()
    }
    // Spans begin where windows do.
    timedFrom = Math.round(Date.now() / spanMs + WARM_UP_SPANS) * spanMs
    const timedTo = timedFrom + SPANS * spanMs
    const samples: { at: number; app: number; broker: number }[] = []
    for (let at = timedFrom; at <= timedTo; at += spanMs) {
      await sleep(at - Date.now())
      samples.push({ at: Date.now(), app: cpuSeconds(peer.pid), broker: cpuSeconds(rig.brokerPid) })
    }
    // Only later records close a window, so its feed goes on.
    if (job === 'transform') await stopFeeding()
    const giveUp = pace.mayDrop ? timedTo + graceMs + LAST_ROWS_MS : Infinity
    await peer.until(() => output.complete(timedFrom, timedTo) || Date.now() > giveUp, TIMEOUT)
    const counted = output.check(timedFrom, timedTo, pace.mayDrop)

    const shares = (of: 'app' | 'broker') =>
      samples.slice(1).map((end, span) => (100_000 * (end[of] - samples[span]![of])) / (end.at - samples[span]!.at))
    const [appCpu, brokerCpu] = [shares('app'), shares('broker')]
    const timed = latencies.filter(({ length }) => length > 0).map((span) => span.sort((a, b) => a - b))
    const percentile = (share: number) => timed.map((span) => span[Math.floor(span.length * share)]!)
    const memory = [peakMemory(peer.pid)]
    // A profile is saved only by a process that ends in good order.
    if (command.includes('--cpu-prof')) await finish(peer)
    return {
      ...{ p50: percentile(0.5), p99: percentile(0.99), counted: [100 * counted], memory },
      ...{ appCpu, brokerCpu, cpu: appCpu.map((share, span) => share + brokerCpu[span]!) },
    }
  } finally {
    feeding.abort()
    reading.abort()
    const [results] = await Promise.all([ended, peer.stop()])
    await producer.disconnect()
    const own = (topic: string) => topic === OUTPUT || inputs.includes(topic) || topic.startsWith(`${APP}-`)
    await rig.log.deleteTopics((await rig.log.listTopics()).filter(own))
    // A feed or a reader that failed is the cause of whatever else went wrong.
    if (results.some(({ status }) => status === 'rejected')) await Promise.all(loops)
  }
}
