package dev.troupe.internal.document;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Builds values from Jackson's tokens, since Jackson's own tree has no lines and leaves aliases unresolved. */
public final class Document {
    private static final long MOST_VALUES = 1_000_000;
    private static final long MOST_YAML_BYTES = 3 << 20;
    private static final String MERGE = "<<";

    private final Path file;
    private final JsonParser parser;
    private final Map<String, Element> anchors = new HashMap<>();

    private Document(Path file, JsonParser parser) {
        this.file = file;
        this.parser = parser;
    }

    /**
     * Reads a YAML file.
     *
     * @throws DocumentException if the file cannot be read, is empty, or is not YAML
     */
    public static Value readYaml(Path file) {
        // The parser has such a limit too, but first takes minutes over one huge line.
        if (file.toFile().length() > MOST_YAML_BYTES) {
            throw new DocumentException(
                    file, 0, "it has more than " + (MOST_YAML_BYTES >> 20) + " MiB; is this the right file?");
        }
        return read(file, new AnchorFactory(), "YAML");
    }

    /**
     * Reads a JSON file.
     *
     * @throws DocumentException if the file cannot be read, is empty, or is not JSON
     */
    public static Value readJson(Path file) {
        return read(file, new JsonFactory(), "JSON");
    }

    private static Value read(Path file, JsonFactory format, String formatName) {
        try (Reader text = new UnicodeReader(Files.newInputStream(file));
                JsonParser parser = format.createParser(text)) {
            return new Value(file, "", new Document(file, parser).root());
        } catch (NoSuchFileException e) {
            throw new DocumentException(file, 0, "there is no such file");
        } catch (AccessDeniedException e) {
            throw new DocumentException(file, 0, "you may not read this file");
        } catch (IOException e) {
            throw unreadable(file, formatName, e);
        }
    }

    private static DocumentException unreadable(Path file, String formatName, IOException failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof CharacterCodingException) {
            return new DocumentException(file, 0, "this is not UTF-8 text; save it as UTF-8");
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
                    "this is not " + formatName + ": "
                            + syntax.getOriginalMessage().replaceAll(" \\([^(]*\\[Source.*", ""));
        }
        return new DocumentException(file, 0, "it cannot be read: " + cause.getMessage());
    }

    private Element root() throws IOException {
        Element root = null;
        while (parser.nextToken() != null) {
            Element next = element(line());
            if (next.kind() != JsonToken.VALUE_NULL) {
                if (root != null) {
                    throw new DocumentException(file, next.line(), "a second document starts here; a file holds one");
                }
                root = next;
            }
        }
        if (root == null) {
            throw new DocumentException(file, 0, "the file is empty");
        }
        return root;
    }

    private Element element(int line) throws IOException {
        String anchor = parser instanceof AnchorParser yaml ? yaml.anchor() : null;
        if (parser instanceof AnchorParser yaml && yaml.isCurrentAlias()) {
            Element target = anchors.get(parser.getText());
            if (target == null) {
                throw new DocumentException(
                        file, line, "*" + parser.getText() + " names no anchor above it; quote it if it is text");
            }
            return target.at(line);
        }
        Element element = switch (parser.currentToken()) {
            case START_OBJECT -> map(line);
            case START_ARRAY -> list(line);
            default -> Element.scalar(parser.currentToken(), line, parser.getText());
        };
        if (element.size() > MOST_VALUES) {
            throw new DocumentException(file, line, "this holds more than " + MOST_VALUES + " values");
        }
        if (anchor != null) {
            anchors.put(anchor, element);
        }
        return element;
    }

    private Element list(int line) throws IOException {
        List<Element> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            items.add(element(line()));
        }
        return Element.list(line, items);
    }

    private Element map(int line) throws IOException {
        Map<String, Element> entries = new LinkedHashMap<>();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
            String key = parser.currentName();
            int keyLine = line();
            parser.nextToken();
            Element earlier = entries.put(key, element(keyLine));
            if (earlier != null) {
                throw new DocumentException(
                        file, keyLine, key + " is set here and on line " + earlier.line() + "; remove one");
            }
        }
        Element merged = parser instanceof AnchorParser ? entries.remove(MERGE) : null;
        if (merged != null) {
            for (Element source : merged.kind() == JsonToken.START_ARRAY ? merged.items() : List.of(merged)) {
                if (source.kind() != JsonToken.START_OBJECT) {
                    throw new DocumentException(file, merged.line(), "<< takes a map to merge, such as *defaults");
                }
                source.entries().forEach(entries::putIfAbsent);
            }
        }
        return Element.map(line, entries);
    }

    private int line() {
        return parser.currentTokenLocation().getLineNr();
    }

    private static final class AnchorFactory extends YAMLFactory {
        private static final long serialVersionUID = 1;

        @Override
        protected YAMLParser _createParser(Reader text, IOContext context) {
            int features = _yamlParserFeatures
                    | YAMLParser.Feature.EMPTY_STRING_AS_NULL.getMask()
                    | YAMLParser.Feature.PARSE_BOOLEAN_LIKE_WORDS_AS_STRINGS.getMask();
            return new AnchorParser(context, _parserFeatures, features, text);
        }
    }

    /** Jackson's parser does not tell the anchor of a scalar. */
    private static final class AnchorParser extends YAMLParser {
        AnchorParser(IOContext context, int parserFeatures, int yamlFeatures, Reader text) {
            super(context, parserFeatures, yamlFeatures, new LoaderOptions(), null, text);
        }

        @Nullable
        String anchor() {
            return _lastEvent instanceof NodeEvent node ? node.getAnchor() : null;
        }
    }
}
