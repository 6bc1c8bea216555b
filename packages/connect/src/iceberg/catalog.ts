// The keys under iceberg.catalog, which are the properties of Iceberg's Java clients.
import { bucketOptionsIn, type Catalog, catalogOf, type IcebergOptions } from '@millrace/iceberg'
import { type Settings, words } from '../config/settings.ts'

const CLASSES = { RESTCatalog: 'org.apache.iceberg.rest', HadoopCatalog: 'org.apache.iceberg.hadoop' }
const USE_REST = ' Give the REST endpoint of that catalog, with iceberg.catalog.type=rest.'
const STORAGE = words(`s3.endpoint s3.region client.region s3.path-style-access s3.sse.type s3.sse.key
  s3.write.storage-class s3.acl`)

function readKeys(settings: Settings, prefix: 's3' | 'rest') {
  const keys = settings.under(prefix)
  const [accessKeyId, sessionToken] = [keys.text('access-key-id'), keys.text('session-token')]
  const secretAccessKey = accessKeyId ? keys.required('secret-access-key') : keys.text('secret-access-key')
  return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined
}

function readLogin(settings: Settings): Partial<IcebergOptions> {
  const [token, credential] = [settings.text('token'), settings.text('credential')]
  const [url, scope, audience, resource] = words('oauth2-server-uri scope audience resource').map((key) =>
    settings.text(key),
  )
  const kind = settings.choice('rest.auth.type', ['none', 'oauth2', 'sigv4'], 'oauth2')
  const [service, region] = [settings.text('rest.signing-name'), settings.text('rest.signing-region')]
  const credentials = readKeys(settings, 'rest') ?? readKeys(settings, 's3')
  if (settings.flag('rest.sigv4-enabled', false) || kind === 'sigv4') {
    const usual = region ?? settings.text('client.region') ?? process.env.AWS_REGION
    const sigv4 = { service: service ?? 'execute-api', region: usual ?? settings.required('rest.signing-region') }
    return { sigv4: { ...sigv4, credentials } }
  }
  if (kind === 'none' || !credential) return token && kind !== 'none' ? { token } : {}
  const colon = credential.indexOf(':')
  const client = {
    clientId: colon < 0 ? undefined : credential.slice(0, colon),
    clientSecret: credential.slice(colon + 1),
  }
  return { oauth: { ...client, url, scope, audience, resource } }
}

export function readCatalog(all: Settings): Catalog | undefined {
  const settings = all.under('iceberg.catalog')
  const implementation = settings.className('catalog-impl', CLASSES, USE_REST)
  const type = settings.text('type')?.toLowerCase()
  if (!settings.text('catalog-impl') && type !== 'rest' && type !== 'hadoop') settings.mustBe('type', 'rest', USE_REST)
  const warehouse = settings.text('warehouse')
  const headers = settings.under('header')
  const given = STORAGE.flatMap((key) => (settings.text(key) ? [[key, settings.text(key)!]] : []))
  const options = {
    ...readLogin(settings),
    warehouse,
    prefix: settings.text('prefix'),
    headers: Object.fromEntries(headers.keys().map((name) => [name, headers.text(name) ?? ''])),
    storage: { ...bucketOptionsIn(Object.fromEntries(given)), credentials: readKeys(settings, 's3') },
  }
  settings.className(
    'io-impl',
    {
      S3FileIO: 'org.apache.iceberg.aws.s3',
      ResolvingFileIO: 'org.apache.iceberg.io',
      HadoopFileIO: 'org.apache.iceberg.hadoop',
    },
    ' Files go to S3 or to a folder.',
  )
  settings.refuse('s3.remote-signing-enabled', 'Have the catalog vend credentials, or give keys.', 'false')
  settings.refuse('client.assume-role.arn', 'Assume the role through an AWS profile.')
  settings.ignore(
    words('s3.staging-dir client.credentials-provider token-refresh-enabled rest-metrics-reporting-enabled'),
  )
  if (implementation === 'HadoopCatalog' || type === 'hadoop') {
    settings.ignore(['uri'])
    if (!/^(?:file:)?\//.test(warehouse ?? ''))
      return settings.mustBe('warehouse', 'a local folder with type=hadoop', USE_REST)
    return settings.attempt('warehouse', () => catalogOf(`file:${warehouse!.replace(/^file:(?:\/\/)?/, '')}`, options))
  }
  const uri = settings.required('uri')
  return uri ? settings.attempt('uri', () => catalogOf(uri, options)) : undefined
}
