import { createPrivateKey, X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { describeWith } from '../../../test/servers/availability.ts'
import { runProcess, temporaryFolder } from '../../../test/servers/process.ts'
import { readJks } from '../src/properties/jks.ts'

async function storeWith(algorithm) {
  const file = join(temporaryFolder(), 'store.jks')
  const store = `-storetype JKS -keystore ${file} -storepass for-store -keypass for-key`
  await runProcess(
    'keytool',
    `-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg ${algorithm} -dname CN=a ${store}`.split(' '),
  )
  return readFileSync(file)
}

describeWith(['kafka'], "a JKS store from Java's keytool", () => {
  it.each(['RSA', 'EC'])('gives its %s key for the right password alone', async (algorithm) => {
    const store = await storeWith(algorithm)
    const [{ certificates, unlock }] = readJks(store)
    expect(new X509Certificate(certificates[0]).checkPrivateKey(createPrivateKey(unlock('for-key')))).toBe(true)
    expect(unlock('for-store')).toBeUndefined()
    expect(() => readJks(store.subarray(0, -100))).toThrow()
  })

  it('has to be converted if its key is of another kind', async () => {
    const [{ unlock }] = readJks(await storeWith('Ed25519'))
    expect(() => unlock('for-key')).toThrow(/neither RSA nor EC. Convert it with: keytool -importkeystore/)
  })
})
