import { readdirSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { openLocalLog } from '@millrace/local'
import { beforeEach, describe, expect, it, vi } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { claimInstance } from '../src/instance.ts'

const [NFS, EXT4] = [0x6969, 0xef53]
const world = vi.hoisted(() => ({ type: 0, machine: '' }))
vi.mock('node:fs', async (original) => {
  const fs = await original()
  const readFileSync = (path, ...rest) => (/boot_id$/.test(path) ? world.machine : fs.readFileSync(path, ...rest))
  return { ...fs, readFileSync, statfsSync: () => ({ type: world.type }) }
})

/** To another machine, or after a crash, a socket is as good as gone. */
function silence(folder) {
  for (const name of readdirSync(folder)) if (name.endsWith('.sock')) rmSync(join(folder, name))
}

describe.runIf(process.platform === 'linux')('a data folder that two machines mount', () => {
  beforeEach(() => void Object.assign(world, { type: NFS, machine: 'one' }))

  it('gives each machine its own identity and folder, until one gives its up', async () => {
    const data = temporaryFolder()
    const first = await claimInstance(data, 'app')
    silence(first.folder)
    world.machine = 'two'
    const second = await claimInstance(data, 'app')
    await first.release()
    const third = await claimInstance(data, 'app')
    await Promise.all([second.release(), third.release()])
    expect([first, second, third].map(({ folder, id }) => [basename(folder), id === first.id])).toEqual([
      ['0', true],
      ['1', false],
      ['0', true],
    ])
    expect(readdirSync(first.folder)).toEqual(['instance-id'])
  })

  it.each([
    ['on the same machine', NFS, 'one'],
    ['whose disk has moved to another machine', EXT4, 'two'],
  ])('lets the successor of a killed process %s take its place', async (_, type, machine) => {
    world.type = type
    const data = temporaryFolder()
    const killed = await claimInstance(data, 'app')
    silence(killed.folder)
    world.machine = machine
    const successor = await claimInstance(data, 'app')
    await successor.release()
    expect([successor.id, readdirSync(killed.folder)]).toEqual([killed.id, ['instance-id']])
    await killed.release()
  })

  it('opens the embedded log on one machine at a time', async () => {
    const folder = temporaryFolder()
    const logs = [await openLocalLog(folder), await openLocalLog(folder)]
    world.machine = 'two'
    for (const log of logs) {
      await expect(openLocalLog(folder)).rejects.toThrow(/MR_LOG_SHARED.*another machine.*delete .*\.user/)
      await log.close()
    }
    const moved = await openLocalLog(folder)
    await moved.close()
    expect(moved.id).toBe(logs[0].id)
  })
})
