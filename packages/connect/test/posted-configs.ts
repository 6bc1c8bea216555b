// Model-written reductions of configs that people have posted in public repositories. Each keeps its original's keys,
// and the form of their values. Names, hosts and passwords are made up.

const KAFKA = 'org.apache.kafka.connect'
const STORAGE = 'io.confluent.connect.storage'
const STRING = `${KAFKA}.storage.StringConverter`
const JSON_ = `${KAFKA}.json.JsonConverter`
const AVRO = 'io.confluent.connect.avro.AvroConverter'
const PG = 'jdbc:postgresql://db.test:5432'
const MY = 'jdbc:mysql://db.test:3306'

const SINK = 'connector.class=io.confluent.connect.jdbc.JdbcSinkConnector'
const SOURCE = 'connector.class=io.confluent.connect.jdbc.JdbcSourceConnector'
const DEBEZIUM = 'connector.class=io.debezium.connector.jdbc.JdbcSinkConnector'
const S3 = 'connector.class=io.confluent.connect.s3.S3SinkConnector; s3.bucket.name=lake'

const STORE = 'storage.class=io.confluent.connect.s3.storage.S3Storage'
const LOGIN = 'connection.user=app; connection.password=secret'
const USERNAME = 'connection.username=app; connection.password=secret'
const ONE = 'tasks.max=1'
const AUTO = 'auto.create=true; auto.evolve=true'
const BY_KEY = 'insert.mode=upsert; pk.mode=record_key'
const MIRROR = 'insert.mode=upsert; primary.key.mode=record_key'
const BY_ID = 'mode=incrementing; incrementing.column.name=id'
const BY_BOTH = 'mode=timestamp+incrementing; timestamp.column.name=changed; incrementing.column.name=id'
const LOGGED = 'errors.log.enable=true; errors.log.include.messages=true'
const TOLERANT = 'errors.tolerance=all; errors.deadletterqueue.topic.name=dead'
const PLAIN = `value.converter=${JSON_}; value.converter.schemas.enable=false`
const BY_PARTITION = `partitioner.class=${STORAGE}.partitioner.DefaultPartitioner; schema.compatibility=NONE`

const BY_VALUE = 'insert.mode=upsert; pk.mode=record_value'
const UNWRAP = 'io.debezium.transforms.ExtractNewRecordState'
const BY_TIME = `partitioner.class=${STORAGE}.partitioner.TimeBasedPartitioner; timezone=UTC`
const HOURS = `${BY_TIME}; partition.duration.ms=3600000; locale=en-US`

const avro = (part) => `${part}.converter=${AVRO}; ${part}.converter.schema.registry.url=http://registry.test:8081`
const format = (name) => `format.class=io.confluent.connect.s3.format.${name.toLowerCase()}.${name}Format`
const transform = (alias, type, keys = {}) =>
  Object.entries({ type: type.includes('.') ? type : `${KAFKA}.transforms.${type}`, ...keys })
    .map(([key, value]) => `transforms.${alias}.${key}=${value}`)
    .join('; ')

