import java.util.*;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Stands in for two managed services, each for the topics whose names begin with its own. */
public class ManagedPolicy implements CreateTopicPolicy {
  /** What MSK Serverless lets a topic set. */
  static final Set<String> SETTABLE = Set.of(
      "cleanup.policy", "compression.type", "max.message.bytes", "message.timestamp.difference.max.ms",
      "message.timestamp.type", "retention.bytes", "retention.ms");
  static final long LEAST_SEGMENT_BYTES = 50 << 20;

  public void validate(RequestMetadata request) {
    request.configs().forEach((name, value) -> {
      boolean refused = request.topic().startsWith("serverless")
          ? !SETTABLE.contains(name)
          : request.topic().startsWith("cloud") && name.equals("segment.bytes") && Long.parseLong(value) < LEAST_SEGMENT_BYTES;
      if (refused) throw new PolicyViolationException("The setting " + name + "=" + value + " is not allowed.");
    });
  }

  public void configure(Map<String, ?> settings) {}

  public void close() {}
}
