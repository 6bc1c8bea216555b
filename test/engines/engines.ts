import { fileURLToPath } from 'node:url'
import { callsTo, type Row } from '../readers/index.ts'
import { ICEBERG_VERSION, jars } from '../servers/iceberg.ts'
import { QUICK_JVM } from '../servers/kafka-jars.ts'
import { temporaryFolder } from '../servers/process.ts'

const SPARK_VERSION = '4.1.4'
const OPENED = ['java.lang', 'java.lang.invoke', 'java.nio', 'java.net', 'java.util', 'sun.nio.ch', 'sun.util.calendar']

/** Spark and Iceberg's Java reader on a REST catalog. Their JVM starts with the first call, and ends with this process. */
export function engines(properties: Record<string, string>) {
  const call = callsTo(async () => {
    const classpath = await jars(`spark-${SPARK_VERSION}-${ICEBERG_VERSION}`, [
      `org.apache.spark:spark-sql_2.13:${SPARK_VERSION}`,
      `org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:${ICEBERG_VERSION}`,
      `org.apache.iceberg:iceberg-aws-bundle:${ICEBERG_VERSION}`,
    ])
    process.env.SPARK_LOCAL_IP = '127.0.0.1'
    return [
      'java',
      ...[...QUICK_JVM, '-Xmx2g', `-Djava.io.tmpdir=${temporaryFolder('spark')}`, '-cp', classpath],
      ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
      fileURLToPath(new URL('engines.java', import.meta.url)),
      ...Object.entries(properties).map((pair) => pair.join('=')),
    ]
  })
  return {
    spark: (sql: string) => call<Row[]>('spark', sql),
    /** `filter` is a column, an operator and a value in JSON. */
    java: (table: string, ...filter: string[]) => call<Row[]>('java', table, ...filter),
  }
}
