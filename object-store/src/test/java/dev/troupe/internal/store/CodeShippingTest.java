package dev.troupe.internal.store;

import static dev.troupe.internal.store.Rig.MIB;
import static dev.troupe.internal.store.Rig.PATIENCE;
import static dev.troupe.internal.store.Rig.assertMentions;
import static dev.troupe.internal.store.Rig.eventually;
import static dev.troupe.internal.store.Rig.failure;
import static dev.troupe.internal.store.Rig.filesIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.internal.blob.CodeUpload;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CodeShippingTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void onlyMissingEntriesAreSentAndOtherNodesFetchThem() throws Exception {
        Rig.Node home = rig.node(MIB, 0);
        Rig.Node empty = rig.node(MIB, 0);
        Rig.Node far = rig.node(MIB, 0);
        far.meet(empty);
        far.meet(home);
        Code.Shipped large = jar(1, 3 * MIB);
        Code.Shipped small = jar(2, 10);
        upload(home.client(false), large);
        Client client = home.client(false);
        List<String> sent = new CopyOnWriteArrayList<>();
        client.tap = message -> {
            if (message instanceof CodeMessage.Piece piece) {
                sent.add(piece.hash());
            }
            return message;
        };

        upload(client, large, small, small);
        List<Path> paths = paths(far, List.of(empty.id), large, new Code.Local("classes"), small)
                .get();

        assertEquals(List.of(small.hash()), sent);
        assertEquals(-1, Files.mismatch(fileOf(large.hash()), paths.get(0)));
        assertEquals(Path.of("classes"), paths.get(1));
        assertEquals(-1, Files.mismatch(fileOf(small.hash()), paths.get(2)));
        assertEquals(2, filesIn(far.codeCache).size());
    }

    @Test
    void fileThatChangedSinceItWasHashedIsRejected() throws Exception {
        Rig.Node node = rig.node(MIB, 0);
        Code.Shipped jar = jar(1, 1000);
        Files.write(fileOf(jar.hash()), new byte[1000]);

        assertMentions("has changed", assertThrows(IOException.class, () -> upload(node.client(false), jar)));
        assertEquals(List.of(), filesIn(node.codeCache));
    }

    @Test
    void jarThatIsDamagedOnAPeerIsNotTaken() throws Exception {
        Rig.Node home = rig.node(MIB, 0);
        Rig.Node far = rig.node(MIB, 0);
        far.meet(home);
        Code.Shipped jar = jar(1, 1000);
        upload(home.client(false), jar);
        Files.write(filesIn(home.codeCache).getFirst(), new byte[1000]);

        assertMentions("damaged", failure(IOException.class, paths(far, List.of(home.id), jar)));
        assertEquals(List.of(), filesIn(far.codeCache));
    }

    @Test
    void nameThatIsNoHashIsRejected() throws Exception {
        Rig.Node node = rig.node(MIB, 0);

        assertMentions(
                "not a SHA-256",
                assertThrows(IOException.class, () -> upload(node.client(false), new Code.Shipped("../app"))));
        assertMentions("not a SHA-256", failure(IOException.class, paths(node, List.of(), new Code.Shipped("../app"))));
    }

    @Test
    void cacheEvictsOldJarsButNeverRecentOnes() throws Exception {
        rig.constants = new StoreConstants(StoreConstants.STANDARD.sharedMemory(), PATIENCE, 8, MIB, 2500);
        Rig.Node node = rig.node(MIB, 0);
        Client client = node.client(false);
        upload(client, jar(1, 1000), jar(2, 1000));
        assertMentions("cannot hold", assertThrows(IOException.class, () -> upload(client, jar(3, 1000))));
        Path old = filesIn(node.codeCache).getFirst();
        Files.setLastModifiedTime(old, FileTime.fromMillis(0));

        upload(client, jar(3, 1000));

        assertFalse(Files.exists(old));
        assertEquals(2, filesIn(node.codeCache).size());
    }

    @Test
    void silenceEndsAnUploadAndItsHalfIsDiscarded() throws Exception {
        Rig.Node node = rig.node(MIB, 0);
        Client client = node.client(false);
        client.tap = message -> message instanceof CodeMessage.Taken ? null : message;
        CodeUpload upload = client.upload(new Code(List.of(jar(1, 4 * MIB))), this::fileOf);

        assertMentions("said nothing", assertThrows(IOException.class, () -> upload.run(Duration.ofMillis(500))));

        client.closeLink();
        eventually(
                "the cache is empty",
                () -> !Files.exists(node.codeCache) || filesIn(node.codeCache).isEmpty());
    }

    private Code.Shipped jar(long seed, int size) throws Exception {
        byte[] bytes = Rig.bytes(seed, size).toArray(ValueLayout.JAVA_BYTE);
        String hash =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        Files.write(fileOf(hash), bytes);
        return new Code.Shipped(hash);
    }

    private Path fileOf(String hash) {
        return rig.folder.resolve(hash);
    }

    private void upload(Client client, Code.Entry... entries) throws Exception {
        client.upload(new Code(List.of(entries)), this::fileOf).run(PATIENCE);
    }

    private static Future<List<Path>> paths(Rig.Node node, List<NodeId> sources, Code.Entry... entries) {
        return node.store.code(new Code(List.of(entries)), sources).toCompletableFuture();
    }
}
