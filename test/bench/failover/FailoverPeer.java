import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;

/** Counts each key. It prints how many tasks it runs, and how many standbys it has. */
public class FailoverPeer {
  public static void main(String[] args) throws InterruptedException {
    var env = System.getenv();
    var text = Serdes.String();
    var builder = new StreamsBuilder();
    var keys = builder.stream(env.get("INPUT"), Consumed.with(text, text)).groupByKey();
    for (var name : env.containsKey("EDITED") ? new String[] {"count", "added"} : new String[] {"count"}) {
      keys.count(Materialized.as(name))
          .toStream()
          .mapValues(count -> count.toString())
          .to(env.get("OUTPUT") + (name.equals("added") ? "-added" : ""), Produced.with(text, text));
    }

    var settings = new Properties();
    settings.put("application.id", env.get("APP"));
    settings.put("bootstrap.servers", env.get("BROKERS"));
    settings.put("state.dir", env.get("FOLDER"));
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("commit.interval.ms", 100);
    settings.put("num.standby.replicas", 1);
    // Every count is written, so that one that is lost or doubled shows.
    settings.put("statestore.cache.max.bytes", 0);
    // As for millrace, and the least that it allows between two looks at a warming process.
    settings.put("session.timeout.ms", 10_000);
    settings.put("probing.rebalance.interval.ms", 60_000);
    // Otherwise its restart would wait for the session of the process that has stopped.
    settings.put("internal.leave.group.on.close", true);
    var streams = new KafkaStreams(builder.build(), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
    for (; ; Thread.sleep(250)) {
      if (streams.state() != KafkaStreams.State.RUNNING) System.out.println("0 0");
      else for (var thread : streams.metadataForLocalThreads())
        System.out.println(thread.activeTasks().size() + " " + thread.standbyTasks().size());
    }
  }
}
