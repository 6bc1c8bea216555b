import { join } from 'node:path'
import { dataArguments, mysqlAvailable, serveMysql } from '../servers/mysql.ts'
import { cacheFolder, runProcess, startProcess, temporaryFolder } from '../servers/process.ts'
import type { Source } from './source.ts'

/** Each column of the table of every type: its type, and then values for it, as SQL. */
const TYPES: Record<string, [type: string, ...values: string[]]> = {
  flag: ['boolean', 'true', 'false', '5'],
  tiny: ['tinyint', '-128'],
  tiny_u: ['tinyint unsigned', '255'],
  small_u: ['smallint unsigned', '65535'],
  medium: ['mediumint', '-8388608'],
  whole: ['int', '-2147483648'],
  whole_u: ['int unsigned', '4294967295'],
  big: ['bigint', '9007199254740993', '-9223372036854775808'],
  big_u: ['bigint unsigned', '18446744073709551615', '1'],
  single: ['float', '4.1', '-1.5e30'],
  dbl: ['double', '1e-300', '0.1'],
  price: ['decimal(12,2)', '-39.99', '0'],
  wide: ['decimal(65,30)', '12345678901234567890123456789012345.123456789012345678901234567890'],
  one_bit: ['bit(1)', `b'1'`, `b'0'`],
  bits: ['bit(10)', `b'1010'`, `b'1000000001'`],
  all_bits: ['bit(64)', '18446744073709551615'],
  code: ['char(8)', `'S1'`, `''`],
  label: ['varchar(20)', `'Zoë 🚀'`, `'ends in a space '`],
  latin: ['varchar(20) CHARACTER SET latin1', `'café'`],
  body: ['text', `'it''s "quoted", \\\\ and\\nbroken\\0'`, `''`],
  fixed: ['binary(4)', `x'01020000'`],
  varying: ['varbinary(8)', `x'00ff'`, `x''`],
  large: ['longblob', `x'00ff10'`],
  day: ['date', `'2027-01-05'`, `'1000-01-01'`, `'9999-12-31'`],
  clock: ['time', `'13:45:30'`, `'24:00:00'`, `'838:59:59'`, `'-838:59:59'`],
  clock6: ['time(6)', `'13:45:30.123456'`, `'-01:00:00.5'`],
  local: ['datetime', `'2026-12-28 09:30:00'`, `'1000-01-01'`],
  local6: ['datetime(6)', `'2026-12-28 09:30:00.123456'`, `'9999-12-31 23:59:59.999999'`],
  zoned: ['timestamp(6) NULL', `'2026-03-29 01:30:00.654321'`],
  yr: ['year', '2026', '1901'],
  mood: [`enum('sad','glad','a,b')`, `'glad'`],
  tags: [`set('a','b','c')`, `'a,c'`, `''`],
  doc: ['json', `'{"n": 12345678901234567890, "f": 1.5, "w": 1.0}'`, `'null'`, `'"just a string"'`, `'[]'`],
  place: ['point', `ST_GeomFromText('POINT(1.5 -2)')`],
  shape: ['geometry', `ST_GeomFromText('LINESTRING(0 0, 1 2)', 4326)`],
}

/** Row `at` has each column's value number `at`, or null where it has no more. */
const everyType = (firstId: number) =>
  Array.from({ length: 5 }, (_, at) => {
    const values = Object.values(TYPES).map(([, ...all]) => all[at] ?? 'NULL')
    return `INSERT INTO every_type VALUES (${firstId + at}, 0, ${values.join(', ')})`
  })

const quote = (name: string) => `\`${name}\``
const upTo = (last: number, row: (n: number) => string) =>
  Array.from({ length: last }, (_, at) => `(${row(at + 1)})`).join(', ')

