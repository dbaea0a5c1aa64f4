package dev.troupe.internal.ranks;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.ranks.LaunchRefusal.Kind;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads a hostfile as PRRTE does, and also as people save one. */
public final class Hostfile {
    private static final int MOST_BYTES = 16 << 20;
    private static final Set<String> SLOTS = Set.of("slots", "cpu", "count");
    private static final Pattern MAX_SLOTS = Pattern.compile("max[_-](slots|cpu|count)|(slots|cpu|count)[_-]max");
    private static final Pattern LOGIN = Pattern.compile("user[_-]?name|port");
    private static final Pattern COMMENT = Pattern.compile("(#|//)[^\\n]*|/\\*.*?\\*/", Pattern.DOTALL);
    private static final Pattern RANK = Pattern.compile("(?i)rank (\\d{1,9})=(\\S+)(.*)");
    private static final Pattern CORES = Pattern.compile("(?i) slots?=([\\w:,*;-]+)");
    private static final Pattern CORE_RANGE = Pattern.compile("\\*|(\\d{1,6})(?:-(\\d{1,6}))?");

    private final Predicate<String> isWholeName;
    private final Map<String, Host> hosts = new LinkedHashMap<>();
    private final Set<String> excluded = new HashSet<>();
    private final Map<String, String> users = new LinkedHashMap<>();
    private final Map<String, String> ports = new LinkedHashMap<>();
    private final Map<Integer, String> hostOfRank = new TreeMap<>();
    private final Map<Integer, String> coresOfRank = new TreeMap<>();
    private boolean binds;
    private String where = "";

    /** Why the file cannot say how to log in to each host, which matters only to one who does. */
    private @Nullable LaunchRefusal twoLogins;

    /** A host with what the file says of logging in to it. */
    public record Entry(
            Host host, @Nullable String user, @Nullable String port) {}

    private Hostfile(Predicate<String> isWholeName) {
        this.isWholeName = isWholeName;
    }

