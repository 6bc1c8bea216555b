import { MillraceError, reasonOf } from '@millrace/core'
import type { Mechanism, OauthbearerProviderResponse } from 'kafkajs'
import { UNREACHABLE } from './failures.ts'

/** `host` is the broker's. */
export type TokenProvider = (
  host: string,
) => Promise<OauthbearerProviderResponse & { extensions?: Record<string, string> }>

/** RFC 7628. kafkajs's own takes the broker's refusal of a token for success, and the connection then just closes. */
export const oauthBearer = (provider: TokenProvider): Mechanism => ({
  mechanism: 'oauthbearer',
  authenticationProvider: ({ host, saslAuthenticate }) => ({
    async authenticate() {
      const { value, extensions = {} } = await tokenFrom(provider, host)
      const pairs = [['auth', `Bearer ${value}`], ...Object.entries(extensions)]
      const message = Buffer.from(`n,,\x01${pairs.map(([name, text]) => `${name}=${text}\x01`).join('')}\x01`)
      const size = Buffer.alloc(4)
      size.writeInt32BE(message.length)
      const objection = await saslAuthenticate({
        request: { encode: () => Buffer.concat([size, message]) },
        response: { decode: (reply: Buffer) => reply, parse: (reply: Buffer) => reply.toString('utf8', 4) },
      } as never)
      if (objection) throw new Error(String(objection).replaceAll(value, '***'))
    },
  }),
})

async function tokenFrom(provider: TokenProvider, host: string): ReturnType<TokenProvider> {
  let token: Awaited<ReturnType<TokenProvider>>
  try {
    token = await provider(host)
  } catch (error) {
    if (error instanceof MillraceError) throw error
    throw new MillraceError(UNREACHABLE, `Cannot get a token for Kafka: ${reasonOf(error)}.`, { retryable: true })
  }
  if (typeof token?.value === 'string' && token.value) return token
  throw new MillraceError('MR_OPTION', 'kafka: sasl.oauthBearerProvider must give { value: token }.')
}
