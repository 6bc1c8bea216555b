// Makes a fresh clone ready to use. It runs before any package is installed, so it imports only Node's own modules.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

const PNPM = 'pnpm@10.34.9'
const read = (path) => readFileSync(join(root, path), 'utf8')
const exists = (path) => existsSync(join(root, path))

function step(title, command, args) {
  console.error(`${title}...`)
  const shell = process.platform === 'win32' && command === 'npx'
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], shell })
  if (status === 0) return
  console.error(`${title} failed${error ? `: ${error.message}` : '; see above'}.`)
  process.exit(1)
}

/** Runs `pnpm install`. npx fetches pnpm, so Node is all that a contributor needs. */
export function pnpmInstall(lockfileFlag) {
  const flags = [lockfileFlag, '--ignore-scripts', '--reporter=append-only', '--loglevel=warn']
  step('Installing packages', 'npx', ['--yes', PNPM, 'install', ...flags, '--config.confirmModulesPurge=false'])
}

/** Installs the locked packages, unless they are there. */
export function install() {
  const { dependencies, devDependencies } = JSON.parse(read('package.json'))
  const present = Object.keys({ ...dependencies, ...devDependencies }).every((name) => exists(`node_modules/${name}`))
  const installedLock = 'node_modules/.pnpm/lock.yaml'
  if (present && (!exists(installedLock) || read(installedLock) === read('pnpm-lock.yaml'))) return
  pnpmInstall('--frozen-lockfile')
}

/** Bundles into dist/, without type declarations, if a source is newer than the last build. */
export function build() {
  const changed = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0
  const built = changed('dist/cli.mjs')
  const folders = ['entries', ...readdirSync(join(root, 'packages')).map((name) => `packages/${name}/src`)]
  const sources = folders
    .filter(exists)
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)))
  if (['package.json', 'scripts/build.mjs', ...sources].every((path) => changed(path) <= built)) return
  step('Building', process.execPath, ['scripts/build.mjs', '--no-types'])
}
