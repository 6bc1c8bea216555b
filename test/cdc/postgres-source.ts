import { startPostgres } from '../servers/postgres.ts'
import type { Source } from './source.ts'

/** Each column of the table of every type: its type, and then values for it. */
const TYPES: Record<string, [type: string, ...values: string[]]> = {
  flag: ['boolean', 'true', 'false'],
  small: ['smallint', '-32768', '32767'],
  whole: ['integer', '-2147483648', '2147483647'],
  big: ['bigint', '9007199254740993', '-9223372036854775808', '9223372036854775807'],
  object_id: ['oid', '4294967295'],
  single: ['real', '4.1', 'NaN', '-Infinity', '3.4028235e38', '1e-45', '2.285692e9'],
  dbl: ['double precision', '1e-300', 'NaN', 'Infinity', '-Infinity', '0.1'],
  price: ['numeric(12,2)', '-39.99', '0', '9999999999.99'],
  exact: ['numeric', '12345678901234567890.123456789', '1e40', '-0.000000000000000000000000000000000000000001'],
  cash: ['money', '-1234.56'],
  code: ['char(8)', 'S1', ''],
  label: ['varchar(20)', 'Zoë 🚀', 'ends in a space '],
  body: ['text', `it's "quoted", \\ and\nbroken`, '', 'NULL'],
  blob: ['bytea', '\\x00ff10', '\\x'],
  day: ['date', '2027-01-05', 'infinity', '-infinity', '0001-01-01', '9999-12-31'],
  clock: ['time', '13:45:30.123456', '24:00:00', '00:00:00'],
  clock3: ['time(3)', '13:45:30.5', '23:59:59.999'],
  clock_zoned: ['timetz', '08:00:00.25+00'],
  local: [
    'timestamp',
    '2026-12-28 09:30:00.123456',
    'infinity',
    '-infinity',
    '1600-01-01',
    '1969-12-31 23:59:59.999999',
  ],
  local3: ['timestamp(3)', '2026-01-01 00:00:00.123', 'infinity', '-infinity'],
  zoned: ['timestamptz', '2026-03-29 01:30:00.654321+02', 'infinity', '-infinity', '9999-12-31 23:59:59.999999+00'],
  span: ['interval', '25:00:00', '-00:00:00.000001', '781:34:05'],
  one_bit: ['bit(1)', '1', '0'],
  bits: ['bit(10)', '0000001010', '1000000001', '0000000000'],
  uid: ['uuid', 'c4ca4238-a0b9-2382-0dcc-509a6f75849b'],
  doc: ['jsonb', '{"n": 12345678901234567890, "f": 1.10}', 'null', '"just a string"', '1.50', '[]', '"{\\"a\\": 1}"'],
  doc_text: ['json', '{"b":  1, "2": [1.0, null]}', 'null'],
  markup: ['xml', '<a b="1">x</a>'],
  mood: ['mood', 'glad'],
  address: ['inet', '10.0.0.3', '::1/64'],
  network: ['cidr', '10.0.0.0/8'],
  mac: ['macaddr', '08:00:2b:01:02:03'],
  mac8: ['macaddr8', '08:00:2b:01:02:03:04:05'],
  ints: ['int4range', '[1,5)', 'empty'],
  decimals: ['numrange', '[1.5,)'],
  days: ['daterange', '[2026-01-01,2026-02-01)'],
  times: ['tsrange', '["2026-01-01 10:00:00","2026-01-02 10:00:00")'],
  place: ['point', '(1.5,-2)'],
  pairs: ['hstore', '"k"=>"v", "a \\"b\\""=>NULL', ''],
  path: ['ltree', 'top.science'],
  folded: ['citext', 'MiXed'],
  words: ['tsvector', `'cat':2 'fat':1`],
  percent: ['percent', '99.5'],
  smalls: ['smallint[]', '{1,NULL}'],
  wholes: ['integer[]', '{1,NULL,3}', '{}'],
  bigs: ['bigint[]', '{9007199254740993}'],
  doubles: ['double precision[]', '{0.1,NaN,-Infinity}'],
  prices: ['numeric(6,2)[]', '{1.50,-2.25}'],
  flags: ['boolean[]', '{t,f}'],
  texts: ['text[]', '{a,"b 3","NULL",NULL,"\\"",""}'],
  blobs: ['bytea[]', '{"\\\\x01"}'],
  uids: ['uuid[]', '{c4ca4238-a0b9-2382-0dcc-509a6f75849b}'],
  dates: ['date[]', '{2026-01-01}'],
  locals: ['timestamp[]', '{"2026-01-01 10:00:00.123456"}'],
  zoneds: ['timestamptz[]', '{"2026-01-01 10:00:00.123456+00"}'],
  docs: ['jsonb[]', '{"{\\"a\\": 1.10}","null",NULL,"[1]"}'],
  moods: ['mood[]', '{sad,glad}'],
  addresses: ['inet[]', '{10.0.0.1}'],
}

