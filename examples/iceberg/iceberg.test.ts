import { expect, it, onTestFinished, vi } from 'vitest'
import { duckdbWithIceberg } from '../../test/readers/iceberg.ts'
import { describeWith } from '../../test/servers/availability.ts'
import { temporaryFolder } from '../../test/servers/process.ts'
import { printedBy } from '../../test/support/printed.ts'

function runMain() {
  vi.resetModules()
  return printedBy(() => import('./main.ts'))
}

describeWith(['tableReaders'], 'the Iceberg example', () => {
  it('writes each earthquake once, and prints a query that reads the table', async () => {
    const before = process.cwd()
    process.chdir(temporaryFolder())
    onTestFinished(() => process.chdir(before))
    expect((await runMain())[0]).toMatch(/^Wrote 1707 earthquakes/)
    const [again, , query] = await runMain()
    expect(again).toMatch(/^Nothing new/)
    const networks = await duckdbWithIceberg(query)
    expect(networks.reduce((sum, { quakes }) => sum + quakes, 0)).toBe(1707)
  })
})
