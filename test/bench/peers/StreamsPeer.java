import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.state.Stores;

/** The jobs between topics, on Kafka Streams with Jackson. */
public class StreamsPeer {
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public static class Order {
    public String id, customer, product, country, channel, status, tier;
    public long quantity, cents, time;
    public Long total;
    public Details details;
  }

  public static class Details {
    public Address address;
    public List<Item> items;
  }

  public static class Address {
    public String name, street, city;
  }

  public static class Item {
    public String sku, title, note;
    public double price;
    public List<String> tags;
  }

  public static class Customer {
    public String id, tier;
    public int since;
  }

  @JsonInclude(JsonInclude.Include.NON_NULL)
  public static class Total {
    public Long start;
    public long count, cents;
  }

  static final ObjectMapper MAPPER = new ObjectMapper();
  static final Serde<String> TEXT = Serdes.String();
  static final Serde<Order> ORDER = json(Order.class);
  static final Serde<Total> TOTAL = json(Total.class);

  static <T> Serde<T> json(Class<T> type) {
    ObjectWriter writer = MAPPER.writerFor(type);
    ObjectReader reader = MAPPER.readerFor(type);
    return Serdes.<T>serdeFrom(
        (topic, value) -> {
          try {
            return value == null ? null : writer.writeValueAsBytes(value);
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        },
        (topic, bytes) -> {
          try {
            return bytes == null ? null : reader.<T>readValue(bytes);
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        });
  }

  static Total add(String key, Order order, Total total) {
    total.count++;
    total.cents += order.cents;
    return total;
  }

  static KStream<String, Total> windows(
      KGroupedStream<String, Order> orders, Duration size, Duration grace, boolean inMemory) {
    // At the default retention, windows that time jumps past are dropped before they are emitted.
    Duration retention = Duration.ofMinutes(5);
    var store =
        inMemory
            ? Stores.inMemoryWindowStore("totals", retention, size, false)
            : Stores.persistentTimestampedWindowStore("totals", retention, size, false);
    // The record cache only slows a window that emits on close.
    var state = Materialized.<String, Total>as(store).withKeySerde(TEXT).withValueSerde(TOTAL).withCachingDisabled();
    return orders
        .windowedBy(TimeWindows.ofSizeAndGrace(size, grace))
        .emitStrategy(EmitStrategy.onWindowClose())
        .aggregate(Total::new, StreamsPeer::add, state)
        .toStream()
        .map(
            (key, total) -> {
              total.start = key.window().start();
              return KeyValue.pair(key.key(), total);
            });
  }

  public static void main(String[] args) {
    var env = System.getenv();
    var builder = new StreamsBuilder();
    var orders =
        env.containsKey("PATTERN")
            ? builder.stream(Pattern.compile(env.get("PATTERN")), Consumed.with(TEXT, ORDER))
            : builder.stream(env.get("ORDERS"), Consumed.with(TEXT, ORDER));
    boolean inMemory = args[0].equals("memory");
    String output = env.get("OUTPUT");
    switch (env.get("JOB")) {
      case "transform" -> orders
          .filter((key, order) -> !order.status.equals("cancelled"))
          .mapValues(
              order -> {
                order.total = order.quantity * order.cents;
                return order;
              })
          .to(output, Produced.with(TEXT, ORDER));
      case "window" -> windows(orders.groupByKey(), Duration.ofMinutes(1), Duration.ZERO, inMemory)
          .to(output, Produced.with(TEXT, TOTAL));
      case "regroup" -> windows(
              orders.groupBy((key, order) -> order.product, Grouped.with(TEXT, ORDER)),
              Duration.ofMillis(Long.parseLong(env.get("WINDOW_MS"))),
              Duration.ofMillis(Long.parseLong(env.get("GRACE_MS"))),
              inMemory)
          .to(output, Produced.with(TEXT, TOTAL));
      case "join" -> orders
          .join(
              builder.table(env.get("CUSTOMERS"), Consumed.with(TEXT, json(Customer.class))),
              (order, customer) -> {
                order.tier = customer.tier;
                return order;
              })
          .to(output, Produced.with(TEXT, ORDER));
      case "repartition" -> orders
          .groupBy((key, order) -> order.product, Grouped.with(TEXT, ORDER))
          .aggregate(Total::new, StreamsPeer::add, Materialized.with(TEXT, TOTAL))
          .toStream()
          .to(output, Produced.with(TEXT, TOTAL));
      default -> throw new IllegalArgumentException(env.get("JOB"));
    }

    var settings = new Properties();
    settings.put("application.id", env.get("APP"));
    settings.put("bootstrap.servers", env.get("BROKERS"));
    settings.put("state.dir", env.get("FOLDER"));
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("commit.interval.ms", 100);
    settings.put("topology.optimization", "all");
    // Under light traffic, a large batch for each of many partitions would only exhaust the producer's buffer.
    if (!env.containsKey("LIVE")) settings.put("producer.batch.size", 256 << 10);
    settings.put("producer.linger.ms", 100);
    // Otherwise closed windows are looked for once a second, and only when a record comes.
    settings.put("__emit.interval.ms.kstreams.windowed.aggregation__", 0L);
    var streams = new KafkaStreams(builder.build(), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }
}
