// The verdict is SQL that DuckDB runs over the evidence. No code of millrace takes part.
import { join } from 'node:path'
import { duckdb } from '../readers/index.ts'
import { EVENT_PARTITIONS } from './world.ts'

const PLACE = 'part: INT, place: BIGINT'
const EVENT = 'id: BIGINT, time: BIGINT, note: TEXT'
const DRAWN = `${EVENT}, account: TEXT, luck: BIGINT`
const SUMS = 'count: BIGINT, luck: BIGINT'
const WINDOW = 5000

const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`

function tables(folder: string, withTable: boolean): string {
  const lines = (file: string, columns: string) =>
    `read_json(${quoted(join(folder, file))}, format = 'newline_delimited', hive_partitioning = false, columns = {${columns}})`
  const topic = (name: string, columns: string) => lines(`${name}.jsonl`, `${PLACE}, ${columns}`)
  const sources = {
    events: topic('events', EVENT),
    clicks: topic('clicks', EVENT),
    drawn_topic: topic('drawn', DRAWN),
    drawn_table: lines('table.jsonl', DRAWN),
    drawn_objects: `read_parquet(${quoted(join(folder, 'objects/drawn/**/*.parquet'))}, hive_partitioning = false)`,
    ...(withTable && { drawn_iceberg: `read_parquet(${quoted(join(folder, 'iceberg/*.parquet'))})` }),
    totals: topic('totals', `account: TEXT, ${SUMS}`),
    windows: topic('windows', `band: TEXT, start: BIGINT, ${SUMS}`),
    clicks_copied: topic('clicks-copied', DRAWN),
    clicks_rolled: topic('clicks-rolled', DRAWN),
    clicks_objects: lines('objects/clicks/**/*.jsonl', DRAWN),
    versions: lines('versions.jsonl', 'key: TEXT, etag: TEXT'),
  }
  return Object.entries(sources)
    .map(([name, source]) => `CREATE TABLE ${name} AS FROM ${source};`)
    .join('\n')
}

const differences = (a: string, b: string) => `((${a}) EXCEPT ALL (${b})) UNION ALL ((${b}) EXCEPT ALL (${a}))`

/** Rows of `output` that are not, in these columns, the row of `truth` with their id. */
const unlike = (output: string, truth: string, columns: string[]) =>
  `SELECT o.id FROM ${output} o LEFT JOIN ${truth} t USING (id)
   WHERE t.id IS NULL OR ${columns.map((column) => `o.${column} IS DISTINCT FROM t.${column}`).join(' OR ')}`

const onceEach = (output: string, input: string) => ({
  [`${output}: lost`]: `SELECT id FROM ${input} ANTI JOIN ${output} USING (id)`,
  [`${output}: doubled`]: `SELECT id FROM ${output} GROUP BY id HAVING count(*) > 1`,
  [`${output}: altered`]: unlike(output, input, ['time', 'note']),
})

/** Each query gives the rows that break a promise. */
const checks = (sent: Sent, withTable: boolean): Record<string, string> => ({
  'events: not what was sent': differences('SELECT id FROM events', `FROM range(${sent.events})`),
  'clicks: not what was sent': differences('SELECT id FROM clicks', `FROM range(${sent.clicks})`),
  ...onceEach('drawn_topic', 'events'),
  ...onceEach('drawn_table', 'events'),
  ...onceEach('drawn_objects', 'events'),
  ...(withTable && {
    ...onceEach('drawn_iceberg', 'events'),
    'drawn_iceberg: another draw': unlike('drawn_iceberg', 'drawn_topic', ['account', 'luck']),
  }),
  ...onceEach('clicks_copied', 'clicks'),
  ...onceEach('clicks_rolled', 'clicks'),
  ...onceEach('clicks_objects', 'clicks'),
  'drawn_table: another draw': unlike('drawn_table', 'drawn_topic', ['account', 'luck']),
  'drawn_objects: another draw': unlike('drawn_objects', 'drawn_topic', ['account', 'luck']),
  'drawn_topic: out of order': `SELECT id FROM drawn_topic
    QUALIFY id < lag(id) OVER (PARTITION BY part, id % ${EVENT_PARTITIONS} ORDER BY place)`,
  'totals: wrong': differences(
    'SELECT account, count(*), sum(luck) FROM drawn_topic GROUP BY account',
    'SELECT account, arg_max(count, place), arg_max(luck, place) FROM totals GROUP BY account',
  ),
  'totals: repeated or went back': `SELECT account, count FROM totals
    QUALIFY count <= lag(count) OVER (PARTITION BY account ORDER BY place)`,
  // The last events are an hour after all others, and leave their own windows open.
  'windows: wrong': differences(
    `SELECT 'b' || luck % 20, time - time % ${WINDOW}, count(*), sum(luck) FROM drawn_topic
     WHERE id < ${sent.events - EVENT_PARTITIONS} GROUP BY ALL`,
    'SELECT band, start, count, luck FROM windows',
  ),
  'objects: changed': 'SELECT key FROM versions GROUP BY key HAVING count(*) > 1 OR count(etag) = 0',
})

export interface Sent {
  readonly events: number
  readonly clicks: number
}

/** A broken promise: how many rows break it, and the least of them. */
export interface Finding {
  readonly check: string
  readonly count: number
  readonly example: string
}

/** Judges the files that `gatherEvidence` wrote. It throws if one is missing or cannot be read. */
export async function judge(folder: string, sent: Sent, withTable = false) {
  const all = Object.entries(checks(sent, withTable))
  const steps = all.map(
    ([check, query]) =>
      `INSERT INTO findings SELECT ${quoted(check)}, count(*), min(wrong)::TEXT FROM (${query}) wrong;`,
  )
  const rows = (await duckdb(`
    SET memory_limit = '3GB';
    SET temp_directory = ${quoted(join(folder, 'spill'))};
    ${tables(folder, withTable)}
    CREATE TABLE findings ("check" TEXT, count BIGINT, example TEXT);
    ${steps.join('\n')}
    SELECT *, (SELECT count(*) FROM versions) AS objects, (SELECT count(*) FROM windows) AS windows FROM findings`)) as unknown as (Finding & {
    objects: number
    windows: number
  })[]
  return {
    checks: all.length,
    objects: rows[0]!.objects,
    windows: rows[0]!.windows,
    findings: rows
      .filter(({ count }) => count > 0)
      .map(({ check, count, example }): Finding => ({ check, count, example })),
  }
}
