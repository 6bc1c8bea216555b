// What users are promised. `npm run api` renews the reports.
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { prometheusMetrics } from '../../packages/cli/src/admin/metrics.ts'
import { adminRoutes } from '../../packages/cli/src/admin/routes.ts'
import { createProgram } from '../../packages/cli/src/program.ts'
import { startShop } from '../../packages/cli/test/shop.ts'
import { filesIn, samples } from './pages.ts'
import { buildWithTypes, typeErrors } from './published.ts'
import { commandsReport, routesReport, typesReport } from './report.ts'

describe('the published types', () => {
  let built
  beforeAll(async () => {
    built = await buildWithTypes()
  })

  test('are those of the report', async () => {
    await expect(typesReport(built)).toMatchFileSnapshot('report/types.txt')
  })

  test('hold nothing of the plan, the log or the engine', () => {
    expect(
      typesReport(built).match(/\b(INTERNAL|Graph|Plan\w*|Processor\w*|Log|Outbox|Host|FileEncoder)\b/g),
    ).toBeNull()
  })

  test('compile every sample in the docs, every example pipeline and the type tests', async () => {
    const files = [
      ...samples(),
      ...filesIn('test', /\.types\.ts$/),
      ...filesIn('examples', /(?<!main|\.test|-run)\.ts$/),
    ]
    expect(samples().length).toBeGreaterThan(20)
    // One wrong file shows that the compiler looked, and that the package's types are not `any`.
    const wrong = `import { topology } from 'millrace'\ntopology(1)`
    expect(await typeErrors(built, { ...Object.fromEntries(files), 'wrong.ts': wrong })).toEqual([
      expect.stringMatching(/^wrong\.ts\(2,10\): error TS2345/),
    ])
  })
})

test('the commands and flags are those of the report', async () => {
  await expect(commandsReport(createProgram())).toMatchFileSnapshot('report/commands.txt')
})

test('the routes and metrics are those of the report', async () => {
  const { running, stop } = await startShop()
  onTestFinished(stop)
  const metrics = await prometheusMetrics(running)()
  await expect(routesReport(adminRoutes(running, {}, '').routes, metrics)).toMatchFileSnapshot('report/routes.txt')
})
