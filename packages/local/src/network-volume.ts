// Sockets, process ids and LMDB's shared memory mean nothing to another machine. So on a network volume each process
// also leaves a file that names its machine. Nothing can tell whether that machine is down, so only a person, or a
// process on the same machine, removes the file of another.

import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync, readlinkSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { processExists } from './heartbeats.ts'

/** Linux's numbers for the file systems that several machines can mount at once. */
const NETWORK_TYPES: readonly number[] = Object.values({
  nfs: 0x6969,
  smb: 0x517b,
  smb2: 0xfe534d42,
  cifs: 0xff534d42,
  ceph: 0xc36400,
  lustre: 0xbd00bd0,
  gpfs: 0x47504653,
  gfs2: 0x1161970,
  ocfs2: 0x7461636f,
  afs: 0x5346414f,
  fuse: 0x65735546,
})
const NAME = /^([\w-]+)\.(\d+)\.(\d+)\.\w+\.(.*)\.user$/

/** Another process that has signed in to a folder, and has not signed out. It may be dead. */
export interface FolderUser {
  readonly file: string
  readonly host: string
  /** Whether it ran on this machine, in any container, since the last boot. */
  readonly sameMachine: boolean
}

/** It signs in before it looks for others, so of two that race at least one sees the other. On a local disk it does nothing. */
export function signIn(folder: string): { readonly others: readonly FolderUser[]; signOut(): void } {
  if (process.platform !== 'linux' || !NETWORK_TYPES.includes(statfsSync(folder).type >>> 0)) {
    return { others: [], signOut() {} }
  }
  const machine = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()
  const container = readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')
  const own = [machine, container, process.pid, randomBytes(4).toString('hex'), hostname(), 'user'].join('.')
  writeFileSync(join(folder, own), '')
  const others: FolderUser[] = []
  for (const name of readdirSync(folder)) {
    const [, itsMachine, itsContainer, pid, host] = NAME.exec(name) ?? []
    if (host === undefined || name === own) continue
    const file = join(folder, name)
    const sameMachine = itsMachine === machine
    if (sameMachine && itsContainer === container && !processExists(Number(pid))) rmSync(file, { force: true })
    else others.push({ file, host, sameMachine })
  }
  return { others, signOut: () => rmSync(join(folder, own), { force: true }) }
}
