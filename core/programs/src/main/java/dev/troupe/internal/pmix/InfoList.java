package dev.troupe.internal.pmix;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Builds an array of {@code pmix_info_t} by the library's own functions, as its layout is not ours to know. */
final class InfoList {
    private static final int BOOL = 1;
    private static final int STRING = 3;
    private static final int UINT16 = 13;
    private static final int UINT32 = 14;
    private static final int DATA_ARRAY = 39;
    private static final int RANK = 40;
    private static final int REGEX = 49;

    private static final Map<String, Long> KEYS = new HashMap<>();
    private static final long NUMBER = PmixLibrary.allocate(Long.BYTES);

    /** A {@code pmix_data_array_t}: a type, a size and a pointer. */
    record Array(long address) {
        long size() {
            return PmixLibrary.wordAt(address + Long.BYTES);
        }

        long items() {
            return PmixLibrary.wordAt(address + 2 * Long.BYTES);
        }
    }

    private final PmixLibrary library;
    private final long list;

    InfoList(PmixLibrary library) {
        this.library = library;
        list = library.call("PMIx_Info_list_start");
    }

    private InfoList add(String key, long value, int type) throws IOException {
        library.check("PMIx_Info_list_add", list, KEYS.computeIfAbsent(key, PmixLibrary::text), value, type);
        return this;
    }

    /** On a little-endian machine the word starts with the narrower number. */
    private InfoList number(String key, int value, int type) throws IOException {
        PmixLibrary.setWord(NUMBER, value);
        return add(key, NUMBER, type);
    }

    InfoList flag(String key, boolean value) throws IOException {
        return number(key, value ? 1 : 0, BOOL);
    }

    InfoList small(String key, int value) throws IOException {
        return number(key, value, UINT16);
    }

    InfoList count(String key, int value) throws IOException {
        return number(key, value, UINT32);
    }

    InfoList rank(String key, int value) throws IOException {
        return number(key, value, RANK);
    }

    InfoList text(String key, String value) throws IOException {
        return add(key, PmixLibrary.text(value), STRING);
    }

    /** Adds a list in the compact form that one of the library's functions gives it. */
    InfoList compact(String key, String function, String value) throws IOException {
        library.check(function, PmixLibrary.text(value), NUMBER);
        return add(key, PmixLibrary.wordAt(NUMBER), REGEX);
    }

    void nest(String key, InfoList inner) throws IOException {
        Array array = inner.finish();
        var _ = add(key, array.address, DATA_ARRAY);
        library.call("PMIx_Data_array_destruct", array.address);
    }

    Array finish() throws IOException {
        Array array = new Array(PmixLibrary.allocate(3 * Long.BYTES));
        library.check("PMIx_Info_list_convert", list, array.address);
        library.call("PMIx_Info_list_release", list);
        return array;
    }
}
