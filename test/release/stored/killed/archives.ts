import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { temporaryFolder } from '../../../servers/process.ts'
import { SAMPLES } from '../sample-folder.ts'
import type { Sample } from './sample.ts'
import { Site } from './site.ts'

const BOOT_ID = '/proc/sys/kernel/random/boot_id'

/** The archives of a sample: one for each version. */
export const archivesOf = ({ name }: Sample): string[] =>
  readdirSync(SAMPLES).filter((file) => file.replace(/^[\d.]+-/, '') === `${name}.tar.gz`)

/**
 * The folder as it was just after the kill. A local copy that was open during another boot is not trusted, so its
 * mark is given the name of this one.
 */
export async function unpack(archive: string): Promise<Site> {
  const site = await new Site(temporaryFolder('sample')).unpack(archive)
  if (!existsSync(BOOT_ID)) return site
  const boot = readFileSync(BOOT_ID, 'latin1').trim()
  for (const file of site.files('data/apps').filter((file) => file.includes('.open.'))) {
    const path = join(site.path, 'data/apps', file)
    renameSync(path, path.replace(/(?<=\.open\.)[^.]+/, boot))
  }
  return site
}

/** The folder as a process finds it that has the log and a new disk. */
export async function unpackLogAlone(archive: string): Promise<Site> {
  const site = await unpack(archive)
  rmSync(join(site.path, 'data/apps'), { recursive: true })
  return site
}
