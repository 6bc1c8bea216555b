// The package as users get it. These tests install from the npm registry.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { publint } from 'publint'
import { beforeAll, describe, expect, test } from 'vitest'
import { describeWith } from './servers/availability.ts'
import { nodeLts } from './servers/node-lts.ts'
import { runProcess, startProcess } from './servers/process.ts'
import { isolatedFolder, project, root, withoutSettings } from './support/cli.ts'

const SUBPATHS = Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).exports)
  .filter((subpath) => subpath !== './package.json')
  .map((subpath) => `millrace${subpath.slice(1)}`)

const USERS_FILES = {
  'package.json': '{ "name": "shop", "private": true }',
  'shop.ts': `
    import { rolling, topic, topology } from 'millrace'
    import { jdbc } from 'millrace/jdbc'
    import { parquet, s3 } from 'millrace/s3'
    import { filter } from 'rxjs'
    const app = topology('shop')
    const orders = app.stream<{ n: number }>('orders').pipe(filter(({ value }) => value.n > 1))
    orders.window(rolling({ flushSize: 10 })).to(s3('file:lake', { format: parquet() }))
    orders.to(jdbc('jdbc:sqlite:shop.db', { table: 'orders', autoCreate: true }))
    orders.map((order) => order.n).to(topic('out'))
    // @ts-expect-error Types reach from the source into callbacks.
    export const wrong = () => orders.map((order) => order.absent)
    export default app`,
  'shared.cjs': `
    const assert = require('node:assert')
    const { of, Observable } = require('rxjs')
    const { windowRolling } = require('millrace')
    assert(windowRolling({ flushSize: 1 })(of(1)) instanceof Observable)
    assert.equal(require('node:module').createRequire(require.resolve('millrace'))('rxjs'), require('rxjs'))
    for (const name of ${JSON.stringify(SUBPATHS)}) {
      const required = Object.values(require(name))
      assert(required.length > 0)
      import(name).then((imported) => Object.values(imported).forEach((value) => assert(required.includes(value))))
    }`,
  'hooks.mjs': `
    import { writeSync } from 'node:fs'
    export function resolve(specifier, context, next) {
      writeSync(1, specifier + '\\n')
      return next(specifier, context)
    }`,
  'loads.mjs': `
    import { createRequire, register } from 'node:module'
    register('./hooks.mjs', import.meta.url)
    for (const name of ['millrace', 'millrace/s3', 'millrace/jdbc']) await import(name)
    console.log(Object.keys(createRequire(import.meta.url).cache).join('\\n'))`,
}

// Settings that `npm test` hands down would point npm back at this checkout.
const env = {
  ...withoutSettings,
  npm_config_local_prefix: undefined,
  npm_config_ignore_scripts: 'false',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
  NODE_PATH: undefined,
}
const npm = (cwd, ...args) => runProcess('npm', args, { cwd, env })
const node = (cwd, args, input) => startProcess(process.execPath, args, { cwd, env, input }).exited

/** `start` is the command line that stands for `millrace`. */
async function runsAPipeline(cwd, [program, ...start]) {
  for (const name of ['.millrace', 'lake', 'shop.db']) rmSync(join(cwd, name), { recursive: true, force: true })
  const command = (line, input) => startProcess(program, [...start, ...line.split(' ')], { cwd, env, input }).exited
  await command('produce orders --partitions 1', '{"n":1}\n{"n":2}\n{"n":3}\n')
  expect(await command('run shop.ts --until-idle --log-level warn')).toMatchObject({ code: 0, stderr: '' })
  const lines = (await command('consume out')).stdout.trim().split('\n')
  expect(lines.map((line) => JSON.parse(line).value)).toEqual([2, 3])
  expect(readdirSync(join(cwd, 'lake'), { recursive: true }).filter((name) => name.endsWith('.parquet'))).toHaveLength(
    1,
  )
}

