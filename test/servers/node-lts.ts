import { join } from 'node:path'
import { findProgram, installOnce, isInstalled, runProcess } from './process.ts'

export const LTS = 24
const NAME = `node-${LTS}`

/** The `node` of a major version. The first call downloads it. */
export async function node(major: number): Promise<string> {
  const folder = await installOnce(`node-${major}`, (prefix) =>
    runProcess('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `nodejs=${major}`]),
  )
  return join(folder, 'bin/node')
}

export const nodeLts = (): Promise<string> => node(LTS)

export const ltsAvailable = async (): Promise<boolean> =>
  Boolean((isInstalled(NAME) || findProgram('micromamba')) && (await nodeLts()))
