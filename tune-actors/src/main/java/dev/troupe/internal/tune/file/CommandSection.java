package dev.troupe.internal.tune.file;

import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.document.Spelling;
import dev.troupe.internal.program.ArgumentTemplate;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Reads {@code command}, as groups of arguments that a trial gets whole or not at all. */
final class CommandSection {
    private static final Pattern NEEDS_A_SHELL = Pattern.compile("['\"\\\\|&;<>$`*?~]|\\S\\s*\\n\\s*\\S|^\\s*\\w+=");
    private static final Pattern OPTION = Pattern.compile("--?\\p{L}[^\\s={}]*");

    private final Space space;
    private final List<List<ArgumentTemplate>> groups = new ArrayList<>();

    private CommandSection(Space space) {
        this.space = space;
    }

    static List<List<ArgumentTemplate>> read(DocumentValue command, Space space) {
        CommandSection section = new CommandSection(space);
        if (command.isList() || command.isMap()) {
            command.items().forEach(section::addItem);
        } else if (NEEDS_A_SHELL.matcher(command.text()).find()) {
            throw command.error("is not run by a shell; list its arguments, as in [python3, train.py, \"{rate}\"],"
                    + " or write [sh, -c, \"...\"]");
        } else {
            Pattern.compile("\\s+").splitAsStream(command.text().strip()).forEach(word -> section.add(word, command));
        }
        if (section.groups.isEmpty()
                || section.groups.getFirst().getFirst().text().isBlank()) {
            throw command.error("names no program; write it like [python3, train.py]");
        } else if (section.groups.getFirst().stream().anyMatch(section::mayBeLeftOut)) {
            throw command.error("starts with a parameter that some trials lack; put the program first");
        }
        return List.copyOf(section.groups);
    }

    private void addItem(DocumentValue item) {
        if (!item.isList()) {
            add(textOf(item), item);
        } else if (!item.items().isEmpty()) {
            groups.add(item.items().stream()
                    .map(each -> checked(textOf(each), each))
                    .toList());
        }
    }

    /** To YAML, {name} without quotes is a map. */
    static String textOf(DocumentValue item) {
        if (item.isMap()
                && item.entries().size() == 1
                && item.entries().values().stream().allMatch(DocumentValue::isEmpty)) {
            return "{" + item.entries().keySet().iterator().next() + "}";
        } else if (item.isMap()
                || item.isList()
                || (item.isEmpty() && item.typed().isEmpty())) {
            throw item.error("is not text to YAML; put it in quotes");
        }
        return item.typed();
    }

    private void add(String text, DocumentValue where) {
        ArgumentTemplate argument = checked(text, where);
        if (mayBeLeftOut(argument) && text.chars().anyMatch(Character::isWhitespace)) {
            throw where.error("names a parameter that some trials lack, and all of it would be left out for them;"
                    + " give that parameter an argument of its own");
        }
        if (mayBeLeftOut(argument) && text.startsWith("{") && endsWithOption()) {
            groups.add(List.of(groups.removeLast().getFirst(), argument));
        } else {
            groups.add(List.of(argument));
        }
    }

    private boolean endsWithOption() {
        return !groups.isEmpty()
                && groups.getLast().size() == 1
                && OPTION.matcher(groups.getLast().getFirst().text()).matches();
    }

    private boolean mayBeLeftOut(ArgumentTemplate argument) {
        return !argument.names().stream().allMatch(name -> SpaceSection.everyPointHas(space, name));
    }

    private ArgumentTemplate checked(String text, DocumentValue where) {
        ArgumentTemplate argument = new ArgumentTemplate(text);
        List<String> names;
        try {
            names = argument.names();
        } catch (IllegalArgumentException e) {
            throw where.error("has a { that is not closed; for a brace, write {{");
        }
        List<String> known = Spaces.names(space);
        for (String name : names) {
            if (!known.contains(name)) {
                throw where.error("has {" + name + "}, which is not in the space (for a brace, write {{); "
                        + Spelling.advice(name, known));
            }
        }
        return argument;
    }
}
