const conda = 'install micromamba; the tests then fetch it from conda-forge'

/** What tests may need: the modules that can export `<need>Available()`, and how to get it. */
export const needs = {
  kafka: { modules: ['./kafka.ts'], how: 'install Java 17 or later and Maven; the tests then fetch the broker' },
  minio: { modules: ['./minio.ts'], how: conda },
  postgres: { modules: ['./postgres.ts'], how: 'install PostgreSQL (apt-get install postgresql)' },
  pgbouncer: { modules: ['./pgbouncer.ts'], how: 'install PgBouncer (apt-get install pgbouncer)' },
  mysql: { modules: ['./mysql.ts'], how: conda },
  mariadb: { modules: ['./mariadb.ts', './mysql.ts'], how: 'install MariaDB (apt-get install mariadb-server)' },
  registry: { modules: ['./registry.ts'], how: 'install Java 17 or later and Maven; the tests then fetch Apicurio' },
  readers: {
    modules: ['../readers/index.ts'],
    how: 'install Python 3 with venv and pip; the tests then fetch DuckDB, pyarrow and fastavro',
  },
  catalog: {
    modules: ['./iceberg.ts'],
    how: "install Java 17 or later and Maven; the tests then fetch Apache Iceberg's REST catalog",
  },
  tableReaders: {
    modules: ['../readers/iceberg.ts'],
    how: 'install Python 3 with venv and pip; the tests then fetch DuckDB and pyiceberg',
  },
  chromium: { modules: ['./chromium.ts'], how: 'install Chromium (apt-get install chromium), or set CHROMIUM_PATH' },
  npm: { modules: ['./npm.ts'], how: 'install git, and let npm reach its registry' },
  lts: { modules: ['./node-lts.ts'], how: conda },
  promtool: { modules: ['./promtool.ts'], how: 'put promtool, from a Prometheus release, on PATH' },
} as const

export type Need = keyof typeof needs

/** The title of a skipped suite, which the reporter reads back. */
export const skippedTitle = (missing: readonly Need[]): string => `[needs ${missing.join(', ')}]`

/** What a skipped test lacked, by its full name. */
export const missingIn = (name: string): Need[] => (/\[needs ([\w, ]+)\]/.exec(name)?.[1]?.split(', ') ?? []) as Need[]
