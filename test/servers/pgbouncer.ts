import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { libraryPath, unpackDebian } from './debian.ts'
import { findProgram, freePort, installOnce, isInstalled, startProcess, temporaryFolder } from './process.ts'
import type { SqlServer } from './sql-server.ts'

const NAME = 'pgbouncer'

/** The folder that holds `usr/sbin/pgbouncer`. */
async function root(): Promise<string | undefined> {
  if (existsSync('/usr/sbin/pgbouncer')) return '/'
  if (!isInstalled(NAME) && !findProgram('apt-get')) return undefined
  return installOnce(NAME, (folder) => unpackDebian(folder, [NAME]))
}

/** Whether PgBouncer can be had. The first call may download it. */
export const pgbouncerAvailable = async (): Promise<boolean> => (await root()) !== undefined

/** Starts PgBouncer in transaction mode, with two sessions that it hands out in turn. */
export async function startPgbouncer(server: SqlServer) {
  const folder = temporaryFolder('pgbouncer')
  const port = await freePort()
  const config = `[databases]
* = host=127.0.0.1 port=${server.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`
  writeFileSync(join(folder, 'pgbouncer.ini'), config)
  const installed = (await root())!
  const pooler = startProcess(
    join(installed, 'usr/sbin/pgbouncer'),
    [...(process.getuid?.() === 0 ? ['--user=nobody'] : []), 'pgbouncer.ini'],
    { cwd: folder, env: { LD_LIBRARY_PATH: libraryPath(installed) } },
  )
  const url = server.url.replace(`:${server.port}/`, `:${port}/`)
  await pooler.until(() => server.query('SELECT 1', url))
  return { url, stop: async () => void (await pooler.stop()) }
}
