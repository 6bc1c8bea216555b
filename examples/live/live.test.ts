import { cpSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startProcess } from '../../test/servers/process.ts'
import { builtPackage, project, root, withoutSettings } from '../../test/support/cli.ts'

test('the live example prints its dashboard, fills windows, and rolls them on Ctrl-C', async () => {
  await builtPackage()
  const cwd = project()
  cpSync(import.meta.dirname, cwd, { recursive: true })
  const env = { ...withoutSettings, LAKE_URL: undefined, DATABASE_URL: undefined, MILLRACE_ADMIN_TOKEN: 'sesame' }
  const live = startProcess(process.execPath, [join(root, 'node_modules/jiti/lib/jiti-cli.mjs'), 'main.ts', '0'], {
    cwd,
    env,
  })
  onTestFinished(() => live.stop().then(() => {}))

  const [url] = await live.until(() => /http:\S+/.exec(live.stdout()))
  expect(await (await fetch(url)).text()).toContain('<title>millrace</title>')
  expect((await fetch(`${url}/status`)).status).toBe(401)
  const headers = { authorization: 'Bearer sesame' }
  await live.until(async () => {
    const { tasks } = await (await fetch(`${url}/status`, { headers })).json()
    return tasks.filter(({ stage, window }) => stage === 'lake' && window).length === 4
  })
  expect((await live.stop('SIGINT')).code).toBe(0)
  const objects = readdirSync(join(cwd, 'out/live/lake/orders'), { recursive: true })
  expect(objects.filter((name) => name.endsWith('.parquet')).length).toBeGreaterThanOrEqual(4)
})
