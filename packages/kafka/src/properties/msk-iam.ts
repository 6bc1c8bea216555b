import { MillraceError, reasonOf } from '@millrace/core'
import type { Mechanism } from 'kafkajs'
import { oauthBearer } from '../network/oauth-bearer.ts'
import { badProperty, type Given } from './given.ts'
import { sharedToken } from './token-endpoint.ts'

const HANDLERS = ['sasl.client.callback.handler.class', 'sasl.login.callback.handler.class']
const AWS_HANDLER = /^software\.amazon\.msk\.auth\.iam\.IAM(Client|OAuthBearerLogin)CallbackHandler$/
const OPTIONS = ['awsProfileName', 'awsRoleArn', 'awsRoleSessionName']
/** They tune how Java's library gets credentials, and not which. */
const WITHOUT_EFFECT = ['awsStsRegion', 'awsDebugCreds', 'awsMaxRetries', 'awsMaxBackOffTimeMs']
const REGION_IN_HOST = /\.kafka(?:-serverless)?\.([a-z\d-]+)\.amazonaws\.com(?:\.cn)?\.?$/i

/** Whether a callback handler is one of AWS's for IAM. */
export const namesMskIam = (given: Given): boolean => HANDLERS.some((name) => AWS_HANDLER.test(given.peek(name) ?? ''))

/** IAM for Amazon MSK. Its IAM port takes AWS_MSK_IAM and OAUTHBEARER alike, and AWS's signer makes tokens for the latter. */
export function mskIamFrom(given: Given, jaas: ReadonlyMap<string, string>): Mechanism {
  for (const name of HANDLERS) {
    const handler = given.text(name)
    if (handler && !AWS_HANDLER.test(handler)) throw badProperty(name, "names Java code that is not AWS's for IAM")
  }
  const other = [...jaas.keys()].find((name) => !OPTIONS.includes(name) && !WITHOUT_EFFECT.includes(name))
  if (other) {
    const advice = 'Put it in an AWS profile, and name that with awsProfileName'
    throw badProperty('sasl.jaas.config', `has the option ${other}, which is not supported. ${advice}`)
  }
  if (jaas.has('awsProfileName') && jaas.has('awsRoleArn')) {
    throw badProperty('sasl.jaas.config', 'has both awsProfileName and awsRoleArn. Give the profile a role_arn instead')
  }
  // All brokers of a cluster are in one region.
  let token: (() => Promise<string>) | undefined
  return oauthBearer(async (host) => {
    const region = regionOf(host)
    token ??= sharedToken(() => sign(region, jaas))
    return { value: await token() }
  })
}

function regionOf(host: string): string {
  const region =
    REGION_IN_HOST.exec(host)?.[1]?.toLowerCase() || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION
  if (region) return region
  throw new MillraceError('MR_KAFKA_LOGIN', `The broker's name ${host} does not tell its AWS region. Set AWS_REGION.`)
}

async function sign(region: string, jaas: ReadonlyMap<string, string>) {
  const signer = await import('aws-msk-iam-sasl-signer-js')
  const [awsProfileName, awsRoleArn, awsRoleSessionName = 'millrace'] = OPTIONS.map((name) => jaas.get(name))
  const signing = awsProfileName
    ? signer.generateAuthTokenFromProfile({ region, awsProfileName })
    : awsRoleArn
      ? signer.generateAuthTokenFromRole({ region, awsRoleArn, awsRoleSessionName })
      : signer.generateAuthToken({ region })
  const { token, expiryTime } = await signing.catch((error) => {
    if (error.name !== 'AccessDenied') throw new Error(`AWS gives no credentials (${reasonOf(error)})`)
    throw new MillraceError('MR_KAFKA_LOGIN', `AWS refused the role: ${reasonOf(error)}. Check its trust policy.`)
  })
  return { value: token, lifeMs: expiryTime - Date.now() }
}
