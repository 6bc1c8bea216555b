import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { kafkaOptionsFromProperties } from '../src/index.ts'
import { settingsOf } from '../src/options.ts'

const AWS = 'software.amazon.msk.auth.iam'
const HOST = 'b-1.orders.abc123.c2.kafka.eu-west-1.amazonaws.com'
const ownMechanism = (options = '') => ({
  'sasl.mechanism': 'AWS_MSK_IAM',
  'sasl.jaas.config': `${AWS}.IAMLoginModule required ${options};`,
  'sasl.client.callback.handler.class': `${AWS}.IAMClientCallbackHandler`,
})
const bearer = (options = '') => ({
  'sasl.mechanism': 'OAUTHBEARER',
  'sasl.jaas.config': `org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ${options};`,
  'sasl.login.callback.handler.class': `${AWS}.IAMOAuthBearerLoginCallbackHandler`,
  'sasl.client.callback.handler.class': `${AWS}.IAMOAuthBearerLoginCallbackHandler`,
})
const saslOf = (properties) =>
  settingsOf({ brokers: 'a', ...kafkaOptionsFromProperties({ 'security.protocol': 'SASL_SSL', ...properties }) }).sasl

/** Logs in with no socket, and gives the key and the region that signed the token. */
async function signerOf(sasl, host = HOST) {
  let message
  const saslAuthenticate = ({ request }) => {
    message = String(request.encode())
  }
  await sasl.authenticationProvider({ host, saslAuthenticate }).authenticate()
  const { searchParams } = new URL(Buffer.from(/auth=Bearer ([\w-]+)/.exec(message)[1], 'base64url').toString())
  const [key, , region, service] = searchParams.get('X-Amz-Credential').split('/')
  expect([sasl.mechanism, searchParams.get('Action'), service]).toEqual([
    'oauthbearer',
    'kafka-cluster:Connect',
    'kafka-cluster',
  ])
  return `${key} ${region}`
}

let assumed
beforeEach(async () => {
  assumed = []
  const sts = createServer(async (request, response) => {
    const asked = new URLSearchParams((await request.toArray()).join(''))
    assumed.push([asked.get('RoleArn'), asked.get('RoleSessionName')])
    const expiry = new Date(Date.now() + 3_600_000).toISOString()
    const keys = `<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey><Expiration>${expiry}</Expiration>`
    if (asked.get('RoleArn') === 'other') {
      response
        .writeHead(403)
        .end('<ErrorResponse><Error><Code>AccessDenied</Code><Message>not allowed</Message></Error></ErrorResponse>')
    } else
      response.end(
        `<AssumeRoleResponse><AssumeRoleResult><Credentials>${keys}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
      )
  })
  await new Promise((resolve) => sts.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void sts.close())
  const file = join(temporaryFolder(), 'credentials')
  writeFileSync(file, '[streams]\naws_access_key_id=PROFILE\naws_secret_access_key=s\n')
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined)
  const env = {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: `http://127.0.0.1:${sts.address().port}`,
    AWS_ACCESS_KEY_ID: 'ENV',
    AWS_SECRET_ACCESS_KEY: 's',
    AWS_SHARED_CREDENTIALS_FILE: file,
    AWS_CONFIG_FILE: file,
  }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
})
afterEach(() => void vi.unstubAllEnvs())

it.each([
  ['AWS_MSK_IAM', ownMechanism],
  ['OAUTHBEARER', bearer],
])('signs with the environment, a profile or a role, from the properties for %s', async (_, form) => {
  const role = saslOf(form('awsRoleArn="arn:aws:iam::1:role/r" awsRoleSessionName="orders" awsStsRegion="eu-west-1"'))
  const signers = []
  for (const sasl of [saslOf(form()), saslOf(form('awsProfileName="streams"')), role, role])
    signers.push(await signerOf(sasl))
  expect(signers).toEqual(['ENV eu-west-1', 'PROFILE eu-west-1', 'ROLE eu-west-1', 'ROLE eu-west-1'])
  expect(assumed).toEqual([['arn:aws:iam::1:role/r', 'orders']])
})

it("takes the region from the broker's name, or else from the environment", async () => {
  const login = (host) => signerOf(saslOf(bearer()), host)
  await expect(login('kafka.internal')).rejects.toThrow(/MR_KAFKA_LOGIN.*Set AWS_REGION/)
  vi.stubEnv('AWS_REGION', 'ap-south-1')
  expect(await login('kafka.internal')).toBe('ENV ap-south-1')
  expect(await login('boot-x1.c1.kafka-serverless.us-east-2.amazonaws.com')).toBe('ENV us-east-2')
})

it('says why it cannot sign', async () => {
  await expect(signerOf(saslOf(bearer('awsRoleArn="other"')))).rejects.toThrow(
    /MR_KAFKA_LOGIN.*not allowed.*trust policy/,
  )
  await expect(signerOf(saslOf(bearer('awsProfileName="absent"')))).rejects.toThrow(/AWS gives no credentials.*absent/)
  expect(() => saslOf(ownMechanism('awsRoleArn="r" awsRoleExternalId="x"'))).toThrow(/awsRoleExternalId.*AWS profile/)
  expect(() => saslOf({ ...ownMechanism(), 'sasl.client.callback.handler.class': 'my.Handler' })).toThrow('Java code')
})
