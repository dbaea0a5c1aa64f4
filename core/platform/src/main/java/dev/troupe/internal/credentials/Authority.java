package dev.troupe.internal.credentials;

import dev.troupe.TroupeException;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import java.util.Locale;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A new cluster's certificate authority. It signs one certificate, and its key is then dropped, so none can follow. */
final class Authority {
    /** Certificates do not expire, and are valid on a machine whose clock is behind. */
    private static final Instant FROM = Instant.parse("2020-01-01T00:00:00Z");

    private static final Instant UNTIL = Instant.parse("9999-12-31T23:59:59Z");

    private final SecureRandom random = new SecureRandom();
    private final X500Name name =
            new X500Name("CN=Troupe authority " + HexFormat.of().toHexDigits(random.nextLong()));
    private final KeyPair keys = newKeys();

    private Authority() throws GeneralSecurityException {}

    static KeySet issue() {
        try {
            return new Authority().keySet();
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new TroupeException("this JDK cannot make credentials: " + e, e);
        }
    }

    private KeySet keySet() throws GeneralSecurityException, IOException, OperatorCreationException {
        // Strict clients, such as Python's, want the authority's key identified in both certificates.
        JcaX509ExtensionUtils ids = new JcaX509ExtensionUtils();
        byte[] own = sign(draft(name, keys)
                .addExtension(Extension.subjectKeyIdentifier, false, ids.createSubjectKeyIdentifier(keys.getPublic()))
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)));
        KeyPair member = newKeys();
        GeneralName[] hosts = {
            new GeneralName(GeneralName.dNSName, Tls.NAME),
            new GeneralName(GeneralName.dNSName, "localhost"),
            new GeneralName(GeneralName.iPAddress, "127.0.0.1")
        };
        KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
        byte[] certificate = sign(draft(new X500Name("CN=" + Tls.NAME), member)
                .addExtension(
                        Extension.authorityKeyIdentifier, false, ids.createAuthorityKeyIdentifier(keys.getPublic()))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes))
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(hosts)));
        byte[] token = new byte[Credentials.TOKEN_BYTES];
        random.nextBytes(token);
        return new KeySet(certificate, own, member.getPrivate().getEncoded(), token, null);
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        return generator.generateKeyPair();
    }

    private X509v3CertificateBuilder draft(X500Name subject, KeyPair pair) {
        return new X509v3CertificateBuilder(
                name,
                new BigInteger(120, random).add(BigInteger.ONE),
                Date.from(FROM),
                Date.from(UNTIL),
                Locale.ROOT,
                subject,
                SubjectPublicKeyInfo.getInstance(pair.getPublic().getEncoded()));
    }

    private byte[] sign(X509v3CertificateBuilder draft) throws IOException, OperatorCreationException {
        return draft.build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
                .getEncoded();
    }
}
