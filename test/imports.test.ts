// The checks on imports and manifests, each run on a small workspace that breaks them.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startProcess } from './servers/process.ts'
import { isolatedFolder, project, root } from './support/cli.ts'

const manifest = (name, dependencies = {}) =>
  JSON.stringify({ name: `@millrace/${name}`, version: '0.0.0', exports: './src/index.ts', dependencies })
const rootManifest = '{ "workspaces": ["packages/*"], "devDependencies": {} }'
const run = (cwd, program, ...args) => startProcess(join(root, 'node_modules/.bin', program), args, { cwd }).exited
const copyOf = (file) => ({ [file]: readFileSync(join(root, file), 'utf8') })

test('each import that points the wrong way or closes a circle is named', async () => {
  const cwd = project(
    {
      ...copyOf('.dependency-cruiser.mjs'),
      'tsconfig.json': '{}',
      'packages/core/package.json': manifest('core'),
      'packages/core/src/index.ts': "import 'node:fs/promises'\nimport 'node:crypto'",
      'packages/host/package.json': manifest('host'),
      'packages/host/src/index.ts': "import '@millrace/core'\nimport '@millrace/core/src/index.ts'",
      'packages/kafka/src/a.ts': "await import('@millrace/host')",
      'packages/local/src/a.ts': "export * from '../../core/src/index.ts'\nimport './b.ts'",
      'packages/local/src/b.ts': "import './a.ts'",
      'packages/s3/src/x/a.ts': "import type { B } from '../y/b.ts'",
      'packages/s3/src/x/b.ts': 'export type B = 1',
      'packages/s3/src/y/a.ts': "import type { B } from '../x/b.ts'",
      'packages/s3/src/y/b.ts': 'export type B = 1',
      'examples/one/main.ts': "import type { Log } from '@millrace/core'",
    },
    isolatedFolder(),
  )
  mkdirSync(join(cwd, 'node_modules/@millrace'), { recursive: true })
  for (const name of ['core', 'host'])
    symlinkSync(join(cwd, 'packages', name), join(cwd, 'node_modules/@millrace', name))
  const { stdout } = await run(cwd, 'depcruise', '-T', 'json', 'packages', 'examples')
  const violations = JSON.parse(stdout).summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} ${to}`)
  expect(violations.sort()).toEqual([
    'file-circle: packages/local/src/a.ts packages/local/src/b.ts',
    'folder-circle: packages/s3/src/x packages/s3/src/y',
    'folder-circle: packages/s3/src/y packages/s3/src/x',
    'io-in-core: packages/core/src/index.ts fs/promises',
    'outside-the-package: packages/local/src/a.ts packages/core/src/index.ts',
    'private-import-in-example: examples/one/main.ts packages/core/src/index.ts',
    'unresolved: packages/host/src/index.ts @millrace/core/src/index.ts',
    'wrong-direction: packages/kafka/src/a.ts packages/host/src/index.ts',
  ])
})

test('a package declares what its source imports, and not what only its tests import', async () => {
  const cwd = project({
    ...copyOf('knip.jsonc'),
    'package.json': rootManifest,
    'packages/s3/package.json': manifest('s3', { fzstd: '1', 'p-limit': '1' }),
    'packages/s3/src/index.ts': "import 'p-limit'\nimport 'luxon'",
    'packages/s3/src/index.test.ts': "import 'fzstd'",
  })
  const { code, stdout } = await run(cwd, 'knip', '--strict')
  expect(code).toBe(1)
  expect(stdout).toMatch(/^Unused dependencies \(1\)\nfzstd .*\nUnlisted dependencies \(1\)\nluxon .*\n$/)
})

test.each([
  ['^1.0.0', 'package.json does not list what the packages need'],
  ['^2.0.0', '@millrace/s3 needs p-limit@^2.0.0, but another package needs ^1.0.0'],
])('the root manifest has to agree with every package (%s)', async (range, message) => {
  const cwd = project({
    'package.json': rootManifest,
    'packages/jdbc/package.json': manifest('jdbc', { 'p-limit': '^1.0.0' }),
    'packages/s3/package.json': manifest('s3', { 'p-limit': range }),
  })
  const args = [join(root, 'scripts/dependencies.mjs'), '--check']
  expect(await startProcess(process.execPath, args, { cwd }).exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  })
})
