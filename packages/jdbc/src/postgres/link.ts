import type { Client, ClientConfig, QueryArrayResult } from 'pg'
import { CONNECT_TIMEOUT, type ConnectionSettings } from '../database/connection-options.ts'
import type { Link, Parameter, Result } from '../database/dialect.ts'
import { SqlFailure } from '../database/failure.ts'
import { tlsOf } from '../database/tls.ts'
import { describeAddress, type ServerAddress } from '../database/url.ts'
import { columnsOfFields } from './catalog.ts'

/** Values stay text: the driver's own parsers round numbers and read dates in the zone of the process. */
const AS_TEXT = { getTypeParser: () => (text: string) => text } as ClientConfig['types']

/** A role's or database's settings must not change how values are printed. */
const EXACT_OUTPUT = ['DateStyle = ISO', 'extra_float_digits = 3', 'bytea_output = hex'].map((it) => `SET LOCAL ${it}`)

/**
 * The driver only prefers channel binding. To require it, every other way in is cut off before the driver answers,
 * so that no password reaches a server that has not proved itself. The result throws unless the login was bound.
 */
function requireChannelBinding({ connection }: Client, address: ServerAddress): () => void {
  let bound = false
  const reason = `${describeAddress(address)}: the URL has channel_binding=require, and the server did not offer SCRAM-SHA-256-PLUS over TLS. Check the address and the server's pg_hba.conf.`
  const refusal = new SqlFailure('login', reason)
  const refuse = () => void connection.stream.destroy(refusal)
  connection.on('authenticationCleartextPassword', refuse).on('authenticationMD5Password', refuse)
  connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
    if (!mechanisms.includes('SCRAM-SHA-256-PLUS') || !('encrypted' in connection.stream)) refuse()
  })
  connection.on('authenticationSASLFinal', () => {
    bound = true
  })
  return () => {
    if (!bound) throw refusal
  }
}

async function connectClient(settings: ConnectionSettings<ServerAddress>): Promise<Client> {
  const { default: pg } = await import('pg')
  const { address } = settings
  const attempt = async (ssl: ClientConfig['ssl']) => {
    const client = new pg.Client({
      host: address.host,
      port: address.port,
      database: address.database,
      user: address.user,
      password: address.password,
      options: address.serverOptions,
      application_name: address.applicationName ?? 'millrace',
      connectionTimeoutMillis: CONNECT_TIMEOUT,
      keepAlive: true,
      keepAliveInitialDelayMillis: 30_000,
      types: AS_TEXT,
      ssl,
      enableChannelBinding: address.channelBinding !== undefined && address.channelBinding !== 'disable',
    })
    const checkBinding = address.channelBinding === 'require' ? requireChannelBinding(client, address) : undefined
    // The call in flight gets the same error; without a listener it would end the process.
    client.on('error', () => {})
    try {
      await client.connect()
      checkBinding?.()
      return client
    } catch (error) {
      client.connection.stream.destroy()
      throw error
    }
  }
  const tls = tlsOf(settings)
  try {
    // Given an address and no `host`, Node checks the certificate against "localhost".
    return await attempt(tls.options ? { host: address.host, ...tls.options } : false)
  } catch (error) {
    if (tls.optional && /does not support SSL|no pg_hba.conf entry/.test(String(error))) return attempt(false)
    throw error
  }
}

const toDriver = (value: Parameter) => (value === null || Buffer.isBuffer(value) ? value : String(value))

/**
 * Behind a pooler such as PgBouncer, each transaction may get another server session, which other clients use too.
 * So every setting is made for one transaction, and a statement that needs settings gets a transaction of its own.
 */
export async function connectPostgres(settings: ConnectionSettings<ServerAddress>): Promise<Link> {
  const client = await connectClient(settings)
  let alive = true
  let inTransaction = false
  const lost = () => {
    alive = false
  }
  client.on('error', lost).on('end', lost)

  const { searchPath } = settings.address
  const forQueries =
    searchPath === undefined ? [] : [`SELECT set_config('search_path', ${client.escapeLiteral(searchPath)}, true)`]
  const forSelects = [...EXACT_OUTPUT, `SET LOCAL statement_timeout = ${settings.timeout}`]

  const send = (text: string, parameters?: readonly Parameter[]) =>
    client.query({ text, values: parameters?.map(toDriver), rowMode: 'array' })

  async function withSettings<T>(own: readonly string[], work: () => Promise<T>): Promise<T> {
    if (inTransaction && own.length > 0) await send(own.join('; '))
    if (inTransaction || own.length + forQueries.length === 0) return work()
    try {
      await send(['BEGIN', ...forQueries, ...own].join('; '))
      const result = await work()
      await send('COMMIT')
      return result
    } catch (error) {
      if (alive) await send('ROLLBACK').catch(destroy)
      throw error
    }
  }

  const resultOf = ({ rows, rowCount }: QueryArrayResult): Result => ({ rows: rows ?? [], count: rowCount ?? 0 })

  async function query(text: string, parameters?: readonly Parameter[]): Promise<Result> {
    if (text.startsWith('BEGIN')) {
      inTransaction = true
      return resultOf(await send([text, ...forQueries].join('; ')))
    }
    if (text !== 'COMMIT' && text !== 'ROLLBACK') return resultOf(await withSettings([], () => send(text, parameters)))
    inTransaction = false
    const result = await send(text)
    // After a failed statement, COMMIT reports success and rolls back.
    if (result.command !== text) throw new Error('the transaction was rolled back')
    return resultOf(result)
  }

  const select: Link['select'] = async (text, parameters) =>
    resultOf(await withSettings(forSelects, () => send(text, parameters)))

  /** A pooler makes up the process id that it gives at the login. */
  async function isPooled(): Promise<boolean> {
    const { rows } = await send('SELECT pg_backend_pid()')
    return Number(rows[0]![0]) !== (client as unknown as { processID: number }).processID
  }

  /** A cursor WITH HOLD keeps no transaction open while a slow pipeline reads, but it needs a session of our own. */
  const scan: Link['scan'] = async (sql, pageSize) => {
    const pooled = await isPooled()
    if (pooled) await query('BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0')
    await select(`DECLARE millrace_scan NO SCROLL CURSOR ${pooled ? '' : 'WITH HOLD'} FOR ${sql}`, [])
    return async () => {
      const { rows } = await select(`FETCH ${pageSize} FROM millrace_scan`, [])
      if (rows.length === 0) await query(pooled ? 'COMMIT' : 'CLOSE millrace_scan')
      return rows
    }
  }

  function destroy(): void {
    lost()
    client.connection.stream.destroy()
  }

  return {
    get alive() {
      return alive
    },
    query,
    select,
    async repeat(sql, rows) {
      let count = 0
      for (const row of rows) count += Math.min(1, (await query(sql, row)).count)
      return count
    },
    scan,
    columnsOf: async (sql) => columnsOfFields({ query }, (await withSettings([], () => send(sql))).fields),
    async close() {
      if (!alive) return
      lost()
      await client.end()
    },
    destroy,
  }
}
