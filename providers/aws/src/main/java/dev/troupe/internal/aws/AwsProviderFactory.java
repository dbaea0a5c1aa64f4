package dev.troupe.internal.aws;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterConfig.NodeType;
import dev.troupe.internal.autoscaler.provider.CloudProvider;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import software.amazon.awssdk.core.exception.SdkException;

/** Opens the provider {@code aws}, and fills in a {@code cluster.yaml} for it. */
public final class AwsProviderFactory implements NodeProvider.Factory, CloudProvider.Catalog {
    @Override
    public String type() {
        return "aws";
    }

    @Override
    public CloudProvider open(ProviderContext context) {
        return new AwsProvider(context);
    }

    @Override
    public void check(ClusterConfig config) {
        var _ = AwsSettings.of(config.providerSettings());
        config.nodeTypes().values().forEach(AwsProviderFactory::specOf);
    }

    /** Returns nothing for a type that only describes a head on this machine. */
    static Optional<InstanceSpec> specOf(NodeType type) {
        return type.maxWorkers() > 0 || InstanceSpec.namesMachine(type.nodeConfig())
                ? Optional.of(InstanceSpec.of(type.name(), type.nodeConfig()))
                : Optional.empty();
    }

    @Override
    public boolean rentsHead(ClusterConfig config) {
        return config.headType() != null
                && InstanceSpec.namesMachine(config.headType().nodeConfig());
    }

    @Override
    public ClusterConfig complete(ClusterConfig config) throws IOException {
        check(config);
        AwsSettings settings = AwsSettings.of(config.providerSettings());
        try (AwsClients aws = new AwsClients(settings)) {
            Ec2Catalog catalog = new Ec2Catalog(aws, settings);
            Map<String, NodeType> types = new LinkedHashMap<>();
            config.nodeTypes()
                    .forEach((name, type) -> types.put(
                            name,
                            specOf(type)
                                    .map(spec -> type.with(catalog.resources(spec, type), type.nodeConfig()))
                                    .orElse(type)));
            Map<String, Object> complete = new LinkedHashMap<>(config.providerSettings());
            complete.computeIfAbsent(
                    AwsSettings.VPC,
                    _ -> config.nodeTypes().values().stream()
                            .flatMap(type -> specOf(type).flatMap(catalog::vpcOf).stream())
                            .findFirst()
                            .orElseGet(catalog::defaultVpc));
            return config.with(complete, types);
        } catch (SdkException e) {
            throw AwsClients.explain(e);
        }
    }
}
