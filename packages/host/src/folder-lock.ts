import { createHash, randomBytes } from 'node:crypto'
import { closeSync, mkdirSync, openSync, readdirSync, realpathSync, unlinkSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'
import { signIn } from '@millrace/local'

// Node has no file locks, and a process id proves nothing in a container. A listening socket lives exactly as long
// as its process, so each holder listens on one and the others knock.

export type Release = () => Promise<void>

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code

async function listen(path: string): Promise<Release> {
  const server = createServer((socket) => socket.destroy()).unref()
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen({ path, exclusive: true }, resolve))
  return () => new Promise((resolve) => server.close(() => resolve()))
}

const answers = (path: string) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(path, () => {
      socket.destroy()
      resolve(true)
    })
    socket.on('error', (error) => resolve(codeOf(error) !== 'ECONNREFUSED' && codeOf(error) !== 'ENOENT'))
  })

/**
 * Not `rmSync`, which stats first. While the last thing that it has statted is a socket, Node stops following links as
 * it resolves modules, and a package that pnpm installed then cannot find its dependencies.
 */
function remove(socket: string): void {
  try {
    unlinkSync(socket)
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error
  }
}

/** Each contender listens before it looks for others, so of two that race at least one sees the other. */
async function contend(folder: string): Promise<Release | undefined> {
  const own = `${randomBytes(6).toString('hex')}.sock`
  const release = await listen(join(folder, own))
  for (const other of readdirSync(folder)) {
    if (other === own || !other.endsWith('.sock')) continue
    if (await answers(join(folder, other))) {
      await release()
      return undefined
    }
    remove(join(folder, other))
  }
  return release
}

/** A socket's path may have about 100 bytes. On Linux, a descriptor gives any folder a short one. */
async function contendInside(folder: string): Promise<Release | undefined> {
  const descriptor = openSync(folder, 'r')
  let release: Release | undefined
  try {
    release = await contend(`/proc/self/fd/${descriptor}`)
  } finally {
    if (!release) closeSync(descriptor)
  }
  return release && (() => release().then(() => closeSync(descriptor)))
}

/** `hosts` are those of the processes that have signed in to the folder. */
async function lockOnMachine(folder: string, hosts: readonly string[]): Promise<Release | undefined> {
  if (process.platform === 'linux') {
    try {
      return await contendInside(folder)
    } catch {
      // Some mounted file systems hold no sockets. The temporary folder does, but another container has its own.
      if (hosts.some((host) => host !== hostname())) return undefined
    }
  }
  const name = `millrace-${createHash('sha256').update(realpathSync(folder)).digest('hex').slice(0, 16)}`
  if (process.platform === 'win32') {
    return listen(`\\\\.\\pipe\\${name}`).catch((error) =>
      codeOf(error) === 'EADDRINUSE' ? undefined : Promise.reject(error),
    )
  }
  mkdirSync(join(tmpdir(), name), { recursive: true })
  return contend(join(tmpdir(), name))
}

/**
 * Takes a folder until it is released or this process dies. Gives undefined if a live process has it, or a process on
 * another machine, whose socket would not answer here.
 */
export async function lockFolder(folder: string): Promise<Release | undefined> {
  const { others, signOut } = signIn(folder)
  const hosts = others.map(({ host }) => host)
  let release: Release | undefined
  try {
    if (others.every(({ sameMachine }) => sameMachine)) release = await lockOnMachine(folder, hosts)
  } finally {
    if (!release) signOut()
  }
  if (!release) return undefined
  for (const { file } of others) remove(file)
  return () => release().then(signOut)
}
