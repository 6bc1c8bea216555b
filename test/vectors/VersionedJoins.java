// Records the versioned joins of streams.jsonl from Kafka Streams. It needs kafka-streams-test-utils on the class path.
import java.nio.file.Files;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.state.Stores;

public class VersionedJoins {
  static final int HISTORY = 40;

  public static void main(String[] args) throws Exception {
    for (String type : List.of("inner", "left")) for (int seed = 1; seed <= 2; seed++) record(type, seed);
  }

  static void record(String type, int seed) throws Exception {
    var text = Serdes.String();
    var builder = new StreamsBuilder();
    var store = Stores.persistentVersionedKeyValueStore("right", Duration.ofMillis(HISTORY));
    KTable<String, String> right = builder.table("right", Consumed.with(text, text), Materialized.as(store));
    KStream<String, String> left = builder.stream("left", Consumed.with(text, text));
    ValueJoiner<String, String, String> pair = (a, b) -> "[" + a + "," + b + "]";
    (type.equals("inner") ? left.join(right, pair) : left.leftJoin(right, pair)).to("out", Produced.with(text, text));

    var settings = new Properties();
    settings.put("state.dir", Files.createTempDirectory("vectors").toString());
    try (var driver = new TopologyTestDriver(builder.build(), settings)) {
      var random = new Random(seed);
      var input = new StringJoiner(",");
      long now = 30;
      for (int index = 1; index <= 60; index++) {
        now += random.nextInt(5);
        String topic = random.nextBoolean() ? "left" : "right";
        String key = random.nextBoolean() ? "a" : "b";
        String value = topic.equals("right") && random.nextInt(5) == 0 ? null : String.valueOf(index);
        long timestamp = now - (random.nextBoolean() ? 0 : random.nextInt(30));
        driver.createInputTopic(topic, text.serializer(), text.serializer()).pipeInput(key, value, timestamp);
        input.add("{\"topic\":\"%s\",\"key\":\"%s\",\"value\":%s,\"timestamp\":%d}".formatted(topic, key, value, timestamp));
      }
      var output = new StringJoiner(",");
      for (var row : driver.createOutputTopic("out", text.deserializer(), text.deserializer()).readRecordsToList())
        output.add("{\"key\":\"%s\",\"value\":%s,\"timestamp\":%d}".formatted(row.key(), row.value(), row.timestamp()));
      System.out.printf(
          "{\"name\":\"versioned-%s-%d\",\"op\":\"versioned\",\"params\":{\"type\":\"%s\",\"history\":%d},\"input\":[%s],\"output\":[%s]}%n",
          type, seed, type, HISTORY, input, output);
    }
  }
}
