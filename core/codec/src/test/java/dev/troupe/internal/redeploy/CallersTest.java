package dev.troupe.internal.redeploy;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.HandleFormat;
import dev.troupe.internal.codec.PartialValues;
import dev.troupe.internal.codec.ValueCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In each program, {@code <<old|new>>} is what the actor's version has, and what the caller's has. */
class CallersTest {
    private static final String ACCOUNT = """
            static class Account {
                private long balance;
                long add(long amount) { return balance += amount; }
            }
            public static Object actor() { return new Account(); }
            """;

    private static final HandleFormat NO_HANDLES = new HandleFormat() {
        @Override
        public void write(Handle handle, Output output) {
            throw new AssertionError();
        }

        @Override
        public Handle read(Input input) {
            throw new AssertionError();
        }
    };

    @TempDir
    Path folder;

    private final List<UserLoader> opened = new ArrayList<>();
    private Object actor;
    private Callers callers;
    private boolean hostsEntities;
    private final Set<String> marks = new HashSet<>();
    private final PartialValues partialValues = new PartialValues() {
        @Override
        public void sending(String shape) {
            marks.add(shape);
        }

        @Override
        public boolean mayBePartial(String shape) {
            return marks.contains(shape);
        }
    };

    @AfterEach
    void close() throws IOException {
        for (UserLoader loader : opened) {
            loader.close();
        }
    }

