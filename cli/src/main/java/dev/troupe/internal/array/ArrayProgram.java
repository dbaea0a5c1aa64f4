package dev.troupe.internal.array;

import dev.troupe.Blob;
import dev.troupe.Command;
import dev.troupe.Ref;
import dev.troupe.internal.command.CommandSpec;
import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What each item of an array runs.
 *
 * @param argv in which {@code {}} stands for the item
 * @param inputs the files that each item gets, by their names there
 * @param ranks zero for a plain program
 * @param limitMs zero for no limit
 * @param fileOf gives an item's own file by its number and its text; null if items are not files
 */
public record ArrayProgram(
        List<String> argv,
        SortedMap<String, Path> inputs,
        List<String> outputs,
        Map<String, String> env,
        int ranks,
        long limitMs,
        int retries,
        @Nullable BiFunction<Long, String, Path> fileOf) {
    static final String PLACE = "{}";
    private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|da|k|z|a|c|tc|fi)?sh");
    private static final Pattern SCRIPT_FOLLOWS = Pattern.compile("-[a-zA-Z]*c[a-zA-Z]*|--command");
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\p{L}\\p{M}\\p{N}_@%+=:,./-]+");

    /** Returns what a file is called in an item's folder: as here if it lies in the working folder, and otherwise by its last name. */
    public static String nameOf(Path file) {
        Path normal = file.normalize();
        return String.valueOf(normal.isAbsolute() || normal.startsWith("..") ? normal.getFileName() : normal);
    }

    /** Returns the item as its program gets it. No file's name passes for an option. */
    String wordOf(String item) {
        String name = fileOf == null ? item : nameOf(Path.of(item));
        return fileOf != null && name.startsWith("-") ? "./" + name : name;
    }

    List<String> argvOf(String item) {
        String word = wordOf(item);
        return argv.stream().map(argument -> argument.replace(PLACE, word)).toList();
    }

    /** Returns the script that the command gives a shell on its command line, or nothing. */
    private String inlineScript() {
        int at = IntStream.range(0, argv.size())
                .dropWhile(i -> !SHELL.matcher(argv.get(i)).matches())
                .filter(i -> SCRIPT_FOLLOWS.matcher(argv.get(i)).matches())
                .findFirst()
                .orElse(argv.size());
        while (at < argv.size() && argv.get(at).matches("[-+][-a-zA-Z]*")) {
            // Each o in a group of letters takes a word, as in -eo pipefail.
            String option = argv.get(at);
            at += 1
                    + (option.startsWith("--")
                            ? 0
                            : option.replaceAll("[^oO]", "").length());
        }
        return at < argv.size() ? argv.get(at) : "";
    }

    /** Throws unless an item would be only data to the program, and leave it its inputs. */
    public void check(long number, String item) throws IOException {
        Path input = fileOf == null ? null : inputs.get(nameOf(Path.of(item)));
        if (fileOf != null && input != null && Files.mismatch(input, fileOf.apply(number, item)) >= 0) {
            throw new IllegalArgumentException("item " + number + ", '" + Excerpt.of(item) + "', and the input " + input
                    + " would have one name in the item's folder; rename one, or run this in a folder above both");
        }
        if (!PLAIN_WORD.matcher(wordOf(item)).matches() && inlineScript().contains(PLACE)) {
            throw new IllegalArgumentException("item " + number + ", '" + Excerpt.of(item)
                    + "', would be read as part of the shell's script; write \"$TROUPE_ITEM\" there in place of {}");
        }
    }

    /** Returns a digest of all that the items share, and that their results depend on. */
    String digest() throws IOException {
        List<String> parts = new ArrayList<>(List.of(Integer.toString(ranks)));
        List<String> contents = new ArrayList<>();
        for (Map.Entry<String, Path> input : inputs.entrySet()) {
            contents.addAll(List.of(input.getKey(), HexFormat.of().formatHex(Sha256.of(input.getValue()))));
        }
        Stream.of(argv, contents, outputs.stream().sorted().toList(), pairsOf(env), pairsOf(ItemCommand.codeOf(argv)))
                .map(ArrayProgram::digestOf)
                .forEach(parts::add);
        return digestOf(parts);
    }

    private static List<String> pairsOf(Map<String, String> map) {
        return new TreeMap<>(map)
                .entrySet().stream()
                        .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                        .toList();
    }

    String keyOf(String digest, long number, String item) throws IOException {
        return digestOf(List.of(
                digest, item, fileOf == null ? "" : HexFormat.of().formatHex(Sha256.of(fileOf.apply(number, item)))));
    }

    private static String digestOf(List<String> parts) {
        MessageDigest digest = Sha256.start();
        parts.forEach(part -> digest.update((part.length() + ":" + part).getBytes(StandardCharsets.UTF_8)));
        return HexFormat.of().formatHex(digest.digest(), 0, 16);
    }

    private static Command commandOf(List<String> words, Map<String, Ref<Blob>> files) {
        Command command = Command.of(words);
        for (Map.Entry<String, Ref<Blob>> file : files.entrySet()) {
            command = command.input(file.getKey(), file.getValue());
        }
        return command;
    }

    ItemCommand surveyOf(Map<String, Ref<Blob>> files) {
        return new ItemCommand(
                List.of(new ItemCommand.Item((CommandSpec) commandOf(argv, files), env, null)),
                0,
                UUID.randomUUID().toString(),
                true);
    }

    ItemCommand commandOf(List<ItemCommand.Item> items, String run) {
        return new ItemCommand(items, limitMs, run, false);
    }

    ItemCommand.Item itemOf(String item, Map<String, Ref<Blob>> files, ItemCommand.@Nullable Places places) {
        Command command = commandOf(argvOf(item), files);
        for (String output : outputs) {
            command = command.output(output);
        }
        Map<String, String> variables = new TreeMap<>(env);
        variables.put("TROUPE_ITEM", wordOf(item));
        return new ItemCommand.Item((CommandSpec) (ranks == 0 ? command : command.ranks(ranks)), variables, places);
    }
}
