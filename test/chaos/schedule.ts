import { FAULTS, type Fault } from './faults.ts'

/** Numbers in [0, 1) that depend on the seed alone. */
export function seeded(seed: number): () => number {
  let state = seed >>> 0
  return () => {
    state = (state + 0x9e3779b9) >>> 0
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32
  }
}

export interface Planned {
  readonly fault: Fault
  /** Milliseconds from the start of the load. */
  readonly at: number
  readonly lasts: number
  /** For its choice of victims. */
  readonly seed: number
}

/**
 * Deals `count` faults in shuffled rounds, so every kind comes up, at random times within the first 95% of `duration`.
 * They last from a fifth of a session timeout to one and a half, so some cost a process its tasks and some do not.
 */
export function schedule(
  seed: number,
  count: number,
  duration: number,
  sessionTimeout: number,
  kinds = FAULTS,
): Planned[] {
  const random = seeded(seed)
  const round = [1, 2, 3].flatMap((copy) => kinds.filter(({ weight }) => weight >= copy))
  const dealt: Fault[] = []
  while (dealt.length < count) {
    const hand = round.slice(0, count - dealt.length).map((fault) => ({ fault, order: random() }))
    dealt.push(...hand.sort((a, b) => a.order - b.order).map(({ fault }) => fault))
  }
  const times = dealt.map(() => Math.round(random() * duration * 0.95)).sort((a, b) => a - b)
  return dealt.map((fault, index) => ({
    fault,
    at: times[index]!,
    lasts: Math.round(sessionTimeout * (0.2 + random() * 1.3)),
    seed: Math.floor(random() * 2 ** 32),
  }))
}
