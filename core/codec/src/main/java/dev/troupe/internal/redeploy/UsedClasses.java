package dev.troupe.internal.redeploy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.time.LocalDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Packs the part of a caller's code that its functions could run, for another JVM that they are passed on to. */
final class UsedClasses {
    /** A class's name stands alone in a constant pool, or within a descriptor. */
    private static final Pattern IN_DESCRIPTOR = Pattern.compile("(?:^|[(\\[;)BCDFIJSZ])L([^;<]+)(?=[;<])");

    private final Function<String, Optional<byte[]>> files;
    private final Set<String> sought = new HashSet<>();
    private final SortedMap<String, byte[]> classes = new TreeMap<>();
    private byte[] jar = new byte[0];

    UsedClasses(Function<String, Optional<byte[]>> files) {
        this.files = files;
    }

    /** The same classes give the same bytes. */
    byte[] jarFrom(List<String> roots) {
        int before = classes.size();
        Deque<String> open = new ArrayDeque<>(roots);
        while (!open.isEmpty()) {
            String name = open.remove();
            if (sought.add(name)) {
                files.apply(name).ifPresent(file -> {
                    classes.put(name, file);
                    open.addAll(namesIn(file));
                });
            }
        }
        if (jar.length == 0 || classes.size() > before) {
            jar = pack();
        }
        return jar;
    }

    private static List<String> namesIn(byte[] file) {
        List<String> names = new ArrayList<>();
        for (PoolEntry entry : ClassFile.of().parse(file).constantPool()) {
            if (entry instanceof ClassEntry type) {
                names.add(type.asInternalName());
            } else if (entry instanceof Utf8Entry text) {
                IN_DESCRIPTOR.matcher(text.stringValue()).results().forEach(found -> names.add(found.group(1)));
            }
        }
        return names.stream().map(name -> name.replace('/', '.')).toList();
    }

    private byte[] pack() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            for (Map.Entry<String, byte[]> file : classes.entrySet()) {
                ZipEntry entry = new ZipEntry(file.getKey().replace('.', '/') + ".class");
                entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
                zip.putNextEntry(entry);
                zip.write(file.getValue());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
