import { readFileSync } from 'node:fs'
import type { RegistryOptions } from '@millrace/formats'
import type { Settings } from '../config/settings.ts'

/** The keys under `schema.registry.ssl`. A trust store must be PEM, and a key store PEM or PKCS12. */
export function readTls(settings: Settings): RegistryOptions['ssl'] {
  if (settings.keys().length === 0) return undefined
  const file = (key: string) => settings.parsed(key, (path) => readFileSync(path))
  const ca = settings.text('truststore.certificates') ?? file('truststore.location')
  if (ca && settings.text('truststore.type') !== 'PEM') {
    settings.problem('truststore.type', 'it must be PEM here. Export the certificates with keytool -exportcert -rfc.')
  }
  const store = file('keystore.location')
  const type = settings.text('keystore.type')
  const key = settings.text('keystore.key') ?? store
  if (key && type !== 'PEM' && type !== 'PKCS12') {
    settings.problem('keystore.type', 'it must be PKCS12 or PEM here. Convert the store with keytool -importkeystore.')
  }
  const [ofStore, ofKey] = [settings.text('keystore.password'), settings.text('key.password')]
  const cert = settings.text('keystore.certificate.chain') ?? store
  const anyName = settings.exact('endpoint.identification.algorithm') === ''
  settings.ignore(['truststore.password', 'truststore.type', 'protocol', 'enabled.protocols'])
  return {
    ca,
    ...(type === 'PKCS12' ? { pfx: store, passphrase: ofStore } : { key, cert, passphrase: ofKey }),
    ...(anyName && { checkServerIdentity: () => undefined }),
  }
}
