package dev.troupe.internal.operations;

import dev.troupe.internal.credentials.Credentials;

/** What the token in a request allows. */
public enum Access {
    NONE,
    READ,
    WRITE;

    public static final String READ_ONLY =
            "this token can only read; use what 'troupe token' prints without --read-only";
    public static final String NO_TOKEN =
            "send the header 'Authorization: Bearer TOKEN', with what 'troupe token' prints on a machine of this cluster";

    /** Takes the value of the header {@code Authorization}. */
    public static Access of(Credentials credentials, String authorization) {
        String token = authorization.regionMatches(true, 0, "Bearer ", 0, 7)
                ? authorization.substring(7).strip()
                : "";
        return credentials.isBearerToken(token) ? WRITE : credentials.isReadOnlyToken(token) ? READ : NONE;
    }
}
