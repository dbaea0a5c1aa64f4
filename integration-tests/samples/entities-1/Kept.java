import dev.troupe.*;

enum Size { SMALL, LARGE }

record State(long count, double ratio, String note, Size size, Map<String, List<Integer>> lists, Instant when, Object other, byte[] raw) {}

static class Box implements Checkpointed<State> {
    State state;

    public State save() {
        return state;
    }

    public void restore(State saved) {
        state = saved;
    }

    String fill() {
        long drawn = new Random().nextLong();
        state = new State(drawn, drawn / 3.0, "é " + drawn, Size.LARGE, new TreeMap<>(Map.of("a", List.of(1, 2))), Instant.now(), Locale.UK, new byte[] {7});
        return "filled with " + drawn;
    }

    /** Waits for as long as the file is there, so that the sample has a call that is unfinished. */
    String fillLate(String gate) throws InterruptedException {
        while (new File(gate).exists()) {
            Thread.sleep(100);
        }
        return fill();
    }
}

void main() throws Exception {
    try (Cluster cluster = Cluster.open()) {
        Entities<Box> boxes = cluster.entities("box", _ -> new Box());
        IO.println(boxes.get("one").call("first", Box::fill).get());
        IO.println(boxes.get("one").read(box -> box.state.toString().replaceAll("raw=.*", "") + box.state.raw[0]).get());
        boxes.get("two").call("first", _ -> boxes.get("late").call(box -> box.fillLate("gate")) != null).get();
        while (!new File("gate").exists() && boxes.get("late").read(box -> box.state == null).get()) {
            Thread.sleep(10);
        }
    }
}
