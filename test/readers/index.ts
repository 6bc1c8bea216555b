import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { CalendarDate, Decimal, Instant, TimeOfDay } from '../../packages/core/src/values/index.ts'
import { findProgram, installOnce, runProcess } from '../servers/process.ts'

/**
 * A row as another program read it. An integer is a number, or a bigint past 2^53; decimals, dates, times and
 * timestamps are `Decimal`, `CalendarDate`, `TimeOfDay` and `Instant`; bytes are a Buffer; a map is an object.
 */
export type Row = Record<string, unknown>

const PACKAGES = [
  'duckdb>=1.4',
  'pyarrow>=20',
  'fastavro>=1.12',
  'cramjam',
  'zstandard',
  'backports.zstd; python_version<"3.14"',
  'pytz',
  'confluent-kafka[avro,json,protobuf]>=2.12',
]

const install = () =>
  installOnce('readers-2', async (folder) => {
    await runProcess('python3', ['-m', 'venv', folder])
    await runProcess(join(folder, 'bin/pip'), ['install', '--quiet', '--only-binary=:all:', ...PACKAGES])
  })

/** The Python that has those packages, for a test's own script. Such a test needs `'readers'`. */
export const readersPython = async (): Promise<string> => join(await install(), 'bin/python')

/** Whether DuckDB, pyarrow, fastavro and confluent-kafka can be had. The first call installs them. */
export async function readersAvailable(): Promise<boolean> {
  if (!findProgram('python3')) return false
  try {
    await install()
    return true
  } catch (error) {
    console.warn(`The readers could not be installed: ${error}`)
    return false
  }
}

const TAGS: Record<string, (value: never) => unknown> = {
  bigint: BigInt,
  number: Number,
  decimal: Decimal.from,
  instant: Instant.from,
  date: CalendarDate.from,
  time: TimeOfDay.from,
  bytes: (text: string) => Buffer.from(text, 'base64'),
  object: (entries: [string, unknown][]) => Object.fromEntries(entries.map(([key, item]) => [key, revive(item)])),
}

function revive(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revive)
  if (typeof value !== 'object' || value === null) return value
  const tagged = value as { $: string; value: never }
  return TAGS[tagged.$]!(tagged.value)
}

/** One process serves all calls, since its start takes longer than most reads. It ends with its input. */
function startReader([program, ...args]: readonly string[]) {
  const child = spawn(program!, args, {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const output = child.stdout as unknown as Socket
  child.unref()
  ;(child.stdin as unknown as Socket).unref()
  let waiting = 0
  return async (request: unknown[]) => {
    waiting++
    output.ref()
    child.stdin.write(`${JSON.stringify(request)}\n`)
    const line = await lines.next()
    if (--waiting === 0) output.unref()
    if (line.done) throw new Error(`The reader ended during ${JSON.stringify(request)}`)
    return JSON.parse(line.value) as { result?: unknown; error?: string }
  }
}

/** The command that runs a script of this folder. */
export const script = (python: string, file: string): string[] => [
  python,
  '-B',
  '-X',
  'utf8',
  fileURLToPath(new URL(file, import.meta.url)),
]

/** Gives what calls the functions that a command serves. */
export function callsTo(command: () => Promise<readonly string[]>) {
  let reader: Promise<ReturnType<typeof startReader>> | undefined
  return async <T>(...request: unknown[]): Promise<T> => {
    reader ??= command().then(startReader)
    const { result, error } = await (await reader)(request)
    if (error !== undefined) throw new Error(error)
    return revive(result) as T
  }
}

const call = callsTo(async () => script(await readersPython(), 'read.py'))

/** The rows of the last statement, from a fresh in-memory DuckDB whose zone is UTC. */
export const duckdb = (sql: string) => call<Row[]>('run_duckdb', sql)

/** The rows of one Parquet file, by pyarrow. */
export const readParquet = (path: string) => call<Row[]>('read_parquet', path)

/** A Parquet file's column types, as pyarrow names them, and its layout. */
export const parquetInfo = (path: string) =>
  call<{ columns: Record<string, string>; rowGroups: number; codec: string }>('parquet_info', path)

/** The records of one Avro file, by fastavro. */
export const readAvro = (path: string) => call<Row[]>('read_avro', path)

/** An Avro file's header. */
export const avroInfo = (path: string) => call<{ schema: unknown; codec: string }>('avro_info', path)

/** One Avro value with no header, by fastavro. */
export const decodeAvro = (schema: unknown, payload: Buffer) =>
  call<unknown>('decode_avro', schema, payload.toString('base64'))
