import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { libraryPath, unpackDebian } from './debian.ts'
import { dataArguments, serveMysql } from './mysql.ts'
import { findProgram, installOnce, isInstalled, runProcess, startProcess, temporaryFolder } from './process.ts'
import type { SqlServer } from './sql-server.ts'

const NAME = 'mariadb-server'

const unpack = (folder: string) => unpackDebian(folder, ['mariadb-server-core', NAME, 'mariadb-client-core'])

/** The folder that holds `usr/sbin/mariadbd`. */
async function root(): Promise<string | undefined> {
  if (existsSync('/usr/sbin/mariadbd')) return '/'
  return isInstalled(NAME) || findProgram('apt-get') ? installOnce(NAME, unpack) : undefined
}

/** Whether MariaDB can be had. The first call may download it. */
export const mariadbAvailable = async (): Promise<boolean> => (await root()) !== undefined

/** Starts MariaDB. */
export async function startMariadb(): Promise<SqlServer> {
  const installed = await root()
  if (!installed) throw new Error('MariaDB is not installed')
  const usr = join(installed, 'usr')
  const options = { env: { LD_LIBRARY_PATH: libraryPath(installed) } }
  const folder = temporaryFolder('mariadb')
  const own = [`--basedir=${usr}`, '--innodb-log-file-size=16M']
  const setUp = ['--auth-root-authentication-method=normal', '--skip-test-db', '--force']
  await runProcess(join(usr, 'bin/mariadb-install-db'), [...dataArguments(folder), ...own, ...setUp], options)
  return serveMysql('mariadb', folder, (args) => startProcess(join(usr, 'sbin/mariadbd'), [...args, ...own], options))
}
