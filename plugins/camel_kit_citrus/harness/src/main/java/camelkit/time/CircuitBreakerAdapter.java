package camelkit.time;

import camelkit.core.CamelInternals;
import camelkit.core.ReflectionUtils;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.camel.Processor;
import org.apache.camel.support.ObjectHelper;

/**
 * Moves a Resilience4j circuit breaker to the virtual clock: its open state, its time windows and its call timeout.
 * Camel has no option for a breaker's clock, so this class writes private fields, and throws if one is missing.
 */
final class CircuitBreakerAdapter {
    private static final String PROCESSOR_CLASS = "org.apache.camel.component.resilience4j.ResilienceProcessor";
    private static final String TIME_LIMITER_CLASS = "io.github.resilience4j.timelimiter.TimeLimiter";

    private final IdleMonitor idleMonitor;

    CircuitBreakerAdapter(IdleMonitor idleMonitor) {
        this.idleMonitor = idleMonitor;
    }

    static boolean isCircuitBreaker(Processor processor) {
        return processor.getClass().getName().equals(PROCESSOR_CLASS);
    }

    /** Adapts the started {@code processor}. One whose route has not started has no breaker, and is left unchanged. */
    void adaptProcessor(Processor processor) {
        Object breaker = ReflectionUtils.invoke(processor, "getCircuitBreaker");
        if (breaker != null) {
            virtualizeState(breaker);
            virtualizeTimeout(processor);
        }
    }

    private void virtualizeState(Object breaker) {
        CamelInternals.replaceBreakerClock(breaker, new MonotonicClock());
        if (ReflectionUtils.invoke(breaker, "getState").toString().equals("CLOSED")) {
            ReflectionUtils.invoke(breaker, "reset"); // recreates the sliding window with the new clock
        }
    }

    @SuppressWarnings("unchecked")
    private void virtualizeTimeout(Processor processor) {
        Object timeLimiter = CamelInternals.getTimeLimiter(processor);
        if (timeLimiter == null) {
            return;
        }
        if (ReflectionUtils.invoke(processor, "getExecutorService") == null) {
            ReflectionUtils.invoke(processor, "setExecutorService", idleMonitor.executor);
        }
        Class<?> type = ReflectionUtils.loadClass(TIME_LIMITER_CLASS);
        Object proxy = ReflectionUtils.createProxy(type, (self, method, arguments) -> {
            if (!method.getName().equals("decorateFutureSupplier")) {
                return ObjectHelper.invokeMethod(method, timeLimiter, arguments);
            }
            Supplier<CompletableFuture<Object>> call = (Supplier<CompletableFuture<Object>>) arguments[0];
            Supplier<Future<Object>> timedCall = () -> new VirtualTimeoutFuture(call.get());
            return method.invoke(timeLimiter, timedCall);
        });
        CamelInternals.setTimeLimiter(processor, proxy);
    }

    private static boolean isSleeping(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(Thread.class.getName())
                        && frame.getMethodName().equals("sleep"));
    }

    /** The result of a call, whose {@link #get(long, TimeUnit)} measures the timeout on the virtual clock. */
    private final class VirtualTimeoutFuture extends FutureTask<Object> {
        private final CompletableFuture<Object> call;
        private final TimeoutException timeoutException = new TimeoutException();

        VirtualTimeoutFuture(CompletableFuture<Object> call) {
            super((Callable<Object>) () -> null);
            this.call = call;
            call.whenComplete((result, failure) -> {
                if (failure == null) {
                    set(result);
                } else {
                    setException(failure instanceof CompletionException ? failure.getCause() : failure);
                }
            });
        }

        @Override
        public Object get(long timeout, TimeUnit unit)
                throws InterruptedException, ExecutionException, TimeoutException {
            Future<?> expiry = idleMonitor.clock.schedule(
                    VirtualClock.TaskKind.TIMEOUT,
                    Executors.callable(() -> setException(timeoutException)),
                    unit.toMillis(timeout),
                    0,
                    idleMonitor.executor);
            try {
                return awaitResult(timeout, unit);
            } catch (ExecutionException failure) {
                if (failure.getCause() == timeoutException) {
                    throw timeoutException;
                }
                throw failure;
            } finally {
                expiry.cancel(false);
            }
        }

        /** The system clock's timeout applies only to code in {@code Thread.sleep}, so that CPU load causes none. */
        private Object awaitResult(long timeout, TimeUnit unit)
                throws InterruptedException, ExecutionException, TimeoutException {
            while (true) {
                try {
                    return super.get(timeout, unit);
                } catch (TimeoutException failure) {
                    if (idleMonitor.threadPools.trackedThreads.stream().anyMatch(CircuitBreakerAdapter::isSleeping)) {
                        throw failure;
                    }
                }
            }
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return call.cancel(mayInterruptIfRunning);
        }
    }

    /** The virtual time plus 1 ns for each read, since an open state ends only strictly after its duration. */
    private final class MonotonicClock extends Clock {
        private final AtomicLong readCount = new AtomicLong();

        @Override
        public Instant instant() {
            return Instant.ofEpochMilli(idleMonitor.clock.getTimeMillis()).plusNanos(readCount.incrementAndGet());
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return this;
        }
    }
}
