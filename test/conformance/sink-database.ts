import { describe, expect, it } from 'vitest'
import { Claim, forgetPositions } from '../../packages/jdbc/src/sink/checkpoint.ts'
import type { SinkDatabase, Transaction } from '../../packages/jdbc/src/sink/port.ts'

export interface DatabaseRig {
  /** A connection whose idle transactions time out after about a second. */
  connect(): SinkDatabase
  /** Creates a table whose one integer column, `n`, must be positive. */
  createTable(): Promise<string>
  /** Its committed values, ascending. */
  values(table: string): Promise<number[]>
}

async function insert(transaction: Transaction, name: string, ...values: number[]) {
  const table = (await transaction.pin({ name }))!
  const change = { action: 'insert', table, columns: table.columns, keyCount: 0, rows: values.map((n) => [n]) } as const
  return transaction.stage(change, false)()
}

/** What the SQL sink's commit protocol asks of a database with row locks. */
export function sinkDatabaseConformance(title: string, rig: () => DatabaseRig): void {
  async function setUp() {
    const table = await rig().createTable()
    const task = { app: 'test', sink: table, topic: 'input', partition: 0 }
    await rig().connect().prepare()
    const take = (partition = 0) => Claim.take(rig().connect(), { ...task, partition })
    return { table, task, take, values: () => rig().values(table) }
  }

  describe(title, () => {
    it('shows rows and position together, and only after the commit', async () => {
      const { table, take, values } = await setUp()
      await (await take()).commit('2', async (transaction) => {
        await insert(transaction, table, 1, 2)
        expect(await values()).toEqual([])
      })
      expect([await values(), (await take()).position]).toEqual([[1, 2], '2'])
    })

    it('keeps neither when the transaction fails', async () => {
      const { table, take, values } = await setUp()
      const failing = (await take()).commit('1', async (transaction) => {
        await insert(transaction, table, 1)
        throw new Error('no')
      })
      await expect(failing).rejects.toThrow('no')
      expect([await values(), (await take()).position]).toEqual([[], undefined])
    })

    it('undoes a whole statement for one bad row, and goes on', async () => {
      const { table, take, values } = await setUp()
      await (await take()).commit('4', async (transaction) => {
        await insert(transaction, table, 1)
        await expect(insert(transaction, table, 2, -3)).rejects.toMatchObject({ fault: 'row' })
        await insert(transaction, table, 4)
      })
      expect(await values()).toEqual([1, 4])
    })

    it('shuts out the earlier owner of a partition, and no other', async () => {
      const { table, take, values } = await setUp()
      const [old, other] = [await take(), await take(1)]
      await take()
      await expect(old.commit('1', (each) => insert(each, table, 1))).rejects.toMatchObject({ code: 'MR_FENCED' })
      await other.commit('1', (each) => insert(each, table, 2))
      expect(await values()).toEqual([2])
    })

    it('makes a takeover wait for the commit in flight', async () => {
      const { task, take } = await setUp()
      let taking: Promise<Claim> | undefined
      await (await take()).commit('7', async ({ checkpoints }) => {
        taking = take()
        for (let turn = 0; turn < 20; turn++) await checkpoints.tasksOf(task)
      })
      expect((await taking!).position).toBe('7')
    })

    it('ends the transaction of a frozen owner', async () => {
      const { table, take, values } = await setUp()
      const frozen = (await take()).commit('7', async (transaction) => {
        await insert(transaction, table, 1)
        await take()
      })
      await expect(frozen).rejects.toMatchObject({ code: 'MR_SQL_CONNECTION', retryable: true })
      expect([await values(), (await take()).position]).toEqual([[], undefined])
    })

    it('lists the partitions of a sink, so that they can be forgotten', async () => {
      const { task, take } = await setUp()
      for (const partition of [0, 1]) await (await take(partition)).commit('1', async () => {})
      await forgetPositions(rig().connect(), task)
      expect([(await take(0)).position, (await take(1)).position]).toEqual([undefined, undefined])
    })
  })
}
