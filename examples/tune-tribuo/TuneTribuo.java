import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Params;
import dev.troupe.tune.Results;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import dev.troupe.tune.Trial;
import dev.troupe.tune.TrialResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.tribuo.Example;
import org.tribuo.Model;
import org.tribuo.MutableDataset;
import org.tribuo.Trainer;
import org.tribuo.classification.Label;
import org.tribuo.classification.LabelFactory;
import org.tribuo.classification.sgd.linear.LinearSGDTrainer;
import org.tribuo.classification.sgd.objectives.LogMulticlass;
import org.tribuo.impl.ArrayExample;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.optimisers.AdaGrad;
import org.tribuo.math.optimisers.SGD;
import org.tribuo.provenance.SimpleDataSourceProvenance;
import org.tribuo.transform.TransformTrainer;
import org.tribuo.transform.TransformationMap;
import org.tribuo.transform.transformations.MeanStdDevTransformation;

/**
 * Tunes Tribuo's logistic regression by cross-validation. Each fold is an iteration, so ASHA drops poor settings before
 * they have seen all folds. {@code examples/tune-tribuo/run} runs it on the wines that {@code tune-python/wine.md} credits.
 */
public final class TuneTribuo {
    private static final int FOLDS = 5;

    /** Tribuo logs each epoch. The field keeps the logger, and so its level, alive. */
    private static final Logger TRIBUO = Logger.getLogger("org.tribuo");

    /** How far a trial has come, which is its checkpoint. */
    record Score(int folds, int tested, int right, double totalLoss) {}

    private TuneTribuo() {}

    /** Takes a CSV file of numbers with a header, whose last column is the class, and optionally the experiment's directory. */
    public static void main(String[] args) throws IOException {
        if (args.length < 1 || args.length > 2) {
            System.err.println("usage: TuneTribuo DATA.csv [DIRECTORY]");
            System.exit(2);
        }
        Space space = Space.builder()
                .logUniform("rate", 1e-4, 10)
                .logInteger("epochs", 1, 100)
                .choice("batch", 1, 4, 16)
                .choice("optimizer", "adagrad", "sgd")
                .when(
                        "optimizer",
                        "sgd",
                        Space.builder().uniform("momentum", 0, 0.95).build())
                .build();
        try (Cluster cluster = Cluster.open()) {
            Ref<List<String>> lines = cluster.put(Files.readAllLines(Path.of(args[0])));
            Experiment experiment = Experiment.of(trial -> crossValidate(trial, parse(lines.get())))
                    .space(space)
                    .minimize("loss")
                    .trials(40)
                    .searcher(Searchers.tpe(1))
                    .scheduler(Schedulers.asha(FOLDS, 2, 2));
            Results results = (args.length > 1 ? experiment.directory(Path.of(args[1])) : experiment).run(cluster);
            TrialResult best = results.best().orElseThrow();
            System.out.printf(
                    "best over all folds: %s%nloss %.4f, accuracy %.3f%nreport: %s%n",
                    best.params(),
                    best.metric("loss"),
                    best.metric("accuracy"),
                    results.directory().resolve("report.html"));
        }
    }

    private static List<Example<Label>> parse(List<String> lines) {
        String[] header = lines.getFirst().split(",", -1);
        String[] names = Stream.of(header).limit(header.length - 1).toArray(String[]::new);
        return lines.stream()
                .skip(1)
                .map(line -> line.split(",", -1))
                .<Example<Label>>map(cells -> new ArrayExample<>(
                        new Label(cells[names.length]),
                        names,
                        Stream.of(cells)
                                .limit(names.length)
                                .mapToDouble(Double::parseDouble)
                                .toArray()))
                .toList();
    }

    private static void crossValidate(Trial trial, List<Example<Label>> examples) {
        TRIBUO.setLevel(Level.WARNING);
        Score score = trial.checkpoint(Score.class).orElse(new Score(0, 0, 0, 0));
        while (score.folds() < FOLDS) {
            List<Example<Label>> train = new ArrayList<>();
            List<Example<Label>> test = new ArrayList<>();
            for (int i = 0; i < examples.size(); i++) {
                (i % FOLDS == score.folds() ? test : train).add(examples.get(i));
            }
            LabelFactory labels = new LabelFactory();
            Model<Label> model = trainer(trial.params())
                    .train(new MutableDataset<>(train, new SimpleDataSourceProvenance("a fold", labels), labels));
            score = withFold(score, model, test);
            trial.report(
                    Map.of(
                            "loss",
                            score.totalLoss() / score.tested(),
                            "accuracy",
                            (double) score.right() / score.tested()),
                    score);
        }
    }

    private static Trainer<Label> trainer(Params params) {
        double rate = params.getDouble("rate");
        StochasticGradientOptimiser optimizer = params.getString("optimizer").equals("sgd")
                ? SGD.getSimpleSGD(rate, params.getDouble("momentum"), SGD.Momentum.STANDARD)
                : new AdaGrad(rate);
        return new TransformTrainer<>(
                new LinearSGDTrainer(
                        new LogMulticlass(), optimizer, params.getInt("epochs"), -1, params.getInt("batch"), 1),
                new TransformationMap(List.of(new MeanStdDevTransformation())));
    }

    private static Score withFold(Score before, Model<Label> model, List<Example<Label>> test) {
        int right = before.right();
        double loss = before.totalLoss();
        for (Example<Label> example : test) {
            String truth = example.getOutput().getLabel();
            var prediction = model.predict(example);
            Label scored = prediction.getOutputScores().get(truth);
            right += prediction.getOutput().getLabel().equals(truth) ? 1 : 0;
            loss -= Math.log(Math.max(scored == null ? 0 : scored.getScore(), 1e-15));
        }
        return new Score(before.folds() + 1, before.tested() + test.size(), right, loss);
    }
}
