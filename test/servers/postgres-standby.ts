import { appendFileSync, statSync } from 'node:fs'
import { chown } from 'node:fs/promises'
import { join } from 'node:path'
import { freePort, runProcess, startProcess, temporaryFolder, until } from './process.ts'
import type { SqlServer } from './sql-server.ts'

/** Starts a streaming standby of a server from `startPostgres`. */
export async function startStandby(primary: SqlServer) {
  const [{ bin, rules }] = await primary.query(
    `SELECT setting AS bin, current_setting('hba_file') AS rules FROM pg_config WHERE name = 'BINDIR'`,
  )
  appendFileSync(rules, 'host replication postgres 127.0.0.1/32 trust\n')
  await primary.query('SELECT pg_reload_conf()')
  const { uid, gid } = statSync(rules)
  const options = { uid, gid, cwd: temporaryFolder('standby') }
  await chown(options.cwd, uid, gid)
  const backup = ['-d', primary.url, '-D', 'data', '--write-recovery-conf', '--checkpoint=fast', '--no-sync']
  await until(async () => (await runProcess(join(bin, 'pg_basebackup'), backup, options)) !== undefined)

  const port = await freePort()
  const settings = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off']
  const server = startProcess(join(bin, 'postgres'), ['-D', 'data', ...settings.flatMap((it) => ['-c', it])], options)
  const url = primary.url.replace(`:${primary.port}/`, `:${port}/`)
  const query = (sql: string) => primary.query(sql, url)
  await server.until(() => query('SELECT 1'))
  return {
    url,
    query,
    /** Waits until it has received, or replayed, all that the primary has written. */
    async reach(step: 'receive' | 'replay') {
      const [{ lsn }] = await primary.query('SELECT pg_current_wal_flush_lsn() AS lsn')
      await until(async () => (await query(`SELECT pg_last_wal_${step}_lsn() >= '${lsn}' AS done`))[0].done)
    },
    stop: async () => void (await server.stop('SIGQUIT')),
  }
}
