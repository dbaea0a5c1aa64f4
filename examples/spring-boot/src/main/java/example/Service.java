package example;

import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Entities;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Squares numbers in tasks, and keeps counters in entities, which outlive the service. */
@SpringBootApplication
@RestController
public class Service {
    static final class Counter implements Checkpointed<Long> {
        private long count;

        long add() {
            return ++count;
        }

        @Override
        public Long save() {
            return count;
        }

        @Override
        public void restore(Long saved) {
            count = saved;
        }
    }

    private final Cluster cluster;
    private final Entities<Counter> counters;

    Service(Cluster cluster) {
        this.cluster = cluster;
        counters = cluster.entities("counter", _ -> new Counter());
    }

    @GetMapping("/square/{number}")
    long square(@PathVariable int number) {
        return cluster.submit(() -> (long) number * number).get();
    }

    @PostMapping("/count/{name}")
    long count(@PathVariable String name) {
        return counters.get(name).call(Counter::add).get();
    }

    public static void main(String[] args) {
        SpringApplication.run(Service.class, args);
    }
}
