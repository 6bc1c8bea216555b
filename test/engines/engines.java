import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.jdk.javaapi.CollectionConverters;

/** Spark and Iceberg's Java reader, speaking as read.py does. The arguments are a REST catalog's properties as name=value. */
class Engines {
  static final ObjectMapper JSON = new ObjectMapper();

  static Object tagged(String kind, Object value) {
    return Map.of("$", kind, "value", value);
  }

  static Object exact(Object value) {
    if (value instanceof Long number && Math.abs((double) number) > 9007199254740991d) return tagged("bigint", number.toString());
    if (value instanceof BigDecimal number) return tagged("decimal", number.toPlainString());
    if (value instanceof LocalDate date) return tagged("date", date.toString());
    if (value instanceof LocalTime time) return tagged("time", DateTimeFormatter.ISO_LOCAL_TIME.format(time));
    if (value instanceof LocalDateTime time) return exact(time.toInstant(ZoneOffset.UTC));
    if (value instanceof OffsetDateTime time) return exact(time.toInstant());
    if (value instanceof Instant time) return tagged("instant", time.toString());
    if (value instanceof ByteBuffer bytes) return exact(ByteBuffers.toByteArray(bytes));
    if (value instanceof byte[] bytes) return tagged("bytes", Base64.getEncoder().encodeToString(bytes));
    if (value instanceof scala.collection.Map<?, ?> map) return exact(CollectionConverters.asJava(map));
    if (value instanceof scala.collection.Seq<?> list) return exact(CollectionConverters.asJava(list));
    if (value instanceof List<?> list) return list.stream().map(Engines::exact).toList();
    var fields = new ArrayList<Object>();
    if (value instanceof Map<?, ?> map) map.forEach((key, item) -> fields.add(Arrays.asList(key.toString(), exact(item))));
    else if (value instanceof Row row) {
      for (var name : row.schema().fieldNames()) fields.add(Arrays.asList(name, exact(row.get(row.fieldIndex(name)))));
    } else if (value instanceof Record record) {
      for (var field : record.struct().fields()) fields.add(Arrays.asList(field.name(), exact(record.getField(field.name()))));
    } else return value;
    return tagged("object", fields);
  }

  /** A request is ["java", table] and perhaps a column, an operator and a value in the specification's JSON. */
  static List<Record> byJava(RESTCatalog catalog, JsonNode request) throws Exception {
    var table = catalog.loadTable(TableIdentifier.parse(request.get(1).asText()));
    Expression filter = Expressions.alwaysTrue();
    if (request.size() > 2) {
      var column = request.get(2).asText();
      var value = SingleValueParser.fromJson(table.schema().findType(column), request.get(4).asText());
      filter = switch (request.get(3).asText()) {
        case "IS NULL" -> Expressions.isNull(column);
        case "IS NOT NULL" -> Expressions.notNull(column);
        case "=" -> Expressions.equal(column, value);
        case ">" -> Expressions.greaterThan(column, value);
        // Unlike SQL, this reader takes null for less than any value.
        default -> Expressions.and(Expressions.notNull(column), Expressions.lessThanOrEqual(column, value));
      };
    }
    var rows = new ArrayList<Record>();
    var scan = IcebergGenerics.read(table).where(filter);
    // The filter is applied to the columns that are read, so those must include its own.
    if (request.size() > 2) scan = scan.select("id", request.get(2).asText());
    try (var records = scan.build()) {
      records.forEach(rows::add);
    }
    return rows;
  }

  public static void main(String[] arguments) throws Exception {
    var answers = System.out;
    System.setOut(System.err);
    var builder = SparkSession.builder().master("local[1]")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.log.level", "ERROR")
        .config("spark.sql.warehouse.dir", System.getProperty("java.io.tmpdir"))
        .config("spark.sql.shuffle.partitions", 1)
        .config("spark.sql.codegen.wholeStage", false)
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.datetime.java8API.enabled", true)
        .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
        .config("spark.sql.defaultCatalog", "lake")
        .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
        .config("spark.sql.catalog.lake.type", "rest")
        .config("spark.sql.catalog.lake.cache-enabled", false);
    var properties = new HashMap<String, String>();
    for (var argument : arguments) properties.put(argument.split("=", 2)[0], argument.split("=", 2)[1]);
    properties.forEach((name, value) -> builder.config("spark.sql.catalog.lake." + name, value));
    var catalog = new RESTCatalog();
    catalog.initialize("lake", properties);
    var spark = builder.getOrCreate();

    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      var request = JSON.readTree(line);
      Object answer;
      try {
        var isJava = request.get(0).asText().equals("java");
        answer = Map.of("result", exact(isJava ? byJava(catalog, request) : spark.sql(request.get(1).asText()).collectAsList()));
      } catch (Throwable error) {
        var trace = new java.io.StringWriter();
        error.printStackTrace(new java.io.PrintWriter(trace));
        answer = Map.of("error", trace.toString());
      }
      answers.write(JSON.writeValueAsBytes(answer));
      answers.println();
    }
    System.exit(0);
  }
}
