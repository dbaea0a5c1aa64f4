package dev.troupe.internal.aws;

import dev.troupe.internal.autoscaler.config.AwsFile;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.storage.StorageLocation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys under {@code provider}.
 *
 * @param zones in the order to try them in; empty for all
 * @param allowFrom the address ranges that may reach a head on EC2; empty for that of the machine that starts it
 * @param user who runs the setup commands and the node; null for the image's usual user
 */
record AwsSettings(
        String region,
        List<String> zones,
        @Nullable String vpc,
        boolean internalIps,
        List<String> allowFrom,
        @Nullable String jdkUrl,
        @Nullable String user,
        List<String> headCommands,
        StorageLocation.@Nullable Bucket storage) {
    static final String VPC = "vpc_id";

    private static final List<String> KEYS =
            List.of("region", "availability_zone", VPC, "use_internal_ips", "allow_from", "jdk_url", "ssh_user");
    private static final Pattern RANGE = Pattern.compile(
            "((?:(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)\\.){3}(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d))(?:/(3[0-2]|[12]?\\d))?");
    private static final int WIDEST_PREFIX = 8;

    static AwsSettings of(Map<String, Object> values) {
        Map<String, Object> written = new LinkedHashMap<>(values);
        written.keySet().removeAll(List.of(AwsFile.HEAD_COMMANDS, AwsFile.STORAGE));
        SettingsSection all = new SettingsSection("provider", values);
        if (all.has("aws_credentials")) {
            throw all.error(
                    "aws_credentials",
                    "would be copied to the head; remove it, and set AWS_PROFILE or AWS_ACCESS_KEY_ID");
        }
        SettingsSection keys = new SettingsSection("provider", written).only(KEYS);
        String region = matching(keys, "region", "[a-z]+(-[a-z]+)+-\\d+", "us-west-2");
        if (region == null) {
            throw keys.error("region", "is missing; add one, as in 'region: us-west-2'");
        }
        List<String> zones = words(keys, "availability_zone");
        for (String zone : zones) {
            if (!zone.startsWith(region)) {
                throw keys.error(
                        "availability_zone",
                        "has '" + Excerpt.of(zone) + "', which is not in " + region + "; write one such as " + region
                                + "a");
            }
        }
        String internal = matching(keys, "use_internal_ips", "(?i)true|false|yes|no", "true");
        return new AwsSettings(
                region,
                zones,
                matching(keys, VPC, "vpc-[0-9a-f]+", "vpc-0a1b2c3d"),
                internal != null && internal.matches("(?i)true|yes"),
                words(keys, "allow_from").stream()
                        .map(range -> range(keys, range))
                        .toList(),
                matching(keys, "jdk_url", "https?://\\S+", "https://example.com/jdk-25-{arch}.tar.gz"),
                matching(keys, "ssh_user", "\\w[\\w.-]*", "ubuntu"),
                all.texts(AwsFile.HEAD_COMMANDS),
                all.line(AwsFile.STORAGE)
                        .map(text -> (StorageLocation.Bucket) StorageLocation.parse(text))
                        .orElse(null));
    }

    private static @Nullable String matching(SettingsSection keys, String key, String pattern, String example) {
        String text = keys.line(key).orElse(null);
        if (text != null && !text.matches(pattern)) {
            throw keys.error(key, "cannot be '" + Excerpt.of(text) + "'; write it like " + example);
        }
        return text;
    }

    /** Reads a list, or one text with commas. */
    private static List<String> words(SettingsSection keys, String key) {
        return keys.texts(key).stream()
                .flatMap(text -> Stream.of(text.split("[,\\h]+")))
                .filter(word -> !word.isEmpty())
                .distinct()
                .toList();
    }

    private static String range(SettingsSection keys, String text) {
        Matcher range = RANGE.matcher(text);
        if (!range.matches()) {
            throw keys.error(
                    "allow_from",
                    "has '" + Excerpt.of(text) + "'; write IPv4 addresses, or ranges such as 203.0.113.0/24");
        }
        if (range.group(2) != null && Integer.parseInt(range.group(2)) < WIDEST_PREFIX) {
            throw keys.error(
                    "allow_from", "has " + text + ", which would open the cluster to the world; name your own network");
        }
        return range.group(2) == null ? text + "/32" : text;
    }
}