export const mysqlSource: Source = {
  name: 'mysql',
  async start() {
    if (!(await mysqlAvailable())) throw new Error('MySQL is not installed')
    const mysqld = join(cacheFolder, 'mysql-server/bin/mysqld')
    const folder = temporaryFolder('mysql')
    const own = ['--innodb-redo-log-capacity=32M', '--mysqlx=OFF', '--sync-binlog=0', '--default-time-zone=+00:00']
    await runProcess(mysqld, [...dataArguments(folder), own[0]!, '--initialize-insecure'])
    return serveMysql('mysql', folder, (args) =>
      startProcess(mysqld, [...args.filter((arg) => arg !== '--skip-log-bin'), ...own]),
    )
  },
  connector: (url, prefix) => ({
    'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
    'database.hostname': url.hostname,
    'database.port': url.port,
    'database.user': url.username,
    'database.password': '',
    'database.server.id': 100 + Buffer.from(prefix).reduce((sum, byte) => sum + byte),
    'database.include.list': url.pathname.slice(1),
    'include.schema.changes': false,
    'schema.history.internal': 'io.debezium.storage.file.history.FileSchemaHistory',
    'schema.history.internal.file.filename': join(temporaryFolder('history'), prefix),
    'bigint.unsigned.handling.mode': 'precise',
  }),
  schema: [
    `CREATE TABLE every_type (id int PRIMARY KEY, rev int, ${Object.entries(TYPES).map(([name, [type]]) => `${quote(name)} ${type}`)})`,
    `CREATE TABLE orders (id bigint AUTO_INCREMENT PRIMARY KEY, email varchar(20) NOT NULL UNIQUE, \`Total EUR\` decimal(8,2),
      tier varchar(10) DEFAULT 'basic')`,
    'CREATE TABLE order_lines (order_id bigint, line int, qty int NOT NULL, PRIMARY KEY (order_id, line), FOREIGN KEY (order_id) REFERENCES orders (id))',
    'CREATE TABLE names (name varchar(10) PRIMARY KEY, n int)',
    'CREATE TABLE audit (at datetime NOT NULL, who varchar(10), what json, ratio float)',
    `CREATE TABLE evolving (id int PRIMARY KEY, gone text NOT NULL, n int DEFAULT 3 COMMENT 'NOT NULL', c int, p decimal(6,2),
      v varchar(3), r varchar(3) NOT NULL, m enum('sad','glad'))`,
  ],
  rows: [
    ...everyType(1),
    `INSERT INTO orders (email, \`Total EUR\`) VALUES ${upTo(12, (n) => `'u${n}', ${n} * 10.01 - 50`)}`,
    `INSERT INTO order_lines VALUES ${upTo(6, (n) => `${n}, 1, 1`)}`,
    `INSERT INTO names VALUES ${upTo(6, (n) => `'name${n}', ${n}`)}`,
    `INSERT INTO audit VALUES ('2026-12-30', 'Ann', '{"a":1}', 4.1), ('2026-12-30', 'ann', '{"a":1}', 4.1), ('2026-12-30', 'bob', '[1,2]', NULL)`,
    `INSERT INTO evolving VALUES ${upTo(4, (n) => `${n}, 'g', ${n}, ${n}, ${n}.25, 'abc', 'r', 'sad'`)}`,
  ],
  changes: [
    ...everyType(11),
    'UPDATE every_type SET rev = 1 WHERE id IN (1, 2, 13)',
    'UPDATE every_type SET id = 30 WHERE id = 11',
    'DELETE FROM every_type WHERE id = 15',

    `INSERT INTO orders (email, tier) VALUES ('new', NULL); INSERT INTO order_lines VALUES (13, 1, 5)`,
    'UPDATE order_lines SET line = 9 WHERE order_id = 2',
    'DELETE FROM order_lines WHERE order_id = 3; DELETE FROM orders WHERE id = 3',
    'UPDATE orders SET id = id + 100 WHERE id BETWEEN 7 AND 12',
    `UPDATE orders SET email = 'swap' WHERE id = 1; UPDATE orders SET email = 'u1' WHERE id = 2; UPDATE orders SET email = 'u2' WHERE id = 1`,
    'UPDATE names SET name = upper(name)',

    `INSERT INTO audit VALUES ('2026-12-31', 'cy', NULL, 1), ('2026-12-31', 'cy', NULL, 1)`,
    `UPDATE audit SET who = 'bobby' WHERE who = 'bob'`,
    `DELETE FROM audit WHERE who = BINARY 'ann'`,

    `ALTER TABLE evolving ADD added text; UPDATE evolving SET added = 'new' WHERE id = 1`,
    `ALTER TABLE evolving ADD flag int NOT NULL DEFAULT 7, ADD word varchar(5) DEFAULT 'it''s'; UPDATE evolving SET n = 20 WHERE id = 2`,
    `ALTER TABLE evolving DROP gone; INSERT INTO evolving (id, r) VALUES (5, 'r')`,
    `ALTER TABLE evolving MODIFY n bigint; INSERT INTO evolving (id, r, n) VALUES (6, 'r', 5000000000)`,
    `ALTER TABLE evolving MODIFY p decimal(12,4); INSERT INTO evolving (id, r, p) VALUES (7, 'r', 1.2345)`,
    `ALTER TABLE evolving MODIFY c text; INSERT INTO evolving (id, r, c) VALUES (8, 'r', '011'), (9, 'r', 'twelve')`,
    `ALTER TABLE evolving MODIFY v varchar(10); UPDATE evolving SET v = 'abcdefgh' WHERE id = 3`,
    'ALTER TABLE evolving MODIFY r varchar(3) NULL; INSERT INTO evolving (id) VALUES (10)',
    `ALTER TABLE evolving MODIFY m enum('sad','glad','calm'); UPDATE evolving SET m = 'calm' WHERE id = 4`,
  ],
  catalog: `SELECT table_name AS name, column_name AS col, CAST(data_type AS CHAR) AS type FROM information_schema.columns
    WHERE table_schema = DATABASE() ORDER BY 1, ordinal_position`,
  printed(column, type) {
    if (/binary|blob|point|geometry/.test(type)) return `HEX(${column})`
    if (type === 'bit') return `BIN(${column} + 0)`
    const as = { datetime: 'DATETIME(6)', timestamp: 'DATETIME(6)', time: 'TIME(6)' }[type]
    return `CAST(${as ? `CAST(${column} AS ${as})` : column} AS CHAR)`
  },
  quote,
  keyOf: (table) => `SELECT column_name AS col FROM information_schema.key_column_usage
    WHERE table_schema = DATABASE() AND table_name = '${table}' AND constraint_name = 'PRIMARY'`,
  unchecked: `SET foreign_key_checks = 0, time_zone = '+00:00'`,
  place: 'struct_pack(file := source.file, pos := source.pos, n := source.row)',
  literal(column, type) {
    const bytes = (value: string) => `'x' || chr(39) || hex(${value}) || chr(39)`
    if (/binary|blob/.test(type)) return bytes(column)
    if (/point|geometry/.test(type))
      return `'ST_SRID(ST_GeomFromWKB(' || ${bytes(`${column}.wkb`)} || '), ' || coalesce(${column}.srid, 0) || ')'`
    if (type === 'bit') return `'0b' || replace(replace(${column}::text, 'true', '1'), 'false', '0')`
    if (type === 'time') return `'SEC_TO_TIME(' || ${column}.microseconds || ' * 0.000001)'`
    return `'_utf8mb4 ' || ${bytes(`encode(${column}${type === 'timestamp' ? '::timestamp' : ''}::text)`)}`
  },
}
