package dev.troupe.internal.spring;

import dev.troupe.internal.spi.Unsendable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Keeps singleton beans from being copied into tasks, where their changes, proxies and connections would be silently lost. */
final class UnsendableBeans implements BeanPostProcessor, DisposableBean {
    private record Named(Object bean, String name) {}

    private final Map<Class<?>, List<Named>> known = new ConcurrentHashMap<>();
    private final ConfigurableListableBeanFactory beans;
    private final Runnable withdrawal;

    UnsendableBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        withdrawal = Unsendable.add(this::refusalOf);
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        return note(bean, name);
    }

    /** By now it may be a proxy. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return note(bean, name);
    }

    private Object note(Object bean, String name) {
        Class<?> type = bean.getClass();
        boolean isValue =
                bean instanceof Record || bean instanceof Enum || type.getName().startsWith("java.");
        if (!isValue
                && beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name).isSingleton()) {
            known.computeIfAbsent(type, _ -> new CopyOnWriteArrayList<>()).add(new Named(bean, name));
        }
        return bean;
    }

    @SuppressWarnings("ReferenceEquality")
    private Unsendable.@Nullable Refusal refusalOf(Object value) {
        for (Named each : known.getOrDefault(value.getClass(), List.of())) {
            if (each.bean == value) {
                return new Unsendable.Refusal(
                        "the Spring bean '" + each.name + "'",
                        "a bean lives in this application only; copy what the task needs into local variables, call a static method, or make the object in each worker with a WorkerLocal");
            }
        }
        return null;
    }

    @Override
    public void destroy() {
        withdrawal.run();
    }
}
