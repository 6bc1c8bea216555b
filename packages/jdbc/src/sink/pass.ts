import { setImmediate } from 'node:timers/promises'
import { faultOf, type SqlFailure } from '../database/failure.ts'
import type { Binding } from './binding.ts'
import type { Bindings } from './bindings.ts'
import { findMissing, MissingRow } from './missing-rows.ts'
import type { SinkSettings } from './options.ts'
import type { Transaction } from './port.ts'
import { type Rejection, refusedRow } from './refusal.ts'
import type { Row } from './row.ts'
import { type BoundRow, CHUNK_BYTES, type Statement, statementsOf } from './statements.ts'

const ROWS_PER_TURN = 10_000

/** A statement that is ready to be sent, without its rows. */
interface Staged {
  readonly send: () => Promise<void>
  readonly tableId: string
  readonly records: number
}

/** One attempt at a window, in one transaction. It applies the rows that it can, and lists the others. */
export class Pass {
  readonly rejections: Rejection[] = []
  /** Records applied, by table. */
  readonly written = new Map<string, number>()

  constructor(
    private readonly transaction: Transaction,
    private readonly settings: SinkSettings,
    private readonly bindings: Bindings,
  ) {}

  /** Prepares each chunk of rows while the database works on the one before. */
  async run(rows: () => Generator<Row>, leftOut: ReadonlySet<number>): Promise<void> {
    const { batchSize, failsFast } = this.settings
    const behind = rows()
    let inFlight = Promise.resolve()
    let chunk: BoundRow[] = []
    let bytes = 0
    try {
      for (const row of rows()) {
        if (leftOut.size > 0 && leftOut.has(row.number)) continue
        if (!this.bindings.has(row.shape)) {
          if (!this.bindings.hasTable(row.shape)) await inFlight
          await this.bindings.add(row.shape)
        }
        this.#convert(row, chunk)
        bytes += row.bytes
        if (chunk.length < batchSize && bytes < CHUNK_BYTES) continue
        const send = this.#release(chunk, behind)
        chunk = []
        bytes = 0
        await inFlight
        inFlight = send()
        inFlight.catch(() => {})
        if (failsFast && this.rejections.length > 0) break
      }
    } finally {
      await inFlight
    }
    await this.#release(chunk, behind)()
  }

  /**
   * Stages a chunk and lets go of its rows: held while the database works, they cost a fifth of the sink's CPU time in
   * garbage collection. If one is refused they are read again from `behind`, which only moves forward.
   */
  #release(chunk: readonly BoundRow[], behind: Iterator<Row>): () => Promise<void> {
    const staged = this.#stage(this.#pack(chunk))
    const numbers = chunk.map(({ row }) => row.number)
    return () => this.#apply(staged, async () => this.#pack(await this.#reread(numbers, behind)))
  }

  async #reread(numbers: readonly number[], behind: Iterator<Row>): Promise<BoundRow[]> {
    const rows: BoundRow[] = []
    for (let read = 1; rows.length < numbers.length; read++) {
      if (read % ROWS_PER_TURN === 0) await setImmediate()
      const row: Row = behind.next().value
      if (row.number !== numbers[rows.length]) continue
      const binding = this.bindings.of(row.shape) as Binding
      rows.push({ row, binding, parameters: binding.convert(row.values) })
    }
    return rows
  }

  #convert(row: Row, chunk: BoundRow[]): void {
    try {
      const binding = this.bindings.of(row.shape)
      if (binding) chunk.push({ row, binding, parameters: binding.convert(row.values) })
    } catch (error) {
      this.bindings.mayEvolve(row.shape)
      this.rejections.push({ row, error })
    }
  }

  #pack(rows: readonly BoundRow[]): Statement[] {
    return statementsOf(rows, this.settings.insertMode !== 'insert')
  }

  #stage(statements: readonly Statement[]): Staged[] {
    return statements.map(({ change, rows }) => ({
      send: this.transaction.stage(change, rows[0]!.binding.orUpsert),
      tableId: rows[0]!.row.shape.tableId,
      records: rows.length,
    }))
  }

  async #apply(staged: readonly Staged[], recall: () => Promise<readonly Statement[]>): Promise<void> {
    let statements: readonly Statement[] | undefined
    for (const [at, { send, tableId, records }] of staged.entries()) {
      try {
        await send()
        this.written.set(tableId, (this.written.get(tableId) ?? 0) + records)
      } catch (error) {
        if (faultOf(error) !== 'row') throw error
        statements ??= await recall()
        if (error instanceof MissingRow && (await this.#applyFound(statements[at]!, error))) {
          if (this.settings.failsFast) return
          continue
        }
        const first = statements[at]!.rows[0]!
        const rest = statements.slice(at).flatMap((statement) => statement.rows)
        rest.sort((a, b) => a.row.number - b.row.number)
        if (records > 1 || rest[0] !== first) return this.#bisect(rest)
        this.rejections.push({ row: first.row, error: refusedRow(first.row, error as SqlFailure) })
        if (this.settings.failsFast) return
      }
    }
  }

  /** Rejects the updates that have no row, and applies the others. It says whether there were any to reject. */
  async #applyFound(statement: Statement, error: MissingRow): Promise<boolean> {
    const missing = await findMissing(this.transaction.session, statement)
    if (missing.size === 0) return false
    for (const { row } of missing) this.rejections.push({ row, error: refusedRow(row, error) })
    const others = this.#pack(statement.rows.filter((row) => !missing.has(row)))
    await this.#apply(this.#stage(others), async () => others)
    return true
  }

  /** In the order of the input, so that no row is blamed for what packing did. */
  async #bisect(rows: readonly BoundRow[]): Promise<void> {
    const half = Math.ceil(rows.length / 2)
    const before = this.rejections.length
    for (const part of [rows.slice(0, half), rows.slice(half)]) {
      if (this.settings.failsFast && this.rejections.length > before) return
      const statements = this.#pack(part)
      await this.#apply(this.#stage(statements), async () => statements)
    }
  }
}
