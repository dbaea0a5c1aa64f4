package dev.troupe.internal.cluster;

import dev.troupe.internal.channel.LedgerRole;
import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Roles that do just enough to show how they are driven, and frames that carry a text. */
final class Fakes {
    static final HeadCores ROLES = new HeadCores(
            Ledger::new,
            Map.of(
                    RecordId.Kind.JOB,
                    new HeadCores.Role<>(Notebook::new, Note.class),
                    RecordId.Kind.ACTOR,
                    new HeadCores.Role<>(Notebook::new, Note.class)));

    private Fakes() {}

    static Frame frame(Address from, Address to, String text) {
        return new Frame(from, to, null, 0, 0, List.of(new CodeMessage.Offer(new Code(List.of(new Code.Local(text))))));
    }

    static String text(Frame frame) {
        return ((Code.Local) ((CodeMessage.Offer) frame.messages().getFirst())
                        .code()
                        .entries()
                        .getFirst())
                .path();
    }

    record Note(String text, boolean live, NodeId owner) {}

    /** Keeps the text after "live " or "end ", answers every frame with what it has, and while live ticks its owner. It fails after it has taken the text after "fail ". */
    static final class Notebook implements RecordRole<Note> {
        private final RecordId self;
        private Note note;

        Notebook(RecordId self, Note note) {
            this.self = self;
            this.note = note;
        }

        @Override
        public List<Frame> receive(Frame frame) {
            String[] words = text(frame).split(" ", 2);
            if (words.length == 2) {
                note = new Note(words[1], words[0].equals("live"), (NodeId) frame.from());
            }
            if (words[0].equals("fail")) {
                throw new IllegalStateException("asked to fail");
            }
            return List.of(frame(self, frame.from(), "has " + (note == null ? "nothing" : note.text())));
        }

        @Override
        public List<Frame> tick() {
            return live() ? List.of(frame(self, note.owner(), "tick " + self.key())) : List.of();
        }

        @Override
        public Note state() {
            return note;
        }

        @Override
        public boolean live() {
            return note != null && note.live();
        }
    }

    /** Answers with its epoch and the number of its members, after a tick if asked "later"; fails if asked "fail". */
    private static final class Ledger implements LedgerRole {
        private final LedgerId self;
        private final Consumer<Frame> network;
        private final Set<NodeId> members = new LinkedHashSet<>();
        private final List<Address> due = new ArrayList<>();
        private final List<Address> later = new ArrayList<>();

        Ledger(LedgerId self, Consumer<Frame> network, long nowMs) {
            this.self = self;
            this.network = network;
        }

        @Override
        public void receive(Frame frame, long nowMs) {
            switch (text(frame)) {
                case "fail" -> throw new IllegalStateException("asked to fail");
                case "later" -> later.add(frame.from());
                default -> due.add(frame.from());
            }
        }

        @Override
        public void tick(long nowMs) {
            later.forEach(asker -> network.accept(frame(self, asker, "ticked")));
            later.clear();
        }

        @Override
        public void flush(long nowMs) {
            due.forEach(asker -> network.accept(frame(self, asker, "epoch " + self.epoch() + " of " + members.size())));
            due.clear();
        }

        @Override
        public boolean busy() {
            return !later.isEmpty();
        }

        @Override
        public void memberUp(NodeId node, long nowMs) {
            members.add(node);
        }

        @Override
        public void memberRemoved(NodeId node, long nowMs) {
            members.remove(node);
        }

        @Override
        public void reachabilityChanged(NodeId node, boolean reachable, long nowMs) {
            members.forEach(
                    member -> network.accept(frame(self, member, (reachable ? "reachable " : "unreachable ") + node)));
        }
    }
}
