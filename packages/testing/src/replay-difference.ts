import { inspect, isDeepStrictEqual } from 'node:util'
import { keyId } from '@millrace/core'

/** What is compared of an output record. */
export interface Written {
  readonly key: unknown
  readonly value: unknown
  readonly timestamp: number
  readonly headers: unknown
}

/** What must be the same: each key's records in order, the records in any order, or each key's last value. */
export type Comparison = 'ordered' | 'unordered' | 'latest'

/** The first record of one output that two runs do not agree on. A side that has no such record is undefined. */
export interface Difference {
  /** Its place in the output, from 0. */
  readonly index: number
  readonly expected: Written | undefined
  readonly got: Written | undefined
}

interface Placed {
  readonly index: number
  readonly record: Written
}

/** All of a value, on one line. Equal values give equal text. */
export const spelled = (value: unknown): string =>
  inspect(value, {
    depth: null,
    maxArrayLength: null,
    maxStringLength: null,
    breakLength: Infinity,
    compact: true,
    sorted: true,
  })

/** The records that are to be compared in turn with those that the other run has under the same name. */
function sequencesOf(records: readonly Written[], comparison: Comparison): Map<string, Placed[]> {
  const found = new Map<string, Placed[]>()
  for (const [index, { key, value, timestamp, headers }] of records.entries()) {
    const record = { key, value, timestamp, headers }
    const name = comparison === 'unordered' ? spelled(record) : keyId([key])
    const sequence = found.get(name)
    if (comparison === 'latest') found.set(name, value === null ? [] : [{ index, record }])
    else if (sequence) sequence.push({ index, record })
    else found.set(name, [{ index, record }])
  }
  return found
}

export function firstDifference(
  expected: readonly Written[],
  got: readonly Written[],
  comparison: Comparison,
): Difference | undefined {
  const [ours, theirs] = [sequencesOf(expected, comparison), sequencesOf(got, comparison)]
  const compared = (placed: Placed | undefined) => (comparison === 'latest' ? placed?.record.value : placed?.record)
  let first: Difference | undefined
  for (const name of new Set([...ours.keys(), ...theirs.keys()])) {
    const [a = [], b = []] = [ours.get(name), theirs.get(name)]
    const at = (a.length > b.length ? a : b).findIndex((_, at) => !isDeepStrictEqual(compared(a[at]), compared(b[at])))
    if (at < 0) continue
    const { index } = a[at] ?? b[at]!
    if (!first || index < first.index) first = { index, expected: a[at]?.record, got: b[at]?.record }
  }
  return first
}
