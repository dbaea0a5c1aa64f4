import dev.troupe.tune.Params;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lets compare.py drive a searcher, with a line of words for each request. */
public final class SearcherPipe {
    private record Seen(Params params, boolean ended, double loss, int iterations, List<Double> losses)
            implements Searcher.Observation {}

    private record Shown(Space space, long seed, int number, int budget, List<Searcher.Observation> trials)
            implements Searcher.Search {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Searcher searcher = Searchers.random();
        List<String[]> parameters = new ArrayList<>();
        List<Searcher.Observation> trials = new ArrayList<>();
        Params asked = null;
        int budget = 0;
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] words = line.split(" ");
            switch (words[0]) {
                case "search" -> {
                    searcher = searcher(words[1], Long.parseLong(words[2]));
                    budget = Integer.parseInt(words[3]);
                    parameters.clear();
                    trials.clear();
                }
                case "parameter" -> parameters.add(words);
                case "ask" -> {
                    asked = searcher.suggest(new Shown(space(parameters, List.of()), 0, trials.size(), budget, trials))
                            .orElseThrow();
                    System.out.println(asked.asMap().entrySet().stream()
                            .map(each -> each.getKey() + "=" + each.getValue())
                            .collect(Collectors.joining(" ")));
                }
                case "tell" -> {
                    List<Double> losses =
                            Stream.of(words).skip(1).map(Double::valueOf).toList();
                    trials.add(new Seen(asked, true, losses.getFirst(), 1, losses));
                }
                default -> throw new IllegalArgumentException(line);
            }
        }
    }

    private static Searcher searcher(String method, long seed) {
        return switch (method) {
            case "auto" -> Searchers.auto(seed);
            case "gp" -> Searchers.gp(seed);
            case "cma_es" -> Searchers.cmaEs(seed);
            case "tpe" -> Searchers.tpe(seed);
            case "random" -> Searchers.random(seed);
            default -> throw new IllegalArgumentException("there is no searcher " + method);
        };
    }

    /** Builds the parameters that exist under a choice and its value, or under none. */
    private static Space space(List<String[]> parameters, List<String> under) {
        Space.Builder space = Space.builder();
        for (String[] words : parameters) {
            if (!List.of(words).subList(4, words.length).equals(under)) {
                continue;
            }
            String name = words[1];
            String[] terms = words[3].split(",");
            space = switch (words[2]) {
                case "uniform" -> space.uniform(name, Double.parseDouble(terms[0]), Double.parseDouble(terms[1]));
                case "log" -> space.logUniform(name, Double.parseDouble(terms[0]), Double.parseDouble(terms[1]));
                case "int" -> space.integer(name, Integer.parseInt(terms[0]), Integer.parseInt(terms[1]));
                case "logint" -> space.logInteger(name, Integer.parseInt(terms[0]), Integer.parseInt(terms[1]));
                default -> space.choice(name, (Object[]) terms);
            };
            for (String value : words[2].equals("choice") ? terms : new String[0]) {
                Space branch = space(parameters, List.of(name, value));
                space = branch.parameters().isEmpty() ? space : space.when(name, value, branch);
            }
        }
        return space.build();
    }
}
