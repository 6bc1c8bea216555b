import { X509Certificate } from 'node:crypto'
import { createRequire } from 'node:module'
import type * as Jks from 'jks-js'
import { badProperty } from './given.ts'

const MAGIC = 0xfeedfeed
const require = createRequire(import.meta.url)

export const isJks = (store: Buffer): boolean => store.length > 4 && store.readUInt32BE(0) === MAGIC

export interface JksEntry {
  /** As PEM: a trusted certificate, or a key's chain. */
  readonly certificates: readonly string[]
  /** Gives the private key as PEM, or undefined if the password is wrong. */
  readonly unlock: ((password: string) => string | undefined) | undefined
}

const pem = ({ value }: Jks.Certificate) => new X509Certificate(value).toString()

/** The entries of a Java key store in the JKS format. It throws if the store is damaged. */
export function readJks(store: Buffer): JksEntry[] {
  // Loaded here, so that only those who have such a store wait for it.
  const { decrypt, parseJks }: typeof Jks = require('jks-js')
  const unlock = (key: Buffer, password: string) => {
    try {
      return decrypt(key, password)
    } catch (error) {
      if ((error as Error).message === 'Cannot recover key') return undefined
      throw badProperty(
        'ssl.keystore.location',
        'names a JKS store whose key is neither RSA nor EC. Convert it with: keytool -importkeystore -srckeystore STORE -destkeystore store.p12 -deststoretype PKCS12',
      )
    }
  }
  // As in Java, certificates are read without the store's password.
  return parseJks(store, '').map((entry) =>
    'cert' in entry
      ? { certificates: [pem(entry.cert)], unlock: undefined }
      : { certificates: entry.chain.map(pem), unlock: (password) => unlock(entry.protectedPrivateKey, password) },
  )
}
