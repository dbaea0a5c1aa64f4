package dev.troupe.internal.spring;

import dev.troupe.Cluster;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@AutoConfiguration
@EnableConfigurationProperties(TroupeProperties.class)
public class TroupeAutoConfiguration {
    @Bean(destroyMethod = "close")
    @ConditionalOnMissingBean
    Cluster troupeCluster(TroupeProperties properties) {
        return properties.builder().reconnecting().open();
    }

    @Bean
    static UnsendableBeans troupeUnsendableBeans(ConfigurableListableBeanFactory beans) {
        return new UnsendableBeans(beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    @ConditionalOnProperty(name = "management.health.troupe.enabled", matchIfMissing = true)
    static class WithActuator {
        @Bean
        @ConditionalOnMissingBean(name = "troupeHealthIndicator")
        HealthIndicator troupeHealthIndicator(Cluster cluster) {
            return new ClusterHealth(cluster);
        }
    }
}
