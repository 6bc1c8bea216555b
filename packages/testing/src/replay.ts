import {
  badOption,
  checkChoice,
  checkCount,
  checkKeys,
  MillraceError,
  parseTimestamp,
  planOf,
  systemClock,
  type Timestamp,
  type Topology,
} from '@millrace/core'
import type { InputRecord } from './driver-topics.ts'
import { type Comparison, firstDifference, spelled, type Written } from './replay-difference.ts'
import { type Outcome, type ProcessRun, replay } from './replay-run.ts'

export interface ReplayOptions {
  /** Decides the batch sizes and the crashes. By default 1. */
  readonly seed?: number | undefined
  /** How many runs have crashes. By default 10. */
  readonly runs?: number | undefined
  /** What must be the same: each key's records in order (the default), the records in any order, or each key's last value. */
  readonly compare?: Comparison | undefined
  /** For the input topics: one count for all, or one by name. By default 1. */
  readonly partitions?: number | Readonly<Record<string, number>> | undefined
  /** Where the wall clock stands. By default the present. */
  readonly now?: Timestamp | undefined
}

const WHOLE: ProcessRun = { batchSize: 10_000 }
const CRASHES_PER_RUN = 3
const LONGEST_SHOWN = 1000

const CLOSURE =
  'Look for state in a variable, which belongs in a store or in scan, and for Date.now() or Math.random().'
const BATCHES =
  "Look for an RxJS operator in pipe that counts records, such as bufferCount, skip or one that uses its index: it starts afresh with each batch, so use the stream's own bufferCount or scan."

/** Whole numbers below a bound, by Park and Miller's generator. */
function seeded(seed: number): (bound: number) => number {
  let state = (seed % 2_147_483_646) + 1
  const next = (bound: number) => {
    state = (state * 48_271) % 2_147_483_647
    return Math.floor((state / 2_147_483_647) * bound)
  }
  // From a small seed, the first numbers are small too.
  next(1)
  next(1)
  return next
}

function shown(record: Written | undefined): string {
  if (!record) return 'no such record'
  const { headers, ...rest } = record
  const text = spelled(Array.isArray(headers) && headers.length === 0 ? rest : record)
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text
}

/**
 * Checks that an app's output depends on its input alone. It runs the app again and again with other batch boundaries
 * and with crashes, and rejects with `MR_REPLAY_DIFFERS` at the first record that differs. Sinks outside the log are not written.
 *
 * @example await checkReplay(app, { orders: [{ key: 'a', value: order }, { key: 'a', value: refund }] })
 */
export async function checkReplay(
  app: Topology,
  input: Readonly<Record<string, readonly InputRecord[]>>,
  options: ReplayOptions = {},
): Promise<void> {
  checkKeys('checkReplay', options, ['seed', 'runs', 'compare', 'partitions', 'now'])
  if (typeof input !== 'object' || input === null || Array.isArray(input)) {
    throw badOption('checkReplay: the input', 'lists of records by topic, as in { orders: [{ key, value }] }', input)
  }
  const seed = checkCount('checkReplay: seed', options.seed ?? 1, 0)
  const runs = checkCount('checkReplay: runs', options.runs ?? 10)
  const comparison = checkChoice('checkReplay: compare', options.compare ?? 'ordered', [
    'ordered',
    'unordered',
    'latest',
  ])
  const now = parseTimestamp(options.now ?? systemClock.now())
  const setup = { plan: planOf(app), input, now, partitions: options.partitions ?? 1 }
  const first = await replay(setup, [WHOLE])

  function compare({ outputs }: Outcome, when: string, advice: string): void {
    for (const [name, expected] of first.outputs) {
      const difference = firstDifference(expected, outputs.get(name)!, comparison)
      if (!difference) continue
      throw new MillraceError(
        'MR_REPLAY_DIFFERS',
        `record ${difference.index} of ${name} differs ${when}.\n  at first: ${shown(difference.expected)}\n  this run: ${shown(difference.got)}\n${advice}`,
      )
    }
  }

  compare(await replay(setup, [WHOLE]), 'when the same input is run a second time', CLOSURE)
  const singly = await replay(setup, [{ batchSize: 1 }])
  compare(singly, 'in batches of one record', BATCHES)
  if ([...first.outputs.values()].every((records) => records.length === 0)) {
    throw new MillraceError(
      'MR_REPLAY_DIFFERS',
      'the app wrote nothing, so there is nothing to compare. Give it input that reaches a sink.',
    )
  }

  const below = seeded(seed)
  for (let run = 1; run <= runs; run++) {
    const batchSize = run === 1 ? 1 : 1 + below(7)
    const processes = Array.from({ length: CRASHES_PER_RUN }, (): ProcessRun => {
      const commit = 1 + below(Math.max(2, singly.commits / batchSize / 2))
      return { batchSize, crash: { commit, step: below(2) === 0 ? 'ending' : 'ended' } }
    })
    const outcome = await replay(setup, [...processes, { batchSize }])
    const when = `in batches of ${batchSize} with ${outcome.crashes} crash${outcome.crashes === 1 ? '' : 'es'} (seed ${seed}, run ${run})`
    compare(outcome, when, batchSize === 1 ? CLOSURE : `${CLOSURE} ${BATCHES}`)
  }
}
