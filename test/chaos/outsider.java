import java.io.*;
import java.nio.file.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own clients, for outsider.ts. A request is a line of words: a number, a command, its arguments. The answer
 * is that number with "ok" or "error", and the rest. Requests run side by side.
 */
class Outsider {
  static String bootstrap;
  static Admin admin;
  static KafkaProducer<String, String> producer;

  public static void main(String[] args) throws Exception {
    bootstrap = args[0];
    admin = Admin.create(settings());
    var producing = settings();
    producing.put("delivery.timeout.ms", "600000");
    producing.put("max.block.ms", "600000");
    producing.put("batch.size", "262144");
    producing.put("linger.ms", "1000");
    producing.put("metadata.max.age.ms", "2000");
    producer = new KafkaProducer<>(producing, new StringSerializer(), new StringSerializer());
    var threads = Executors.newCachedThreadPool();
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      var words = line.split(" ");
      threads.submit(() -> {
        try {
          System.out.println(words[0] + " ok " + answer(words[1], Arrays.copyOfRange(words, 2, words.length)));
        } catch (Exception error) {
          System.out.println(words[0] + " error " + error.toString().replace('\n', ' '));
        }
      });
    }
    System.exit(0);
  }

  static Object answer(String command, String[] args) throws Exception {
    return switch (command) {
      case "create" -> admin.createTopics(List.of(new NewTopic(args[0], Optional.of(Integer.valueOf(args[1])), Optional.empty()))).all().get();
      case "grow" -> grow(args[0], Integer.parseInt(args[1]));
      case "partitions" -> describe(List.of(args[0])).size();
      case "leader" -> describe(List.of(args[0])).get(0).leader().id();
      case "group" -> admin.describeConsumerGroups(List.of(args[0])).all().get().get(args[0]).coordinator().id();
      case "transaction" -> openTransactionsCoordinator();
      case "whole" -> describe(admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get()).stream()
          .allMatch(partition -> partition.isr().size() == partition.replicas().size());
      case "elect" -> admin.electLeaders(ElectionType.PREFERRED, null).partitions().get().size();
      case "send" -> send(args[0], Long.parseLong(args[1]), Long.parseLong(args[2]), Double.parseDouble(args[3]), Double.parseDouble(args[4]));
      case "dump" -> dump(args[0], Path.of(String.join(" ", Arrays.copyOfRange(args, 1, args.length))));
      case "follow" -> follow(args[0]);
      default -> throw new IllegalArgumentException(command);
    };
  }

  /** It throws while no transaction is open. */
  static int openTransactionsCoordinator() throws Exception {
    var open = new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING));
    var byBroker = admin.listTransactions(open).allByBrokerId().get();
    return byBroker.entrySet().stream().filter(entry -> !entry.getValue().isEmpty()).findAny().orElseThrow().getKey();
  }

  static Properties settings() {
    var settings = new Properties();
    settings.put("bootstrap.servers", bootstrap);
    settings.put("request.timeout.ms", "8000");
    return settings;
  }

  static List<TopicPartitionInfo> describe(Collection<String> topics) throws Exception {
    return admin.describeTopics(topics).allTopicNames().get().values().stream().flatMap(topic -> topic.partitions().stream()).toList();
  }

  static int grow(String topic, int count) throws Exception {
    if (describe(List.of(topic)).size() < count) admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(count))).all().get();
    return count;
  }

  /** Writes the ids from `from` up to `to`, round the partitions. Each is `step` later than the last, less up to a second. */
  static long send(String topic, long from, long to, double time, double step) throws Exception {
    int partitions = producer.partitionsFor(topic).size();
    var sent = new ArrayList<Future<RecordMetadata>>();
    for (long id = from; id < to; id++) {
      long at = (long) (time + (id - from) * step) - id * 7919 % 1000;
      var value = "{\"id\":" + id + ",\"time\":" + at + ",\"note\":\"é" + Long.toHexString(id * 0x9E3779B97F4A7C15L) + "\"}";
      sent.add(producer.send(new ProducerRecord<>(topic, (int) (id % partitions), "k" + id % 1009, value)));
    }
    producer.flush();
    for (var result : sent) result.get();
    return to;
  }

  static KafkaConsumer<String, String> reader(String topic) {
    var settings = settings();
    settings.put("isolation.level", "read_committed");
    settings.put("allow.auto.create.topics", "false");
    settings.put("auto.offset.reset", "earliest");
    settings.put("max.poll.records", "10000");
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    consumer.assign(consumer.partitionsFor(topic).stream().map(info -> new TopicPartition(topic, info.partition())).toList());
    return consumer;
  }

  /** Writes the committed records as JSON Lines. It reads to the very end, so a transaction left open holds it up. */
  static long dump(String topic, Path file) throws Exception {
    long count = 0;
    try (var consumer = reader(topic); var out = Files.newBufferedWriter(file)) {
      var latest = new HashMap<TopicPartition, OffsetSpec>();
      for (var partition : consumer.assignment()) latest.put(partition, OffsetSpec.latest());
      var ends = admin.listOffsets(latest).all().get();
      long heard = System.currentTimeMillis();
      while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue().offset())) {
        if (System.currentTimeMillis() - heard > 180_000) throw new IllegalStateException(topic + " has a transaction that does not end");
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          out.write("{\"part\":" + record.partition() + ",\"place\":" + record.offset() + "," + record.value().substring(1) + "\n");
          heard = System.currentTimeMillis();
          count++;
        }
      }
    }
    return count;
  }

  /** Prints the key and timestamp of each record as it becomes visible. */
  static Object follow(String topic) {
    var consumer = reader(topic);
    for (;;) {
      for (var record : consumer.poll(Duration.ofSeconds(1))) System.out.println("- " + record.timestamp() + " " + record.key());
    }
  }
}