/** Values that PostgreSQL stores out of line, and leaves out of its log while they do not change. */
const LARGE: Record<string, [type: string, value: string]> = {
  body: ['text NOT NULL', `repeat('lorem ipsum ', 200)`],
  doc: ['jsonb', `jsonb_build_object('k', repeat('x', 2400))`],
  blob: ['bytea', `convert_to(repeat('b', 2200), 'utf8')`],
  markup: ['xml', `('<a>' || repeat('x', 2400) || '</a>')::xml`],
  pairs: ['hstore', `hstore('k', repeat('x', 2400))`],
  texts: ['text[]', `array_fill('word'::text, '{400}')`],
  wholes: ['integer[]', `array_fill(7, '{600}')`],
  bigs: ['bigint[]', `array_fill(7::bigint, '{300}')`],
  uids: ['uuid[]', `array_fill(md5('')::uuid, '{200}')`],
  dates: ['date[]', `array_fill(date '2026-01-01', '{600}')`],
  blobs: ['bytea[]', `array_fill('\\x01'::bytea, '{400}')`],
  docs: ['jsonb[]', `array_fill('1'::jsonb, '{200}')`],
  words: ['tsvector', `(SELECT to_tsvector('simple', string_agg('w' || i, ' ')) FROM generate_series(1, 400) i)`],
}

const literal = (text: string | undefined) => (text === undefined ? 'NULL' : `'${text.replaceAll("'", "''")}'`)
const definitions = (columns: Record<string, string[]>) =>
  Object.entries(columns).map(([name, [type]]) => `${name} ${type}`)

/** Row `at` has each column's value number `at`, or null where it has no more. */
const everyType = (firstId: number) =>
  Array.from({ length: 8 }, (_, at) => {
    const values = Object.values(TYPES).map(([, ...all]) => literal(all[at]))
    return `INSERT INTO every_type VALUES (${firstId + at}, 0, ${values.join(', ')})`
  })

/** DuckDB's SQL for an archived value as text that PostgreSQL reads. */
function archivedText(value: string, type: string): string {
  const own: Record<string, string> = {
    bytea: `'\\x' || hex(${value})`,
    bit: `replace(replace(${value}::text, 'true', '1'), 'false', '0')`,
    date: `replace(${value}::text, '(BC)', 'BC')`,
    interval: `${value}.months || ' months ' || ${value}.days || ' days ' || ${value}.microseconds || ' microseconds'`,
    point: `${value}.x || ',' || ${value}.y`,
  }
  return own[type] ?? `${value}::text`
}

