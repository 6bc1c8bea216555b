import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { runProcess, type StartedProcess } from './process.ts'

/** A name in every server's certificate. No lookup knows it, so a test that uses it injects the lookup. */
export const REMOTE_NAME = 'db.example.test'

/** A database server on loopback, whose administrator has no password. */
export interface SqlServer {
  /** The URL of a database that exists from the start. */
  readonly url: string
  readonly port: number
  /** The file of the self-signed certificate that it shows, made out to 127.0.0.1 and `REMOTE_NAME`. */
  readonly certificate: string
  /** Creates an empty database, and gives its URL. */
  createDatabase(): Promise<string>
  /** Runs one statement on a connection of its own, and gives the rows as the driver reads them. */
  // biome-ignore lint/suspicious/noExplicitAny: a test knows its columns
  query(sql: string, url?: string): Promise<any[]>
  /** Ends it at once, as a crash does. */
  kill(): Promise<void>
  /** Starts it again on the same port and data, after killing it if it still runs. */
  restart(): Promise<void>
  stop(): Promise<void>
}

/** Writes a key and a self-signed certificate for 127.0.0.1 into `folder`. */
export async function selfSigned(folder: string): Promise<{ key: string; certificate: string }> {
  const key = join(folder, 'server.key')
  const certificate = join(folder, 'server.crt')
  const subject = ['-subj', '/CN=millrace-test', '-addext', `subjectAltName=IP:127.0.0.1,DNS:${REMOTE_NAME}`]
  const files = ['-keyout', key, '-out', certificate]
  await runProcess('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', ...subject, ...files])
  chmodSync(key, 0o600)
  return { key, certificate }
}

interface Recipe extends Pick<SqlServer, 'port' | 'certificate'> {
  /** The URL up to the database's name. */
  readonly base: string
  readonly database: string
  readonly crashSignal: NodeJS.Signals
  launch(): StartedProcess
  query(sql: string, url: string): Promise<unknown[]>
}

/** Launches a server, and waits until it answers. */
export async function serve({ base, database, crashSignal, launch, query, ...rest }: Recipe): Promise<SqlServer> {
  const url = base + database
  let running: StartedProcess | undefined
  let databases = 0
  const kill = async () => void (await running?.stop(crashSignal))
  const restart = async () => {
    await kill()
    running = launch()
    await running.until(() => query('SELECT 1', url), { interval: 100, timeout: 180_000 })
  }
  await restart().catch(async (error) => {
    await kill()
    throw error
  })
  return {
    ...rest,
    url,
    async createDatabase() {
      const name = `test_${++databases}`
      await query(`CREATE DATABASE ${name}`, url)
      return base + name
    },
    query: (sql, at = url) => query(sql, at),
    kill,
    restart,
    stop: kill,
  }
}
