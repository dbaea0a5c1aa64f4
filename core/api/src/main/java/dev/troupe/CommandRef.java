package dev.troupe;

/** A command that has been submitted. */
public interface CommandRef extends Ref<CommandResult> {
    /**
     * Returns the ref of one of its output files at once, for the next step to await. It fails if the command does, and
     * is released apart from this one.
     *
     * @throws IllegalArgumentException if the command has no such output
     */
    Ref<Blob> file(String name);
}