export const postgresSource: Source = {
  name: 'postgresql',
  async start() {
    const server = await startPostgres()
    await server.query('ALTER SYSTEM SET wal_level = logical')
    await server.restart()
    return server
  },
  connector: (url, prefix) => ({
    'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
    'database.hostname': url.hostname,
    'database.port': url.port,
    'database.user': url.username,
    'database.password': 'unused',
    'database.dbname': url.pathname.slice(1),
    'plugin.name': 'pgoutput',
    'slot.name': prefix,
    'publication.name': prefix,
  }),
  schema: [
    'CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION citext',
    `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN percent AS numeric(4,1) CHECK (VALUE <= 100)`,
    `CREATE TABLE every_type (id int PRIMARY KEY, rev int, ${definitions(TYPES).join(', ')})`,
    `CREATE TABLE large (id int PRIMARY KEY, rev int, ${definitions(LARGE).join(', ')})`,
    ...Object.keys(LARGE).map((name) => `ALTER TABLE large ALTER ${name} SET STORAGE EXTERNAL`),
    `CREATE TABLE samples (id int PRIMARY KEY, rev int, doubles float8[], exact numeric);
      ALTER TABLE samples ALTER doubles SET STORAGE EXTERNAL`,
    `CREATE TABLE keyed (d date, ts timestamp, tz timestamptz, n numeric(6,2), v numeric, u uuid, b bytea, t text,
      x int, body text, PRIMARY KEY (d, ts, tz, n, v, u, b, t)); ALTER TABLE keyed ALTER body SET STORAGE EXTERNAL`,
    `CREATE TABLE orders (id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, email text NOT NULL UNIQUE,
      uid uuid NOT NULL, "Total EUR" numeric(8,2), tier text DEFAULT 'basic')`,
    `CREATE TABLE order_lines (order_id bigint REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE, line int,
      qty int NOT NULL, PRIMARY KEY (order_id, line))`,
    'CREATE TABLE audit (at timestamptz NOT NULL, who text, what json); ALTER TABLE audit REPLICA IDENTITY FULL',
    'CREATE TABLE evolving (id int PRIMARY KEY, gone text NOT NULL, n int, c int, p numeric(6,2), v varchar(3), r text NOT NULL, m mood)',
  ],
  rows: [
    ...everyType(1),
    `INSERT INTO large SELECT g, 0, ${Object.values(LARGE).map(([, value]) => value)} FROM generate_series(1, 4) g`,
    `INSERT INTO samples VALUES (1, 0, array_fill(0.5::float8, '{400}'), 1), (2, 0, '{0.5}', 1)`,
    `INSERT INTO keyed SELECT '2026-12-30', '2026-12-30 01:02:03.456789', '2026-12-30 01:02:03.456789+00', 1.50, 2.5,
      md5(g::text)::uuid, '\\x00ff', E'a "b"\\n\\\\', g, repeat('k', 2400) FROM generate_series(1, 3) g`,
    `INSERT INTO orders (email, uid, "Total EUR") SELECT 'u' || g, md5(g::text)::uuid, g * 10.01 - 50 FROM generate_series(1, 12) g`,
    'INSERT INTO order_lines SELECT o, l, l FROM generate_series(1, 12) o, generate_series(1, 2) l',
    `INSERT INTO audit VALUES ('2026-12-30 12:00+00', 'ann', '{"a":1}'), ('2026-12-30 12:00+00', 'ann', '{"a":1}'), ('2026-12-30 13:00+00', 'bob', '[1, 2]')`,
    `INSERT INTO evolving SELECT g, 'g', g, g, g + 0.25, 'abc', 'r', 'sad' FROM generate_series(1, 4) g`,
  ],
  changes: [
    ...everyType(11),
    // Debezium's snapshot moves dates from before the Gregorian calendar, and its stream does not.
    `INSERT INTO every_type (id, day, local) VALUES (20, '0044-03-15 BC', '0001-01-01'), (21, '1582-10-10', NULL)`,
    'UPDATE every_type SET rev = 1 WHERE id IN (1, 2, 13)',
    'UPDATE every_type SET id = 30 WHERE id = 11',
    'DELETE FROM every_type WHERE id = 18',

    'UPDATE large SET rev = 1 WHERE id = 1',
    `UPDATE large SET body = repeat('changed ', 400) WHERE id = 2`,
    'UPDATE large SET id = id + 10 WHERE id IN (2, 3)',
    'UPDATE large SET id = 23, rev = 2 WHERE id = 13',
    'UPDATE large SET doc = NULL WHERE id = 23',
    'DELETE FROM large WHERE id = 4',

    // Debezium has no placeholder for these types. The first update has a null that the mirror must not believe.
    'UPDATE samples SET rev = 1 WHERE id = 1',
    `UPDATE samples SET doubles = array_fill(1.5::float8, '{400}') WHERE id = 1`,
    'UPDATE samples SET doubles = NULL, exact = NULL WHERE id = 2',

    'UPDATE keyed SET x = 10 WHERE x = 1',
    `UPDATE keyed SET d = d + 1, n = -2.25, v = 0.001, b = '\\x01', t = t || 'é' WHERE x = 2`,
    'DELETE FROM keyed WHERE x = 3',

    `INSERT INTO orders (email, uid, tier) VALUES ('new', md5('')::uuid, NULL); INSERT INTO order_lines VALUES (13, 1, 5)`,
    'UPDATE order_lines SET line = 9 WHERE order_id = 2 AND line = 1',
    'DELETE FROM orders WHERE id = 3',
    'UPDATE orders SET id = id + 100 WHERE id > 6',
    `UPDATE orders SET email = 'swap' WHERE id = 1; UPDATE orders SET email = 'u1' WHERE id = 2; UPDATE orders SET email = 'u2' WHERE id = 1`,

    `INSERT INTO audit VALUES ('2026-12-31 01:00+00', 'cy', NULL), ('2026-12-31 01:00+00', 'cy', NULL)`,
    `UPDATE audit SET who = 'bobby' WHERE who = 'bob'`,
    `DELETE FROM audit WHERE ctid = (SELECT min(ctid) FROM audit WHERE who = 'ann')`,

    `ALTER TABLE evolving ADD added text; UPDATE evolving SET added = 'new' WHERE id = 1`,
    'ALTER TABLE evolving ADD flag int NOT NULL DEFAULT 7; UPDATE evolving SET n = 20 WHERE id = 2',
    `ALTER TABLE evolving DROP gone; INSERT INTO evolving (id, r) VALUES (5, 'r')`,
    `ALTER TABLE evolving ALTER n TYPE bigint; INSERT INTO evolving (id, r, n) VALUES (6, 'r', 5000000000)`,
    `ALTER TABLE evolving ALTER p TYPE numeric(12,4); INSERT INTO evolving (id, r, p) VALUES (7, 'r', 1.2345)`,
    `ALTER TABLE evolving ALTER c TYPE text; INSERT INTO evolving (id, r, c) VALUES (8, 'r', '011'), (9, 'r', 'twelve')`,
    `ALTER TABLE evolving ALTER v TYPE varchar(10); UPDATE evolving SET v = 'abcdefgh' WHERE id = 3`,
    'ALTER TABLE evolving ALTER r DROP NOT NULL; INSERT INTO evolving (id) VALUES (10)',
    `ALTER TYPE mood ADD VALUE 'calm'`,
    `UPDATE evolving SET m = 'calm' WHERE id = 4`,
  ],
  doubt: /null for the large column "doubles" of the table "samples"/,
  catalog: `SELECT table_name AS name, column_name AS col, udt_name AS type FROM information_schema.columns
    WHERE table_schema = 'public' ORDER BY 1, ordinal_position`,
  printed(column, type) {
    const same: Record<string, string> = {
      json: `${column}::jsonb`,
      hstore: `to_jsonb(${column})`,
      money: `${column}::numeric`,
      // Debezium sends a bit(1) as a boolean.
      bit: `translate(format('%s', ${column}), 'tf', '10')`,
      bpchar: `rtrim(${column})`,
      timestamptz: `${column} AT TIME ZONE 'UTC'`,
    }
    return `CASE WHEN ${column} IS NOT NULL THEN format('%s', ${same[type] ?? column}) END`
  },
  quote: (name) => `"${name}"`,
  keyOf: (
    table,
  ) => `SELECT attname AS col FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
    WHERE indisprimary AND indrelid = '${table}'::regclass`,
  unchecked: 'SET session_replication_role = replica',
  place: 'source.lsn',
  literal(column, type) {
    const quoted = (text: string) => `'$text$' || ${text} || '$text$'`
    if (type === 'hstore')
      return `'(SELECT coalesce(hstore(array_agg(key), array_agg(value)), $$$$) FROM json_each_text(' || ${quoted(column)} || '))'`
    if (!type.startsWith('_')) return quoted(archivedText(column, type))
    const element = `'"' || replace(replace(${archivedText('it', type.slice(1))}, '\\', '\\\\'), '"', '\\"') || '"'`
    return quoted(`'{' || array_to_string([coalesce(${element}, 'NULL') FOR it IN ${column}], ',') || '}'`)
  },
}
