package dev.troupe.internal.document;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.composer.ComposerException;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.reader.UnicodeReader;
import org.yaml.snakeyaml.resolver.Resolver;

public final class Document {
    private static final long MOST_VALUES = 1_000_000;
    private static final long MOST_YAML_BYTES = 3 << 20;
    private static final int DEEPEST = 500;
    private static final String MERGE = "<<";
    private static final Map<Tag, JsonToken> KINDS = Map.of(
            Tag.NULL,
            JsonToken.VALUE_NULL,
            Tag.INT,
            JsonToken.VALUE_NUMBER_INT,
            Tag.FLOAT,
            JsonToken.VALUE_NUMBER_FLOAT);

    private final Path file;
    private final IdentityHashMap<Node, DocumentElement> anchored = new IdentityHashMap<>();
    private @Nullable DocumentElement root;
    private NoBreakSpaces spaces = new NoBreakSpaces("");

    private interface Format {
        void parse(Document document, Reader text) throws IOException;
    }

    private Document(Path file) {
        this.file = file;
    }

    /**
     * Reads a YAML file.
     *
     * @throws DocumentException if the file cannot be read, is empty, or is not YAML
     */
    public static DocumentValue readYaml(Path file) {
        if (file.toFile().length() > MOST_YAML_BYTES) {
            throw tooLarge(file);
        }
        return read(file, Document::parseYaml);
    }

    /**
     * Reads a JSON file.
     *
     * @throws DocumentException if the file cannot be read, is empty, or is not JSON
     */
    public static DocumentValue readJson(Path file) {
        return read(file, Document::parseJson);
    }

    private static DocumentValue read(Path file, Format format) {
        Document document = new Document(file);
        try (Reader text = new UnicodeReader(Files.newInputStream(file))) {
            format.parse(document, text);
        } catch (NoSuchFileException e) {
            throw new DocumentException(file, 0, "there is no such file");
        } catch (AccessDeniedException e) {
            throw new DocumentException(file, 0, "you may not read this file");
        } catch (IOException | YAMLException e) {
            throw unreadable(file, e);
        }
        if (document.root == null) {
            throw new DocumentException(file, 0, "the file is empty");
        }
        return new DocumentValue(file, "", document.root);
    }

    private static DocumentException tooLarge(Path file) {
        return new DocumentException(
                file, 0, "it has more than " + (MOST_YAML_BYTES >> 20) + " MiB; is this the right file?");
    }

