import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.*;

/**
 * The queries of examples/nexmark on Kafka Streams, one at a time. A line of input ends the last one, and may name the
 * next. Kafka Streams cannot tell when a window after a repartition is complete, so q5, q7 and q11 write updates.
 */
public class NexmarkPeer {
  public static class Person {
    public long id, dateTime;
    public String name, city, state;
  }

  public static class Auction {
    public long id, seller, category, expires, dateTime;
  }

  public static class Bid {
    public long id, auction, bidder, dateTime;
    public long price;
    public String channel, url, extra;
  }

  /** An auction, with its highest bid so far. */
  public static class Sale {
    public Auction auction;
    public Bid bid;
  }

  public record EuroBid(
      long id, long auction, long bidder, double price, String channel, String url, String extra, long dateTime) {}

  public record Local(long id, String name, String city, String state) {}

  public record Sum(long sales, long sum) {}

  public record Average(double average) {}

  public record Hot(long auction, long bids, long start) {}

  public record Newcomer(long id, String name, long start) {}

  public record Winner(long auction, long bid, long price) {}

  public record Session(String key, long bids, long first, long last) {}

  public record Sided(long id, String side) {}

  public record Large(long id, double euros, String time, long letters) {}

  public record Figure(String figure, long id, long minute) {}

  public record Offer(long id, long price) {}

  public record Ids(long[] ids) {}

  public record Sellers(long id, long price, long seller) {}

  public record Channel(long id, String channelId) {}

  public record Folders(long id, String[] folders) {}

  public static class Figures extends HashMap<String, Long> {}

  public static class Prices {
    public long bids, low, middle, high, min = Long.MAX_VALUE, max, sum;
    public double average;
  }

  static final ObjectMapper MAPPER = new ObjectMapper();
  static final Serde<String> TEXT = Serdes.String();
  static final Serde<Person> PERSON = json(Person.class);
  static final Serde<Auction> AUCTION = json(Auction.class);
  static final Serde<Bid> BID = json(Bid.class);
  static final Serde<Sale> SALE = json(Sale.class);
  static final Duration TEN = Duration.ofSeconds(10);
  /** As grace, it outlasts the disorder of a repartition. As retention, it spares RocksDB a segment for each minute. */
  static final Duration LONG = Duration.ofDays(7);
  static final Set<String> STATES = Set.of("OR", "ID", "CA");
  static final List<String> CHANNELS = List.of("apple", "google", "facebook", "baidu");
  static final Pattern CHANNEL_ID = Pattern.compile("[?&]channel_id=([^&]*)");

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

  final StreamsBuilder builder = new StreamsBuilder();
  final String prefix, output;

  NexmarkPeer(String prefix, String output) {
    this.prefix = prefix;
    this.output = output;
  }

  @SuppressWarnings("unchecked")
  <T> KStream<String, T> stream(String name, Serde<T> serde, ToLongFunction<T> time) {
    var consumed = Consumed.with(TEXT, serde).withTimestampExtractor((record, last) -> time.applyAsLong((T) record.value()));
    return builder.stream(prefix + name, consumed);
  }

  KStream<String, Person> persons() {
    return stream("person", PERSON, person -> person.dateTime);
  }

  KStream<String, Auction> auctions() {
    return stream("auction", AUCTION, auction -> auction.dateTime);
  }

  KStream<String, Bid> bids() {
    return stream("bid", BID, bid -> bid.dateTime);
  }

  KTable<String, Auction> category10() {
    return auctions().filter((key, auction) -> auction.category == 10).toTable(Materialized.with(TEXT, AUCTION));
  }

  <T> void write(KStream<String, T> stream, Class<T> type) {
    stream.to(output, Produced.with(TEXT, json(type)));
  }

  static <V> Materialized<String, V, WindowStore<Bytes, byte[]>> windowed(Serde<V> serde) {
    return Materialized.<String, V, WindowStore<Bytes, byte[]>>with(TEXT, serde).withRetention(LONG);
  }

  static <T> T[] with(T[] items, T item) {
    T[] more = Arrays.copyOf(items, items.length + 1);
    more[items.length] = item;
    return more;
  }

  static String dayOf(Bid bid) {
    return LocalDate.ofEpochDay(bid.dateTime / 86_400_000).toString();
  }

  static String rankOf(Bid bid) {
    return bid.price < 10_000 ? "low" : bid.price < 1_000_000 ? "middle" : "high";
  }

