package dev.troupe.internal.ledger;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LedgerId;
import java.util.function.Consumer;

/** The parts of one ledger's state, through which they reach each other. */
final class Ledger {
    final LedgerId self;

    /** Whether no node can ever join. */
    final boolean closed;

    final Endpoint endpoint;
    final Members members = new Members();
    final Books books;
    final Grants grants;
    final Claims claims;
    final Feasibility feasibility;
    final Groups groups;
    final Jobs jobs;
    final Inquiries inquiries;
    long nowMs;

    @SuppressWarnings("NullAway") // The parts only keep the reference until they are first called.
    Ledger(LedgerId self, boolean closed, Consumer<Frame> network) {
        this.self = self;
        this.closed = closed;
        endpoint = new Endpoint(self, network);
        books = new Books(this);
        grants = new Grants(this);
        claims = new Claims(this);
        feasibility = new Feasibility(this);
        groups = new Groups(this);
        jobs = new Jobs(this);
        inquiries = new Inquiries(this);
    }
}