function worksIn(folder) {
  test('runs a pipeline, with no warning', () => runsAPipeline(folder(), ['node_modules/.bin/millrace']))

  test('gives CommonJS and ES modules one copy of every subpath, on the user’s rxjs', async () => {
    expect(await node(folder(), ['shared.cjs'])).toMatchObject({ code: 0, stderr: '' })
  })

  test('has types', async () => {
    const flags = '--noEmit --strict --skipLibCheck --module nodenext --types node --typeRoots'.split(' ')
    const args = [...flags, join(root, 'node_modules/@types'), 'shop.ts']
    expect(await runProcess(join(root, 'node_modules/.bin/tsc'), args, { cwd: folder() })).toBe('')
  })
}

describeWith(['npm'], 'the package', () => {
  let clone
  let installedFromGit
  beforeAll(async () => {
    clone = isolatedFolder()
    const untracked = ['.git', 'node_modules', 'dist', 'out', '.millrace']
    cpSync(root, clone, { recursive: true, filter: (path) => path === root || !untracked.includes(basename(path)) })
    const git = (line) => runProcess('git', line.split(' '), { cwd: clone })
    await git('init -q')
    await git('add -A')
    await git('-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qnm Snapshot')
    // npm has to fetch every build tool for this, so it runs beside the other tests.
    const cwd = project(USERS_FILES, isolatedFolder())
    installedFromGit = npm(cwd, 'install', '--prefer-offline', `git+file://${clone}`).then(() => cwd)
    installedFromGit.catch(() => {})
  })

  test('npm start on a fresh clone installs, builds and runs the main example', async () => {
    expect(await npm(clone, 'start')).toMatch(/1,?707/)
    expect(await runProcess('git', ['status', '--short'], { cwd: clone })).toBe('')
  }, 600_000)

  describe('from its tarball, with install scripts off', () => {
    let cwd
    let tarball
    beforeAll(async () => {
      cwd = project(USERS_FILES, isolatedFolder())
      tarball = join(cwd, (await npm(clone, 'pack', '--silent', '--pack-destination', cwd)).trim().split('\n').at(-1))
      await npm(cwd, 'install', '--ignore-scripts', '--prefer-offline', '--engine-strict', tarball)
    })
    worksIn(() => cwd)

    describeWith(['lts'], 'on the current LTS', () => {
      test('runs a pipeline, and loads from CommonJS, with no warning', async () => {
        const lts = await nodeLts()
        await runsAPipeline(cwd, [lts, 'node_modules/.bin/millrace'])
        expect(await startProcess(lts, ['shared.cjs'], { cwd, env }).exited).toMatchObject({ code: 0, stderr: '' })
      })
    })

    test('passes publint', async () => {
      const { messages } = await publint({
        pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer },
        strict: true,
      })
      expect(messages).toEqual([])
    })

    test('has source maps that lead to the TypeScript', async () => {
      const { stderr } = await node(cwd, ['--enable-source-maps', '-e', `require('millrace').topology('a b')`])
      expect(stderr).toMatch(/packages\/core\/src\/dsl\/topology\.ts:\d+/)
      expect(existsSync(join(cwd, 'node_modules/millrace/deploy/grafana/dashboard.json'))).toBe(true)
    })

    test('imports only the public modules of rxjs, which is the user’s copy', () => {
      const dist = join(cwd, 'node_modules/millrace/dist')
      const code = readdirSync(dist).flatMap((name) => (name.endsWith('.mjs') ? [readFileSync(join(dist, name))] : []))
      expect(new Set(code.join().match(/(?<=(?:from|import) ")rxjs[^"]*/g))).toEqual(new Set(['rxjs']))
    })

    test('loads no AWS SDK, database driver or Kafka client on import', async () => {
      const { stdout } = await node(cwd, ['loads.mjs'])
      expect(stdout).toContain('rxjs')
      expect(
        stdout.match(/(?:^|node_modules\/)(?:@aws-sdk|@smithy|pg|mysql2|libsql|kafkajs|hono)(?:\/|$)/gm),
      ).toBeNull()
    })
  })

  describe('from a git URL', () => {
    let cwd
    beforeAll(async () => {
      cwd = await installedFromGit
    }, 600_000)
    worksIn(() => cwd)
  })
})