    private Path compile(String name, String members) throws IOException {
        Path classes = Files.createTempDirectory(folder, name);
        Path source = Files.writeString(
                classes.resolve(name + ".java"),
                "import dev.troupe.*; import java.util.*; import java.util.function.*; public class " + name + " {"
                        + members + "}");
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source.toString()));
        return classes;
    }

    private UserLoader open(Path classes) {
        opened.add(UserLoader.of(List.of(classes)));
        return opened.getLast();
    }

    private static String version(int which, String members) {
        return members.replaceAll("(?s)<<(.*?)\\|(.*?)>>(?!>)", "$" + which);
    }

    private void deploy(String members) throws Exception {
        Path classes = compile("App", members);
        UserLoader loader = open(classes);
        actor = loader.loadClass("App").getMethod("actor").invoke(null);
        callers = new Callers(
                loader,
                List.of(classes),
                () -> List.of(actor.getClass().getName()),
                () -> hostsEntities ? partialValues : null);
    }

    /** Sends the program's function to the actor, and the result back, as a job and a worker would. */
    private String call(String name, String members) throws Exception {
        return String.valueOf(exchange(name, members).received);
    }

    /** A result as the actor's JVM has it, and as its caller gets it. */
    private record Exchange(Object made, Object received) {}

    @SuppressWarnings("unchecked")
    private Exchange exchange(String name, String members) throws Exception {
        Path classes = compile(name, members);
        UserLoader loader = open(classes);
        ValueCodec driver = new ValueCodec(loader, NO_HANDLES);
        ValueCodec worker = new ValueCodec(callers.enter(List.of(classes)).forValues(), NO_HANDLES);
        Object function = loader.loadClass(name).getMethod("function").invoke(null);
        Object result =
                ((Task1<Object, ?>) worker.decode(driver.encode(function).toBytes())).call(actor);
        return new Exchange(result, driver.decode(worker.encode(result).toBytes()));
    }

    private String redeploy(String members) throws Exception {
        deploy(version(1, members));
        return call("App", version(2, members));
    }

    private static String function(String body) {
        return "public static Task1<Account, Object> function() { " + body + " }";
    }

    private void assertRefused(String members, String... words) {
        String message = assertThrows(SerializationException.class, () -> redeploy(members))
                .getMessage();
        for (String word : words) {
            assertTrue(message.contains(word), message);
        }
    }

    @Test
    void anEditedLambdaRunsAgainstTheActorsStateAndARollbackRunsTheOldOne() throws Exception {
        String program = ACCOUNT + function("return a -> a.add(<<1|100>>) + a.balance;");
        assertEquals("200", redeploy(program));
        assertEquals("202", call("App", version(1, program)));
    }

    @Test
    void anEditedHelperThatWouldFindTheOldOnesResultsIsRefused() {
        String call = ACCOUNT + function("return a -> Memo.rate();");
        assertRefused(call + """
                static class Memo {
                    static final Map<Integer, Integer> KNOWN = new HashMap<>();
                    static int rate() { return KNOWN.computeIfAbsent(1, k -> k * <<1|2>>); }
                }
                """, "App$Memo");
        assertRefused(call + """
                static class Memo {
                    static Integer known;
                    static int rate() { if (known == null) known = <<1|2>>; return known; }
                }
                """, "App$Memo");
    }

    @Test
    void anEntitysOlderCallerSendsAndGetsValuesWhoseClassesHaveGainedOrLostFields() throws Exception {
        hostsEntities = true;
        assertEquals(
                "[State[balance=7, flagged=false, tags=[x]], [fresh] 0, Note[text=hi, at=0]]",
                redeploy("""
                record State(<<String owner, long balance, List<String> tags|long balance, boolean flagged, List<String> tags>>) {}
                static class Order { long amount = 7; <<List<String> marks = List.of("fresh"); int rank;|String coupon = "c";>> }
                record Note(<<String text|String text, long at>>) {}
                static class Account {
                    State apply(Order order) { return new State(<<"me", order.amount, List.of("x")|0, true, null>>); }
                    String marks(Order order) { return <<order.marks + " " + order.rank|null>>; }
                }
                public static Object actor() { return new Account(); }
                """ + function("""
                Order order = new Order();
                Note note = new Note(<<"hi"|"hi", 3>>);
                return a -> List.of(a.apply(order), a.marks(order), note);
                """)));
    }

    @Test
    void anEntitysOlderCallerCannotSendBackWhatItGotInPart() throws Exception {
        hostsEntities = true;
        String types = """
                record Profile(<<String name, String email|String name>>) {}
                static class Account { Profile get() { return new Profile(<<"n", "e"|"n">>); } }
                public static Object actor() { return new Account(); }
                """;
        deploy(version(1, types));
        Path classes = compile("App", version(2, types + function("return Account::get;")));
        ValueCodec worker = new ValueCodec(callers.enter(List.of(classes)).forValues(), NO_HANDLES);
        var get = actor.getClass().getDeclaredMethod("get");
        get.setAccessible(true);
        byte[] inPart = worker.encode(get.invoke(actor)).toBytes();

        String message = assertThrows(SerializationException.class, () -> worker.decode(inPart))
                .getMessage();
        assertTrue(message.contains("lacks the fields [email]"), message);
    }

    @Test
    void anAddedFieldIsLostUnlessItHasWhatItsConstructorGivesIt() throws Exception {
        hostsEntities = true;
        String program = """
                static class User { String name = "n"; <<boolean active = true;|>> }
                static class Account { User get(boolean active) { User user = new User(); <<user.active = active;|>> return user; } }
                public static Object actor() { return new Account(); }
                """;
        deploy(version(1, program));

        var _ = call("App", version(2, program + function("return a -> a.get(true);")));
        assertEquals(Set.of(), marks);

        var _ = call("App", version(2, program + function("return a -> a.get(false);")));
        assertEquals(Set.of("App$User(name)"), marks);
    }

    @Test
    void anEntitysOlderCallerIsRefusedAFieldThatMayHaveBeenRenamedOrHasAnotherType() {
        hostsEntities = true;
        String call = ACCOUNT + function("Order order = new Order(); return a -> order;");
        assertRefused(call + "static class Order { <<long total|int amount>> = 7; }", "App$Order", "total");
        assertRefused(call + "static class Order { <<String|char[]>> amount; }", "App$Order", "amount");
    }

    @Test
    void aNewLambdaAndANewMethodReferenceRun() throws Exception {
        String program = ACCOUNT + function("return <<null|a -> a.add(3)>>;");
        assertEquals("3", redeploy(program));
        assertEquals("true", call("App", ACCOUNT + function("return Objects::nonNull;")));
    }

    @Test
    void editedHelpersRunHoweverTheyAreReached() throws Exception {
        assertEquals("[10, 10, 11, 120, 30, 7]", redeploy(ACCOUNT + """
                static class Rules {
                    static int fee() { return <<1|10>>; }
                    static int unedited() { return fee(); }
                    static int factorial(int n) { return n == 0 ? <<0|1>> : n * factorial(n - 1); }
                    int tax() { return <<3|30>>; }
                }
                static class Flat extends Rules { public int other() { return 7; } }
                """ + function("""
                int one = Integer.parseInt("1");
                Rules captured = new Rules();
                return a -> {
                    IntSupplier reference = Rules::fee, inner = () -> Rules.fee() + one;
                    return List.of(Rules.unedited(), reference.getAsInt(), inner.getAsInt(), Rules.factorial(5),
                            captured.tax(), new Flat().other());
                };
                """)));
    }

    @Test
    void anOverrideOfAnEditedMethodStillWins() throws Exception {
        assertEquals("[20, 5]", redeploy(ACCOUNT + """
                static class Rules { int tax() { return <<2|20>>; } }
                static class Flat extends Rules { int tax() { return 5; } }
                """ + function("""
                return a -> List.of(new Rules(), new Flat()).stream().map(Rules::tax).toList();
                """)));
    }

    @Test
    void theActorsOwnMethodsStayItsOwnEvenWhenTheLambdaIsInItsClass() throws Exception {
        assertEquals("1100", redeploy("""
                private int count = 100;
                int step() { return <<1|2>>; }
                public static Object actor() { return new App(); }
                public static Task1<App, Object> function() { return a -> a.count + a.step() * <<10|1000>>; }
                """));
    }

    @Test
    void aLambdaThatUsesThisAndAnAnonymousFunctionAreTheCallers() throws Exception {
        assertEquals("200", redeploy(ACCOUNT + """
                long amount() { return <<1|100>>; }
                Task1<Account, Object> make() { return a -> a.add(amount()) * <<1|2>>; }
                """ + function("return new App().make();")));
        assertEquals("42", redeploy(ACCOUNT + function("""
                long amount = Long.parseLong("21");
                return new Task1<Account, Object>() { public Object call(Account a) { return a.add(amount * <<1|2>>); } };
                """)));
    }

    @Test
    void anObjectOfAnEditedClassIsTheCallersHoweverItIsMade() throws Exception {
        String fee = ACCOUNT + """
                private static class Fee implements Task<Long> {
                    final long base;
                    Fee(Object _ignored) { this(4, 1); }
                    private Fee(long base, int times) { if (times < 0) throw new IllegalStateException("negative"); this.base = base * times; }
                    public Long call() { return base * <<1|10>>; }
                }
                """;
        assertEquals("[60, 40, 50, negative]", redeploy(fee + function("""
                return a -> {
                    Function<Object, Task<Long>> maker = Fee::new;
                    Task<Long> chosen = new Fee(a == null ? 0 : new Fee(2, 1).base, 3);
                    try { return new Fee(1, -1); } catch (IllegalStateException e) {
                        return List.of(chosen.call(), maker.apply(a).call(), ((Task<Long>) new Fee(5, 1)).call(), e.getMessage());
                    }
                };
                """)));
        Exchange made = exchange("App", version(2, fee + function("return Fee::new;")));
        assertEquals(40L, ((Task<?>) made.made).call());
        assertEquals("App$Fee", made.received.getClass().getName());
        assertEquals(40L, ((Task<?>) made.received).call());
        ValueCodec actors = new ValueCodec(actor.getClass().getClassLoader(), NO_HANDLES);
        assertThrows(SerializationException.class, () -> actors.encode(made.made));
    }

    @Test
    void anEditedOverrideIsRefusedUnlessItsClassIsOnlyAFunction() {
        String rules = ACCOUNT + """
                static class Base { long rate() { return 1; } }
                static class Gold extends Base { long rate() { return <<100|200>>; } }
                """;
        assertRefused(rules + function("return a -> new Gold().getClass() == Gold.class;"), "App$Gold.rate()");
        assertRefused(rules + function("Base rule = new Gold(); return a -> rule.rate();"), "App$Gold.rate()");
        String making = function("return a -> { Task<Integer> fee = new Fee(); return fee.call(); };");
        assertRefused(
                ACCOUNT
                        + "static class Fee implements Task<Integer> { public final Integer call() { return <<1|2>>; } }"
                        + making,
                "App$Fee");
        assertRefused(
                ACCOUNT
                        + "static class Fee implements Task<Integer> { <<|long more;>> public Integer call() { return <<1|2>>; } }"
                        + making,
                "App$Fee");
    }

    @Test
    void aClassWithOtherOverridesOrTooFewInterfacesIsRefused() throws Exception {
        String rule = function("Object sent = new Gold(); return a -> sent instanceof Cloneable;");
        String base = ACCOUNT + "static class Base { long rate() { return 1; } }";
        assertRefused(
                base + "static class Gold extends Base { <<long rate() { return 2; }|>> }" + rule,
                "an object of App$Gold");
        assertRefused(
                base + "static class Gold { <<public int hashCode() { return 2; }|>> }" + rule,
                "an object of App$Gold");
        assertRefused(base + "static class Gold <<|implements Cloneable>> {}" + rule, "an object of App$Gold");
        assertEquals(
                "false", redeploy(base + "static class Gold extends Base { <<long bonus() { return 2; }|>> }" + rule));
    }

    @Test
    void aLambdaOrAStandInThatOverridesAnEditedMethodStillWins() throws Exception {
        assertEquals("[100, 102, 2]", redeploy(ACCOUNT + """
                interface Rule { long base(); default long rate() { return <<1|2>>; } }
                interface Gold extends Rule { default long rate() { return 100; } }
                """ + function("""
                return a -> {
                    Rule gold = (Gold) () -> 0, plain = () -> 0;
                    Rule more = new Rule() { public long base() { return 0; } public long rate() { return Rule.super.rate() + 100; } };
                    return List.of(gold.rate(), more.rate(), plain.rate());
                };
                """)));
    }

    @Test
    void aNewClassTravelsAndUsesTheActorsPackage() throws Exception {
        assertEquals(
                "9",
                redeploy(ACCOUNT + """
                <<|record Deposit(long amount) { long into(Account a) { return a.add(amount); } }>>
                """
                        + function("<<return null;|Deposit nine = new Deposit(9); return a -> nine.into(a);>>")));
    }

    @Test
    void staticStateIsTheActorsAndAnotherFieldsEditDoesNotMatter() throws Exception {
        assertEquals(
                "[first, second]",
                redeploy("""
                static final String TITLE = String.valueOf(<<1|2>>);
                static final List<String> LOG = new ArrayList<>();
                static class Account {}
                public static Object actor() { LOG.add("first"); return new Account(); }
                """ + function("return a -> { LOG.add(<<\"old\"|\"second\">>); return LOG; };")));
    }

    @Test
    void aMethodThatTheActorLacksIsRefusedByName() {
        assertRefused(
                "static class Account { <<|int audit() { return 1; }>> } public static Object actor() { return new Account(); }"
                        + function("return a -> <<0|a.audit()>>;"),
                "class App$Account",
                "audit() is not in it");
    }

    @Test
    void whatCannotBeCopiedIsRefusedByName() {
        assertRefused(
                ACCOUNT + "static final List<Integer> RATES = List.of(<<1|2>>);" + function("return a -> RATES;"),
                "class App than",
                "App.RATES");
        assertRefused(
                ACCOUNT + "static class Rules { int rate = <<1|2>>; }" + function("return a -> new Rules().rate;"),
                "the constructor of App$Rules");
        assertRefused(
                ACCOUNT + "record Label() { public String toString() { return \"<<old|new>>\"; } }"
                        + function("Label label = new Label(); return a -> \"\" + label;"),
                "App$Label.toString()");
        assertRefused(
                ACCOUNT + "enum Tier { GOLD(<<1|2>>); final int rate; Tier(int rate) { this.rate = rate; } }"
                        + function("Tier tier = Tier.values()[0]; return a -> tier.rate;"),
                "App$Tier.GOLD");
    }

    @Test
    void aValueWhoseFieldsDifferIsRefusedInBothDirections() {
        String range = ACCOUNT + "record Range(<<int from, int to|int to, int from>>) {}";
        assertRefused(range + function("Range r = new Range(1, 2); return a -> r.from();"), "App$Range", "int from");
        assertRefused(range + function("return a -> new Range(1, 2);"), "App$Range");
        assertRefused(
                ACCOUNT + "enum Side { <<BUY, SELL|SELL, BUY>> }"
                        + function("Side side = Side.valueOf(\"BUY\"); return a -> side.name();"),
                "App$Side",
                "another order");
    }

    @Test
    void aCopiedLambdaGoesBackToItsCallerButNotToAJvmThatWouldRunTheOldOne() throws Exception {
        String program = ACCOUNT + function("return a -> (Task<Integer>) () -> <<1|2>>;");
        deploy(version(1, program));
        ValueCodec actors = new ValueCodec(actor.getClass().getClassLoader(), NO_HANDLES);

        Exchange lambda = exchange("App", version(2, program));

        assertEquals(2, ((Task<?>) lambda.received).call());
        String refusal = assertThrows(SerializationException.class, () -> actors.encode(lambda.made))
                .getMessage();
        assertTrue(refusal.contains("a caller's version of that class"), refusal);
    }

    @Test
    void aLambdaOfTheActorsReachesOnlyACallerThatHasTheSameBody() throws Exception {
        String program = """
                static class Account {
                    Task<Integer> edited() { return () -> <<1|2>>; }
                    Task<Integer> indirect() { return () -> fee(); }
                    Task<Integer> same() { return () -> 3; }
                }
                static int fee() { return <<1|2>>; }
                public static Object actor() { return new Account(); }
                """;
        assertRefused(program + function("return Account::edited;"), "class App$Account");
        assertRefused(program + function("return a -> List.of(a.indirect());"), "App.fee()");
        assertTrue(redeploy(program + function("return Account::same;")).contains("Lambda"));
    }

    @Test
    void aSingletonIsTheActorsOwnUnlessItsClassHasBeenEdited() throws Exception {
        String program = ACCOUNT + "static class Mode { static final Mode INSTANCE = new Mode(); %s }"
                + function("Object mode = Mode.INSTANCE; return a -> <<null|mode == Mode.INSTANCE>>;");
        assertEquals("true", redeploy(program.formatted("int rate = 1;")));
        assertRefused(program.formatted("int rate = <<1|2>>;"), "App$Mode");
        assertRefused(program.formatted("<<int|long>> rate;"), "App$Mode");
        assertRefused(program.formatted("public String toString() { return \"<<a|b>>\"; }"), "App$Mode");
    }

    @Test
    void anObjectThatAnotherProgramLeftKeepsItsTypeWhenThatProgramIsEdited() throws Exception {
        deploy("public static Object actor() { return new ArrayList<Object>(); }");
        String client = """
                record Item(int id) {}
                public static Task1<List<Object>, Object> function() {
                    return list -> <<list.add(new Item(1))|list.contains(new Item(1))>>;
                }
                """;
        assertEquals("true", call("Client", version(1, client)));
        assertEquals("true", call("Client", version(2, client)));
    }

    @Test
    void twoProgramsMayEachHaveTheirOwnClassOfOneName() throws Exception {
        deploy("public static Object actor() { return new Object(); }");
        String client = """
                record Item(<<int|long>> id) {}
                public static Task1<Object, Object> function() { Item item = new Item(<<1|2>>); return a -> item; }
                """;
        assertEquals("Item[id=1]", call("Client", version(1, client)));
        assertEquals("Item[id=2]", call("Client", version(2, client)));
    }
}
