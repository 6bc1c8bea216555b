import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { runProcess } from './process.ts'

/** Unpacks Debian's packages, and what the first needs, without installing them. That needs no root and starts no service. */
export async function unpackDebian(folder: string, packages: readonly [string, ...string[]]): Promise<void> {
  const debs = join(folder, 'debs')
  mkdirSync(join(debs, 'lists/partial'), { recursive: true })
  const apt = ['-qq', '-o', `Dir::State::lists=${debs}/lists`, '-o', `Dir::Cache=${debs}`, '-o', 'Debug::NoLocking=1']
  await runProcess('apt-get', [...apt, 'update'])
  const plan = await runProcess('apt-get', [...apt, '--simulate', '--no-install-recommends', 'install', packages[0]])
  const missing = [...plan.matchAll(/^Inst (\S+)/gm)].map(([, name]) => name!)
  const names = new Set([...missing, ...packages])
  await runProcess('apt-get', [...apt, 'download', ...names], { cwd: debs })
  for (const file of readdirSync(debs).filter((name) => name.endsWith('.deb'))) {
    await runProcess('dpkg-deb', ['-x', join(debs, file), folder])
  }
  rmSync(debs, { recursive: true })
}

/** The `LD_LIBRARY_PATH` for programs that were unpacked into `folder`. */
export const libraryPath = (folder: string): string =>
  [join(folder, 'lib'), join(folder, 'usr/lib')]
    .filter(existsSync)
    .flatMap((lib) =>
      readdirSync(lib)
        .filter((name) => name.endsWith('-linux-gnu'))
        .map((name) => join(lib, name)),
    )
    .join(':')