const CONFIGS = {
  'an upsert by key': `${SINK}; connection.url=${PG}/shop; ${LOGIN}; topics=orders; auto.create=true; ${BY_KEY}; pk.fields=id`,
  'an upsert of Avro under an upper-case name': `${SINK}; topics=ORDERS; key.converter=${STRING}; ${avro('value')};
    connection.url=${PG}/shop; ${LOGIN}; ${AUTO}; ${BY_KEY}; pk.fields=ID`,
  'an insert of Avro': `${SINK}; topics=new-orders; connection.url=${PG}/shop; ${LOGIN}; ${AUTO}; insert.mode=insert;
    key.converter=${STRING}; ${avro('value')}`,
  'an upsert with no login': `${SINK}; ${ONE}; connection.url=${PG}/shop; topics=orders; ${BY_KEY}; auto.create=true`,
  "a sink with a source's keys": `${SINK}; topics=Orders; ${ONE}; topic.prefix=db; connection.url=${MY}/shop; ${LOGIN};
    table.whitelist=orders; mode=timestamp+incrementing`,
  'a URL with no database, and a blacklist': `${SINK}; key.converter=${STRING}; connection.url=${PG}/; ${LOGIN}; ${AUTO};
    ${BY_KEY}; pk.fields=orderId; topics=orders; transforms=t; ${transform('t', 'ReplaceField$Value', { blacklist: 'A, B' })}`,
  'two topics and a whitelist': `${SINK}; connection.url=${PG}/shop; ${LOGIN}; topics=orders,refunds; ${AUTO}; ${BY_KEY};
    pk.fields=id; fields.whitelist=id,total; batch.size=3000; consumer.override.max.poll.records=2000`,
  'a named table': `${SINK}; ${ONE}; connection.url=${PG}/shop; ${LOGIN}; ${AUTO}; delete.enabled=false; topics=Old_Orders;
    table.name.format=orders`,
  'an unwrap into a database whose name has a slash': `${SINK}; ${ONE}; topics=orders; connection.url=${PG}/web-shop/orders;
    ${LOGIN}; dialect.name=PostgreSqlDatabaseDialect; auto.create=true; ${BY_KEY}; delete.enabled=true; pk.fields=id;
    transforms=t; ${transform('t', 'io.debezium.transforms.ExtractNewRecordState', { 'drop.tombstones': false })}`,
  'Avro with dead letters': `${SINK}; tasks.max=4; topics=orders; connection.url=${PG}/shop; key.converter=${STRING};
    ${avro('value')}; ${TOLERANT}; errors.deadletterqueue.context.headers.enable=true`,
  'JSON with schemas': `${SINK}; ${LOGIN}; ${AUTO}; ${ONE}; topics=orders; connection.url=${PG}/shop;
    value.converter=${JSON_}; key.converter=${JSON_}`,
  'a login in the URL': `${SINK}; ${ONE}; topics=db-orders; connection.url=${MY}/shop?user=app&password=secret;
    auto.create=false; insert.mode=upsert; pk.mode=record_value; pk.fields=id; table.name.format=orders`,
  'a SQLite file': `${SINK}; ${ONE}; topics=orders; connection.url=jdbc:sqlite:shop.db; auto.create=true`,
  'Avro keys and values': `${SINK}; ${ONE}; topics=orders; connection.url=${MY}/shop?user=app&password=secret;
    auto.create=true; ${avro('key')}; ${avro('value')}`,
  "a hoisted value and a consumer's key": `${SINK}; connection.url=${PG}/shop; ${LOGIN}; topics=Orders-1; batch.size=2000;
    auto.commit.interval.ms=1000; transforms=t; ${transform('t', 'HoistField$Value', { field: 'data' })}; ${AUTO};
    insert.mode=insert; pk.mode=none`,
  'replicated dead letters': `${SINK}; tasks.max=3; topics=orders; connection.url=${PG}/shop; ${LOGIN}; ${TOLERANT};
    errors.deadletterqueue.topic.replication.factor=3; errors.deadletterqueue.context.headers.enable=true`,
  'a pattern and a router': `${SINK}; topics.regex=cdc-shop-.*; connection.url=${MY}/shop; ${LOGIN}; ${BY_KEY};
    delete.enabled=true; table.name.format=\${topic}_copy; auto.create=false; auto.evolve=false; transforms=t;
    ${transform('t', 'RegexRouter', { regex: 'cdc-shop-(.*)', replacement: '$1' })}`,
  'a database in the name of the table': `${SINK}; tasks.max=2; topics=orders; connection.url= ${MY};
    dialect.name=MySqlDatabaseDialect; ${LOGIN}; table.name.format=shop.\${topic}; insert.mode=upsert; ${AUTO};
    pk.mode=record_value; pk.fields=id`,

  'a mirror on MySQL with no TLS': `${DEBEZIUM}; ${ONE}; topics=cdc.shop.orders; ${USERNAME}; database.type=mysql;
    connection.url=${MY}/shop?useSSL=false&allowPublicKeyRetrieval=true; ${MIRROR}; delete.enabled=true;
    primary.key.fields=id; schema.evolution=basic; table.name.format=orders`,
  'an upsert with no key': `${DEBEZIUM}; topics.regex=cdc\\.shop\\.(orders|refunds); connection.url=${PG}/shop;
    table.name.format=cdc_\${source.table}; auto.create=true; insert.mode=upsert`,
  "a mirror with Hibernate's dialect": `${DEBEZIUM}; ${avro('key')}; ${ONE}; connection.url=${MY}/shop; ${USERNAME};
    hibernate.dialect=org.hibernate.dialect.MySQL8Dialect; ${MIRROR}; delete.enabled=true; auto.create=true;
    schema.evolution=none; database.time_zone=UTC; topics=cdc.SHOP.ORDERS; table.name.format=orders`,
  "a mirror with Confluent's keys too": `${DEBEZIUM}; tasks.max=6; topics=cdc.shop.orders; connection.url=${MY}/shop;
    ${USERNAME}; ${MIRROR}; delete.enabled=true; pk.mode=kafka; schema.evolution=basic; ${AUTO}; quote.identifiers=true;
    database.time_zone=UTC; key.converter=${JSON_}; key.converter.schemas.enable=true; value.converter=${JSON_};
    value.converter.schemas.enable=true`,
  'a mirror with many keys that nothing reads': `${DEBEZIUM}; ${ONE}; topics.regex=cdc\\.shop\\.((?!audit).)*; ${USERNAME};
    connection.url=${MY}/shop?autoReconnect=true&useSSL=false&socketTimeout=60000&validationQuery=SELECT 1;
    connection.pool.size=5; connection.pool.max.idle.time.seconds=60; connection.pool.min.size=2;
    connection.pool.max.size=10; connection.pool.max.wait.time.seconds=30; connection.pool.validate.connections=true;
    connection.pool.test.query=SELECT 1; ${MIRROR}; delete.enabled=true; schema.evolution=basic;
    table.name.format=\${topic}; tombstones.behavior=delete; database.timezone=UTC; database.dialect=mysql; transforms=r,d;
    ${transform('r', 'RegexRouter', { regex: 'cdc.shop.(.*)', replacement: '$1' })};
    ${transform('d', 'ReplaceField$Value', { blacklist: '__deleted' })}; ${TOLERANT}; errors.retry.timeout=60000;
    errors.retry.delay.max.ms=5000; errors.deadletterqueue.topic.replication.factor=1; ${LOGGED};
    auto.evolve.allow.non.nullable=true; quote.identifiers=true; batch.size=100; max.retries=10; retry.backoff.ms=3000;
    consumer.override.max.poll.interval.ms=300000; consumer.override.session.timeout.ms=60000;
    consumer.override.heartbeat.interval.ms=3000`,
  'a router with a possessive quantifier': `${DEBEZIUM}; ${ONE}; connection.url=${PG}/shop; ${USERNAME}; ${MIRROR};
    schema.evolution=basic; topics=cdc.public.orders; hibernate.dialect=org.hibernate.dialect.PostgreSQLDialect;
    schemas.enable=true; value.converter=${JSON_}; key.converter=${JSON_}; ${AUTO}; transforms=t; ${TOLERANT}; ${LOGGED};
    ${transform('t', 'RegexRouter', { regex: '^[^.]+.[^.]++.(.*)', replacement: '$1' })}`,

  'raw bytes': `${S3}; s3.region=us-east-1; topics=orders; flush.size=10; rotate.interval.ms=60000; ${format('ByteArray')};
    value.converter=${KAFKA}.converters.ByteArrayConverter; key.converter=${KAFKA}.converters.ByteArrayConverter;
    ${STORE}; tasks.max=2; errors.tolerance=all; errors.log.enable=true`,
  'an object for each record': `${S3}; s3.region=us-east-1; flush.size=1; tasks.max=2; topics=orders; ${BY_PARTITION};
    key.converter.schemas.enable=false; ${format('Json')}; ${PLAIN}; ${STORE}; key.converter=${STRING}`,
  'time folders with no duration': `${S3}; tasks.max=4; topics=orders,refunds; s3.region=us-east-1; s3.part.size=67108864;
    ${STORE}; s3.path.style.access.enabled=false; flush.size=10000; rotate.interval.ms=3600000; ${format('Parquet')};
    rotate.schedule.interval.ms=3600000; schema.compatibility=FULL; locale=en_US; timezone=UTC;
    timestamp.extractor=RecordField; timestamp.field=at; partitioner.class=${STORAGE}.partitioner.TimeBasedPartitioner;
    path.format='y'=YYYY/'m'=MM/'d'=dd/'h'=HH;
    s3.credentials.provider.class=com.amazonaws.auth.WebIdentityTokenFileCredentialsProvider`,
  'a duration with no time folders': `${S3}; topics=orders; s3.region=eu-west-1; ${format('Parquet')}; flush.size=10000;
    rotate.interval.ms=300000; partition.duration.ms=3600000`,
  'a pattern of topics': `${S3}; s3.region=us-east-1; flush.size=1; tasks.max=3; topics.regex=shop.*; ${format('Json')};
    ${BY_PARTITION}; ${PLAIN}; ${STORE}; key.converter=${STRING}`,
  'text as JSON': `${S3}; tasks.max=2; topics=orders; s3.region=us-east-1; flush.size=1; ${STORE}; ${format('Json')};
    ${BY_PARTITION}; key.converter=${STRING}; value.converter=${STRING}`,
  "gzip, beside a worker's SASL keys": `${S3}; s3.region=us-east-1; schema.compatibility=NONE; flush.size=2; ${ONE};
    topics=orders; confluent.license=; security.protocol=SASL_SSL; s3.compression.type=gzip; ${format('Json')};
    sasl.mechanism=AWS_MSK_IAM; sasl.jaas.config=example.LoginModule required; ${STORE}; timestamp.extractor=Record;
    sasl.client.callback.handler.class=example.Handler; value.converter=${STRING}; key.converter=${STRING}`,
  'a KMS key with no algorithm': `${S3}; s3.region=eu-west-2; flush.size=1; tasks.max=2; topics=orders; ${BY_PARTITION};
    s3.sse.kms.key.id=00000000-0000-4000-8000-000000000000; key.converter.schemas.enable=false; ${avro('value')};
    ${format('Parquet')}; value.converter.schemas.enable=true; ${STORE}; errors.log.enable=true; key.converter=${STRING}`,
  'a time field with no time folders': `${S3}; tasks.max=4; topics.regex=shop.*; s3.region=us-east-1; s3.part.size=67108864;
    flush.size=10000; ${STORE}; ${format('Json')}; schema.compatibility=NONE; timestamp.extractor=RecordField;
    timestamp.field=at; rotate.schedule.interval.ms=3600000; locale=en_US; timezone=UTC; value.converter=${JSON_};
    key.converter=${STRING}`,
  'hourly Avro with a schema generator': `${S3}; partitioner.class=${STORAGE}.partitioner.HourlyPartitioner; ${ONE};
    partition.duration.ms=300000; flush.size=200; topics=shop.orders.v1; rotate.schedule.interval.ms=20000; locale=en;
    timezone=Europe/Oslo; schema.generator.class=${STORAGE}.hive.schema.DefaultSchemaGenerator; ${STORE}; ${format('Avro')};
    s3.region=us-east-1; topics.dir=clean/orders.v1; s3.part.size=5242880; store.url=http://store.test:9000;
    key.converter=${STRING}`,

  'two tables': `${SOURCE}; connection.url=${PG}/shop; ${LOGIN}; table.whitelist=orders,refunds; ${BY_ID}; topic.prefix=db-;
    poll.interval.ms=1000`,
  'every table, and a stray topic': `${SOURCE}; tasks.max=3; connection.url=${MY}/shop?user=app&password=secret;
    topic=orders; ${BY_ID}; topic.prefix=db-`,
  'a table as Avro': `${SOURCE}; connection.url=${MY}/shop; ${LOGIN}; table.whitelist=orders; ${BY_ID}; topic.prefix=db_;
    ${avro('key')}; ${avro('value')}`,
  'a table in a schema, by time': `${SOURCE}; value.converter=${JSON_}; value.converter.schemas.enable=true; ${ONE};
    connection.url=${PG}/shop; ${LOGIN}; mode=timestamp; timestamp.column.name=changed; table.whitelist=public.orders;
    topic.prefix=db-; validate.non.null=false; poll.interval.ms=500`,
  'a table by id': `${SOURCE}; connection.url=${MY}/shop; ${LOGIN}; ${BY_ID}; table.whitelist=orders; topic.prefix=db_; ${ONE}`,
  'a table as plain JSON': `${SOURCE}; key.converter=${JSON_}; key.converter.schemas.enable=false; ${PLAIN};
    batch.max.rows=500; connection.url=${PG}/shop; ${LOGIN}; table.whitelist=orders; ${BY_ID}; topic.prefix=db_;
    poll.interval.ms=50000`,
  'a prefix that ends in a dot': `${SOURCE}; ${ONE}; connection.url=${MY}/shop; ${LOGIN}; ${BY_ID}; table.whitelist=orders;
    topic.prefix=db.; poll.interval.ms=5000`,
  'a source with four transforms': `${SOURCE}; ${ONE}; connection.url=${MY}/shop?user=app&password=secret&useSSL=false;
    table.whitelist=orders; ${BY_BOTH}; topic.prefix=db-; ${LOGGED}; transforms=a,b,c,d;
    ${transform('a', 'InsertField$Value', { 'topic.field': '_topic' })};
    ${transform('b', 'InsertField$Value', { 'partition.field': '_partition' })};
    ${transform('c', 'InsertField$Value', { 'timestamp.field': '_at' })};
    ${transform('d', 'TimestampConverter$Value', { field: '_at', 'target.type': 'string', format: 'yyyy-MM-dd HH:mm:ss.SSS' })}`,
  'a whole table at each poll': `${SOURCE}; connection.url=${PG}/shop; ${LOGIN}; topic.prefix=db_; table.whitelist=orders; mode=bulk`,
  'a table by time and id': `${SOURCE}; ${ONE}; connection.url=${MY}/shop?user=app&password=secret; ${BY_BOTH};
    table.whitelist=orders; topic.prefix=db-`,

  'inserts on MariaDB, retried for ever': `${DEBEZIUM}; tasks.max=9; connection.url=jdbc:mariadb://db.test:3316/shop; ${USERNAME};
    insert.mode=insert; schema.evolution=none; primary.key.mode=none; topics.regex=cdc.shop.(.*); batch.size=200;
    table.name.format=\${topic}; transforms=t; ${transform('t', 'RegexRouter', { regex: 'cdc.shop.(.*)', replacement: '$1' })};
    error_handler=example.Handler; errors.tolerance=all; errors.retry.timeout=-1; errors.retry.delay.max.ms=60000; ${LOGGED}`,
  "an unwrap before Debezium's sink": `${DEBEZIUM}; ${ONE}; topics.regex=cdc.shop.dbo.(A|B); connection.url=${PG}/shop;
    ${USERNAME}; ${MIRROR}; schema.evolution=basic; delete.enabled=true; transforms=r, u; errors.retry.timeout=2000; ${LOGGED};
    ${transform('r', 'RegexRouter', { regex: 'cdc.shop.dbo.(.*)', replacement: '$1' })};
    ${transform('u', UNWRAP, { 'drop.tombstones': false })}`,
  'a mirror with a suffix': `${DEBEZIUM}; topics=cdc.public.a,cdc.public.b; connection.url=${PG}/shop; ${MIRROR}; ${TOLERANT};
    delete.enabled=true; schema.evolution=none; collection.name.format=\${topic}; transforms=t;
    ${transform('t', 'RegexRouter', { regex: 'cdc\\.public\\.(.*)', replacement: '$1_copy' })}`,
  "Debezium's sink with only Confluent's keys": `${DEBEZIUM}; connection.url=${PG}/shop; ${USERNAME}; topics=cdc.public.a;
    ${BY_KEY}; delete.enabled=true; pk.fields=id; table.name.format=a; ${AUTO}; transforms=t; ${PLAIN};
    ${transform('t', UNWRAP, { 'drop.tombstones': true, 'delete.handling.mode': 'rewrite' })}`,
  "tables by the source's name": `${DEBEZIUM}; ${ONE}; topics=cdc.shop.dbo.a,cdc.shop.dbo.b; connection.url=${PG}/shop;
    ${USERNAME}; ${MIRROR}; primary.key.fields=id; delete.enabled=true; schema.evolution=basic; quote.identifiers=false;
    table.name.format=\${source.table}; hibernate.dialect=org.hibernate.dialect.PostgreSQLDialect`,
  "a mirror with a source connector's keys": `${DEBEZIUM}; heartbeat.interval.ms=3000; autoReconnect=true; tasks.max=3;
    connection.url=${MY}/shop; ${USERNAME}; ${MIRROR}; delete.enabled=true; schema.evolution=basic; database.time_zone=UTC;
    ${AUTO}; quote.identifiers=true; value.converter=${JSON_}; value.converter.schemas.enable=true; pk.mode=kafka;
    table.name.format=\${topic}; topics.regex=cdc.shop.*`,
  'a mirror that deletes nothing': `${DEBEZIUM}; ${ONE}; topics=cdc.public.a; connection.url=${PG}/shop; ${USERNAME}; ${MIRROR};
    primary.key.fields=id; table.name.format=a; auto.create=true; schema.evolution=basic; quote.identifiers=true;
    key.converter=${JSON_}; value.converter=${JSON_}; key.converter.schemas.enable=true; value.converter.schemas.enable=true`,

  'hourly Parquet in zstd': `${S3}; tasks.max=4; topics=orders; s3.region=us-east-1; s3.part.size=5242880; flush.size=9000;
    rotate.interval.ms=60000; ${STORE}; ${format('Parquet')}; parquet.codec=zstd; ${HOURS}; path.format='y'=YYYY/'m'=MM/'d'=dd/'h'=HH`,
  "an archive with a table's key": `${S3}; ${ONE}; topics.regex=cdc.shop.(.*); table.name.format=\${topic}; s3.region=eu-west-1;
    s3.part.size=5242880; flush.size=300; rotate.schedule.interval.ms=60000; timezone=UTC; ${STORE}; ${format('Parquet')};
    parquet.codec=gzip; schema.compatibility=NONE; behavior.on.null.values=ignore; ${avro('key')}; ${avro('value')}`,
  'words with no quotes in the path, and no size': `${S3}; tasks.max=4; topics=orders; s3.region=us-east-1; ${STORE};
    ${format('Parquet')}; ${HOURS}; path.format=year=YYYY/month=MM/day=dd/hour=HH`,
  'daily Parquet': `${S3}; key.converter=${STRING}; ${ONE}; topics=orders; s3.region=eu-west-1; flush.size=100; ${STORE};
    ${format('Parquet')}; schema.generator.class=${STORAGE}.hive.schema.DefaultSchemaGenerator; schema.compatibility=NONE;
    ${BY_TIME}; partition.duration.ms=86400000; path.format=yyyy/MM/dd; locale=en`,
  'a country for a locale': `${S3}; tasks.max=9; topics.regex=shop\\..*; s3.region=us-east-1; s3.part.size=67108864;
    flush.size=90000; rotate.interval.ms=3600000; ${STORE}; ${format('Parquet')}; parquet.codec=snappy; locale=US;
    timezone=UTC; timestamp.extractor=RecordField; timestamp.field=at`,
  'hourly Parquet': `${S3}; tasks.max=6; topics=orders; s3.region=us-east-1; ${STORE}; ${format('Parquet')}; ${HOURS};
    path.format='y'=YYYY/'m'=MM/'d'=dd/'h'=HH; flush.size=9000; rotate.interval.ms=60000`,
  'the least Parquet': `${S3}; topics=orders; s3.region=us-east-1; ${format('Parquet')}; flush.size=1000`,

  'two tables by time and id': `${SOURCE}; tasks.max=3; connection.url=${MY}/shop; ${LOGIN}; table.whitelist=a,b; ${BY_BOTH};
    topic.prefix=db-; poll.interval.ms=5000`,
  'two tables with no login': `${SOURCE}; connection.url=${MY}/shop; ${BY_ID}; topic.prefix=db-; table.whitelist=a,b`,
  'a time that may be null': `${SOURCE}; ${ONE}; connection.url=${PG}/shop; ${LOGIN}; table.whitelist=a; ${BY_BOTH};
    validate.non.null=false; topic.prefix=db-`,
  'no prefix': `${SOURCE}; tasks.max=9; connection.url=${MY}/shop; table.whitelist=a; ${BY_BOTH}; poll.interval.ms=1000`,
  'no prefix, as plain JSON': `${SOURCE}; ${ONE}; connection.url=${PG}/shop; ${LOGIN}; table.whitelist=a; ${BY_BOTH}; ${PLAIN};
    poll.interval.ms=9000; key.converter=${JSON_}; key.converter.schemas.enable=false`,
  'a schema pattern on MariaDB': `${SOURCE}; connection.url=jdbc:mariadb://db.test:3401/web-shop; ${LOGIN}; ${BY_BOTH};
    table.whitelist=orders; topic.prefix=db_; schema.pattern=orders; tasks.max=3`,
  'a source with no TLS': `${SOURCE}; ${ONE}; connection.url=jdbc:postgresql://db.test/shop?user=app&password=secret&ssl=false;
    table.whitelist=a; ${BY_BOTH}; topic.prefix=db-; validate.non.null=false; ${LOGGED}`,
  'a table with its database': `${SOURCE}; connection.url=${MY}/shop; ${LOGIN}; ${BY_BOTH}; table.whitelist=shop.a;
    topic.prefix=db_; ${ONE}`,

  'a sink with a poll interval': `${SINK}; connection.url=${PG}/shop; ${LOGIN}; table.name.format=a; topics=orders; ${BY_VALUE};
    pk.fields=id; poll.interval.ms=5000; value.converter=${JSON_}; value.converter.schemas.enable=true; auto.create=true`,
  'some fields on MySQL': `${SINK}; connection.url=${MY}/shop; ${LOGIN}; auto.create=false; auto.evolve=false; topics=orders;
    ${BY_VALUE}; pk.fields=id; table.name.format=shop.a; fields.whitelist=id,total; key.converter=${JSON_}; value.converter=${JSON_}`,
  'every field in the key': `${SINK}; topics=orders; connection.url=${PG}/shop; ${AUTO}; ${BY_VALUE}`,
  'an empty password': `${SINK}; ${ONE}; topics=orders; connection.url=${MY}/shop; connection.user=app; connection.password=;
    ${AUTO}; ${BY_VALUE}; pk.fields=id`,
  'an upsert on MariaDB': `${SINK}; connection.url=jdbc:mariadb://db.test:3306/shop; ${LOGIN}; topics=cdc.shop.a;
    auto.create=false; ${BY_VALUE}; pk.fields=id; table.name.format=a`,
  'an upsert of Avro by a field': `${SINK}; ${ONE}; topics=orders; connection.url=${PG}/shop; ${LOGIN}; table.name.format=a;
    ${BY_VALUE}; pk.fields=id; key.converter=${STRING}; ${avro('value')}; auto.create=false; auto.evolve=false`,
  'a key of two fields on SQLite': `${SINK}; ${ONE}; topics=orders; connection.url=jdbc:sqlite:/data/shop.db; auto.create=false;
    table.name.format=\${topic}-sum; fields.whitelist=a,b,c; pk.fields=a, b; ${BY_VALUE}`,
  'two topics by a field': `${SINK}; tasks.max=3; connection.url=${PG}/shop; ${LOGIN}; ${BY_VALUE}; pk.fields=id;
    auto.create=true; topics=new-orders,old-orders; key.converter=${STRING}`,
}

/** Each config's keys, by what is particular to it. */
export const POSTED = Object.entries(CONFIGS).map(([title, text]) => {
  const entries = text.split(/;\s+/).map((line) => /^([^=]+)=(.*)$/s.exec(line)!.slice(1))
  return [title, { name: 'posted', ...Object.fromEntries(entries) }] as const
})
