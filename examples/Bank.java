import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Entities;
import dev.troupe.Ref;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Moves money among a thousand accounts, each an entity. Kill the program or its workers at any moment, and run it again: the
 * accounts are as it left them, and their total is the same.
 *
 * <pre>troupe run examples/Bank.java</pre>
 */
public final class Bank {
    private static final int ACCOUNTS = 1000;

    private Bank() {}

    record Books(long balance, int payments) {}

    static final class Account implements Checkpointed<Books> {
        private Books books = new Books(100, 0);

        long deposit(long amount) {
            books = new Books(books.balance + amount, books.payments);
            return books.balance;
        }

        boolean pay(long amount, Entities<Account> accounts, String to) {
            if (amount > books.balance) {
                return false;
            }
            books = new Books(books.balance - amount, books.payments + 1);
            // Not waited for, as two accounts may be paying each other. It is stored with the withdrawal, and is made
            // once.
            var _ = accounts.get(to).call(other -> other.deposit(amount));
            return true;
        }

        @Override
        public Books save() {
            return books;
        }

        @Override
        public void restore(Books saved) {
            books = saved;
        }
    }

    public static void main(String[] args) {
        try (Cluster cluster = Cluster.open()) {
            Entities<Account> accounts = cluster.entities("bank account", _ -> new Account());
            var all = Ref.getAll(IntStream.range(0, ACCOUNTS)
                    .mapToObj(i -> accounts.get("no. " + i).read(Account::save))
                    .toList());
            System.out.println(all.stream().mapToInt(Books::payments).sum() + " payments so far, and "
                    + all.stream().mapToLong(Books::balance).sum() + " in all");

            Random random = new Random();
            var paid = Ref.getAll(random.ints(2000, 0, ACCOUNTS)
                    .mapToObj(from -> {
                        String to = "no. " + random.nextInt(ACCOUNTS);
                        long amount = random.nextLong(1, 50);
                        return accounts.get("no. " + from).call(account -> account.pay(amount, accounts, to));
                    })
                    .toList());
            System.out.println(paid.stream().filter(made -> made).count() + " more payments");
        }
    }
}
