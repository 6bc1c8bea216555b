import { join } from 'node:path'
import { findProgram, installOnce, isInstalled, runProcess } from './process.ts'

const MAJOR = 24
const NAME = `node-${MAJOR}`

/** The `node` of the current long-term release. The first call downloads it. */
export async function nodeLts(): Promise<string> {
  const folder = await installOnce(NAME, (prefix) =>
    runProcess('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `nodejs=${MAJOR}`]),
  )
  return join(folder, 'bin/node')
}

export const ltsAvailable = async (): Promise<boolean> =>
  Boolean((isInstalled(NAME) || findProgram('micromamba')) && (await nodeLts()))