  /** Each auction with its highest bid, once it has expired. Few are open at a time, so they are kept in memory. */
  KStream<String, Sale> sold() {
    builder.addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("open"), TEXT, SALE));
    KStream<String, Object> events = auctions().<Object>mapValues(each -> each).merge(bids().<Object>mapValues(each -> each));
    ProcessorSupplier<String, Object, String, Sale> sales =
        () ->
            new Processor<>() {
              KeyValueStore<String, Sale> open;

              public void init(ProcessorContext<String, Sale> context) {
                open = context.getStateStore("open");
                context.schedule(
                    Duration.ofSeconds(30),
                    PunctuationType.STREAM_TIME,
                    now -> {
                      try (var all = open.all()) {
                        while (all.hasNext()) {
                          var entry = all.next();
                          long expires = entry.value.auction.expires;
                          if (expires >= now) continue;
                          if (entry.value.bid != null) context.forward(new Record<>(entry.key, entry.value, expires));
                          open.delete(entry.key);
                        }
                      }
                    });
              }

              public void process(Record<String, Object> record) {
                Sale sale = record.value() instanceof Auction ? new Sale() : open.get(record.key());
                if (record.value() instanceof Bid bid) {
                  if (sale == null || bid.dateTime > sale.auction.expires) return;
                  if (sale.bid != null && bid.price <= sale.bid.price) return;
                  sale.bid = bid;
                } else sale.auction = (Auction) record.value();
                open.put(record.key(), sale);
              }
            };
    return events.process(sales, "open");
  }

  /** The first record of each key and id. Nothing is ever forgotten, which saves Kafka Streams that work. */
  <T> KStream<String, T> distinct(KStream<String, T> stream, Function<T, String> idOf) {
    builder.addStateStore(
        Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("seen"), TEXT, TEXT).withCachingEnabled());
    FixedKeyProcessorSupplier<String, T, T> firsts =
        () ->
            new ContextualFixedKeyProcessor<>() {
              KeyValueStore<String, String> seen;

              public void init(FixedKeyProcessorContext<String, T> context) {
                super.init(context);
                seen = context.getStateStore("seen");
              }

              public void process(FixedKeyRecord<String, T> record) {
                if (seen.putIfAbsent(record.key() + " " + idOf.apply(record.value()), "") == null) context().forward(record);
              }
            };
    return stream.processValues(firsts, "seen");
  }

  void statistics(Function<Bid, String> keyOf) {
    KStream<String, Figure> figures =
        bids()
            .selectKey((key, bid) -> keyOf.apply(bid))
            .repartition(Repartitioned.with(TEXT, BID))
            .flatMapValues(
                bid -> {
                  var all = new ArrayList<Figure>();
                  long minute = bid.dateTime / 60_000;
                  for (String rank : List.of("all", rankOf(bid))) {
                    all.add(new Figure(rank + "_bids", bid.id, minute));
                    all.add(new Figure(rank + "_bidders", bid.bidder, minute));
                    all.add(new Figure(rank + "_auctions", bid.auction, minute));
                  }
                  return all;
                });
    write(
        distinct(figures, each -> each.figure() + " " + each.id())
            .groupByKey()
            .aggregate(
                Figures::new,
                (key, each, total) -> {
                  total.merge(each.figure(), 1L, Long::sum);
                  total.merge("minute", each.minute(), Math::max);
                  return total;
                },
                Materialized.with(TEXT, json(Figures.class)))
            .toStream(),
        Figures.class);
  }

  void build(String query) {
    switch (query) {
      case "q0" -> write(bids(), Bid.class);
      case "q1" -> write(
          bids()
              .mapValues(
                  b -> new EuroBid(b.id, b.auction, b.bidder, b.price * 908 / 1000.0, b.channel, b.url, b.extra, b.dateTime)),
          EuroBid.class);
      case "q2" -> write(bids().filter((key, bid) -> bid.auction % 123 == 0), Bid.class);
      case "q3" -> {
        var locals = persons().filter((key, person) -> STATES.contains(person.state)).toTable(Materialized.with(TEXT, PERSON));
        KTable<String, Local> joined =
            category10()
                .join(
                    locals,
                    (Auction auction) -> String.valueOf(auction.seller),
                    (auction, person) -> new Local(auction.id, person.name, person.city, person.state));
        write(joined.toStream(), Local.class);
      }
      case "q4" -> write(
          sold()
              .groupBy((key, sale) -> String.valueOf(sale.auction.category), Grouped.with(TEXT, SALE))
              .aggregate(
                  () -> new Sum(0, 0),
                  (key, sale, total) -> new Sum(total.sales() + 1, total.sum() + sale.bid.price),
                  Materialized.with(TEXT, json(Sum.class)))
              .toStream()
              .mapValues(total -> new Average((double) total.sum() / total.sales())),
          Average.class);
      case "q5" -> write(
          bids()
              .groupByKey()
              .windowedBy(TimeWindows.ofSizeWithNoGrace(TEN).advanceBy(Duration.ofSeconds(2)))
              .count(windowed(Serdes.Long()))
              .toStream()
              .map(
                  (key, bids) -> {
                    long start = key.window().start();
                    return KeyValue.pair(String.valueOf(start), new Hot(Long.parseLong(key.key()), bids, start));
                  })
              .groupByKey(Grouped.with(TEXT, json(Hot.class)))
              .aggregate(
                  () -> new Hot[0],
                  (key, hot, best) ->
                      best.length == 0 || hot.bids() > best[0].bids()
                          ? new Hot[] {hot}
                          : hot.bids() == best[0].bids() ? with(best, hot) : best,
                  Materialized.with(TEXT, json(Hot[].class)))
              .toStream(),
          Hot[].class);
      case "q6" -> write(
          sold()
              .groupBy((key, sale) -> String.valueOf(sale.auction.seller), Grouped.with(TEXT, SALE))
              .aggregate(
                  () -> new Sale[0],
                  (key, sale, last) -> {
                    Sale[] all = with(last, sale);
                    Arrays.sort(all, Comparator.<Sale>comparingLong(s -> s.auction.expires).thenComparingLong(s -> s.auction.id));
                    return Arrays.copyOfRange(all, Math.max(0, all.length - 10), all.length);
                  },
                  Materialized.with(TEXT, json(Sale[].class)))
              .toStream()
              .mapValues(last -> new Average((double) Arrays.stream(last).mapToLong(s -> s.bid.price).sum() / last.length)),
          Average.class);
      case "q7" -> {
        Reducer<Bid> higher = (a, b) -> b.price > a.price ? b : a;
        write(
            bids()
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(TEN))
                .reduce(higher, windowed(BID))
                .toStream((key, bid) -> String.valueOf(key.window().start()))
                .groupByKey(Grouped.with(TEXT, BID))
                .reduce(higher)
                .toStream(),
            Bid.class);
      }
      case "q8" -> {
        KStream<String, Newcomer> joined =
            persons()
                .join(
                    auctions().selectKey((key, auction) -> String.valueOf(auction.seller)),
                    (Person person, Auction auction) ->
                        person.dateTime / 10_000 == auction.dateTime / 10_000
                            ? new Newcomer(person.id, person.name, person.dateTime / 10_000 * 10_000)
                            : null,
                    JoinWindows.ofTimeDifferenceAndGrace(TEN, LONG),
                    StreamJoined.with(TEXT, PERSON, AUCTION));
        write(distinct(joined.filter((key, person) -> person != null), person -> ""), Newcomer.class);
      }
      case "q9" -> write(sold().mapValues(sale -> new Winner(sale.auction.id, sale.bid.id, sale.bid.price)), Winner.class);
      case "q11" -> write(
          bids()
              .groupBy((key, bid) -> String.valueOf(bid.bidder), Grouped.with(TEXT, BID))
              .windowedBy(SessionWindows.ofInactivityGapAndGrace(TEN, LONG))
              .count()
              .toStream()
              .map(
                  (key, bids) -> {
                    long first = key.window().start(), last = key.window().end();
                    Session session = bids == null ? null : new Session(key.key(), bids, first, last);
                    return KeyValue.pair(key.key() + " " + first + " " + last, session);
                  }),
          Session.class);
      case "q13" -> write(
          bids()
              .join(
                  builder.globalTable(
                      prefix + "side",
                      Consumed.with(TEXT, json(String.class)),
                      Materialized.as(Stores.inMemoryKeyValueStore("side"))),
                  (key, bid) -> String.valueOf(bid.auction % 10),
                  (Bid bid, String side) -> new Sided(bid.id, side)),
          Sided.class);
      case "q14" -> write(
          bids()
              .mapValues(
                  bid -> {
                    long hour = bid.dateTime / 3_600_000 % 24;
                    String time = hour >= 8 && hour <= 18 ? "day" : hour <= 6 || hour >= 20 ? "night" : "other";
                    return new Large(bid.id, bid.price * 908 / 1000.0, time, bid.extra.chars().filter(c -> c == 'c').count());
                  })
              .filter((key, bid) -> bid.euros() > 1_000_000 && bid.euros() < 50_000_000),
          Large.class);
      case "q15" -> statistics(NexmarkPeer::dayOf);
      case "q16" -> statistics(bid -> bid.channel + " " + dayOf(bid));
      case "q17" -> write(
          bids()
              .groupBy((key, bid) -> bid.auction + " " + dayOf(bid), Grouped.with(TEXT, BID))
              .aggregate(
                  Prices::new,
                  (key, bid, total) -> {
                    total.bids++;
                    switch (rankOf(bid)) {
                      case "low" -> total.low++;
                      case "middle" -> total.middle++;
                      default -> total.high++;
                    }
                    total.min = Math.min(total.min, bid.price);
                    total.max = Math.max(total.max, bid.price);
                    total.sum += bid.price;
                    total.average = (double) total.sum / total.bids;
                    return total;
                  },
                  Materialized.with(TEXT, json(Prices.class)))
              .toStream(),
          Prices.class);
      case "q18" -> write(
          bids()
              .groupBy((key, bid) -> bid.bidder + " " + bid.auction, Grouped.with(TEXT, BID))
              .reduce((a, b) -> b.dateTime >= a.dateTime ? b : a)
              .toStream(),
          Bid.class);
      case "q19" -> write(
          bids()
              .groupByKey()
              .aggregate(
                  () -> new Offer[0],
                  (key, bid, best) -> {
                    Offer[] all = with(best, new Offer(bid.id, bid.price));
                    Arrays.sort(all, Comparator.comparingLong(Offer::price).reversed());
                    return Arrays.copyOf(all, Math.min(10, all.length));
                  },
                  Materialized.with(TEXT, json(Offer[].class)))
              .toStream()
              .mapValues(best -> new Ids(Arrays.stream(best).mapToLong(Offer::id).toArray())),
          Ids.class);
      case "q20" -> {
        KTable<String, Sellers> joined =
            bids()
                .selectKey((key, bid) -> String.valueOf(bid.id))
                .toTable(Materialized.with(TEXT, BID))
                .join(
                    category10(),
                    (Bid bid) -> String.valueOf(bid.auction),
                    (bid, auction) -> new Sellers(bid.id, bid.price, auction.seller));
        write(joined.toStream(), Sellers.class);
      }
      case "q21" -> write(
          bids()
              .mapValues(
                  bid -> {
                    int known = CHANNELS.indexOf(bid.channel.toLowerCase());
                    if (known >= 0) return new Channel(bid.id, String.valueOf(known));
                    var found = CHANNEL_ID.matcher(bid.url);
                    return new Channel(bid.id, found.find() ? found.group(1) : null);
                  })
              .filter((key, bid) -> bid.channelId() != null),
          Channel.class);
      case "q22" -> write(
          bids().mapValues(bid -> new Folders(bid.id, Arrays.copyOfRange(bid.url.split("/"), 3, 6))), Folders.class);
      default -> throw new IllegalArgumentException(query);
    }
  }

  static KafkaStreams start(String query, String app, String prefix, String output) throws InterruptedException {
    var settings = new Properties();
    settings.put("application.id", app);
    settings.put("bootstrap.servers", System.getenv("BROKERS"));
    settings.put("state.dir", System.getenv("FOLDER"));
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("commit.interval.ms", 100);
    settings.put("topology.optimization", "all");
    settings.put("producer.batch.size", 256 << 10);
    settings.put("producer.linger.ms", 100);
    var peer = new NexmarkPeer(prefix, output);
    peer.build(query);
    var streams = new KafkaStreams(peer.builder.build(settings), settings);
    var running = new CountDownLatch(1);
    streams.setStateListener(
        (state, before) -> {
          if (state == KafkaStreams.State.RUNNING) running.countDown();
          if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
        });
    streams.start();
    running.await();
    return streams;
  }

  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in));
    KafkaStreams streams = null;
    for (String line; (line = lines.readLine()) != null; ) {
      if (streams != null) streams.close();
      String[] words = line.split(" ");
      streams = line.isEmpty() ? null : start(words[0], words[1], words[2], words[3]);
      System.out.println("ready");
    }
  }
}
