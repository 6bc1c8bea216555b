// pgbench's tables and its transaction, in SQL that PostgreSQL and MySQL both take.
import type { Source } from './source.ts'

const TELLERS = 10
const ROWS_PER_INSERT = 5000

const SCHEMA = [
  'CREATE TABLE pgbench_branches (bid int PRIMARY KEY, bbalance int, filler char(88))',
  'CREATE TABLE pgbench_tellers (tid int PRIMARY KEY, bid int, tbalance int, filler char(84))',
  'CREATE TABLE pgbench_accounts (aid int PRIMARY KEY, bid int, abalance int, filler char(84))',
  'CREATE TABLE pgbench_history (tid int, bid int, aid int, delta int, mtime timestamp(6) NULL, filler char(22))',
]

function* inserts(table: string, count: number, rest: string): Generator<string> {
  for (let first = 1; first <= count; first += ROWS_PER_INSERT) {
    const length = Math.min(ROWS_PER_INSERT, count - first + 1)
    yield `INSERT INTO ${table} VALUES ${Array.from({ length }, (_, at) => `(${first + at}, ${rest})`)}`
  }
}

/** The source, with those tables beside its own. */
export const withPgbench = (source: Source, accounts: number): Source => ({
  ...source,
  schema: [...source.schema, ...SCHEMA],
  rows: [
    ...source.rows,
    ...inserts('pgbench_branches', 1, '0, NULL'),
    ...inserts('pgbench_tellers', TELLERS, '1, 0, NULL'),
    ...inserts('pgbench_accounts', accounts, `1, 0, ''`),
  ],
})

/** The transaction of this number. */
export function transaction(number: number, accounts: number): string {
  const [aid, tid, delta] = [((number * 7919) % accounts) + 1, (number % TELLERS) + 1, ((number * 31) % 10_001) - 5000]
  return `BEGIN;
    UPDATE pgbench_accounts SET abalance = abalance + ${delta} WHERE aid = ${aid};
    UPDATE pgbench_tellers SET tbalance = tbalance + ${delta} WHERE tid = ${tid};
    UPDATE pgbench_branches SET bbalance = bbalance + ${delta} WHERE bid = 1;
    INSERT INTO pgbench_history VALUES (${tid}, 1, ${aid}, ${delta}, CURRENT_TIMESTAMP(6), NULL);
    COMMIT`
}