    /** Reads a file in UTF-8, or in UTF-16 if it has the byte-order mark of that. */
    public static String textOf(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES) {
                throw new LaunchRefusal(Kind.PARSE_ERROR, "the hostfile " + file + " has more than 16 MiB");
            }
            return new UnicodeReader(new ByteArrayInputStream(bytes)).readAllAsString();
        } catch (CharacterCodingException e) {
            throw new LaunchRefusal(Kind.PARSE_ERROR, "the hostfile " + file + " is not UTF-8 text; save it as UTF-8");
        } catch (IOException e) {
            String why = e instanceof NoSuchFileException
                    ? "there is no such file"
                    : e instanceof AccessDeniedException ? "permission is denied" : String.valueOf(e.getMessage());
            throw new LaunchRefusal(Kind.HOSTFILE_MISSING, "cannot read the hostfile " + file + ": " + why);
        }
    }

    /**
     * Returns the hosts in the file's order.
     *
     * @param isWholeName says which words are names though they look like {@code host:count}
     * @throws LaunchRefusal with the file and the line
     */
    public static List<Host> parse(String file, String text, Predicate<String> isWholeName) {
        return List.copyOf(read(file, text, new Hostfile(isWholeName)).hosts.values());
    }

    /** Like {@link #parse}, for hosts that have no nodes yet. */
    public static List<Entry> entries(String file, String text) {
        Hostfile reader = read(file, text, new Hostfile(_ -> false));
        if (reader.twoLogins != null) {
            throw reader.twoLogins;
        }
        return reader.hosts.values().stream()
                .map(host -> new Entry(host, reader.users.get(host.name()), reader.ports.get(host.name())))
                .toList();
    }

    /** Reads a rankfile, and returns the cores of the ranks that name some. */
    public static Map<Integer, String> coresOfRanks(String file, String text, Predicate<String> isWholeName) {
        Hostfile reader = new Hostfile(isWholeName);
        reader.binds = true;
        return read(file, text, reader).coresOfRank;
    }

    private static Hostfile read(String file, String text, Hostfile reader) {
        String plain = text.replace("\uFEFF", "").replaceAll("\r\n?", "\n");
        // A comment keeps its newlines, so that lines keep their numbers.
        List<String> lines = COMMENT.matcher(plain)
                .replaceAll(comment -> " " + comment.group().replaceAll("[^\n]", ""))
                .lines()
                .toList();
        for (int i = 0; i < lines.size(); i++) {
            reader.where = file + ":" + (i + 1) + ": ";
            reader.readLine(lines.get(i)
                    .replaceAll("[\\h\\v]+", " ")
                    .replaceAll(" ?([=,]) ?", "$1")
                    .strip());
        }
        Map<String, List<Integer>> ranks = reader.hostOfRank.keySet().stream()
                .collect(Collectors.groupingBy(rank -> requireNonNull(reader.hostOfRank.get(rank))));
        reader.hosts.replaceAll(
                (name, host) -> new Host(name, host.slots(), host.maxSlots(), ranks.getOrDefault(name, List.of())));
        var _ = Host.without(reader.hosts.values(), reader.excluded::contains, "its ^ line");
        reader.hosts.keySet().removeAll(reader.excluded);
        if (reader.hosts.isEmpty()) {
            throw new LaunchRefusal(
                    Kind.NO_HOSTS, (reader.binds ? "the rankfile " : "the hostfile ") + file + " names no host");
        }
        return reader;
    }

    private void readLine(String line) {
        Matcher rank = RANK.matcher(line);
        if (line.contains("/*")) {
            throw refusal(Kind.PARSE_ERROR, "this comment is never closed");
        } else if (rank.matches()) {
            readRank(Integer.parseInt(rank.group(1)), hostsIn(rank.group(2)), rank.group(3));
        } else if (binds && !line.isEmpty()) {
            throw refusal(Kind.RANK_LINES, "a rankfile has only lines such as 'rank 0=aa slot=0-1'");
        } else if (line.startsWith("^")) {
            List<String> words = List.of(line.substring(1).strip().split(" ", -1));
            words.stream().skip(1).filter(word -> !word.matches("\\d+|.+=.*")).forEach(word -> {
                throw strayWord(word);
            });
            hostsIn(words.getFirst()).forEach(host -> excluded.add(host.name()));
        } else if (!line.isEmpty()) {
            List<String> words = List.of(line.split(" ", -1));
            hostsIn(words.getFirst()).forEach(host -> readHost(host, words.subList(1, words.size())));
        }
    }

    /** A rank line is one more slot of its host. The cores that it names count only in a rankfile. */
    private void readRank(int rank, List<Host> named, String rest) {
        Host host = named.getFirst();
        if (named.size() > 1 || host.slots() != null) {
            throw refusal(Kind.RANK_LINES, "a rank has one host and no count, as in 'rank 0=aa slot=0'");
        }
        for (String setting : CORES.matcher(rest).replaceAll("").strip().split(" ", -1)) {
            if (!setting.isEmpty() && !readLogin(host, setting)) {
                throw refusal(Kind.PARSE_ERROR, "'" + setting + "' has no place in a line such as 'rank 0=aa slot=0'");
            }
        }
        if (hostOfRank.putIfAbsent(rank, host.name()) != null) {
            throw refusal(Kind.RANK_LINES, "rank " + rank + " is on an earlier line too");
        }
        CORES.matcher(binds ? rest : "").results().forEach(cores -> {
            if (coresOfRank.put(rank, checkCores(cores.group(1))) != null) {
                throw refusal(Kind.SLOTS_GIVEN_TWICE, "the cores of rank " + rank + " are given twice");
            }
        });
        add(host, hosts.containsKey(host.name()) ? null : 1, null);
    }

    private String checkCores(String cores) {
        boolean valid = Stream.of(cores.split(";", -1))
                .flatMap(part -> Stream.of(part.split(":", 2)))
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(CORE_RANGE::matcher)
                .allMatch(range -> range.matches()
                        && (range.group(2) == null
                                || Integer.parseInt(range.group(1)) <= Integer.parseInt(range.group(2))));
        if (!valid) {
            throw refusal(
                    Kind.PARSE_ERROR,
                    "cores are written as in slot=0,2-3 or, within a package, slot=1:0-1, unlike '" + cores + "'");
        }
        return cores;
    }

    private List<Host> hostsIn(String list) {
        return HostRanges.expand(list.replaceFirst("(?<=.),$", ""), isWholeName, where).stream()
                .map(this::hostIn)
                .toList();
    }

    private Host hostIn(String word) {
        int at = isWholeName.test(word) ? -1 : word.indexOf('@');
        Host host = Host.parse(at > 0 ? word.substring(at + 1) : word, isWholeName, where);
        if (at > 0) {
            noteLogin(users, host, word.substring(0, at));
        }
        return host;
    }

    private boolean readLogin(Host host, String setting) {
        String[] halves = setting.split("=", 2);
        String key = halves[0].toLowerCase(Locale.ROOT);
        boolean isLogin = halves.length == 2 && LOGIN.matcher(key).matches();
        if (isLogin) {
            noteLogin(key.equals("port") ? ports : users, host, halves[1]);
        }
        return isLogin;
    }

    private void noteLogin(Map<String, String> known, Host host, String value) {
        String earlier = known.put(host.name(), value);
        if (earlier != null && !earlier.equals(value) && twoLogins == null) {
            twoLogins = refusal(
                    Kind.PARSE_ERROR,
                    host.name() + " is given both " + earlier + " and " + value
                            + " to log in with, but a host runs one node; give each an alias in ssh's configuration");
        }
    }

    private void readHost(Host named, List<String> settings) {
        Host host = named;
        Integer slots = host.slots();
        Integer maxSlots = null;
        for (String setting : settings) {
            String[] halves = setting.split("=", 2);
            String key = halves[0].toLowerCase(Locale.ROOT);
            boolean bareCount = setting.matches("-?\\d+");
            if (halves.length == 1 && !bareCount) {
                throw strayWord(setting);
            } else if ((bareCount || SLOTS.contains(key)) && slots != null) {
                throw refusal(Kind.SLOTS_GIVEN_TWICE, "the slots of " + host.name() + " are given twice");
            } else if (bareCount) {
                slots = Host.count(setting, where);
                host = host.withSlots(slots);
            } else if (SLOTS.contains(key)) {
                slots = Host.count(halves[1], where);
            } else if (MAX_SLOTS.matcher(key).matches() && maxSlots != null) {
                throw refusal(Kind.SLOTS_GIVEN_TWICE, "the max_slots of " + host.name() + " are given twice");
            } else if (MAX_SLOTS.matcher(key).matches()) {
                maxSlots = Host.count(halves[1], where);
            } else if (!readLogin(host, setting)) {
                throw refusal(
                        Kind.PARSE_ERROR,
                        "'" + halves[0] + "' is not a known key; the keys are slots, max_slots, username and port");
            }
        }
        add(host, slots, maxSlots);
    }

    private LaunchRefusal strayWord(String word) {
        return refusal(
                Kind.PARSE_ERROR,
                "'" + word + "' is neither a count nor KEY=VALUE; write one host on each line, as in 'aa slots=2', or"
                        + " commas between hosts");
    }

    /** Each further mention of a host is one more slot, or as many as follow a colon or stand alone after it. */
    private void add(Host host, @Nullable Integer slots, @Nullable Integer maxSlots) {
        Host earlier = hosts.get(host.name());
        Integer total = slots != null ? slots : maxSlots;
        Integer cap = maxSlots;
        if (earlier != null) {
            if (slots != null && host.slots() == null) {
                throw refusal(
                        Kind.SLOTS_GIVEN_TWICE,
                        host.name() + " is on an earlier line, so its slots cannot be given here");
            }
            total = Math.min(Host.MOST_SLOTS, earlier.slotsOr(1) + host.slotsOr(1));
            cap = maxSlots != null ? maxSlots : earlier.maxSlots();
        }
        if (total != null && cap != null && cap < total) {
            throw refusal(
                    Kind.MAX_SLOTS_BELOW_SLOTS,
                    host.name() + " has " + total + " slots, which is more than its max_slots of " + cap);
        }
        hosts.put(host.name(), new Host(host.name(), total, cap));
        if (hosts.size() > HostRanges.MOST_HOSTS) {
            throw refusal(Kind.PARSE_ERROR, "the file names more than " + HostRanges.MOST_HOSTS + " hosts");
        }
    }

    private LaunchRefusal refusal(Kind kind, String why) {
        return new LaunchRefusal(kind, where + why);
    }
}