    private static DocumentException unreadable(Path file, Exception failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof CharacterCodingException) {
            return new DocumentException(file, 0, "this is not UTF-8 text; save it as UTF-8");
        }
        if (cause instanceof ComposerException alias) {
            return new DocumentException(
                    file,
                    alias.getProblemMark().getLine() + 1,
                    alias.getProblem() + ": it names no anchor above it; quote it if it is text");
        }
        if (cause instanceof MarkedYAMLException yaml && yaml.getProblemMark() != null) {
            String context = yaml.getContextMark() == null
                    ? ""
                    : " (" + yaml.getContext() + " from line "
                            + (yaml.getContextMark().getLine() + 1) + ")";
            return new DocumentException(
                    file,
                    yaml.getProblemMark().getLine() + 1,
                    "this is not YAML: " + yaml.getProblem() + context
                            + "; check the indentation, quotes and brackets");
        }
        if (cause instanceof JsonProcessingException syntax && syntax.getLocation() != null) {
            return new DocumentException(
                    file,
                    syntax.getLocation().getLineNr(),
                    "this is not JSON: " + syntax.getOriginalMessage().replaceAll(" \\([^(]*\\[Source.*", ""));
        }
        return new DocumentException(file, 0, "it cannot be read: " + cause.getMessage());
    }

    private void addRoot(DocumentElement next) {
        if (next.kind() != JsonToken.VALUE_NULL) {
            if (root != null) {
                throw new DocumentException(file, next.line(), "a second document starts here; a file holds one");
            }
            root = next;
        }
    }

    private void parseYaml(Reader text) throws IOException {
        StringBuilder whole = new StringBuilder();
        char[] buffer = new char[8192];
        for (int count = text.read(buffer); count >= 0; count = text.read(buffer)) {
            // A pipe has no size to refuse it by, and the parser's own limit takes minutes over one huge line.
            if (whole.append(buffer, 0, count).length() > MOST_YAML_BYTES) {
                throw tooLarge(file);
            }
        }
        spaces = new NoBreakSpaces(whole.toString());
        LoaderOptions options = new LoaderOptions();
        // No object is built from a tag, and aliases are bounded by the values that they stand for.
        options.setTagInspector(_ -> true);
        options.setMaxAliasesForCollections(Integer.MAX_VALUE);
        options.setNestingDepthLimit(DEEPEST);
        Composer nodes =
                new Composer(new ParserImpl(new StreamReader(spaces.spaced), options), new Resolver(), options);
        while (nodes.checkNode()) {
            addRoot(element(nodes.getNode()));
        }
    }

    private DocumentElement element(Node node) {
        int line = node.getStartMark().getLine() + 1;
        if (anchored.containsKey(node)) {
            return anchored.get(node);
        } else if (node.isTwoStepsConstruction()) {
            throw new DocumentException(file, line, "&" + node.getAnchor() + " holds an alias of itself");
        }
        DocumentElement element = bounded(
                switch (node) {
                    case MappingNode map -> map(line, map);
                    case SequenceNode list ->
                        DocumentElement.list(
                                line,
                                list.getValue().stream().map(this::element).toList());
                    default -> scalar(line, (ScalarNode) node);
                });
        if (node.getAnchor() != null) {
            anchored.put(node, element);
        }
        return element;
    }

    /** Words such as yes and off stay text. */
    private DocumentElement scalar(int line, ScalarNode node) {
        Tag tag = node.getTag();
        String text = spaces.textOf(node);
        JsonToken kind = KINDS.getOrDefault(tag, JsonToken.VALUE_STRING);
        if (tag.equals(Tag.BOOL) && text.matches("(?i)true|false")) {
            kind = Boolean.parseBoolean(text) ? JsonToken.VALUE_TRUE : JsonToken.VALUE_FALSE;
        }
        return DocumentElement.scalar(kind, line, text);
    }

    private DocumentElement map(int line, MappingNode map) {
        Map<String, DocumentElement> entries = new LinkedHashMap<>();
        for (NodeTuple entry : map.getValue()) {
            DocumentElement key = element(entry.getKeyNode());
            if (!key.kind().isScalarValue()) {
                throw new DocumentException(file, key.line(), "a key here is a list or a map; quote it if it is text");
            }
            put(entries, key.text(), element(entry.getValueNode()).at(key.line()));
        }
        DocumentElement merged = entries.remove(MERGE);
        if (merged != null) {
            for (DocumentElement source : merged.kind() == JsonToken.START_ARRAY ? merged.items() : List.of(merged)) {
                if (source.kind() != JsonToken.START_OBJECT) {
                    throw new DocumentException(file, merged.line(), "<< takes a map to merge, such as *defaults");
                }
                source.entries().forEach(entries::putIfAbsent);
            }
        }
        return DocumentElement.map(line, entries);
    }

    private void parseJson(Reader text) throws IOException {
        try (JsonParser json = new JsonFactory().createParser(text)) {
            while (json.nextToken() != null) {
                addRoot(element(json));
            }
        }
    }

    private DocumentElement element(JsonParser json) throws IOException {
        int line = json.currentTokenLocation().getLineNr();
        return bounded(
                switch (json.currentToken()) {
                    case FIELD_NAME -> {
                        json.nextToken();
                        yield element(json).at(line);
                    }
                    case START_ARRAY -> {
                        List<DocumentElement> items = new ArrayList<>();
                        while (json.nextToken() != JsonToken.END_ARRAY) {
                            items.add(element(json));
                        }
                        yield DocumentElement.list(line, items);
                    }
                    case START_OBJECT -> {
                        Map<String, DocumentElement> entries = new LinkedHashMap<>();
                        while (json.nextToken() != JsonToken.END_OBJECT) {
                            put(entries, json.currentName(), element(json));
                        }
                        yield DocumentElement.map(line, entries);
                    }
                    default -> DocumentElement.scalar(json.currentToken(), line, json.getText());
                });
    }

    private void put(Map<String, DocumentElement> entries, String key, DocumentElement value) {
        DocumentElement earlier = entries.put(key, value);
        if (earlier != null) {
            throw new DocumentException(
                    file, value.line(), key + " is set here and on line " + earlier.line() + "; remove one");
        }
    }

    private DocumentElement bounded(DocumentElement element) {
        if (element.size() > MOST_VALUES) {
            throw new DocumentException(file, element.line(), "this holds more than " + MOST_VALUES + " values");
        }
        return element;
    }
}
