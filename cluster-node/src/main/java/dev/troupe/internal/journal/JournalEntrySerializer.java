package dev.troupe.internal.journal;

import org.apache.pekko.serialization.SerializerWithStringManifest;

/** Stores an entry as its bare JSON. The identifier and the manifests are part of the journal's format. */
public final class JournalEntrySerializer extends SerializerWithStringManifest {
    static final String LIVE = "live";
    static final String ENDED = "ended";

    @Override
    public int identifier() {
        return 7401;
    }

    @Override
    public String manifest(Object entry) {
        return ((JournalEntry) entry).live() ? LIVE : ENDED;
    }

    @Override
    public byte[] toBinary(Object entry) {
        return ((JournalEntry) entry).json();
    }

    @Override
    public Object fromBinary(byte[] bytes, String manifest) {
        return new JournalEntry(manifest.equals(LIVE), bytes);
    }
}
