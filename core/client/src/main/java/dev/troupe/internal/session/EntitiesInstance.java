package dev.troupe.internal.session;

import dev.troupe.Entities;
import dev.troupe.Entity;
import dev.troupe.internal.codec.Handle;
import org.jspecify.annotations.Nullable;

record EntitiesInstance<A>(Session session, String kind) implements Entities<A>, Handle {
    @Override
    public Entity<A> get(String key) {
        return new EntityInstance<>(session, kind, EntityClient.checkText("key", key));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof EntitiesInstance<?> that && kind.equals(that.kind);
    }

    @Override
    public int hashCode() {
        return kind.hashCode();
    }

    @Override
    public String toString() {
        return "Entities[" + kind + "]";
    }
}
